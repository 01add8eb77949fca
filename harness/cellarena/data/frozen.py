"""A data set's preparation, frozen for a model, and new files read by it. Nothing is estimated a second time."""

from __future__ import annotations

import shlex
from dataclasses import replace
from typing import Any

import numpy as np

from cellarena.data.dataset import Dataset
from cellarena.data.fcs_spillover import spillover
from cellarena.data.features import is_compensated
from cellarena.data.formats import is_fcs, open_table
from cellarena.data.gate_names import loosely
from cellarena.data.gate_tree import ApplyShapes
from cellarena.data.guess import FEWEST_TO_JUDGE
from cellarena.data.model import Feature, Preparation
from cellarena.data.names import Names, key, listed
from cellarena.data.panel import blocks, find_marker
from cellarena.data.prepare import prepare, represent
from cellarena.data.read import Reading, read_stored, settled
from cellarena.data.scale import choose_scale, holds_counts
from cellarena.data.table import Table
from cellarena.data.transforms import Matrix, spelt
from cellarena.data.workspace import changes_compensation
from cellarena.errors import InputError

_BY_RANGE = "zero-to-one"
_FIXED_BY_THE_MODEL = ["markers", "cofactors", "all_genes", "embedding"]


def preparation_of(dataset: Dataset, reading: Reading) -> Preparation:
    assert dataset.origin
    columns = dataset.features
    if reading.panel is not None and dataset.kind == "cytometry":
        stored = open_table(dataset.origin.inputs[0], reading).columns
        columns = [stored[position] for position in dataset.origin.columns[0]]
    fcs_files = _fcs_files(dataset.origin.inputs, reading) if reading.compensate else []
    return Preparation(
        kind=dataset.kind,
        features=[
            Feature(name=name, column=column, detector=dataset.detectors.get(name, name))
            for name, column in zip(dataset.features, columns, strict=True)
        ],
        transform=dataset.transform,
        transforms=dataset.transforms,
        ranges=_ranges(dataset),
        looked_raw=dataset.transform != "none" or holds_counts(dataset),
        compensate=reading.compensate,
        within=reading.listings.get("within"),
        workspace_changed_compensation=reading.workspace is not None and any(map(changes_compensation, fcs_files)),
        needed_spillover=bool(fcs_files) and all(map(_has_spillover, fcs_files)),
    )


def _fcs_files(inputs: list[Any], reading: Reading) -> list[Table]:
    return [open_table(each, reading) for each in filter(is_fcs, inputs)]


def _has_spillover(table: Table) -> bool:
    """Or says by its channels' names that it has been applied."""
    return is_compensated(table) or spillover(table) is not None


def _ranges(dataset: Dataset) -> dict[str, tuple[float, float]]:
    names = [name for name in dataset.features if dataset.transforms.get(name, dataset.transform) == _BY_RANGE]
    if not names or not dataset.find_counts:
        return {}
    stored = next(iter(dataset.find_counts()))
    columns = {name: stored.matrix[:, stored.features.index(name)] for name in names}
    return {name: (float(values.min()), float(values.max())) for name, values in columns.items()}


def projection_of(dataset: Dataset) -> Matrix:
    """The genes' means, and then their principal components. Markers are compared as they are, and have none."""
    if dataset.kind != "scrna":
        return np.empty((0, len(dataset.features)))
    scores = represent(dataset if dataset.coordinates is None else replace(dataset, coordinates=None), "pca").matrix
    means = dataset.matrix.mean(axis=0, dtype=float)
    axes = scores.T @ dataset.matrix - np.outer(scores.sum(axis=0), means)
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    return np.vstack([means, axes / np.where(lengths > 0, lengths, 1)])


def projected(matrix: Matrix, projection: Matrix) -> Matrix:
    if not len(projection):
        return matrix
    parts = [(matrix[rows] - projection[0]) @ projection[1:].T for rows in blocks(*matrix.shape)]
    return np.concatenate(parts, dtype=np.float32)  # Rounded, as the last bits differ between CPUs.


def read_as(
    frozen: Preparation, inputs: list[Any], reading: Reading, apply_shapes: ApplyShapes | None = None
) -> Dataset:
    """With the model's features, in its order and under its names. Each file is compensated by its own matrix."""
    _check_options(frozen, reading)
    names = [feature.name for feature in frozen.features]
    columns = names
    if frozen.kind == "cytometry" and reading.panel is None:
        # The others are matched to the first as they are read, and only FCS files are cheap to open twice.
        opened = [open_table(each, reading) for each in [inputs[0], *filter(is_fcs, inputs[1:])]]
        columns, *_ = [_columns_for(frozen.features, table) for table in opened]
    compensate = reading.compensate and frozen.compensate
    fixed = replace(reading, markers=columns, kind=frozen.kind, compensate=compensate)
    stored = read_stored(inputs, fixed, apply_shapes=apply_shapes)
    if compensate:
        _check_compensation(frozen, inputs, reading)
    columns = _genes_for(names, stored) if frozen.kind == "scrna" else stored.features
    if not reading.transform:
        _check_scale(frozen, stored)
    stored = _renamed(stored, dict(zip(columns, frozen.features, strict=True)))
    if reading.transform and spelt(reading.transform) != frozen.transform:
        note = f"The transform {reading.transform} is applied as asked, in place of the model's {frozen.transform}."
        stored = replace(stored, transforms={}, notes=[*stored.notes, note])
        return _prepared(stored, names, reading.transform)
    return _transformed_as(frozen, stored, names)


def check_gate(frozen: Preparation, reading: Reading, already_gated: bool) -> list[str]:
    """A model of one gate would force all other events into that gate's clusters. Gives notes for the user."""
    within = reading.listings.get("within")
    if frozen.within is None or loosely(within or "") == loosely(frozen.within):
        return []
    knows = f"The model knows only the events within {frozen.within}"
    if within is not None:
        return [f"{knows}, and labels those within {within} as asked."]
    if already_gated:
        return [f"{knows}, and these files are taken to hold no others."]
    raise InputError(
        f"{knows}. Say --within {shlex.quote(frozen.within)}, with the --workspace or --labels of the new files, "
        "or --already-gated if they hold no other events."
    )


def _check_options(frozen: Preparation, reading: Reading) -> None:
    for option in _FIXED_BY_THE_MODEL:
        if getattr(reading, option) is not getattr(Reading, option):
            raise InputError(f"The model settles the features and their transforms: drop --{option.replace('_', '-')}.")
    if reading.kind not in (None, frozen.kind):
        raise InputError(f"The model is for {frozen.kind} data, and not for {reading.kind}.")


def _check_compensation(frozen: Preparation, inputs: list[Any], reading: Reading) -> None:
    """Dye that spills into another channel would put cells among those that are positive for its marker."""
    if frozen.workspace_changed_compensation and reading.workspace is None:
        cause = "The model's files were compensated by a workspace, in another way than they state themselves."
    elif frozen.needed_spillover and (
        without := [table.name for table in _fcs_files(inputs, reading) if not _has_spillover(table)]
    ):
        cause = f"The model's files were compensated, but there is no spillover matrix for {listed(without, 3)}."
    else:
        return
    raise InputError(
        f"{cause} Give a --workspace with the new files and their matrix, or say --no-compensate if they are "
        "compensated already."
    )


def _columns_for(features: list[Feature], table: Table) -> list[str]:
    found = [_column_for(feature, table) for feature in features]
    if lacking := [feature.name for feature, column in zip(features, found, strict=True) if column is None]:
        raise InputError(
            f"{table.name} lacks {listed(lacking, 20)}, which the model needs. It has {listed(table.columns, 60)}. "
            "If these are there under other names, give them the model's in a --panel."
        )
    columns = [table.columns[column] for column in found if column is not None]
    if twice := [column for column in columns if columns.count(column) > 1]:
        raise InputError(f"{table.name}: {twice[0]} fits two of the model's markers. Tell them apart in a --panel.")
    return columns


def _column_for(feature: Feature, table: Table) -> int | None:
    found = find_marker(table, [feature.column, feature.name], feature.detector)
    if found is None and feature.detector in table.detectors:  # The model's CD3 FITC may now be CD3.
        position = table.detectors.index(feature.detector)
        if Names([feature.column]).find(table.columns[position]) is not None:
            return position
    return found


def _genes_for(names: list[str], stored: Dataset) -> list[str]:
    genes = Names(stored.features, where=stored.name)
    if lacking := [name for name in names if genes.find(name) is None]:
        raise InputError(
            f"{stored.name} lacks {len(lacking):,} of the model's {len(names):,} genes: {listed(lacking)}. "
            "Give the counts of all genes, under the same kind of name."
        )
    return [stored.features[genes.require(name)] for name in names]


def _check_scale(frozen: Preparation, stored: Dataset) -> None:
    """Values that are transformed twice all lie near the unstained cells, so that none would be called far."""
    stored = stored.all_events or stored
    assert stored.origin
    ends = [stored.origin.cells_in(inputs) for inputs in range(len(stored.origin.files) + 1)]
    for file, start, stop in zip(stored.origin.files, ends, ends[1:], strict=False):
        if stop - start < FEWEST_TO_JUDGE or frozen.transform == _BY_RANGE:
            continue
        guess = choose_scale(replace(stored, matrix=stored.matrix[start:stop], origin=None, transforms={}), Reading())
        if not guess.doubts and (guess.transform != "none") != frozen.looked_raw:
            here, there = ("transformed already", "raw") if frozen.looked_raw else ("raw", "transformed already")
            layer = ", or choose another --layer" if frozen.kind == "scrna" else ""
            raise InputError(
                f"The values of {file} look {here}, and those that the model was made of were {there}. Give files "
                f"like those, or say which --transform brings these to the model's scale{layer}."
            )


def _renamed(stored: Dataset, features: dict[str, Feature]) -> Dataset:
    """`features` are by the names that the files have for them."""
    names = {column: feature.name for column, feature in features.items()}
    others = [f"{name} from {column}" for column, name in names.items() if key(column) != key(name)]
    moved = [
        f"{feature.name} (then on {feature.detector}, now on {detector})"
        for column, feature in features.items()
        if key(detector := stored.detectors.get(column, column)) not in (key(feature.detector), key(column))
        and feature.detector != feature.column
    ]
    notes = list(stored.notes)
    if others:
        notes.append(f"Under other names, the model gets {listed(others, 60)}.")
    if moved:
        notes.append(f"These markers have changed channel, so their values may not compare: {listed(moved, 60)}.")
    return replace(
        stored,
        features=[names.get(column, column) for column in stored.features],
        detectors={names.get(column, column): detector for column, detector in stored.detectors.items()},
        dropped={column: reason for column, reason in stored.dropped.items() if column not in names.values()},
        marker_table=None if stored.marker_table is None else stored.marker_table.rename(columns=names),
        notes=notes,
    )


def _transformed_as(frozen: Preparation, stored: Dataset, names: list[str]) -> Dataset:
    transform = "none" if frozen.transform == _BY_RANGE else frozen.transform
    own = frozen.transforms | dict.fromkeys(frozen.ranges, "none")
    dataset = _prepared(replace(stored, transforms=own), names, transform)
    for name, (lowest, highest) in frozen.ranges.items():
        values = dataset.matrix[:, names.index(name)]
        values[:] = (values.astype(float) - lowest) / (highest - lowest or 1)
    notes = [*dataset.notes, "The features and their transforms are the model's."]
    return replace(dataset, transform=frozen.transform, transforms=frozen.transforms, notes=notes)


def _prepared(stored: Dataset, names: list[str], transform: str) -> Dataset:
    dataset = settled(prepare(stored, Reading(transform=transform, markers=names), in_place=True))
    if dataset.features == names:
        return dataset
    order = Names(dataset.features).require_all(names)  # Genes keep the order of their file.
    return replace(dataset, matrix=dataset.matrix[:, order], features=names)
