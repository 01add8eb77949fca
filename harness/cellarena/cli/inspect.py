"""cellarena inspect"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import cellarena
from cellarena.cli import options
from cellarena.cli.printing import print_json, print_table, print_text
from cellarena.cli.reading import Data, reading, reading_keywords, reading_lines
from cellarena.console import say


@options.with_options(read=reading)
def inspect(
    read: dict[str, Any],
    data: Data,
    write_panel: Annotated[
        Path | None, Option(metavar="FILE", help="Save the table of channels as CSV, to edit and give as --panel.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw each channel's histogram by sample, as PNG, SVG or PDF.")
    ] = None,
    runtime: options.Runtime = None,
    as_json: options.Json = False,
) -> None:
    """Show the cells, channels, labels and transform that are read.

    The other commands read your files in the same way, so start here.

    Example:
      cellarena inspect *.fcs --write-panel panel.csv --plot channels.png
    """
    found = cellarena.inspect(data, write_panel=write_panel, plot=plot, runtime=runtime, **reading_keywords(read))
    for path in filter(None, [write_panel, plot]):
        say(f"Wrote {path}")
    if as_json:
        print_json(found)
        return
    print_text("\n".join(reading_lines(found)))
    if channels := found["channels"]:
        print()
        rows = (row | {"use": "yes" if row["use"] else "no"} for row in channels)
        print_table(list(channels[0]), (list(row.values()) for row in rows))
    if len(found["files"]) > 1 or read["sample_sheet"]:
        shown = [name for name in found["files"][0] if any(file[name] for file in found["files"])]
        print()
        print_table(shown, ([file[name] for name in shown] for file in found["files"]))
    if found["gates"]:
        print()
        print_table(["gate", "events", "in FlowJo"], _gate_totals(found["gates"]))
    if found["labels"]:
        print()
        unlabelled = [("(no label)", found["unlabelled"])] if found["unlabelled"] else []
        print_table(["label", "cells"], [*found["labels"].items(), *unlabelled])
    for doubt in found["doubts"]:
        print_text(f"\nIn doubt, so other commands will stop here. {doubt}")


def _gate_totals(counts: list[dict[str, Any]]) -> Iterator[list[Any]]:
    """Over all files, by each gate's whole path."""
    for path in dict.fromkeys(row["path"] for row in counts):
        rows = [row for row in counts if row["path"] == path]
        stored = [row["flowjo"] for row in rows]
        yield [path, sum(row["events"] for row in rows), "" if None in stored else sum(stored)]
