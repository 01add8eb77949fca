"""Laying out the cells that a report shows. A tool makes the UMAP, as a job like any other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from cellarena.analysis.cells import as_shown, components
from cellarena.analysis.maps import CellMap, cell_columns, runs_to_map
from cellarena.analysis.words import title_of
from cellarena.data.dataset import Dataset
from cellarena.data.transforms import Matrix
from cellarena.execute.runner import Runner
from cellarena.plan.planner import one_tool
from cellarena.results.columns import INPUT_COLUMNS
from cellarena.results.study import Results
from cellarena.tools.methods import known_methods


def cell_maps(results: Results, parts: Sequence[str], datasets: Iterable[Dataset], runner: Runner) -> list[CellMap]:
    """One for each data set of these parts. `runner` is the one that gave the results."""
    by_name = {(dataset.name, dataset.transform): dataset for dataset in datasets}
    # Outside containers the tool needs the ports' packages, which are not installed for a picture alone.
    is_at_hand = runner.machine.uses_containers or (results.scores["provenance"] == "port").any()
    maps = []
    for runs, rows in runs_to_map(results, parts):
        dataset = by_name[runs[0]["dataset"], runs[0]["transform"]]
        cells = dataset.take(rows)
        cells = replace(cells, matrix=as_shown(cells.matrix, cells.kind, cells.transform), labels=None)
        if is_at_hand:
            points, how = _by_tool(cells, Runner(runner.settings))
        else:
            points, how = _by_pca(cells, "No container engine was at hand.")
        table = cell_columns(results, parts, runs, rows, dataset)
        table.insert(0, "x", points[:, 0].round(4))
        table.insert(1, "y", points[:, 1].round(4))
        maps.append(CellMap({column: runs[0][column] for column in INPUT_COLUMNS} | how, table))
    return maps


def _by_tool(cells: Dataset, runner: Runner) -> tuple[Matrix, dict[str, str]]:
    made = runner.run(one_tool(known_methods().map, cells, keep_order=True))
    (outcome,) = made.outcomes
    if outcome.status != "ok":
        return _by_pca(cells, f"{outcome.tool} ended as {outcome.status}.")
    layout, row = title_of(outcome.row), outcome.row
    cited = "; ".join(made.about.tools[outcome.tool].cite)
    how = f"The {layout} was made by {outcome.tool} ({row['provenance']}; {cited})."
    return np.fromfile(outcome.output / "embedding.f64", "<f8").reshape(-1, 2), {"layout": layout, "made": how}


def _by_pca(cells: Dataset, cause: str) -> tuple[Matrix, dict[str, str]]:
    how = f"These are the first two principal components, as no UMAP could be made. {cause}"
    return components(cells.matrix if cells.coordinates is None else cells.coordinates), {"layout": "PC", "made": how}
