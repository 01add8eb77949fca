"""cellarena works from a checkout, a wheel or a git URL."""

import json
import tomllib
from dataclasses import replace

import pytest
import yaml
from manual_pages import blocks, clone
from support import ROOT

from cellarena.results.columns import read_score_table

VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


@pytest.fixture
def from_git(desk, tmp_path):
    """The desk after the page on installing, once the repository is gone."""
    (tmp_path / "home").mkdir()
    url = clone(tmp_path / "repository").as_uri()
    # pip keeps its own settings, and the shell's go to a home folder of the test's.
    install, completion = blocks("machines", "sh")[0].split("cellarena --install")
    desk.run(f"URL={url}\n{install}HOME={tmp_path}/home cellarena --install{completion}\nrm -rf ../repository")
    return replace(desk, variables=desk.variables | {"PATH": f"{desk.folder}/venv/bin:{desk.variables['PATH']}"})


def check_that_it_works(desk):
    desk.run("cellarena run quick; cellarena compare *.fcs")
    scores = read_score_table(desk.folder / "results/quick/scores.csv")
    assert set(scores["status"]) <= {"ok", "not_applicable", "no_result"} and scores["ari"].max() > 0.8
    assert json.loads((desk.folder / "results/compare/advice.json").read_text())["recommended"]


@pytest.mark.full
def test_from_the_wheel(desk):
    """With every tool. The walk-throughs run from it with a few."""
    check_that_it_works(desk)


def test_downloads_go_to_the_users_cache(empty_desk):
    assert "levine32_h2" in empty_desk.run("ls -R $XDG_CACHE_HOME/cellarena").stdout


@pytest.mark.full
def test_from_a_git_url_with_completion(from_git):
    assert from_git.run("cellarena --version").stdout.split() == ["cellarena", VERSION]
    assert str(from_git.folder / "venv") in from_git.run("command -v cellarena").stdout
    tab = "COMP_WORDS=(cellarena tools ch) COMP_CWORD=2; _cellarena_completion cellarena; echo $COMPREPLY"
    assert from_git.run(f"source ../home/.bashrc; {tab}").stdout == "check\n"
    check_that_it_works(from_git)


def test_the_page_on_what_a_machine_can_do(desk):
    said = desk.run(blocks("machines", "sh")[1]).stdout
    assert "answers" in said and "flowsom-port" in said


@pytest.mark.full
def test_the_readme_in_a_new_checkout(desk):
    """A checkout keeps its own downloads, which come from the package index."""
    clone(desk.folder)
    printed = desk.run(f"export CELLARENA_OFFLINE=\n{blocks('README', 'sh')[0]}").stdout
    assert "flowsom" in printed and "cellarena cluster" in printed
    assert {path.parent.name for path in desk.folder.glob("results/*/report.html")} == {"quick", "compare"}


def test_the_citation_and_the_changelog_name_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == VERSION
    assert f"\n## {VERSION}\n" in (ROOT / "CHANGELOG.md").read_text()
