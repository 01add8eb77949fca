import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellarena.data.dataset import Dataset
from cellarena.errors import InputError
from cellarena.plan.choose import Chooser
from cellarena.plan.comparison import DATA, FINAL, SUBSAMPLES, Request, comparison
from cellarena.plan.defaults import defaults
from cellarena.plan.planner import Planner, one_tool
from cellarena.tools.tool import builtin_tools, candidates

ANY_TOOL = Chooser(lambda tool: None)


def dataset(cells=1200, labelled=False, samples=1, kind="cytometry"):
    rows = np.arange(cells)
    matrix = np.random.default_rng(0).normal(np.eye(7)[rows % 7] * 4)
    labels = pd.Categorical((rows % 7).astype(str)) if labelled else None
    files = pd.Categorical((rows * samples // cells).astype(str)) if samples > 1 else None
    return Dataset("cells", kind, matrix, list("abcdefg"), labels, files)


def planned(data, **request):
    return Planner(comparison(data, ANY_TOOL, Request(**request)).study, datasets={DATA: data}).plan(ANY_TOOL, 9999)


def settings(data, method, **request):
    entries = comparison(data, ANY_TOOL, Request(**request)).study.parts[FINAL].methods
    return [entry.params for entry in entries if entry.method == method]


def values(data, method, name, **request):
    return [each[name] for each in settings(data, method, **request)]


@given(st.integers(20, 400), st.integers(20, 500), st.integers(0, 99))
def test_the_final_is_the_draw_of_cluster_and_holds_every_subsample(cells, wanted, seed):
    data = dataset(cells)
    final, *subsamples = (run.cells for run in planned(data, tools=["one-cluster"], cells=wanted, seed=seed))
    (alone,) = one_tool("one-cluster", data, seed=seed, cells=min(cells, wanted)).plan(ANY_TOOL, 9999)
    assert (final.rows.tolist(), final.seed) == (alone.cells.rows.tolist(), alone.cells.seed)
    assert len({tuple(each.rows) for each in subsamples}) == 3
    assert all(set(each.rows) < set(final.rows) for each in subsamples)


def test_classifiers_are_tested_on_whole_held_back_samples():
    data = dataset(labelled=True, samples=3)
    cells = planned(data, tools=["lda"])[0].cells
    assert len(cells.splits) == 3
    for positions, train_rows in cells.splits:
        assert not set(data.samples[cells.rows[positions]]) & set(data.samples[train_rows])


@pytest.mark.parametrize("tools", [[], ["flowsom", "leiden", "xshift"]])
@pytest.mark.parametrize(
    ("method", "name", "sign"), [("flowsom", "k", 1), ("leiden", "resolution", 1), ("xshift", "neighbors", -1)]
)
def test_a_wish_moves_every_tool_along_its_own_parameter(tools, method, name, sign):
    coarse, usual, fine = (
        np.mean(values(dataset(), method, name, tools=tools, wish=wish)) * sign for wish in ("coarse", None, "fine")
    )
    assert coarse < usual < fine


def test_a_given_value_ends_the_search_and_a_list_is_swept():
    data, tools = dataset(), ["kmeans", "seurat"]
    assert values(data, "kmeans", "k", tools=tools, params={"kmeans.k": 7, "k": 9}) == [7]
    assert values(data, "kmeans", "k", tools=tools, params={"k": "5, 8"}) == ["5", "8"]
    assert values(data, "kmeans", "k", tools=tools, params={"k": [5, 8]}) == [5, 8]
    swept = settings(data, "seurat", tools=tools, params={"algorithm": "louvain,slm"})
    assert len(swept) == 2 * len(settings(data, "seurat", tools=tools)) > 2
    assert 7 in values(dataset(labelled=True), "kmeans", "k", tools=tools)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"xshift.k": 7}, r"parameter xshift\.k"),
        ({"k": "3,many"}, "whole number"),
        ({"k": ","}, "no value"),
        ({"k": range(2, 900)}, "over 500"),
    ],
)
def test_a_bad_sweep_is_refused(params, cause):
    with pytest.raises(InputError, match=cause):
        planned(dataset(), tools=["kmeans", "xshift"], params=params)


def test_a_text_with_commas_stays_one_value_and_a_tool_that_needs_k_gets_several(plain_tool):
    params = {"note": {"type": "str", "default": ""}, "k": {"type": "int", "default": "populations"}}
    tool = plain_tool("old", params=params)
    tried = settings(dataset(), tool, tools=[tool], params={"note": "a,b"})
    assert tried == [{"note": "a,b", "k": k} for k in (5, 10, 20, 30)]


def test_few_cells_get_no_count_that_they_cannot_fill():
    assert max(values(dataset(30), "kmeans", "k", tools=["kmeans"])) <= 10


def test_slow_methods_leave_the_defaults_of_a_large_input_with_the_reason():
    small, large = (comparison(dataset(cells, kind="scrna"), ANY_TOOL, Request()) for cells in (200, 30_000))
    methods = [{entry.method for entry in each.study.parts[FINAL].methods} for each in (small, large)]
    assert {"simlr", "scran", "phenograph"} <= methods[0] - methods[1] and "phenograph-port" in methods[1]
    assert (
        not small.left_out
        and "too slow for 20,000 cells, unless --tools names them: scran, SIMLR" in large.left_out[-1]
    )
    assert (small.first_part, large.first_part) == (FINAL, SUBSAMPLES)
    named = comparison(dataset(30_000, kind="scrna"), ANY_TOOL, Request(tools=["simlr", "leiden"]))
    assert named.cells(FINAL) == 1000


def test_the_defaults_values_are_of_a_declared_parameter_and_a_methods_tools_agree():
    for usual in (each for kind in defaults().kinds.values() for each in kind.methods if each.values):
        for tool in candidates(usual.method):
            assert set(usual.values) <= set(tool.manifest.granularity.values), tool.id
    for tool in builtin_tools().values():
        assert tool.manifest.family == candidates(tool.manifest.method)[0].manifest.family


def test_a_granularity_must_be_a_parameter(plain_tool):
    with pytest.raises(InputError, match="granularity names depth"):
        candidates(plain_tool("odd", granularity={"param": "depth", "values": [1, 2]}))
