"""CPU time of the structural-entropy minimiser on 15-neighbour graphs of 10,000 and 100,000 vertices.

Needs a JDK, version 17 or later, and Gson. Times include the JVM's start and its reading of the graph.
"""

from __future__ import annotations

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

LAYERS = Path(__file__).resolve().parents[1] / "containers" / "base"
SIZES = (10_000, 100_000)
NEIGHBOURS = 15
LIMIT_SECONDS = 60


def clustered_neighbours(vertices: int, random: np.random.Generator) -> NDArray[np.int64]:
    """Nearest neighbours among points from 20 Gaussian populations in 8 dimensions."""
    points = random.normal(0, 3, (20, 8))[random.integers(20, size=vertices)] + random.normal(size=(vertices, 8))
    return np.asarray(KDTree(points).query(points, NEIGHBOURS + 1)[1][:, 1:], np.int64)


def random_neighbours(vertices: int, random: np.random.Generator) -> NDArray[np.int64]:
    """The hard case: with no structure, a growing cluster keeps gaining neighbours."""
    return random.integers(vertices, size=(vertices, NEIGHBOURS))


def graph_text(neighbours: NDArray[np.int64], random: np.random.Generator) -> str:
    ends = np.column_stack([np.repeat(np.arange(len(neighbours)), NEIGHBOURS), neighbours.ravel()])
    edges = np.unique(np.sort(ends, axis=1), axis=0).tolist()
    weights = random.uniform(0.5, 1, len(edges))
    lines = (f"{a} {b} {weight:.6f}\n" for (a, b), weight in zip(edges, weights, strict=True))
    return f"{len(neighbours)} {len(edges)}\n" + "".join(lines)


def compiled(folder: Path) -> Path:
    """The folder of the classes, made as the image makes them."""
    for layer in ("java", "entropy"):
        shutil.copytree(LAYERS / layer / "lib", folder, dirs_exist_ok=True)
    subprocess.run(["sh", folder / "unpack_gson.sh"], check=True)
    subprocess.run(["javac", "-d", "classes", *folder.glob("*.java")], cwd=folder, check=True)
    return folder / "classes"


def minimise(classes: Path, graph: str) -> tuple[float, int]:
    """CPU seconds and the number of clusters."""
    command = ["java", f"@{LAYERS}/java/lib/jvm.options", "-cp", str(classes), "PartitionGraphs"]
    before = sum(os.times()[2:4])
    answer = subprocess.run(command, input=graph, stdout=subprocess.PIPE, text=True, check=True).stdout
    return sum(os.times()[2:4]) - before, max(json.loads(answer)["labels"]) + 1


def main() -> int:
    slowest = 0.0
    with tempfile.TemporaryDirectory() as folder:
        classes = compiled(Path(folder))
        for name, neighbours in (("clustered", clustered_neighbours), ("random", random_neighbours)):
            times = []
            for vertices in SIZES:
                random = np.random.default_rng(1)
                seconds, clusters = minimise(classes, graph_text(neighbours(vertices, random), random))
                print(f"{name:9} {vertices:7,} vertices {seconds:6.1f} CPU s {clusters:5} clusters", flush=True)
                times.append(seconds)
            growth = times[1] / times[0]
            print(f"{name:9} grows {growth:.1f} times, as n^{math.log(growth, SIZES[1] / SIZES[0]):.2f}")
            slowest = max(slowest, *times)
    print(f"Under {LIMIT_SECONDS} s: {'yes' if slowest < LIMIT_SECONDS else 'NO'}")
    return int(slowest >= LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
