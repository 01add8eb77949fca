"""Each page's commands, as written, from an installed wheel."""

import json
import re

import pytest
from manual_pages import PAGES, WALK_THROUGHS, blocks, commands, spans
from support import needs_r

from cellarena.results.columns import read_score_table

ELSEWHERE = {"README", "machines", "slurm", *WALK_THROUGHS}
"""Pages whose shell blocks are run by the other files here."""
LONG = {"audit", "compare", "datasets", "papers", "performance", "studies", "workspace"}
NOT_RUN = {
    "cellarena run survey": "It takes hours; tests/test_studies.py checks its manifest, and plans some of it.",
    "cellarena run liu2019 --parts main --datasets levine13,levine32,samusik01; cellarena audit paper liu2019": (
        "It needs a network; tests/data/test_sources.py runs it on generated files."
    ),
    "make install": "It is the first step of the README's block.",
    "make benchmark": "It is in the README's block.",
    "pip wheel . --no-deps": "It makes the wheel that all these tests use.",
    "docker pull --platform linux/amd64 debian:trixie-slim": "It needs a registry.",
    "docker run -v IN:/in:ro -v OUT:/out IMAGE": "It is the form of what `replay --print` gives.",
}
ONLY_NAMED = {
    "cellarena run",
    "cellarena inspect",
    "cellarena compare",
    "cellarena cluster",
    "cellarena label",
    "docker run",
}
FAILING = {
    "cellarena audit tools --tools flowsom my.csv --labels population",
    "cellarena audit tools --tools kmeans --against flowsom",
    "cellarena audit paper",
    "cellarena audit paper zhu2019 --json",
}
"""Audits that find a difference, as their pages say, and so exit with 1."""
QUICK = "cellarena run quick --tools random --datasets levine32_h2"
BEFORE = {
    "audit": "cellarena run quick",
    "papers": "cellarena run zhu2019; cellarena run liu2019",
    "report": QUICK,
    "results": QUICK,
}


def own_commands(page):
    in_blocks = "".join(blocks(page, "sh")).replace("\\\n", "") if page in ELSEWHERE else ""
    apart = [*NOT_RUN, *(re.sub(r" +# .*", "", line) for line in in_blocks.splitlines())]
    # `make test` and its tiers run these tests, and the benchmarks have a test of their own.
    elsewhere = ("make test", "python benchmarks/")
    return [each for each in commands(page) if each not in apart and not each.startswith(elsewhere)]


def as_typed(command, desk):
    if command in ONLY_NAMED:
        return f"{command} --help"
    if "KEY" in command:
        return command.replace("KEY", read_score_table(desk.folder / "results/quick/scores.csv")["job"][0][:8])
    return command.replace("TOOL", "flowsom")


def page_cases():
    for page in filter(own_commands, PAGES):
        is_long = page in LONG or any(
            each in own_commands(page) for each in ("cellarena run quick", "cellarena tools build")
        )
        yield pytest.param(page, marks=[pytest.mark.full] * is_long)


@pytest.fixture(scope="module")
def long_pages_results(tmp_path_factory):
    """They run the same studies, and so share the jobs."""
    return tmp_path_factory.mktemp("results")


@pytest.mark.parametrize("page", list(page_cases()))
def test_a_pages_commands(desk, long_pages_results, page):
    if "pip install rpy2" in commands(page):
        needs_r()
    if page in LONG:
        (desk.folder / "results").symlink_to(long_pages_results)
        desk = desk.with_data("scrna")
    desk.run(BEFORE.get(page, ""))
    for command in own_commands(page):
        done = desk.run(as_typed(command, desk), status=int(command in FAILING))
        assert done.stdout or done.stderr, command
        if "--json" in command:
            assert json.loads(done.stdout)


@pytest.mark.parametrize(
    ("page", "code"),
    [
        pytest.param(page, code, marks=[pytest.mark.full] * (page in LONG), id=page)
        for page in PAGES
        for code in blocks(page, "python") + [text for text in spans(page) if re.match(r"cellarena\.\w+\(", text)]
    ],
)
def test_a_python_example(desk, page, code):
    *steps, last = code.strip().splitlines()
    script = ["import anndata, cellarena", "adata = anndata.read_h5ad('cells.h5ad')", *steps, f"print(\n{last}\n)"]
    (desk.folder / "example.py").write_text("\n".join(script))
    assert desk.run("python example.py").stdout.strip() not in ("", "None")


def test_the_study_with_imported_labels(desk):
    desk.run("cellarena run with-flowjo.yaml")
    scores = read_score_table(desk.folder / "results/with-flowjo/scores.csv").set_index("method")
    assert scores.loc["FlowJo FlowSOM", ["provenance", "told", "clusters"]].tolist() == ["imported", "unknown", 7]


def test_every_exception_here_is_for_a_command_in_the_manual():
    assert {*NOT_RUN, *ONLY_NAMED, *FAILING} <= {command for page in PAGES for command in commands(page)}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_within_the_manual_has_its_target(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], file
