"""CPU time of simlr-port on one thread: on Deng and Pollen, and with peak memory on 2,000 simulated cells.

The R package is not run here: the ratios are against recorded figures, which may come from another machine.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score

from cellarena.data.catalog import CatalogEntry

CONTAINERS = Path(__file__).resolve().parents[1] / "containers"
# The fastest of three runs on R 4.2.2 with the reference BLAS, without R's start-up and its kernel-building worker.
RECORDED_R_SECONDS = {"deng": 18.6, "pollen": 15.3}
WANTED_RATIO = 3


@dataclass(frozen=True)
class Measured:
    seconds: float
    seconds_with_start_up: float
    peak_mb: float
    iterations: int
    ari: float

    def __str__(self) -> str:
        return (
            f"{self.seconds:5.1f} CPU s ({self.seconds_with_start_up:.1f} with start-up), "
            f"{self.iterations} iterations, ARI {self.ari:.3f}"
        )


def simulated(cells: int, genes: int = 2000, populations: int = 10) -> pd.DataFrame:
    """Logged Poisson counts around each population's own gene means."""
    random = np.random.default_rng(1)
    means = random.lognormal(-1, 1, genes) * random.lognormal(0, 0.4, (populations, genes))
    labels = random.integers(populations, size=cells)
    counts = random.poisson(means[labels] * random.lognormal(0, 0.3, (cells, 1)))
    return pd.DataFrame(np.log1p(counts)).assign(label=labels)


def write_task(folder: Path, cells: NDArray[np.float64], k: int) -> None:
    cells.astype("<f8").tofile(folder / "matrix.f64")
    features = [f"g{gene}" for gene in range(cells.shape[1])]
    params = {"k": k, "neighbors": 10, "normalize": True}
    task = {"contract": 1, "cells": len(cells), "features": features, "params": params, "seed": 1, "threads": 1}
    (folder / "task.json").write_text(json.dumps(task))


def measure(table: pd.DataFrame) -> Measured:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_task(folder, table.drop(columns="label").to_numpy(np.float64), table["label"].nunique())
        environment = os.environ | {
            "CELLARENA_IN": name,
            "CELLARENA_OUT": name,
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": os.pathsep.join(str(CONTAINERS / "base" / layer / "lib") for layer in ("python", "ports")),
        }
        process = subprocess.Popen([sys.executable, CONTAINERS / "simlr-port" / "simlr_port.py"], env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("simlr-port failed.")
        info = json.loads((folder / "info.json").read_text())
        ari = adjusted_rand_score(table["label"], pd.read_csv(folder / "labels.csv")["cluster"])
    total = usage.ru_utime + usage.ru_stime
    return Measured(info["cpu_seconds_after_start_up"], total, usage.ru_maxrss / 1024, info["iterations"], ari)


def main() -> int:
    measure(simulated(50))  # Compiles the kernels, as building the image does.
    too_slow = False
    for name, recorded in RECORDED_R_SECONDS.items():
        measured = measure(pd.read_csv(CatalogEntry.named(name).load().files[0]))
        ratio = recorded / measured.seconds
        print(f"{name:11} {measured}; {ratio:.0f} times faster than R's recorded {recorded} s", flush=True)
        too_slow |= ratio < WANTED_RATIO
    # A child's peak is never reported below its parent's, so it means something only for this large run.
    large = measure(simulated(2000))
    print(f"2,000 cells {large}; {large.peak_mb:.0f} MB at the peak")
    return int(too_slow)


if __name__ == "__main__":
    sys.exit(main())
