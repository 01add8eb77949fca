"""A saved clustering: how its cells were prepared, some of those cells, and their clusters.

The file is a NumPy .npz archive of plain arrays, one of which holds the header as JSON. Nothing in it is pickled.
"""

from __future__ import annotations

import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationError

from cellarena.data.clusters import Clusters, members_of
from cellarena.data.dataset import Kind
from cellarena.data.naming import Naming
from cellarena.data.table import check_size, reading_as
from cellarena.data.transforms import Matrix
from cellarena.errors import InputError
from cellarena.manifest import Manifest

FORMAT = 1
MOST_CELLS, FEWEST_OF_A_CLUSTER = 250_000, 1000

_HEADER = "cellarena_model"


class Feature(Manifest):
    name: str
    column: str
    """What the files called it, where a panel gave it another name."""
    detector: str


class Preparation(Manifest):
    """All that was decided on the way from the files to the matrix."""

    kind: Kind
    features: list[Feature] = Field(min_length=1)
    transform: str
    transforms: dict[str, str]
    """Of the channels that have one of their own."""
    ranges: dict[str, tuple[float, float]]
    """The values that became 0 and 1, for the features under the transform zero-to-one."""
    looked_raw: bool
    """Whether the files' values were still to be transformed, or looked so."""
    compensate: bool
    workspace_changed_compensation: bool
    needed_spillover: bool = False
    """Whether each of its FCS files was compensated."""
    within: str | None
    """The gates or labels whose events were clustered, as they were typed."""


class Header(Manifest):
    format: int = FORMAT
    preparation: Preparation
    numbers: dict[str, int]
    fingerprint: str
    naming: Naming
    suspects: list[dict[str, str]]
    """The clusters that may be artefacts, each with the kind and the finding."""
    record: dict[str, Any]
    """What made the clusters."""


@dataclass(frozen=True)
class Model:
    header: Header
    cells: Matrix
    """Their features, or for genes their principal components."""
    codes: NDArray[np.integer]
    """Each one's place among the header's numbers, or -1."""
    projection: Matrix
    """For genes: their means, and then a row for each principal component. Otherwise it has no rows."""

    @property
    def clusters(self) -> Clusters:
        return Clusters(self.header.numbers, self.codes, self.header.fingerprint)

    def save(self, path: Path) -> None:
        header = np.frombuffer(self.header.model_dump_json().encode(), np.uint8)
        arrays: dict[str, Any] = {"cells": self.cells, "codes": self.codes, "projection": self.projection}
        with path.open("wb") as file:  # Given a name, NumPy would add .npz to it.
            np.savez(file, allow_pickle=False, **arrays | {_HEADER: header})

    @classmethod
    def load(cls, path: Path) -> Model:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if not is_model(path):
            raise InputError(f"{path} is no model, or is damaged. `cellarena cluster --save-model FILE` writes one.")
        with reading_as("a model", path), np.load(path, allow_pickle=False) as stored:
            check_size(str(path), sum(member.file_size for member in stored.zip.infolist()), 1)
            header = _header(path, json.loads(stored[_HEADER].tobytes()))
            model = cls(header, stored["cells"], stored["codes"], stored["projection"])
            model._check()
        return model

    def _check(self) -> None:
        features = len(self.header.preparation.features)
        width = len(self.projection) - 1 if len(self.projection) else features
        if (
            self.cells.shape != (len(self.codes), width)
            or self.projection.shape[1:] != (features,)
            or (self.codes.ndim, self.codes.dtype.kind, self.cells.dtype.kind) != (1, "i", "f")
            or not -1 <= self.codes.min() <= self.codes.max() < len(self.header.numbers)
            or not (np.isfinite(self.cells).all() and np.isfinite(self.projection).all())
        ):
            raise ValueError("its cells do not fit its header")


def is_model(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return f"{_HEADER}.npy" in archive.namelist()
    return False


def cells_to_keep(codes: NDArray[np.integer]) -> NDArray[np.intp]:
    """Places in `codes`. Each cluster is thinned alike, which keeps the vote fair, but no rare one is lost."""
    share, rng = min(1, MOST_CELLS / len(codes)), np.random.default_rng(0)
    kept = [rng.permutation(rows)[: max(FEWEST_OF_A_CLUSTER, round(share * len(rows)))] for rows in members_of(codes)]
    return np.sort(np.concatenate(kept))


def _header(path: Path, fields: dict[str, Any]) -> Header:
    if fields["format"] != FORMAT:
        raise InputError(f"{path} is a model of format {fields['format']}, and this cellarena reads {FORMAT}: upgrade.")
    try:
        return Header.model_validate(fields)
    except ValidationError as error:
        raise ValueError(f"its header has a fault at {'.'.join(map(str, error.errors()[0]['loc']))}") from None
