import os
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import anndata
import flowio
import numpy as np
import pandas as pd
import pytest
import workspaces
from manual_pages import blocks
from support import background, finish, shared

from cellarena.data.catalog import CatalogEntry

OF_THIS_CHECKOUT = {"PYTHONPATH", "MAKEFLAGS", "VENV"}
"""With those of `make test VENV=...`, a reader's `make` would install into the tests' own environment."""


@dataclass(frozen=True)
class Desk:
    """A reader's folder and shell."""

    folder: Path
    variables: dict

    def run(self, script, status=0):
        done = finish(background(["bash", "-ec", script], cwd=self.folder, env=self.variables))
        assert done.returncode == status, f"{script}\n{done.stdout}\n{done.stderr}"
        return done

    def with_data(self, *kinds):
        folders = ":".join(str(shared(f"data/{kind}")) for kind in kinds)
        return replace(self, variables=self.variables | {"CELLARENA_DATA": folders})


@pytest.fixture(scope="session")
def reader(installed, tmp_path_factory):
    """The variables of a user who has installed the wheel, and has the three data sets of `quick`."""
    variables = {name: value for name, value in os.environ.items() if name not in OF_THIS_CHECKOUT}
    variables |= {"PATH": f"{installed}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}
    fetch = ["cellarena", "datasets", "fetch", "levine32_h2", "pbmc68k_reduced", "zeisel"]
    subprocess.run(fetch, env=variables, cwd=tmp_path_factory.mktemp("elsewhere"), check=True)
    return variables | {"CELLARENA_OFFLINE": "1"}


@pytest.fixture
def empty_desk(engine, reader, tmp_path):
    return Desk(tmp_path, reader)


@pytest.fixture
def desk(engine, reader, examples, tmp_path):
    return Desk(shutil.copytree(examples, tmp_path / "desk"), reader)


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """Real cells, under each file name that the manual uses."""
    folder = tmp_path_factory.mktemp("examples")
    _write_cytometry(folder)
    _write_genes(folder)
    _write_workspace(folder)
    for name in ("markers.csv", "table.csv"):
        (folder / name).write_text(blocks("reading", "csv")[1])
    (folder / "spleen.yaml").write_text(blocks("datasets", "yaml")[0])
    for name, text in zip(("my-study", "with-flowjo"), blocks("studies", "yaml"), strict=True):
        (folder / f"{name}.yaml").write_text(text)
    return folder


def _write_cytometry(folder):
    marrow = CatalogEntry.named("levine32_h2").load()
    pd.DataFrame({"cluster": marrow.labels.codes // 2}).to_csv(folder / "flowjo.csv", index=False)
    common = np.flatnonzero(pd.Series(marrow.labels).isin(pd.Series(marrow.labels).value_counts().index[:5]))
    rows = np.random.default_rng(0).permutation(common)[:2400]
    cells, labels = pd.DataFrame(marrow.matrix[rows], columns=marrow.features), marrow.labels[rows]
    for name in ("cells.csv", "my.csv"):
        cells.assign(label=labels, population=labels)[:1200].to_csv(folder / name, index=False)
    pd.DataFrame({"cluster": labels.codes[:1200] // 2}).to_csv(folder / "clusters.csv", index=False)
    counts = 5 * np.sinh(cells)
    for number in range(2):
        for place in (".", "samples", "new"):
            _write_fcs(folder / place / f"donor {number}.fcs", counts[number:1200:2])
        _write_fcs(folder / f"spleen/mouse {number}.fcs", counts.assign(population=labels.codes + 1)[number::2])
    for name, gate in counts[1200:].groupby(labels[1200:], observed=True):
        _write_fcs(folder / f"gates/{name}.fcs", gate)


def _write_fcs(path, cells):
    path.parent.mkdir(exist_ok=True)
    channels = [name if name == "population" else f"Nd{141 + place}Di" for place, name in enumerate(cells)]
    with path.open("wb") as file:
        flowio.create_fcs(file, cells.to_numpy(np.float32).ravel(), channels, list(cells))


def _write_workspace(folder):
    events = [workspaces.blood(600, seed) for seed in range(3)]
    names = ["flow/day 1.fcs", "flow/day 2.fcs", "next/day 30.fcs"]
    paths = [
        workspaces.write_fcs(folder / name, each, workspaces.SPILLOVER)
        for name, each in zip(names, events, strict=True)
    ]
    gated = [workspaces.sample(path, each, workspaces.GATES) for path, each in zip(paths[:2], events, strict=False)]
    workspaces.write(folder / "gates.wsp", gated)


def _write_genes(folder):
    blood = CatalogEntry.named("pbmc68k_reduced").load()
    values, names = blood.matrix[:250], [f"cell {number}" for number in range(250)]
    types = pd.DataFrame({"cell_type": blood.labels[:250]}, names)
    genes = pd.DataFrame(index=blood.features)
    anndata.AnnData(values, types, genes, layers={"counts": np.expm1(values).round()}).write_h5ad(folder / "cells.h5ad")
    (types["cell_type"].cat.codes // 2).rename("cluster").sort_index().to_csv(folder / "seurat.csv")
