"""The forms in which a tool may take the prepared cells."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from cellarena.console import step
from cellarena.data.dataset import Dataset
from cellarena.data.genes import as_dense
from cellarena.data.scale import holds_counts
from cellarena.data.transforms import Matrix
from cellarena.errors import InputError

Representation = Literal["features", "pca", "counts"]

COMPONENTS = 30
_KEPT_BITS = 22


class NoSuchRepresentation(InputError):
    """The data cannot be given in the form that a tool takes."""


def represent(dataset: Dataset, name: Representation) -> Dataset:
    """The same cells with another matrix. It is computed at the first call, and the labels play no part."""
    if name == "features":
        return dataset
    if name not in dataset.represented:
        dataset.represented[name] = _components(dataset) if name == "pca" else _counts(dataset)
    return dataset.represented[name]


def representation_width(dataset: Dataset, name: Representation) -> int:
    if name != "pca":
        return len(dataset.features)
    if dataset.coordinates is not None:
        return int(dataset.coordinates.shape[1])
    return max(1, min(COMPONENTS, dataset.cells - 1, len(dataset.features)))


@step("Computing the principal components")
def _components(dataset: Dataset) -> Dataset:
    width = representation_width(dataset, "pca")
    if dataset.coordinates is not None:
        matrix, prefix = dataset.coordinates, f"{dataset.embedding}_"
        note = f"Tools that take a few dimensions get the {width} of the embedding {dataset.embedding}."
    else:
        matrix, prefix = _principal_components(dataset.matrix, width), "PC"
        source = f"{len(dataset.features):,} {'genes' if dataset.kind == 'scrna' else 'markers'}"
        note = f"Tools that take a few dimensions get the first {width} principal components of the {source}."
    features = [f"{prefix}{number + 1}" for number in range(width)]
    return replace(dataset, matrix=matrix, features=features, marker_table=None, notes=[*dataset.notes, note])


def _principal_components(cells: Matrix, width: int) -> Matrix:
    """Job keys hash them, and their last bits depend on the CPU and its threads.

    That error is as large in a value near 0 as in the largest, so all are rounded to one step.
    """
    from sklearn.decomposition import PCA

    scores = PCA(width, svd_solver="randomized", random_state=0, copy=False).fit_transform(np.array(cells, np.float64))
    unit = 2.0 ** (int(np.frexp(np.abs(scores).max())[1]) - _KEPT_BITS)
    return np.asarray(np.round(scores / unit) * unit + 0.0)  # The sum turns -0.0 into 0.0.


def _counts(dataset: Dataset) -> Dataset:
    for stored in dataset.find_counts() if dataset.find_counts else []:
        columns = pd.Index(stored.features).get_indexer(dataset.features)
        if stored.cells == dataset.cells and columns.min() >= 0 and holds_counts(stored):
            matrix = as_dense(stored.matrix[:, columns], dataset.name)
            notes = [*dataset.notes, "Tools that take counts get the values before normalisation or transform."]
            return replace(dataset, matrix=matrix, transform="none", notes=notes)
    raise NoSuchRepresentation(f"{dataset.name} has no raw counts: its values are normalised or transformed already.")
