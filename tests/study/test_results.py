"""What a tool can ask for, and what comes back."""

import dataclasses
import inspect
import json
import pydoc
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from running import groups
from support import write_study

import cellarena
from cellarena.data import genes
from cellarena.metrics import METRICS, SCORES
from cellarena.runtime.local import Local
from cellarena.tools.tool import load_tool


def given(outcome, name):
    return outcome.output.parent / "in" / name


def test_labels_come_by_cell_from_python_and_as_a_file(plain_tool, local):
    cells = groups().rename(index="cell-{}".format)
    results = cellarena.compare(cells, labels="label", tools=[plain_tool("mine")], repeats=2, **local).results
    for opened in (results, cellarena.open_results("compare", results=local["results"])):
        table = opened.labels("mine", repeat=2)
        assert len(table) == 120 and table["row"].is_monotonic_increasing
        assert (table["cell"] == cells.index[table["row"] - 1]).all()
        assert (table["mine"].astype(int) == (table["row"] - 1) % 3).all()
    (file,) = results.folder.glob("labels/*repeat-2.csv")
    assert pd.read_csv(file, dtype=str).equals(table.astype(str))


def test_scores_are_the_same_however_many_workers_share_them(tmp_path, plain_tool, local):
    tools = [plain_tool(f"every-{k}", f"labels = [row % {k} for row in range(len(highest))]") for k in range(2, 7)]
    study = write_study(tmp_path, tools)
    alone, shared = (
        cellarena.run(study, jobs=jobs, **local | {"results": tmp_path / f"by-{jobs}"}).scores for jobs in (1, 3)
    )
    assert alone["xie_beni"].notna().all() and alone["ari"].nunique() == 5
    assert alone[SCORES].equals(shared[SCORES])


def test_results_cannot_be_changed_and_have_a_short_repr(tmp_path, plain_tool, local):
    tool = plain_tool("mine")
    results = cellarena.run(write_study(tmp_path, [tool]), **local)
    scores = results.scores
    scores["ari"] = 0
    assert results.scores["ari"].tolist() == [1]
    with pytest.raises(dataclasses.FrozenInstanceError):
        results.outcomes[0].records = ()
    others = [cellarena.cluster(tool, groups(), **local), cellarena.compare(groups(), tools=[tool], repeats=1, **local)]
    assert all(len(repr(each)) < 400 for each in [results, results.outcomes, *others, others[0].dataset])


@pytest.mark.parametrize("name", ["run", "compare", "cluster", "score", "inspect"])
def test_help_shows_every_keyword_with_its_type(name):
    function = getattr(cellarena, name)
    parameters = inspect.signature(function).parameters.values()
    assert all(each.kind != each.VAR_KEYWORD and each.annotation is not each.empty for each in parameters)
    assert ("timeout: For each job" if name == "run" else "gates: Each file is") in pydoc.render_doc(function)


def test_a_tool_takes_the_labels_of_several_others(tmp_path, plain_tool, local):
    shift = {"n": {"type": "int", "default": 0}}
    plain_tool("one", "labels = [int(each == task['params']['n']) for each in highest]", params=shift)
    steps = [{"from": "../one", "file": "labels.csv", "as": f"is-{n}.csv", "with": {"n": n}} for n in (0, 1)]
    both = plain_tool("both", "labels = [a + b for a, b in zip(column('is-0.csv'), column('is-1.csv'))]", steps=steps)
    results = cellarena.run(write_study(tmp_path, [both, "./one"]), **local)
    assert results.scores["ari"].tolist()[0] == 1 and results.scores["steps"][0] == "one (original)"
    assert len(results.new_jobs) == 3


def test_a_tool_gets_counts_samples_and_batches_if_it_asks(plain_tool, local):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(2, (40, 400))).add_prefix("gene")
    cells = counts.assign(donor=np.where(np.arange(40) < 10, "b", "a"))
    asks = plain_tool("asks", "labels = column('samples.csv')", takes="counts", uses=["samples", "batches"])
    result = cellarena.cluster(asks, cells, sample_column="donor", keep_order=True, **local)
    assert list(result.labels) == ["2"] * 10 + ["1"] * 30
    assert (np.fromfile(given(result.outcome, "matrix.f64")) == counts.to_numpy().ravel()).all()
    assert given(result.outcome, "batches.csv").read_text().split() == ["batch"] + ["1"] * 40
    plain = cellarena.cluster(plain_tool("plain"), cells, sample_column="donor", **local)
    assert not given(plain.outcome, "samples.csv").exists()


@pytest.mark.parametrize("cells", [60, pytest.param(17_000, marks=pytest.mark.full)])
def test_the_same_counts_give_the_same_matrix_through_every_command(tmp_path, plain_tool, local, cells):
    """The larger has 51 million values."""
    import anndata
    from scipy import sparse

    rng = np.random.default_rng(0)
    counts = sparse.csr_matrix(rng.poisson(rng.gamma(0.3, 1, 3000) * rng.uniform(0.3, 3, (cells, 1))).astype("f4"))
    obs = pd.DataFrame({"type": pd.Categorical(np.array(["a", "b"])[np.arange(cells) % 2])}).rename(index=str)
    anndata.AnnData(counts, obs, pd.DataFrame(index=[f"gene{n}" for n in range(3000)])).write_h5ad(tmp_path / "c.h5ad")
    manifest = {"title": "Counts", "kind": "scrna", "credit": "Synthetic.", "label_column": "type"}
    (tmp_path / "counts.yaml").write_text(yaml.safe_dump(manifest | {"source": {"file": "c.h5ad"}}))
    tools = [plain_tool("genes"), plain_tool("markers", data=["cytometry"])]
    path, seen = tmp_path / "c.h5ad", []

    def keep(matrix):
        seen.append(np.array(matrix))
        return 0.0

    cellarena.score(path, obs["type"].to_numpy(), labels="type", metrics=[keep])
    (whole,) = seen
    assert whole.shape == (cells, genes.VARIABLE_GENES)
    study = cellarena.run(write_study(tmp_path, tools, datasets=["counts.yaml"], cells=40), **local)
    compared = cellarena.compare(path, labels="type", tools=tools, subsample=40, repeats=1, **local).results
    reduced = cellarena.cluster(tools[1], path, labels="type", keep_order=True, **local).outcome
    components = np.fromfile(given(reduced, "matrix.f64")).reshape(cells, 30)
    clustered = cellarena.cluster(tools[0], path, labels="type", keep_order=True, **local).outcome
    assert (np.fromfile(given(clustered, "matrix.f64")) == whole.ravel()).all()
    for results in (study, compared):
        for outcome in results.outcomes:
            expected = (whole if outcome.tool == "genes" else components)[results.labelling(outcome.row).rows]
            assert (np.fromfile(given(outcome, "matrix.f64")) == expected.ravel()).all()


def test_each_score_is_cached_on_its_own(tmp_path, plain_tool, local):
    def write_metric(value):
        (tmp_path / "mine.py").write_text(f"def sampled(labels):\n    return {value}\n")

    study = write_study(tmp_path, [plain_tool("mine")])
    fields = {"metrics": ["mine.py:sampled"], "skip_metrics": ["xie_beni"]}
    study.write_text(yaml.safe_dump(yaml.safe_load(study.read_text()) | fields))
    write_metric("len(labels)")
    (row,) = cellarena.run(study, rank_by="sampled", **local).scores.to_dict("records")
    assert row["sampled"] == 90 and np.isnan(row["xie_beni"])

    from cellarena.store import Store

    store = Store(local["results"])
    entry = store.derived(row["scored"])
    entry["metrics"]["nmi"]["value"] = entry["metrics"]["ari"]["value"] = 0.125
    entry["metrics"]["nmi"]["digest"] = METRICS["nmi"].digest + " of older code"
    store.add_derived(row["scored"], entry)
    write_metric("7")
    again = cellarena.run(study, **local)
    assert again.scores.loc[0, ["sampled", "nmi", "ari"]].tolist() == [7, pytest.approx(1), 0.125]
    assert not again.new_jobs


def test_only_undecided_front_runners_get_more_repeats(tmp_path, plain_tool, local):
    noisy = "import random; r = random.Random(task['seed'] * {}); share = r.random() * 0.3\n"
    noisy += "labels = [r.randrange(3) if r.random() < share else each for each in highest]"
    tools = [
        plain_tool("one", noisy.format(11)),
        plain_tool("two", noisy.format(13)),
        plain_tool("poor", "labels = [0] * len(cells)"),
    ]
    study = write_study(tmp_path, tools, repeats=3, most_repeats=8)
    results = cellarena.run(study, **local)
    repeats = results.scores["tool"].value_counts()
    assert repeats["one"] == repeats["two"] == 8 and repeats["poor"] < 8
    assert not cellarena.run(study, **local).new_jobs
    fixed = cellarena.run(write_study(tmp_path, tools, name="fixed", repeats=3), **local)
    assert len(fixed.scores) == 9


def test_the_measures_that_a_comparison_ranks_by_are_in_its_scores(plain_tool, local):
    tools = [plain_tool("one"), plain_tool("two", "labels = [min(each, 1) for each in highest]")]
    result = cellarena.compare(groups().drop(columns="label"), tools=tools, repeats=3, **local)
    scores = pd.read_csv(result.report.with_name("scores.csv"))
    assert scores["support"].between(0.5, 1).all() and scores["ari"].isna().all()
    by_f = cellarena.compare(groups(), labels="label", tools=tools, repeats=3, rank_by="mean_f1", **local).advice
    assert (by_f["ranked_by"], by_f["recommended"]) == ("mean_f1", "one")


def test_a_guessed_memory_limit_is_raised_once_and_a_users_is_not(tmp_path, plain_tool, local, monkeypatch, capsys):
    import psutil

    memory = psutil.virtual_memory()._replace(total=400 * 2**20)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    hungry = "import time; kept = b'x' * 120 * 2**20; time.sleep(0.6); labels = highest"
    study = write_study(tmp_path, [plain_tool("hungry", hungry, memory={"base_mb": 10})])
    assert cellarena.run(study, jobs=5, memory=68, **local).scores["status"].tolist() == ["out_of_memory"]
    assert "one try with more" not in capsys.readouterr().err
    assert cellarena.run(study, jobs=5, **local).scores["status"].tolist() == ["ok"]
    assert "one try with more" in capsys.readouterr().err


@pytest.fixture
def method(plain_tool, monkeypatch):
    """Makes `family` a built-in method, with an original that runs the given code, and a port."""

    def make(code, **fields):
        folders = [
            plain_tool("first", code, method="family", **fields),
            plain_tool("second", method="family", provenance="port", preference=2),
        ]
        tools = {tool.id: tool for tool in (load_tool(Path(folder)) for folder in folders)}
        monkeypatch.setattr("cellarena.api.compare.cell_maps", lambda *_: [])  # No tool is left to make a UMAP.
        for module in [module for name, module in sys.modules.items() if name.startswith("cellarena")]:
            if hasattr(module, "builtin_tools"):
                monkeypatch.setattr(module, "builtin_tools", lambda: tools)

    import cellarena.api.compare  # noqa: F401 - so that every user of the name is patched.

    return make


def test_an_untested_original_proves_itself_once(tmp_path, method, local, capsys):
    method("labels = [each % 4 for each in highest]", untested=True)
    study = write_study(tmp_path, ["family"])
    assert cellarena.run(study, **local).scores["tool"].tolist() == ["first"]
    assert "checked first" in capsys.readouterr().err
    assert cellarena.run(study, **local).ok and "checked first" not in capsys.readouterr().err


def test_an_original_that_fails_its_first_check_is_replaced_unless_it_was_named(tmp_path, method, local, capsys):
    method("labels = sorted(highest)", untested=True)
    results = cellarena.run(write_study(tmp_path, ["family"]), **local)
    assert results.ok and results.scores[["tool", "provenance"]].to_numpy().tolist() == [["second", "port"]]
    assert "mix the 4 groups" in capsys.readouterr().err
    assert list(json.loads((results.folder / "study.json").read_text())["choices"]["local"].values()) == ["second"]
    assert cellarena.run(write_study(tmp_path, ["first"], name="named"), **local).scores["tool"].tolist() == ["first"]


def test_where_an_original_gives_up_the_port_is_named_and_joins_a_comparison(tmp_path, method, local):
    method("give_up()")
    (row,) = cellarena.run(write_study(tmp_path, ["family"]), **local).scores.to_dict("records")
    assert (row["tool"], row["status"]) == ("first", "no_result") and "Our port, second," in row["reason"]
    result = cellarena.compare(groups(), labels="label", tools=["family"], repeats=1, **local)
    assert set(result.scores["tool"]) == {"first", "second"}
    assert (result.advice["recommended"], result.advice["provenance"]) == ("second", "port")


def test_an_original_whose_build_fails_is_replaced_only_if_its_method_was_named(tmp_path, method, local, monkeypatch):
    def outcome(name, methods, **options):
        results = cellarena.run(write_study(tmp_path, methods, name=name), **options, **local)
        return results.ok, results.scores[["tool", "status"]].to_numpy().tolist()

    monkeypatch.setattr(Local, "obstacle", lambda *_: None)  # As with an image, only the build shows the fault.
    method("labels = highest", build='["false"]')
    assert outcome("by-method", ["family"]) == (True, [["second", "ok"]])
    assert outcome("by-id", ["first"]) == (False, [["first", "unavailable"]])
    assert outcome("originals", ["family"], originals_only=True) == (False, [["first", "unavailable"]])


def test_a_failed_build_is_tried_again_only_for_a_tool_that_is_asked_for(tmp_path, method, local, monkeypatch, capsys):
    def tools_run(name, wanted):
        return cellarena.run(write_study(tmp_path, [wanted], name=name), **local).scores["tool"].tolist()

    monkeypatch.setattr(Local, "obstacle", lambda *_: None)
    method("labels = highest", build=f'["test", "-e", "{tmp_path}/mended"]')
    assert tools_run("failing", "family") == ["second"]
    (tmp_path / "mended").touch()
    assert tools_run("remembering", "family") == ["second"]
    assert "`cellarena tools build first` tries again" in capsys.readouterr().err
    assert tools_run("by-id", "first") == tools_run("mended", "family") == ["first"]


def test_a_shared_step_that_fails_is_run_once_and_named_by_each_tool(tmp_path, plain_tool, local):
    plain_tool("step", "1 / 0")
    tools = [plain_tool(name, steps=[{"from": "../step", "file": "labels.csv", "as": "a.csv"}]) for name in "ab"]
    results = cellarena.run(write_study(tmp_path, tools), **local)
    assert not results.ok and len(results.new_jobs) == 1
    assert results.scores["reason"].str.startswith("In its step step:").tolist() == [True, True]
