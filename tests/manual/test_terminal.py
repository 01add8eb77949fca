"""What commands print fits a terminal of 100 columns."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from support import NO_ENGINE, format_1

COLOUR_OR_CURSOR = re.compile(r"\x1b\[[\d;?]*[a-zA-Z]")


def on_a_terminal(command, folder):
    ours, theirs = pty.openpty()
    variables = os.environ | NO_ENGINE | {"CELLARENA_OFFLINE": "1", "COLUMNS": "100"}
    words = [sys.executable, "-m", "cellarena", *command.split()]
    printed = b""
    with subprocess.Popen(words, cwd=folder, env=variables, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError):  # As Linux says that the other side has closed.
            while piece := os.read(ours, 2**16):
                printed += piece
    os.close(ours)
    return COLOUR_OR_CURSOR.sub("", printed.decode()).splitlines()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("doctor", "engine"),
        ("datasets list", "levine32_h2"),
        ("tools list flowsom sse", "Departure"),
        ("run liu2019 --dry-run", "training-sample"),
        ("audit results", "recomputed"),
        ("prune", "jobs"),
    ],
)
def test_no_line_that_can_be_broken_is_longer(tmp_path, command, said):
    format_1(tmp_path)
    lines = on_a_terminal(command, tmp_path)
    assert any(said in line for line in lines)
    assert not [line for line in lines if len(line) > 100 and len(line.split()) > 1]
