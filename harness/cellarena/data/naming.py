"""A user's names for clusters: the table of --names, and what it makes of the clusters."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from cellarena.data.clusters import EXCLUDED, UNASSIGNED, Clusters, own_numbers
from cellarena.data.names import key, listed
from cellarena.data.panel_file import NO, YES
from cellarena.data.samples import sheet_columns
from cellarena.errors import InputError
from cellarena.manifest import unknown
from cellarena.tables import unguard

FINGERPRINT = "clustering"

# The second and third of each are those of CATALYST's merging tables.
_CLUSTER_HEADINGS = ["cluster", "originalcluster", "oldcluster", "clusterid"]
_NAME_HEADINGS = ["name", "newcluster", "newname", "population", "celltype", "label", "annotation"]
_EXCLUDE_HEADINGS = ["exclude", "excluded"]


@dataclass(frozen=True)
class Naming:
    names: dict[str, str] = field(default_factory=dict)
    """By cluster. Those with one name are merged, and one that has none keeps its own."""
    excluded: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.names or self.excluded)

    def name_of(self, cluster: str) -> str:
        return EXCLUDED if cluster in self.excluded else self.names.get(cluster, cluster)

    def applied(self, found: Clusters) -> Clusters:
        """A name has the lowest number of its clusters, unless all names are numbers. Excluded cells have none."""
        numbers: dict[str, int] = {}
        for cluster, number in found.numbers.items():
            if cluster not in self.excluded:
                name = self.name_of(cluster)
                numbers[name] = number if name == cluster else numbers.get(name, number)
        numbers = dict(sorted((own_numbers(list(numbers)) or numbers).items(), key=lambda pair: pair[1]))
        places = pd.Index(list(numbers), dtype=object).get_indexer([*map(self.name_of, found.numbers), EXCLUDED])
        return Clusters(numbers, places.astype(np.int32)[found.codes], found.fingerprint)


@dataclass(frozen=True)
class NamesFile:
    """As it was read, before there are clusters to hold it against."""

    where: str
    rows: dict[str, tuple[str, bool]]
    """By cluster: its name, which may be empty, and whether it is excluded."""
    fingerprints: set[str]

    @classmethod
    def read(cls, given: str | Path | pd.DataFrame) -> NamesFile:
        where = "The table of names" if isinstance(given, pd.DataFrame) else str(given)
        columns = sheet_columns(given, [*_CLUSTER_HEADINGS, *_NAME_HEADINGS, *_EXCLUDE_HEADINGS])
        clusters, names, excludes = (
            next(([unguard(text) for text in columns[heading]] for heading in headings if heading in columns), None)
            for headings in (_CLUSTER_HEADINGS, _NAME_HEADINGS, _EXCLUDE_HEADINGS)
        )
        if clusters is None or (names is None and excludes is None):
            raise InputError(f"{where} needs the column cluster, and name or exclude, as in the template .names.csv.")
        blank = [""] * len(clusters)
        rows: dict[str, tuple[str, bool]] = {}
        for cluster, name, exclude in zip(clusters, _spelt_alike(names or blank), excludes or blank, strict=True):
            row = name, _is_excluded(where, cluster, exclude)
            if name in (UNASSIGNED, EXCLUDED):
                raise InputError(f"{where}: {name} is no name. To leave {cluster} out, say yes under exclude.")
            if not cluster and any(row):
                raise InputError(f"{where}: the row with {name or exclude!r} has no cluster.")
            if cluster and rows.setdefault(cluster, row) != row:
                raise InputError(f"{where} has two rows for the cluster {cluster}, which differ.")
        return cls(where, rows, {text.casefold() for text in columns.get(FINGERPRINT, []) if text})

    def naming_of(self, found: Clusters, notes: list[str]) -> Naming:
        if self.fingerprints - {found.fingerprint}:
            raise InputError(
                f"{self.where} was made for another clustering, where the same numbers are other cells. Give the tool, "
                "data, parameters and seed that it was made with, or leave out --names and fill in the new template."
            )
        if strange := [cluster for cluster in self.rows if cluster not in found.numbers]:
            raise InputError(f"{self.where}: {unknown('cluster', strange[0], found.numbers)}")
        if not self.fingerprints:
            notes.append(
                f"{self.where} has no column {FINGERPRINT}, as the template has, so nothing shows that it was made for "
                "these clusters."
            )
        naming = Naming(
            {cluster: name for cluster, (name, _) in self.rows.items() if name},
            [cluster for cluster, (_, is_excluded) in self.rows.items() if is_excluded],
        )
        if len(naming.excluded) == len(found.numbers):
            raise InputError(f"{self.where} excludes every cluster.")
        notes.append(self._what_it_does(naming, found))
        return naming

    def _what_it_does(self, naming: Naming, found: Clusters) -> str:
        if not naming:
            return f"{self.where} names and excludes no cluster: fill in its column name. Suggestions are not applied."
        named = [cluster for cluster in naming.names if cluster not in naming.excluded]
        excluded = f", and excludes {listed(naming.excluded, 20)}" if naming.excluded else ""
        return f"{self.where} names {len(named):,} of the {len(found.numbers):,} clusters{excluded}."


def _spelt_alike(names: list[str]) -> list[str]:
    """B cells and b cells are one population, under the first spelling."""
    first: dict[str, str] = {}
    return [first.setdefault(unicodedata.normalize("NFC", name).casefold(), name) for name in names]


def _is_excluded(where: str, cluster: str, text: str) -> bool:
    word = key(text)
    if word in ("exclude", "excluded") or word in YES:
        return True
    if word in NO and (word or text in ("", "-")):  # A tick or a cross could mean either.
        return False
    raise InputError(
        f"{where}: for the cluster {cluster}, exclude is {text!r}. Say yes or no, or leave it blank. A name with a "
        "comma needs double quotes around it."
    )
