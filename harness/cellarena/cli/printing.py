"""Data for stdout."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from cellarena.console import WIDTH, wrapped_lines


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


def print_text(text: str) -> None:
    """A pipe gets each line whole, for the program that reads it."""
    print(wrapped_lines(text) if sys.stdout.isatty() else text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH
    with console.capture() as text:
        console.print(table)
    print("\n".join(line.rstrip() for line in text.get().splitlines()))


def number(value: Any, digits: int = 3) -> str:
    return f"{value:z.{digits}f}" if isinstance(value, int | float) and value == value else "-"
