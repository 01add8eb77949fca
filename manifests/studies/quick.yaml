title: The methods of both papers, and Leiden, on three small public data sets
seed: 1
parts:
  cytometry:
    title: Mass cytometry
    datasets: [levine32_h2]
    cells: 10000
    repeats: 3
    most_repeats: 8
    methods: [accense, depeche, flowmeans, flowsom, kmeans, leiden, phenograph, xshift, acdc, lda, random, one-cluster]
    analyses: [map]
  scrna:
    title: scRNA-seq
    datasets: [pbmc68k_reduced]
    cells: 500
    repeats: 3
    most_repeats: 8
    methods: [simlr, sse, se, nmf, leiden, random, one-cluster]
    analyses: [map]
  more-cells:
    title: scRNA-seq, the fast methods on more cells
    datasets: [zeisel]
    cells: 2500
    repeats: 3
    methods: [leiden, phenograph, gmm, random, one-cluster]
    analyses: [map]
