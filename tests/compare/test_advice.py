"""The advice, where each tool is a line of code that makes its clusters of six plain groups."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from support import cellarena as command_line

import cellarena
from cellarena.analysis import reasons
from cellarena.audit.results import audit_study
from cellarena.plan import defaults as of_compare
from cellarena.plan.defaults import defaults, track_record

MARKERS = ["CD3", "CD4", "CD8", "CD19", "CD14", "CD56"]
RIGHT = "labels = highest"
COARSE = "labels = [group // 3 for group in highest]"
ONE = "labels = [1] * len(cells)"


def noisy(share, seed):
    return f"""
    import random; random.seed({seed} + task["seed"])
    labels = [random.randrange(6) if random.random() < {share} else group for group in highest]
    """


def cut_in_two(marker):
    return f"labels = [2 * group + (cell[(group + {marker}) % 6] > 2) for group, cell in zip(highest, cells)]"


def table(cells=600):
    group = np.arange(cells) % 6
    return pd.DataFrame(np.random.default_rng(0).normal(4 * np.eye(6)[group] + 2, 0.4), columns=MARKERS), group


@pytest.fixture
def advice_on(plain_tool, local, monkeypatch):
    monkeypatch.setattr("cellarena.api.compare.write_report", lambda results, **_: results.folder / "report.html")

    def advice(answers, cells=None, **options):
        tools = []
        for name, answer in answers.items():
            code, fields = answer if isinstance(answer, tuple) else (answer, {})
            tools.append(plain_tool(name, code, **fields))
        cells = table()[0] if cells is None else cells
        return cellarena.compare(cells, tools=tools, transform="none", **local, **options).advice

    return advice


def by_tool(advice, measure):
    return {row["tool"]: row[measure] for row in advice["ranking"]}


def test_neither_one_big_cluster_nor_a_stable_coarse_split_wins(advice_on):
    advice = advice_on(
        {"one": ONE, "coarse": COARSE, "near": noisy(0.02, 1), "far": noisy(0.1, 2), "fine": cut_in_two(1)}
    )
    assert (advice["ranked_by"], advice["recommended"]) == ("support", "near")
    assert by_tool(advice, "support")["one"] == 0
    assert [row["doubts"] for row in advice["evidence"]] == [""] * 6


def test_related_tools_do_not_outvote_the_rest(advice_on):
    alike = {f"graph-{number}": (COARSE, {"family": "graph"}) for number in range(4)}
    assert advice_on(alike | {"a": noisy(0.02, 1), "b": noisy(0.02, 2)})["recommended"] in ("a", "b")


def test_splits_with_no_gap_do_not_win_though_most_methods_make_them(advice_on):
    advice = advice_on({"a": cut_in_two(1), "b": cut_in_two(1), "c": cut_in_two(1), "right": RIGHT})
    assert advice["recommended"] == "right"


def test_each_kind_of_doubt_is_named(advice_on):
    merges_and_cuts = "labels = [max(g, 1) if g < 5 else 5 + (cell[0] > 2) for g, cell in zip(highest, cells)]"
    advice = advice_on({"odd": merges_and_cuts, "coarse": COARSE, "one": ONE}, resolution="fine")
    evidence = pd.DataFrame(advice["evidence"]).set_index("cluster")
    assert evidence.loc["A", "bimodal_in"] in ("CD3", "CD4") and (evidence["recurs"] == 1).all()
    assert evidence.loc[["E", "F"], "nearest"].tolist() == ["F", "E"]
    assert evidence["doubts"].str.contains("not separated").tolist() == [False] * 4 + [True] * 2
    assert "not found by other methods" in evidence.loc["B", "doubts"]
    assert "a neighbour overlaps clusters E, F" in " ".join(advice["reasons"])
    assert "--resolution fine" not in " ".join(advice["reasons"])
    assert "--resolution fine" in " ".join(advice_on({"cuts": merges_and_cuts, "joins": COARSE})["reasons"])


def test_noise_alone_earns_no_recommendation(advice_on):
    assert advice_on({"one-big": (ONE, {"provenance": "control"}), "lump": ONE})["recommended"] is None


def test_two_levels_are_both_offered(advice_on):
    advice = advice_on({"a": RIGHT, "b": noisy(0.01, 1), "c": COARSE, "d": COARSE}, cells=two_levels())
    other = advice["other_level"]
    assert {advice["recommended"] in "ab", other["tool"] in "ab"} == {True, False}
    assert other["command"].split()[2].endswith(other["tool"])


def two_levels():
    cells, group = table()
    return cells + np.outer(group // 3, np.full(6, 5))


def test_a_clustering_that_follows_the_batches_is_marked_down(advice_on, tmp_path):
    cells, _ = table()
    batch = np.arange(len(cells)) // 6 % 2
    cells["CD45"] = np.random.default_rng(1).normal(-6 + 4 * batch, 0.4)
    by_batch = "labels = [2 * group + (cell[6] > -4) for group, cell in zip(highest, cells)]"
    answers = {"a": by_batch, "b": by_batch, "right": RIGHT}
    advice = advice_on(answers, cells.assign(plate=batch.astype(str)), batch_column="plate")
    assert advice["recommended"] == "right"
    assert by_tool(advice, "batch_share") == pytest.approx({"right": 0, "a": 0.279, "b": 0.279}, abs=0.001)


@pytest.mark.parametrize(("wish", "tool"), [(None, "near"), ("fine", "fine"), ("coarse", "coarse")])
def test_with_labels_the_best_clustering_tool_leads_and_the_classifier_is_second(advice_on, wish, tool):
    cells, group = table()
    answers = {
        "taught": ("labels = [1 + group for group in highest]", {"needs": "training"}),
        "fine": cut_in_two(1),
        "coarse": COARSE,
    }
    answers |= {} if wish else {"near": noisy(0.05, 1)}
    advice = advice_on(answers, cells.assign(gate=group.astype(str)), labels="gate", resolution=wish)
    assert (advice["ranked_by"], advice["recommended"]) == ("quality", tool)
    assert any("taught does better" in sentence for sentence in advice["reasons"])


def test_missed_populations_and_those_too_small_to_judge_are_named(advice_on):
    cells, group = table()
    gates = np.where(np.arange(len(cells)) < 4, "basophils", np.array(MARKERS)[group])
    advice = advice_on(
        {"merges": "labels = [max(group, 1) for group in highest]"}, cells.assign(gate=gates), labels="gate"
    )
    said = " ".join(advice["reasons"])
    assert "It misses 1 of your 7 populations: CD" in said and "600 cells: basophils." in said


def test_only_the_best_settings_get_the_many_cells(plain_tool, local, monkeypatch):
    usual = defaults()
    few = usual.kinds["cytometry"].model_copy(update={"first_cells": 200})
    changed = usual.model_copy(update={"finalists": 2, "kinds": {"cytometry": few}})
    monkeypatch.setattr("cellarena.plan.comparison.defaults", lambda: changed)
    fields = {
        "params": {"most": {"type": "int", "default": 2}},
        "granularity": {"param": "most", "values": [1, 2, 3, 6, 9]},
    }
    code = "labels = [group % task['params']['most'] for group in highest]"
    tools = [plain_tool("swept", code, **fields), plain_tool("near", noisy(0.05, 1)), plain_tool("far", noisy(0.3, 2))]
    result = cellarena.compare(table()[0], tools=tools, transform="none", **local)
    runs = result.scores.groupby(["cells", "tool", "variant"]).size()
    assert runs[600].to_dict() == {("near", ""): 1, ("swept", "most=6"): 1}
    assert runs[200].to_dict() == {
        ("far", ""): 1,
        ("near", ""): 3,
        ("swept", "most=2"): 1,
        ("swept", "most=3"): 1,
        ("swept", "most=6"): 3,
    }
    assert [row["cells"] for row in result.advice["ranking"]] == [600, 600, 200, 200, 200]
    assert not audit_study(result.report.parent).faults


def test_a_dry_run_runs_nothing_and_the_advised_command_repeats_the_judged_run(plain_tool, local, tmp_path):
    table()[0].to_csv(tmp_path / "cells.csv", index=False)
    tools = ",".join([plain_tool("near", noisy(0.05, 1)), plain_tool("far", noisy(0.3, 2))])
    words = ["compare", "cells.csv", "--transform=none", f"--tools={tools}", "--runtime=local", "--seed=5"]
    done = command_line(*words, "--dry-run", cwd=tmp_path)
    assert "First, 2 settings on 600 cells" in done.stdout and not any(tmp_path.glob("results/jobs/*"))
    assert command_line(*words, cwd=tmp_path).returncode == 0
    advice = json.loads((tmp_path / "results/compare/advice.json").read_text())
    jobs = set(tmp_path.glob("results/jobs/*"))
    assert command_line(*shlex.split(advice["command"])[1:], cwd=tmp_path).returncode == 0
    assert set(tmp_path.glob("results/jobs/*")) == jobs
    sizes = pd.read_csv(tmp_path / "clusters.csv")["cluster"].value_counts().tolist()
    assert sizes == [row["cells"] for row in advice["evidence"]]
    assert "measured only for the default comparison" in advice["track_record"]


@pytest.mark.parametrize("kind", ["cytometry", "scrna"])
def test_the_track_record_is_of_todays_defaults_and_of_no_others(kind, monkeypatch):
    record = track_record(kind)
    assert record, "The defaults have changed: run benchmarks/advice.py."
    (sentence,) = reasons.track_record(record)
    assert f"{record.loss:.2f}" in sentence and all(cells in sentence for cells in record.data)
    changed = defaults().model_copy(update={"finalists": 5})
    monkeypatch.setattr(of_compare, "defaults", lambda: changed)
    assert track_record(kind) is None
