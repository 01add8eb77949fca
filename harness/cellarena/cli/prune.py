"""cellarena prune"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, confirm

from cellarena.cli import options
from cellarena.cli.printing import print_table, print_text
from cellarena.console import say

if TYPE_CHECKING:
    from cellarena.api.prune import Usage

_NAMES_SHOWN = 5


def prune(
    results: options.Results = Path("results"),
    yes: Annotated[bool, Option("--yes", help="Remove without asking.")] = False,
    list_all: Annotated[bool, Option("--list", help="Name every file and folder that would be removed.")] = False,
    images: Annotated[bool, Option("--images", help="With --yes, remove cellarena's outdated images too.")] = False,
) -> None:
    """Show the results folder's size, and free what no study uses.

    It removes only what cellarena wrote, and asks first.

    Example:
      cellarena prune --list
    """
    from cellarena.api import prune as api

    def agreed(usage: Usage) -> bool:
        _print_usage(usage, list_all)
        return bool(usage.unused) and _agrees("Remove it?", yes)

    if api.prune(results, agreed):
        say("Removed.")
    _prune_images(api.images_in_use(results), list_all, yes, images)


def _prune_images(in_use: set[str], list_all: bool, yes: bool, asked: bool) -> None:
    """A question of its own, since all results folders share the images."""
    from cellarena.runtime.outdated import outdated_images, remove_images

    if not (outdated := outdated_images(in_use)):
        return
    megabytes = sum(image.bytes for image in outdated) / 2**20
    print(f"\nOutdated images of cellarena's, which no job here ran in: {len(outdated):,}, of {megabytes:,.0f} MB")
    _print_names([image.name for image in outdated], list_all)
    if yes and not asked:
        say("The images are kept; --yes --images removes them too.")
    elif _agrees("Remove the images?", yes):
        say(f"Removed {len(remove_images(outdated)):,} of the {len(outdated):,} images.")


def _print_usage(usage: Usage, list_all: bool) -> None:
    print_text(f"{usage.root} holds {usage.bytes / 2**20:,.1f} MB and {usage.jobs:,} jobs.\n")
    print_table(["study", "jobs"], usage.studies.items())
    if not usage.unused:
        print("\nAll of it is in use, or is not cellarena's.")
        return
    print(f"\nNo study uses {usage.unused_bytes / 2**20:,.1f} MB, which would be removed:")
    for kind, paths in usage.unused.items():
        print(f"\n{kind.capitalize()}: {len(paths):,}")
        _print_names([str(path.relative_to(usage.root)) for path in paths], list_all)
    if usage.unused_jobs:
        tools = ", ".join(f"{count:,} of {tool}" for tool, count in sorted(usage.unused_jobs.items()))
        print_text(f"\nThose jobs are {tools}.")
        print("Jobs of `cluster`, of audits and of a study's earlier settings belong to no study.")


def _print_names(names: list[str], list_all: bool) -> None:
    shown = names if list_all else names[:_NAMES_SHOWN]
    for name in shown:
        print(f"  {name}")
    if len(shown) < len(names):
        print(f"  and {len(names) - len(shown):,} more, which --list names")


def _agrees(question: str, yes: bool) -> bool:
    sys.stdout.flush()
    if yes:
        return True
    if not sys.stdin.isatty():
        say("Nothing is removed, as there is no terminal to ask at; --yes agrees beforehand.")
        return False
    return confirm(question, err=True)
