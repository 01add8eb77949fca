"""Inputs of any size for the benchmarks: Levine32 cells drawn again with noise, and counts of genes.

`python benchmarks/simulated.py KIND FILE CELLS` writes one.
"""

from __future__ import annotations

import runpy
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from cellarena.data.catalog import CatalogEntry
from cellarena.data.dataset import Dataset

TECHNICAL = ["Time", "Event_length", "DNA1", "DNA2", "Viability"]
GENES = 20_000
_BLOCK_CELLS = 100_000


@cache
def levine32() -> Dataset:
    return CatalogEntry.named("levine32_h2").load()


def channel_names() -> list[str]:
    return TECHNICAL + levine32().features


def events(count: int, seed: int = 0) -> Iterator[tuple[NDArray[np.float32], NDArray[np.integer]]]:
    """Blocks of raw counts in 37 channels, with each event's population."""
    real, rng = levine32(), np.random.default_rng(seed)
    assert real.labels is not None
    labelled, markers = np.flatnonzero(real.labels.codes >= 0), real.matrix.astype(np.float32)
    for start in range(0, count, _BLOCK_CELLS):
        rows = rng.choice(labelled, min(_BLOCK_CELLS, count - start))
        values = rng.standard_normal((len(rows), len(channel_names())), np.float32) / 5
        values += np.hstack([np.full((len(rows), len(TECHNICAL)), 3, np.float32), markers[rows]])
        yield (5 * np.sinh(values)).clip(0), real.labels.codes[rows]


def write_fcs(path: Path, count: int, seed: int = 0) -> Path:
    """Written block by block, as FlowIO would hold every value as a Python number."""
    names = channel_names()
    text = f"/$MODE/L/$NEXTDATA/0/$DATATYPE/F/$BYTEORD/1,2,3,4/$PAR/{len(names)}/$TOT/{count}/"
    for number, name in enumerate(names, 1):
        channel = name if name in TECHNICAL else f"Nd{130 + number}Di"
        text += f"$P{number}N/{channel}/$P{number}S/{name}/$P{number}B/32/$P{number}E/0,0/$P{number}R/262144/"
    start = 4096
    text += f"$BEGINDATA/{start}/$ENDDATA/{start + 4 * count * len(names) - 1}/"
    offsets = "".join(f"{each:8}" for each in (58, 57 + len(text), 0, 0, 0, 0))
    with path.open("wb") as file:
        file.write(f"FCS3.1    {offsets}{text}".encode().ljust(start))
        file.writelines(values.astype("<f4").tobytes() for values, _ in events(count, seed))
    return path


def write_csv(path: Path, count: int) -> Path:
    """Labelled cells. Beside them is a partition by the nearest population mean, so that its clusters touch."""
    form = ",".join(["%.7g"] * len(channel_names())) + ",population %d\n"
    clusters = []
    with path.open("w") as file:
        file.write(",".join([*channel_names(), "label"]) + "\n")
        for values, codes in events(count):
            file.writelines(form % (*row, code) for row, code in zip(values.tolist(), codes.tolist(), strict=True))
            cells = np.arcsinh(values / 5)
            means = pd.DataFrame(cells).groupby(codes).mean().to_numpy()
            clusters.append(np.argmin((means**2).sum(axis=1) - 2 * cells @ means.T, axis=1))
    pd.DataFrame({"cluster": np.concatenate(clusters)}).to_csv(path.with_suffix(".clusters.csv"), index=False)
    return path


def write_h5ad(path: Path, count: int) -> Path:
    """Sparse counts of ten kinds of cell, with about 1,500 genes seen in each cell."""
    rng = np.random.default_rng(0)
    rates = rng.lognormal(-3.8, 1.8, GENES) * rng.lognormal(0, 0.7, (10, GENES))
    kinds = []
    for rate in rates:
        cells = count // len(rates)
        depths = rng.poisson(rate.sum() * rng.lognormal(0, 0.3, cells))
        urn = rng.choice(GENES, 10**6, p=rate / rate.sum()).astype(np.int32)
        molecules = urn[rng.integers(len(urn), size=depths.sum())]
        kinds.append(sparse.csr_matrix((np.ones(len(molecules), np.float32), molecules, np.r_[0, depths.cumsum()])))
        kinds[-1].resize(cells, GENES)
        kinds[-1].sum_duplicates()
    names = pd.DataFrame(index=[f"ENSG{number:011}" for number in range(GENES)])
    anndata.AnnData(sparse.vstack(kinds, "csr"), var=names).write_h5ad(path)
    return path


def write_wide_csv(path: Path, count: int) -> Path:
    anndata.read_h5ad(write_h5ad(path.with_suffix(".h5ad"), count)).to_df().astype(int).to_csv(path, index=False)
    return path


def write_gated(path: Path, count: int) -> Path:
    """Flow cytometry with a spillover matrix, and beside it the tests' FlowJo workspace of five gates."""
    made = runpy.run_path(str(Path(__file__).resolve().parents[1] / "tests" / "workspaces.py"))
    blood = made["blood"](count)
    made["write_fcs"](path, blood)
    made["write"](path.with_suffix(".wsp"), [made["sample"](path, blood, made["GATES"])])
    return path


WRITERS: dict[str, Callable[[Path, int], Path]] = {
    "events.fcs": write_fcs,
    "cells.csv": write_csv,
    "genes.h5ad": write_h5ad,
    "wide.csv": write_wide_csv,
    "gated.fcs": write_gated,
}

if __name__ == "__main__":
    WRITERS[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
