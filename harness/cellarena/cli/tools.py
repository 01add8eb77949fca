"""cellarena tools"""

from __future__ import annotations

import shlex
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from cellarena.cli import options
from cellarena.cli.help import Command, new_app
from cellarena.cli.printing import print_json, print_table, print_text
from cellarena.console import say, wrapped

app = new_app(
    """List, build, export, write and check tools.

    Example:
      cellarena tools list
    """
)

Names = Annotated[
    list[str] | None, Argument(metavar="[TOOL]...", help="Name methods, tool ids or folders. The default is all.")
]


@app.command("list", cls=Command)
def list_tools(names: Names = None, runtime: options.Runtime = None, as_json: options.Json = False) -> None:
    """List the tools, and say which can run here.

    For tools that you name, it shows the parameters and each known departure from the original.

    Example:
      cellarena tools list flowsom
    """
    from cellarena.api.tools import describe_tools

    tools = describe_tools(names or [], runtime)
    if as_json:
        print_json(tools)
    elif names:
        print_text("\n\n".join(map(_details, tools)))
    else:
        rows = [
            (t["id"], t["method"], t["provenance"], t["runtime"] if t["available"] else "no", t["summary"])
            for t in tools
        ]
        print_table(["tool", "method", "provenance", "runs here", "summary"], rows)
        print("".join(f"\n{wrapped(tool['reason'], '- ')}" for tool in tools if tool["reason"]))


@app.command(cls=Command)
def build(names: Names = None, runtime: options.Runtime = None, as_json: options.Json = False) -> None:
    """Build images ahead of their first use.

    Example:
      cellarena tools build flowsom leiden
    """
    from cellarena.api.tools import build_tools

    _finish(build_tools(names or [], runtime), bool(names), as_json)


@app.command(cls=Command)
def export(
    names: Names = None,
    out: Annotated[Path, Option(metavar="DIR", help="Write the images to this folder, or add to it.")] = Path("images"),
    as_json: options.Json = False,
) -> None:
    """Write images to a folder, to take them to a Slurm cluster.

    They are built here with Docker, and run there with `--runtime apptainer`.

    Example:
      cellarena tools export --out kit/images
    """
    from cellarena.api.tools import build_tools

    _finish(build_tools(names or [], "docker", export_to=out), bool(names), as_json)


@app.command(cls=Command)
def recipe(
    name: Annotated[str, Argument(metavar="TOOL", help="Give a tool's id or folder.")],
    out: Annotated[Path, Option(metavar="DIR", help="Write to this folder, which must be new or empty.")],
    as_json: options.Json = False,
) -> None:
    """Write a folder that plain `docker build` takes.

    It pins every package, so that one tool can be audited without cellarena.

    Example:
      cellarena tools recipe flowsom-py --out flowsom-recipe
    """
    from cellarena.api.tools import write_tool_recipe

    _print_paths(write_tool_recipe(name, out), as_json)
    say(f"{out / 'README.md'} says how to build it, and how to run a stored job.")


@app.command(cls=Command)
def new(
    folder: Annotated[Path, Argument(metavar="NAME", help="Make this folder, whose name is the tool's id.")],
    language: Annotated[str, Option(metavar="NAME", help="Write the tool in python, r, java or octave.")] = "python",
    as_json: options.Json = False,
) -> None:
    """Write a small working tool, to change into your own.

    Example:
      cellarena tools new my-method --language r
    """
    from cellarena.tools.template import write_tool

    _print_paths(write_tool(folder, language), as_json)
    named = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    say(f"Next: cellarena tools check {named}\nThen: cellarena run quick --tools {named}")


@app.command(cls=Command)
def check(
    names: Names = None,
    runtime: options.Runtime = None,
    timeout: options.Timeout = "30m",
    memory: options.Memory = None,
    as_json: options.Json = False,
) -> None:
    """Test that a tool works, and explain each failure.

    Example:
      cellarena tools check ./my-method
    """
    from cellarena.api.tools import check_tools

    checked = check_tools(names or [], runtime=runtime, timeout=timeout, memory=memory)
    checks = [{"tool": tool, **asdict(each)} for tool, checks in checked.items() for each in checks]
    if as_json:
        print_json(checks)
    else:
        for each in checks:
            print(f"{each['result']:8} {each['tool']}: {each['name']}")
            if each["detail"]:
                print_text(textwrap.indent(each["detail"], " " * 9))
    # A method stands for several tools, so one of them running is enough.
    ran_none = all(checks[-1].result == "not run" for checks in checked.values())
    raise Exit(int(ran_none or any(each["result"] == "failed" for each in checks)))


def _print_paths(paths: list[Path], as_json: bool) -> None:
    if as_json:
        print_json(list(map(str, paths)))
    else:
        print(*paths, sep="\n")


def _finish(built: list[dict[str, Any]], by_name: bool, as_json: bool) -> None:
    if as_json:
        print_json(built)
    else:
        print_table(["tool", "status", ""], [(tool["id"], tool["status"], tool["reason"] or "") for tool in built])
    failures = {"error", "unavailable"} if by_name else {"error"}
    raise Exit(int(any(tool["status"] in failures for tool in built)))


def _details(tool: dict[str, Any]) -> str:
    lines = [f"{tool['id']} ({tool['provenance']}): {tool['summary']}", *filter(None, [tool["reason"]])]
    for name, param in tool["params"].items():
        lines.append(f"  {name}={param['default']} ({param['type']}{' or auto' * param['auto']}): {param['help']}")
    lines += [f"  Departure: {departure}" for departure in tool["departures"]]
    return "\n".join(lines + [f"  Cite: {paper}" for paper in tool["cite"]])
