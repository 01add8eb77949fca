"""The numbers, names and columns of a result, and the tables beside it."""

import gzip
from pathlib import Path

import anndata
import flowio
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cellarena
from cellarena.analysis.cluster_tables import frequencies
from cellarena.data.clusters import by_size
from cellarena.data.export_csv import write_csv
from cellarena.data.naming import NamesFile, Naming
from cellarena.data.read import Reading, read_data
from cellarena.errors import InputError
from cellarena.tables import read_table, write_table

pytestmark = pytest.mark.usefixtures("small_figures")

SIZES = {"a": {"B": 60, "T": 30, "NK": 10}, "b": {"B": 20, "T": 30}}
NUMBERS = {"B": "1", "T": "2", "NK": "3"}
TRUTH = np.array([name for sizes in SIZES.values() for name, count in sizes.items() for _ in range(count)])


@pytest.fixture
def files(write_fcs, ions):
    cells, truth = ions(400)
    Path("sheet.csv").write_text("file,sample,condition,Patient/ID\na.fcs,s1,=stim,p 1\nb.fcs,s2,,p 2\n")
    parts = {
        file: pd.concat([cells[truth == name][:count] for name, count in sizes.items()])
        for file, sizes in SIZES.items()
    }
    return [write_fcs(f"{file}.fcs", part) for file, part in parts.items()]


def fill_in(path, **columns):
    read_table(Path(path), ["cluster"]).assign(**columns).to_csv(path, index=False)


@given(st.lists(st.sampled_from(["x", "y", "10", "2", None]), min_size=1))
def test_clusters_are_numbered_by_size_whatever_the_tool_calls_them(labels):
    found = by_size(pd.Categorical(labels))
    assert list(found.numbers) == [str(number + 1) for number in range(len(set(labels) - {None}))]
    assert found.sizes.is_monotonic_decreasing
    assert list(pd.factorize(found.of_cells)[0]) == list(pd.factorize(pd.Series(labels, dtype=object))[0])
    renamed = by_size(pd.Categorical([name and name[::-1].swapcase() for name in labels]))
    assert list(renamed.codes) == list(found.codes) and renamed.fingerprint == found.fingerprint


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=4), min_size=1))
def test_the_table_of_cells_reads_back_as_it_was(texts):
    table = pd.DataFrame({"row": 10 ** (np.arange(len(texts)) % 9), "a,b": pd.Categorical(texts), "share": 0.25})
    write_csv(table, Path("t.csv"))
    assert read_table(Path("t.csv"), ["a,b"]).to_dict("list") == table.to_dict("list")


def test_the_sheets_columns_are_in_every_output(cluster, files):
    for out in ("x.csv.gz", "x.h5ad", "x.fcs"):
        result = cluster(files, out, sample_sheet="sheet.csv")
    lines = gzip.decompress(Path("x.csv.gz").read_bytes()).decode().splitlines()
    assert lines[:2] == ["file,row,cluster,sample,condition,Patient/ID", "a.fcs,1,1,s1,'=stim,p 1"]
    assert lines[-1] == "b.fcs,50,2,s2,,p 2"
    assert cellarena.score(files, "x.csv.gz", labels=TRUTH).values["ari"] == 1

    back = anndata.read_h5ad("x.h5ad")
    assert back.obs.iloc[0].to_list() == ["a.fcs", "1", "s1", "=stim", "p 1"] and back.obs_names[-1] == "49-b.fcs"
    assert back.obs["cluster"].cat.ordered and list(back.obs["cluster"].cat.categories) == ["1", "2", "3"]
    record = back.uns["cellarena"]["cluster"]
    assert (record["tool"], record["job"], record["params"]) == ("highest", result.outcome.records[0].key, {})

    text = flowio.FlowData("x_a.fcs").text
    assert (text["sheet_condition"], text["sheet_patient_id"]) == ("=stim", "p 1")

    tidy = read_table(Path("x.frequencies.csv"), ["cluster", "condition"])
    assert tidy[["sample", "condition", "Patient/ID", "cluster", "cells", "frequency"]].to_numpy().tolist() == [
        ["s1", "=stim", "p 1", "1", 60, 0.6],
        ["s1", "=stim", "p 1", "2", 30, 0.3],
        ["s1", "=stim", "p 1", "3", 10, 0.1],
        ["s2", "", "p 2", "1", 20, 0.4],
        ["s2", "", "p 2", "2", 30, 0.6],
        ["s2", "", "p 2", "3", 0, 0],
    ]


def test_no_output_is_more_open_than_the_sheet_that_it_repeats(cluster, files):
    Path("sheet.csv").chmod(0o600)
    written = cluster(files, "x.csv", sample_sheet="sheet.csv", save_model="x.model").written
    assert {path.stat().st_mode & 0o777 for path in written} == {0o600}


def test_a_csv_has_the_cells_names_and_a_tools_confidence(cluster, plain_tool, ions, write_fcs):
    code = (
        "labels = highest; array.array('d', [each / 4 for each in labels]).tofile(open(OUT + '/confidence.f64', 'wb'))"
    )
    sure = plain_tool("sure", code, outputs={"confidence.f64": 1})
    cells, truth = ions()
    expected = [{"T": 0, "B": 0.25, "NK": 0.5}[name] for name in truth]
    cluster(cells.rename(lambda number: f"AAC,{number}"), "x.csv", sure)
    table = pd.read_csv("x.csv")
    assert list(table["confidence"]) == expected and table["cell"][7] == "AAC,7"
    cluster(write_fcs("a.fcs", cells), "b.fcs", sure)
    assert list(flowio.FlowData("b.fcs").as_array()[:, -1]) == expected
    assert cellarena.inspect("b.fcs")["features"] == list(cells)


def test_frequencies_are_given_without_the_flagged_clusters_too(files):
    suspects = pd.DataFrame({"cluster": ["1", "3"], "kind": ["debris", "sample"]})
    dataset, found = read_data(files, Reading()), by_size(pd.Categorical(TRUTH))
    table = frequencies(dataset, 2, found, Naming(), suspects, None)
    assert list(table["flag"]) == ["debris", "", "sample"] * 2
    np.testing.assert_array_equal(table["frequency_without_flagged"], [np.nan, 1, np.nan] * 2)
    np.testing.assert_array_equal(table["frequency_of_live_singlets"], [np.nan, 0.75, 0.25, np.nan, 1, 0])
    merged = frequencies(dataset, 2, found, Naming({"1": "most", "2": "most"}), suspects, None)
    assert list(merged["cells"]) == [90, 10, 50, 0] and list(merged["flag"]) == ["debris", "sample"] * 2
    assert list(merged["frequency_of_live_singlets"]) == [0.75, 0.25, 1, 0]


def test_events_outside_the_gate_keep_their_place_and_a_sample_without_any_keeps_its_rows(cluster, files):
    for out in ("x.h5ad", "x.fcs", "x.csv"):
        result = cluster(files, out, labels=TRUTH, within="NK", sample_sheet="sheet.csv", transform="arcsinh:5")
    assert list(result.labels) == ["1" if name == "NK" else "" for name in TRUTH]
    assert list(pd.read_csv("x.csv")["Patient/ID"]) == ["p 1"] * 100 + ["p 2"] * 50
    assert list(anndata.read_h5ad("x.h5ad").obs["cluster"].notna()) == list(TRUTH == "NK")
    assert set(flowio.FlowData("x_b.fcs").as_array()[:, -1]) == {-1}
    assert result.frequencies[["sample", "Patient/ID", "cells"]].to_numpy().tolist() == [
        ["s1", "p 1", 10],
        ["s2", "p 2", 0],
    ]


def test_the_template_describes_each_cluster_and_suggests_a_name(cluster, files):
    template = cluster(files).names
    assert template[["cluster", "name", "cells", "high"]].to_numpy().tolist() == [
        ["1", "", 80, "CD19"],
        ["2", "", 60, "CD3"],
        ["3", "", 10, "CD56"],
    ]
    assert set(template["low"][0].split(", ")) == {"CD3", "CD56"} and not template["suggested_name"].any()
    table = pd.DataFrame({"CD3": [1, -1, 1], "CD19": [-1, 1, 1]}, ["T", "B", "doublets"])
    assert list(cluster(files, marker_table=table).names["suggested_name"]) == ["B", "T", ""]
    labelled = cluster(files, labels=np.where(TRUTH == "NK", "", TRUTH)).names
    assert list(labelled["suggested_name"]) == ["B", "T", ""] and "100%" in labelled["evidence"][0]


def test_the_filled_in_template_names_merges_and_excludes_and_nothing_runs_again(cluster, files):
    cluster(files, "out")
    fill_in("out/clusters.names.csv", name=["", "T or NK", "t or  nk "], exclude=["x", "", "no"])
    filled = Path("out/clusters.names.csv").read_bytes()
    with pytest.raises(InputError, match=r"say --names out/clusters\.names\.csv"):
        cluster(files, "out")
    result = cluster(files, "out", names="out/clusters.names.csv", overwrite=True)
    assert not result.outcome.new_jobs and Path("out/clusters.names.csv").read_bytes() == filled
    assert list(result.labels) == ["" if name == "B" else "T or NK" for name in TRUTH]
    assert list(result.table["original_cluster"]) == [NUMBERS[name] for name in TRUTH]

    back = flowio.FlowData("out/a.fcs")
    assert back.as_array()[:, -2:].tolist() == [[-1, 1]] * 60 + [[2, 2]] * 30 + [[2, 3]] * 10
    assert back.text["cluster_name_2"] == "T or NK"
    tidy = pd.read_csv("out/clusters.frequencies.csv", keep_default_na=False)
    assert tidy[["cluster", "cells", "frequency"]][:2].to_numpy().tolist() == [
        ["T or NK", 40, "1.0"],
        ["(excluded)", 60, ""],
    ]
    assert pd.read_csv("out/clusters.markers.csv")[["cluster", "cells"]].to_numpy().tolist() == [["T or NK", 70]]

    cluster(files, "named.csv", names=result.names)
    assert pd.read_csv("named.names.csv")["name"][2] == "T or NK"
    assert cellarena.score(files, "named.csv", labels=TRUTH).clusters == 1


def test_names_for_another_clustering_are_refused_and_unmarked_ones_are_told(cluster, files):
    names = cluster(files).names.assign(name=["B", "T", "NK"])
    write_table(names, Path("names.csv"))
    with pytest.raises(InputError, match="made for another clustering"):
        cluster(files[0], "x.csv", names="names.csv")
    assert not Path("x.csv").exists()
    Path("merging.csv").write_text("My merging;\noriginal_cluster;new_cluster\n1;7\n\n2;5\n3;7\n")
    result = cluster(files[0], "x.fcs", names="merging.csv")
    assert "nothing shows that it was made for these clusters" in " ".join(result.dataset.notes)
    assert list(flowio.FlowData("x.fcs").as_array()[:, -2]) == [7] * 60 + [5] * 30 + [7] * 10


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("number,name\n1,B\n", "needs the column cluster"),
        ("cluster,suggested_name\n1,B\n", "and name or exclude"),
        ("cluster,name\n1,B\n1,T\n", "two rows for the cluster 1"),
        ("cluster,name\n1,B\n,T\n", "'T' has no cluster"),
        ("cluster,name\n1,B\n2,CD4+, naive\n", "row 3 has more fields than the header. Put double quotes"),
        ("cluster,name,exclude\n1,B,\n2,CD4+, naive,\n", "A name with a comma needs double quotes"),
        ("cluster,name\n4,B\n", "no cluster '4'"),
        ("cluster,name,exclude\n1,B,maybe\n", "exclude is 'maybe'"),
        ("cluster,name,exclude\n1,B,✓\n", "Say yes or no"),
        ("cluster,name\n1,(unassigned)\n", "is no name"),
        ("cluster,exclude\n1,yes\n2,yes\n3,yes\n", "excludes every cluster"),
    ],
)
def test_a_faulty_table_of_names(text, cause):
    Path("names.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        NamesFile.read("names.csv").naming_of(by_size(pd.Categorical(TRUTH)), [])


@given(st.lists(st.sampled_from(["", "1", "3", "x", "y", None]), min_size=3, max_size=3))
def test_each_name_has_a_number_of_its_own(names):
    by_cluster = dict(zip("123", names, strict=True))
    naming = Naming(
        {cluster: name for cluster, name in by_cluster.items() if name},
        [cluster for cluster, name in by_cluster.items() if name is None],
    )
    named = naming.applied(by_size(pd.Categorical(TRUTH)))
    assert list(named.numbers.values()) == sorted(set(named.numbers.values()))
    expected = [by_cluster[NUMBERS[name]] for name in TRUTH]
    expected = [NUMBERS[truth] if name == "" else name for truth, name in zip(TRUTH, expected, strict=True)]
    assert [None if pd.isna(name) else name for name in named.of_cells] == expected
