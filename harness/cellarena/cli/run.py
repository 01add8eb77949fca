"""cellarena run"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import cellarena
from cellarena.cli import options
from cellarena.cli.report import RankBy
from cellarena.console import say

if TYPE_CHECKING:
    import pandas as pd


@options.with_options(settings=options.running)
def run(
    settings: dict[str, Any],
    study: Annotated[str, Argument(help="Name quick, survey, liu2019 or zhu2019, or give a study's manifest.")],
    tools: options.Tools = None,
    datasets: Annotated[str | None, Option(metavar="A,B", help="Run only on these data sets.")] = None,
    parts: Annotated[str | None, Option(metavar="A,B", help="Run only these parts of the study.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the runs and what is stored or missing, and run nothing.")
    ] = False,
    rank_by: RankBy = None,
    metric: options.Metrics = None,
) -> None:
    """Run a benchmark study, and rank its tools.

    It writes a report. Jobs that are stored already are not run again.

    Example:
      cellarena run quick --tools flowsom,leiden
    """
    from cellarena.api.report import first_screen
    from cellarena.cli.ranking import print_answer, print_not_run, print_ranking

    result = cellarena.run(
        study,
        tools=options.items(tools),
        datasets=options.items(datasets),
        parts=options.items(parts),
        metrics=metric or [],
        dry_run=dry_run,
        rank_by=rank_by or "ari",
        **settings,
    )
    if dry_run:
        _print_plan(result.scores)
        return
    assert result.folder
    jobs, report = set(" ".join(result.scores["jobs"]).split()), result.folder / "report.html"
    print_not_run(result.scores, result.folder.parent)
    print_ranking(result.scores, rank_by or "ari")
    print_answer(first_screen(result)[0])
    say(f"\n{len(jobs & result.new_jobs)} jobs run, {len(jobs - result.new_jobs)} reused. The report is {report}")
    raise Exit(0 if result.ok else 1)


def _print_plan(plan: pd.DataFrame) -> None:
    shown = ["part", "dataset", "transform", "training", "cells", "repeat", "tool", "variant", "status", "jobs"]
    runs = plan[shown].astype("string").fillna("all")
    if sys.stdout.isatty():
        _print_runs_counted(runs)
    else:
        _print_padded(runs)
    for reason in filter(None, plan["reason"].unique()):
        say(reason)
    say(", ".join(f"{count} {status}" for status, count in plan["status"].value_counts().items()) + ".")


def _print_runs_counted(runs: pd.DataFrame) -> None:
    """A row for each tool on each data set, where a pipe gets one for each run."""
    counts = runs.groupby(["part", "dataset", "tool", "status"], sort=False).size()
    _print_padded(counts.astype(str).reset_index(name="runs"))


def _print_padded(table: pd.DataFrame) -> None:
    """A table of rich's takes seconds for the thousands of rows of a study."""
    rows = [list(table), *table.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
