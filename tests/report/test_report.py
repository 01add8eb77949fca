import re
import shutil

import pandas as pd
import pytest
from analysis.made_up import noisy, runs, stored
from markupsafe import escape
from report.markup_study import GIVEN, NAMES, imported_study
from sklearn.metrics import adjusted_rand_score
from support import cellarena as command

from cellarena.analysis.tables import read_analysis
from cellarena.analysis.words import named
from cellarena.api.report import first_screen, open_results, report, write_report
from cellarena.cli.ranking import print_answer, print_ranking
from cellarena.errors import InputError
from cellarena.report.blocks import Section, Table
from cellarena.tools.methods import known_methods
from cellarena.tools.tool import builtin_tools


def answered(folder, *groups):
    """The first finding's headline and points."""
    stored(folder, *groups)
    finding = first_screen(open_results(folder))[0].findings[0]
    return finding.headline, dict(finding.points)


def test_the_answer_is_a_clustering_tool_and_a_better_classifier_comes_second(tmp_path):
    headline, points = answered(
        tmp_path,
        runs("lda-port", [0.99] * 3, told="labels", found=10, dataset="levine32"),
        runs("knn-port", [0.98] * 3, told="labels", found=10, dataset="levine32"),
        runs("depeche-port", [0.9] * 3, found=6, dataset="levine32"),
        runs("xshift-port", [0.7] * 3, found=9, dataset="levine32"),
    )
    assert headline == "On Levine32, DEPECHE (port) best matches the labels, but it misses 4 of the 10 populations."
    assert points["How sure"] == "Sure on these data: it is ahead of the others, after 3 repeats."
    assert points["What it misses"] == "X-shift (port) finds the most, 9."
    assert points["Also"].startswith("LDA (port) has ARI 0.99, but only predicts")


def test_the_answer_does_not_hide_a_better_tool_of_another_group(tmp_path):
    headline, points = answered(
        tmp_path, runs("a", [0.6] * 3), runs("b", [0.5] * 3), runs("c", [0.9] * 3, told="count")
    )
    assert headline == "On blood, a best matches the labels when the number of clusters is not given."
    assert points["Also"] == "Given the number of clusters, c has ARI 0.90."


def test_over_several_data_sets_no_result_ranks_last(tmp_path):
    steady = [runs("steady", [0.6], dataset=name) for name in "wxyz"]
    shy = [runs("shy", [0.9 if name == "w" else "no_result"], dataset=name) for name in "wxyz"]
    headline, points = answered(tmp_path, *shy, *steady)
    assert headline == "Over 4 data sets, steady best matches the labels."
    assert "is first on 3" in points["Why"] and "could be chance" in points["How sure"]


def test_the_terminal_says_what_the_first_screen_says_in_100_columns(analysed, capsys):
    answer, _ = first_screen(analysed)
    print_answer(answer)
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 100
    (finding,) = answer.findings
    for text in [finding.headline, *dict(finding.points).values(), answer.commands[0].line]:
        assert text in " ".join(printed.split())
        assert str(escape(text)) in (analysed.folder / "report.html").read_text()


@pytest.mark.parametrize(("k", "finds_it"), [("20", False), ('"auto"', True)])
def test_a_fixed_k_is_not_said_to_be_found_by_the_tool(tmp_path, capsys, k, finds_it):
    print_ranking(stored(tmp_path, runs("a", [0.5], params=f'{{"k": {k}}}'), runs("b", [0.4])))
    for text in (capsys.readouterr().out, report(tmp_path).read_text()):
        assert ("Finds the number of clusters itself" in text) == finds_it


def test_a_users_tool_does_not_get_the_name_of_the_method_that_it_claims(tmp_path):
    headline, _ = answered(tmp_path, runs("flowsom-mine", [0.9] * 3, provenance="original"))
    assert "flowsom-mine" in headline and "FlowSOM" not in headline


def test_no_two_methods_share_a_colour_and_no_two_tools_a_name():
    looks, tools = known_methods().methods.values(), builtin_tools().values()
    assert len({look.colour for look in looks}) == len(looks)
    rows = [{"tool": tool.id, "variant": "", **tool.manifest.model_dump()} for tool in tools]
    assert len(set(map(named, rows))) == len(rows)


@pytest.mark.parametrize(
    ("rows", "answer"),
    [
        (runs("a", ["unavailable"], cells=None), "No run gave a result"),
        (runs("random", [0.0], provenance="control"), "No tool can be named"),
        (runs("a", [None], populations=None) + runs("b", [None], populations=None), "No tool can be named"),
        (runs("a", [0.5, 0.6, 0.7]) + runs("b", [0.6, 0.6, 0.5]), "after 3 repeats it is undecided against"),
    ],
)
def test_no_winner_is_named_without_grounds(tmp_path, rows, answer):
    stored(tmp_path, rows)
    assert answer in report(tmp_path).read_text()


def test_times_of_two_hosts_share_no_panel(tmp_path):
    stored(tmp_path, noisy(["a", "b"], host="one"), noisy(["c", "d"], host="two"))
    report(tmp_path)
    (figure,) = tmp_path.glob("figures/*quality-against-time.svg")
    assert re.findall(r"cells, on (\w+)", figure.read_text()) == ["one", "two"]


def test_the_page_says_which_data_sets_a_table_leaves_out(tmp_path):
    stored(tmp_path, *(runs("a", [0.5], dataset=f"set{number}") for number in range(13)))
    assert "The first 12 of 13 data sets are shown" in report(tmp_path).read_text()


def test_the_alignment_is_drawn_for_the_first_scale(analysed, tmp_path):
    folder = shutil.copytree(analysed.folder, tmp_path / "mine")
    first = pd.read_csv(folder / "analyses/alignment.csv")
    later = first.assign(transform="log", name="later " + first["name"])
    pd.concat([first, later]).to_csv(folder / "analyses/alignment.csv", index=False)
    assert report(folder).read_text().count("split (imported) on cells, by population") == 1
    assert "later x" not in (folder / "report.html").read_text()


def test_a_papers_study_shows_its_verdicts(tmp_path):
    stored(tmp_path / "zhu2019", runs("sse-port", [0.524], part="paper", dataset="yan", transform="none", clusters=9))
    page = report("zhu2019", results=tmp_path).read_text()
    order = [
        "Of the 2 published numbers that could be checked, 1 reproduces.",
        "Yan: 1 reproduces, 1 differs",
        "On Yan, SSE (port)",
    ]
    assert sorted(order, key=page.index) == order
    assert len(pd.read_csv(tmp_path / "zhu2019/tables/verdicts.csv")) == 96


def test_the_analyses_hold_the_right_values(analysed):
    rescored = read_analysis(analysed.folder, "rescored").set_index("tool")
    assert rescored.loc["picky", ["ari_assigned", "accuracy_assigned", "accuracy_majority"]].tolist() == [1, 1, 0.5]
    assert rescored.loc["split", "ari_majority"] == 1
    assert rescored.loc["<b>merged", "accuracy_majority"] == pytest.approx(70 / 90)
    missed = read_analysis(analysed.folder, "population_f").query("f == 0")
    assert missed[["tool", "population", "population_cells"]].to_numpy().tolist() == [["<b>merged", NAMES[2], 20]]
    markers = read_analysis(analysed.folder, "markers").query("tool == 'labels' and rank == 1")
    assert dict(zip(markers["group"], markers["gene"], strict=True)) == dict(
        zip(NAMES, ["@gene", "</svg>", "_c"], strict=True)
    )
    pairs = read_analysis(analysed.folder, "agreement").set_index(["tool", "other_tool"])["ari"]
    assert pairs["<b>merged", "split"] == pytest.approx(adjusted_rand_score(GIVEN["split"], GIVEN["<b>merged"]))


def test_the_command_redraws_the_same_page_from_the_folder_alone(analysed, tmp_path):
    folder = shutil.copytree(analysed.folder, tmp_path / "results/mine")
    (folder / "report.html").unlink()
    assert command("report", cwd=tmp_path).stdout == "results/mine/report.html\n"
    assert (folder / "report.html").read_text() == (analysed.folder / "report.html").read_text()


def test_only_what_changed_is_drawn_again(tmp_path):
    page = imported_study(tmp_path, ["agreement"]).folder / "report.html"
    drawn = report(page.parent).stat().st_mtime_ns
    imported_study(tmp_path, ["agreement"])
    assert page.stat().st_mtime_ns == drawn
    report(page.parent, rank_by="nmi")
    imported_study(tmp_path, ["agreement"])
    assert "With ARI" in page.read_text()
    (figure,) = page.parent.glob("figures/*agreement.svg")
    figure.rename(figure.with_name("kept by the user.svg"))
    imported_study(tmp_path, ["agreement"])
    assert figure.exists()
    imported_study(tmp_path, [])
    assert not figure.exists()
    assert figure.with_name("kept by the user.svg").exists()


def test_further_sections_survive_a_redraw_by_another_score(analysed, tmp_path):
    advice = Section("Advice", ["Take <it>.", ["a point"], Table("../x", "Why", pd.DataFrame({"n": [0.5, None]}))])
    write_report(analysed, tmp_path, leading=[advice], closing=[Section("Afterwards", ["More."])])
    text = report(tmp_path, rank_by="nmi").read_text()
    order = ["Take &lt;it&gt;.", "<li>a point", "0.500", "With NMI", "<p>More."]
    assert sorted(order, key=text.index) == order
    assert (tmp_path / "tables/x.csv").exists()


def test_a_report_is_not_written_over_a_users_own(analysed, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        write_report(analysed, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_bad_input_is_named(tmp_path):
    stored(tmp_path / "mine", runs("a", [1]))
    with pytest.raises(InputError, match="did you mean 'mine'"):
        report("mien", results=tmp_path)
    (tmp_path / "mine/scores.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="not as cellarena wrote it"):
        report("mine", results=tmp_path)


def test_a_method_has_one_colour_whatever_it_ran_with(tmp_path):
    def marks(folder, tools):
        stored(tmp_path / folder, noisy(tools, 1))
        found = re.findall(r'color:(#\w+)">(.)</span><a [^>]*>([\w-]+)<', report(tmp_path / folder).read_text())
        return {name: mark for *mark, name in found}

    few, more = marks("few", ["xshift-port", "mine"]), marks("more", ["accense-port", "a", "mine", "xshift-jar"])
    assert few == {name: more[name] for name in ("X-shift", "mine")}


def test_a_study_whose_data_could_not_be_read(tmp_path, capsys):
    print_ranking(stored(tmp_path, runs("a", ["error"], cells=None, populations=None)))
    assert "No run gave a result" in report(tmp_path).read_text()
    assert "<NA>" not in capsys.readouterr().out + (tmp_path / "report.html").read_text()


def test_names_with_slashes_stay_apart_and_inside_the_folder(tmp_path):
    sets = [noisy(["v1/mytool", "../mytool"], dataset=name, part="../..") for name in ("v1/data", "v2/data")]
    stored(tmp_path / "mine", *sets)
    page = report(tmp_path / "mine").read_text()
    assert {path.parent.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")} == {
        "mine",
        "mine/figures",
        "mine/tables",
    }
    assert all(name in page for name in ("v1/mytool", "../mytool", "Scores: v1/data", "Scores: v2/data"))
    assert len(pd.read_csv(tmp_path / "mine/tables/ranking.csv")) == 4
