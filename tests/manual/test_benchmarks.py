"""Each benchmark that the manual names runs, and prints figures."""

import re
import sys
from pathlib import Path

import pytest
from manual_pages import PAGES, commands
from support import ROOT, needs_r

ARGUMENTS = {"python benchmarks/advice.py": "levine32_h2 pbmc68k_reduced yan"}
"""On all sets it would replace the checkout's track record with one of the sets that the tests have."""


@pytest.mark.full
@pytest.mark.parametrize("command", [each for page in PAGES for each in commands(page) if "benchmarks/" in each])
def test_a_benchmark(desk, command):
    """In the checkout's own environment, as they need the ports' packages."""
    if "scores.py" in command:
        needs_r()
    (desk.folder / "benchmarks").symlink_to(ROOT / "benchmarks")
    script = f"PATH={Path(sys.executable).parent}:$PATH {command} {ARGUMENTS.get(command, '')}"
    done = desk.with_data("cytometry", "scrna", "more").run(script)
    print(done.stdout)
    assert re.search(r"\d\.\d", done.stdout)
