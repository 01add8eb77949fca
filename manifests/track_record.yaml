# Written by benchmarks/advice.py, and quoted by reports.
defaults: 3c309bee07c8811e
kinds:
  cytometry:
    datasets: 9
    studies: 6
    data: [human T cells, human blood cells, human bone marrow, mouse bone marrow, mouse cells]
    loss: 0.034
    fixed_choices:
      FlowSOM with k = 20: [9, 0.105, 0.034]
      PhenoGraph: [9, 0.175, 0.034]
      Leiden at 1.0: [9, 0.206, 0.034]
      Seurat at 0.8: [9, 0.171, 0.034]
  scrna:
    datasets: 13
    studies: 13
    data: [cord blood cells, five human cell lines, human blood cells, human cancer and stem cells, human cell lines and
        tissues, human embryos, human pancreas, mouse brain, mouse embryos, mouse lung epithelium, seven human cell lines]
    loss: 0.039
    fixed_choices:
      FlowSOM with k = 20: [9, 0.158, 0.015]
      PhenoGraph: [13, 0.172, 0.039]
      Leiden at 1.0: [13, 0.099, 0.039]
      Seurat at 0.8: [13, 0.216, 0.039]
