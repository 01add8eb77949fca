"""Scores for finished runs. Each is cached on its own, so a change to its code recomputes it and nothing else."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cellarena.console import step
from cellarena.contract.outputs import Labels, read_labels
from cellarena.execute.files import CellFiles
from cellarena.files import value_digest
from cellarena.metrics import Metric, codes_and_names, population_f, score_partition
from cellarena.plan.cells import Cells
from cellarena.plan.run import Run
from cellarena.results.labelling import Labelling
from cellarena.runtime.interface import Limits
from cellarena.store import Record, Store

_SECONDS_PER_VALUE, _BYTES_PER_VALUE = 1e-6, 32


@dataclass(frozen=True)
class Scoring:
    """The labellings of the same cells. They are in the store, so a node can score them, and an audit later."""

    keys: list[str]
    metrics: Sequence[Metric]
    values: int
    """In the cells' matrix."""
    limits: Limits

    @property
    def key(self) -> str:
        return value_digest([sorted(self.keys), [metric.digest for metric in self.metrics]])[:20]

    def split(self, parts: int) -> list[Scoring]:
        return [replace(self, keys=self.keys[start::parts]) for start in range(min(parts, len(self.keys)))]

    def is_stored(self, store: Store) -> bool:
        return not any(_lacking(store.derived(key), self.metrics) for key in self.keys)

    def run(self, store: Store) -> None:
        labellings = [Labelling.stored(store, key) for key in self.keys]
        matrix, populations = labellings[0].matrix, labellings[0].described["truth"]
        for labelling in labellings:
            partition, lacking = labelling.partition(matrix), _lacking(labelling.entry, self.metrics)
            scores, cached = score_partition(partition, lacking), dict(labelling.entry["metrics"])
            for metric in lacking:
                name = metric.name
                cached[name] = {"digest": metric.digest, "value": scores.values[name]}
                cached[name] |= {"undefined": scores.undefined.get(name), "failed": name in scores.failed}
            by_population = {populations[code]: value for code, value in population_f(partition).items()}
            found = {"clusters": scores.clusters, "assigned": scores.assigned, "population_f": by_population}
            store.add_derived(labelling.key, labelling.entry | found | {"metrics": cached})

    def run_on_node(self, store: Store) -> None:
        with threadpool_limits(1):
            self.run(store)


@step("Scoring")
def stored_labellings(
    finished: Mapping[Run, list[Record]],
    files: Callable[[Cells], CellFiles],
    metrics: Sequence[Metric],
    store: Store,
    score: Callable[[list[Scoring]], None],
) -> dict[Run, Labelling]:
    """From each run's own jobs. `score` is an executor's, and computes what the store lacks."""
    stored: set[str] = set()
    labellings = {
        run: _labelling(run, records, files(run.cells), bool(metrics), store, stored)
        for run, records in finished.items()
    }
    unscored: dict[Cells, dict[str, None]] = {}
    for run, labelling in labellings.items():
        if _lacking(labelling.entry, metrics):
            unscored.setdefault(run.cells, {})[labelling.key] = None
    scorings = []
    for cells, keys in unscored.items():
        values = len(cells.rows) * len(cells.dataset.features)
        need = Limits(len(keys) * values * _SECONDS_PER_VALUE, values * _BYTES_PER_VALUE >> 20, 1)
        scorings.append(Scoring(list(keys), metrics, values, need))
    score(scorings)
    for run, labelling in labellings.items():
        if run.cells in unscored:
            labellings[run] = Labelling.stored(store, labelling.key)
    return labellings


def _labelling(
    run: Run, records: list[Record], files: CellFiles, with_matrix: bool, store: Store, stored: set[str]
) -> Labelling:
    arrays = files.arrays(with_matrix)
    if run.given is None:
        answer = [record.key + record.outputs["labels.csv"] for record in records]
    else:
        answer = run.given[run.cells.rows].tolist()
    key = value_digest([{name: file.digest for name, file in arrays.items()}, answer])[:20]
    if entry := store.derived(key):
        # A user's metric that raised may work now, as after a package was installed.
        kept = {name: cached for name, cached in entry["metrics"].items() if not cached["failed"]}
        if kept != entry["metrics"]:
            store.add_derived(key, entry := entry | {"metrics": kept})
        return Labelling(store, key, entry)

    labels, folds = _labels(run, records, store)
    codes, names = codes_and_names(labels)
    arrays = arrays | {"partition": files.codes(codes)} | ({} if folds is None else {"folds": files.codes(folds)})
    for file in arrays.values():
        if file.digest not in stored:
            store.add_input(file)
            stored.add(file.digest)
    entry = {
        "arrays": {name: file.digest for name, file in arrays.items()},
        "cluster_names": names,
        "metrics": {},
    }
    store.add_derived(key, entry)
    return Labelling(store, key, entry)


def _labels(run: Run, records: list[Record], store: Store) -> tuple[Labels | pd.Categorical, np.ndarray | None]:
    """A name for each cell and, for a classifier, which of its jobs gave it."""
    cells, populations = run.cells, run.cells.dataset.labels
    if run.given is not None:
        return run.given[cells.rows], None
    parts = [read_labels(store.job_folder(record.key) / "out") for record in records]
    if not run.entrant or run.entrant.tool.manifest.needs != "training" or populations is None:
        return parts[0], None
    names = {"": "", **{str(code): str(name) for code, name in enumerate(populations.categories, 1)}}
    labels, folds = np.empty(len(cells.rows), object), np.empty(len(cells.rows), int)
    for fold, ((positions, _), part) in enumerate(zip(cells.splits, parts, strict=True)):
        labels[positions], folds[positions] = (
            np.array([names.get(code) for code in part.categories], object)[part.codes],
            fold,
        )
    return labels, folds


def _lacking(entry: dict[str, Any] | None, metrics: Sequence[Metric]) -> list[Metric]:
    cached = entry["metrics"] if entry else {}
    return [metric for metric in metrics if cached.get(metric.name, {}).get("digest") != metric.digest]
