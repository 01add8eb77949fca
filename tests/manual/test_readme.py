"""The README's counts are those of the manifests."""

import re

from manual_pages import PAGES

from cellarena.tools.methods import known_methods
from cellarena.tools.tool import builtin_tools

NOT_PUBLISHED_CLUSTERING = {"consensus", "knn"}


def test_the_methods_that_run_as_originals_on_each_kind_of_machine():
    readme = PAGES["README"].read_text()
    tools = [tool.manifest for tool in builtin_tools().values()]
    methods = {each.method for each in tools if each.labels and each.provenance != "control"}
    assert f"has {len(methods - NOT_PUBLISHED_CLUSTERING)} published methods" in readme

    rows = re.findall(r"^\|.*\| (\d+) \| (.*) \|$", readme, re.MULTILINE)
    needs = ["platforms", "untested", "supplied"]
    assert len(rows) == len(needs) + 1
    named = set()
    for row, (count, added) in enumerate(rows):
        runs = [each for each in tools if not any(getattr(each, need) for need in needs[row:])]
        named |= set(added.split(", "))
        assert named == {known_methods().methods[each.method].title for each in runs if each.provenance == "original"}
        assert len(named) == int(count)
