"""The built-in studies, from end to end."""

import pytest
import yaml
from support import NO_ENGINE, shared
from support import cellarena as command_line

import cellarena
from cellarena.data.catalog import CatalogEntry
from cellarena.locations import MANIFESTS
from cellarena.manifest import builtin_manifests
from cellarena.results.columns import read_score_table
from cellarena.tools.tool import builtin_tools

CYTOMETRY = {"accense", "phenograph", "xshift", "flowsom", "flowmeans", "depeche", "kmeans", "acdc", "lda"}
SCRNA = {"nmf", "simlr", "se", "sse"}


@pytest.fixture
def at_hand(monkeypatch):
    monkeypatch.setenv("CELLARENA_DATA", f"{shared('data/cytometry')}:{shared('data/scrna')}")


@pytest.mark.parametrize("study", sorted(set(builtin_manifests("studies")) - {"survey"}))
def test_a_dry_run_plans_every_part_and_starts_nothing(engine, at_hand, tmp_path, study):
    plan = cellarena.run(study, dry_run=True, results=tmp_path).scores
    assert set(plan["status"]) <= {"to run", "cached", "unavailable", "not_applicable"}
    assert plan.loc[plan["status"].isin(["unavailable", "not_applicable"]), "reason"].all()
    if study != "quick":
        assert plan.groupby("part")["status"].agg(lambda statuses: "to run" in set(statuses)).all()
    assert not any(tmp_path.iterdir())


def test_the_survey_has_every_method_on_every_set_that_downloads():
    parts = yaml.safe_load((MANIFESTS / "studies/survey.yaml").read_text())["parts"].values()
    entries = [CatalogEntry.named(name) for name in builtin_manifests("datasets")]
    # This one only joins two others.
    kinds = {each.name: each.manifest.kind for each in entries if each.downloads and each.name != "samusik_two_samples"}
    assert sorted(name for part in parts for name in part["datasets"]) == sorted(kinds)
    tools = [tool.manifest for tool in builtin_tools().values() if tool.manifest.labels]
    for part in parts:
        (kind,) = {kinds[name] for name in part["datasets"]}
        assert set(part["methods"]) >= {tool.method for tool in tools if kind in tool.data}


def test_an_authors_tool_joins_the_survey_on_the_same_cells(engine, at_hand, plain_tool, tmp_path):
    tools, datasets = [plain_tool("mine"), "random"], ["samusik01_10k", "ramskold"]
    plan = cellarena.run("survey", tools=tools, datasets=datasets, dry_run=True, results=tmp_path / "results").scores
    assert set(plan["status"]) == {"to run"}
    assert plan.groupby(["part", "tool"]).size().to_dict() == {
        (part, tool): 3 for part in ("cytometry", "scrna") for tool in ("mine", "random")
    }


def test_the_first_tools_on_the_default_data(engine, tmp_path):
    result = cellarena.run("quick", tools=["flowsom-py", "random"], parts=["cytometry"], results=tmp_path)
    ari = result.scores.groupby("method")["ari"].mean().to_dict()
    assert ari == {"flowsom": pytest.approx(0.94, abs=0.03), "random": pytest.approx(0, abs=0.002)}


@pytest.mark.full
@pytest.mark.parametrize("variables", [{}, NO_ENGINE], ids=["engine", "no engine"])
def test_quick_runs_all_its_methods(engine, tmp_path, variables):
    assert command_line("run", "quick", cwd=tmp_path, env=variables).returncode == 0
    scores = read_score_table(tmp_path / "results/quick/scores.csv")
    done = scores[scores["status"] == "ok"]
    assert set(done["method"]) >= CYTOMETRY | SCRNA | {"leiden", "gmm"}
    means = done[done["part"] == "cytometry"].groupby("method")[["ari", "accuracy"]].mean()
    assert means.loc["flowsom", "ari"] == pytest.approx(0.94, abs=0.03)
    assert means.loc["phenograph", "ari"] == pytest.approx(0.69, abs=0.04)
    assert means.loc["lda", "accuracy"] == pytest.approx(0.98, abs=0.01)
    assert "0 jobs run" in command_line("run", "quick", cwd=tmp_path, env=variables).stderr


@pytest.mark.parametrize(
    ("dataset", "printed"),
    [
        ("biase", [0.721, 0.742, 3]),
        pytest.param("yan", [0.747, 0.524, 7], marks=pytest.mark.full),
        pytest.param("deng", [0.676, 0.386, 13], marks=pytest.mark.full),
        pytest.param("pollen", [0.950, 0.943, 11], marks=pytest.mark.full),
    ],
)
def test_sse_gives_the_printed_figures(engine, at_hand, tmp_path, dataset, printed):
    result = cellarena.run("zhu2019", tools=["sse", "simlr"], datasets=[dataset], parts=["paper"], results=tmp_path)
    rows = result.scores.set_index(["method", "variant"])
    sse = rows.loc["sse", ""]
    assert [round(sse[name], 3) for name in ("nmi", "ari", "clusters")] == printed
    assert (sse["told"], rows.loc[("sse", "estimated k"), "told"]) == ("count", "nothing")
    assert sse["steps"].startswith("simlr-")
    assert rows.loc[("simlr", ""), "job"] in sse["jobs"].split(), "the similarity is computed once, and shared"
