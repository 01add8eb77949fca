"""cellarena replay"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from cellarena.cli import options
from cellarena.cli.printing import print_text
from cellarena.console import say

if TYPE_CHECKING:
    from cellarena.api.replay import Replay

ToolFolders = Annotated[
    list[Path] | None, Option("--tool", metavar="DIR", help="Use this copy of a tool folder that the jobs ran.")
]


def replay(
    job: Annotated[str, Argument(help="Give a job's key from scores.csv, or the start of one.")],
    only_print: Annotated[bool, Option("--print", help="Print the plain container command, and run nothing.")] = False,
    tool_folders: ToolFolders = None,
    results: options.Results = Path("results"),
    runtime: options.Runtime = None,
    timeout: options.Timeout = None,
    memory: options.Memory = None,
) -> None:
    """Run one stored job again, and compare the labels.

    Example:
      cellarena replay 3f9a1c20
    """
    from cellarena.api import replay as api

    settings = {"results": results, "runtime": runtime, "timeout": timeout, "memory": memory}
    if only_print:
        command, out, difference = api.replay_command(job, tool_folders or [], **settings)
        print(command)
        say(f"{difference} It writes to {out}".strip())
        return
    again = api.replay(job, tool_folders or [], **settings)
    if again.difference:
        say(again.difference)
    print_text(f"{again.record.tool}: {described(again)}")
    raise Exit(0 if again.holds else 1)


def described(again: Replay) -> str:
    if again.status != "ok" or again.record.status != "ok":
        return f"{again.status}, and the stored job is {again.record.status}. {again.reason}".strip()
    if again.identical:
        return "identical to the stored output."
    agreement = "" if again.ari is None else f" (ARI {again.ari:.4f})"
    return f"differs from the stored output{agreement}. {again.may_differ}".strip()
