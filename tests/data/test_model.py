"""A saved clustering, and new files read by it."""

import json
import pickle
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

import cellarena
from cellarena.data.frozen import projected, read_as
from cellarena.data.model import FEWEST_OF_A_CLUSTER, MOST_CELLS, Model, cells_to_keep
from cellarena.data.read import Reading
from cellarena.errors import InputError

pytestmark = pytest.mark.usefixtures("small_figures")

MARKERS, DETECTORS = ["CD3", "CD4", "CD8"], ["FITC-A", "PE-A", "APC-A"]


@pytest.fixture
def saved(cluster):
    def save(data, **options):
        return cluster(data, save_model="saved.model", **options), Model.load(Path("saved.model"))

    return save


def read(model, *inputs, **options):
    return read_as(model.header.preparation, list(inputs), Reading(**options))


def test_new_files_get_the_models_cofactors_and_their_own_compensation(saved, write_fcs, glowing):
    made, model = saved(write_fcs("old.fcs", glowing(MARKERS, noise=60), DETECTORS))
    cells, spill = glowing(MARKERS, noise=400, seed=1), np.array([[1, 0.3, 0], [0, 1, 0], [0, 0, 1]])
    spillover = ",".join(["3", *DETECTORS, *map(str, spill.ravel())])
    raw = pd.DataFrame(cells.to_numpy() @ spill, columns=["cd3", "CD4 PE", "CD-8"]).assign(CD19=cells["CD3"])
    new = write_fcs("new.fcs", raw.iloc[:, ::-1], ["BV421-A", *DETECTORS[::-1]], spillover=spillover)
    assert cellarena.inspect(new)["transform"] != made.dataset.transform

    dataset = read(model, new)
    transforms = [made.dataset.transforms.get(name, made.dataset.transform) for name in MARKERS]
    cofactors = [float(transform.removeprefix("arcsinh:")) for transform in transforms]
    assert dataset.features == MARKERS and "CD4 from CD4 PE" in " ".join(dataset.notes)
    np.testing.assert_allclose(dataset.matrix, np.arcsinh(cells / cofactors), atol=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {"cofactors": "CD4=777"},
        {"transform": "logicle", "markers": "CD8,CD3"},
        {"transform": "zero-to-one"},
        {"compensate": False},
        {"panel": pd.DataFrame({"channel": DETECTORS, "marker": ["T3", "", ""], "transform": ["", "zero-to-one", ""]})},
    ],
)
def test_some_of_the_same_cells_get_the_same_values(saved, write_fcs, glowing, options):
    cells, spillover = glowing(MARKERS), "2,FITC-A,PE-A,1,0.2,0,1"
    made, model = saved(write_fcs("old.fcs", cells, DETECTORS, spillover=spillover), **options)
    again = read(model, write_fcs("new.fcs", cells[:50], DETECTORS, spillover=spillover))
    assert again.features == made.dataset.features
    np.testing.assert_allclose(again.matrix, made.dataset.matrix[:50], atol=1e-6)
    np.testing.assert_array_equal(model.cells, made.dataset.matrix)


def test_a_model_of_compensated_files_refuses_a_file_with_no_matrix(saved, write_fcs, glowing):
    cells = glowing(MARKERS)
    _, model = saved(write_fcs("old.fcs", cells, DETECTORS, spillover="2,FITC-A,PE-A,1,0.2,0,1"))
    for keywords in ({}, {"spillover": "2,FITC-A,PE-A,1,0,0,1"}):
        with pytest.raises(InputError, match=r"no spillover matrix for \S*new\.fcs.*--no-compensate"):
            read(model, Path("old.fcs"), write_fcs("new.fcs", cells, DETECTORS, **keywords))
    as_it_is = read(model, Path("new.fcs"), compensate=False)
    exported = read(model, write_fcs("export.fcs", cells, [f"Comp-{name}" for name in DETECTORS]))
    np.testing.assert_array_equal(exported.matrix, as_it_is.matrix)


def test_genes_are_normalised_chosen_and_projected_as_they_were(saved, counts):
    made, model = saved(anndata.AnnData(counts))
    again = read(model, anndata.AnnData(counts.iloc[:12, ::-1]))
    assert again.features == made.dataset.features and len(again.features) == 2000
    np.testing.assert_allclose(projected(again.matrix, model.projection), model.cells[:12], atol=1e-3)
    centred = made.dataset.matrix - made.dataset.matrix.mean(axis=0)
    np.testing.assert_allclose(model.cells @ model.cells.T, centred @ centred.T, atol=0.5)
    with pytest.raises(InputError, match=f"lacks 1 of the model's 2,000 genes: {again.features[9]}"):
        read(model, anndata.AnnData(counts.drop(columns=again.features[9])))
    with pytest.raises(InputError, match=r"look transformed already.*--layer"):
        read(model, anndata.AnnData(np.log1p(counts / 7)))


def test_files_that_do_not_fit_the_model(saved, write_fcs, ions):
    cells = ions()[0]
    old = write_fcs("old.fcs", cells)
    made, model = saved(old)
    other_marker = write_fcs("other.fcs", cells.rename(columns={"CD19": "CD20"}))
    with pytest.raises(InputError, match=r"other\.fcs lacks CD19, which the model needs"):
        read(model, old, other_marker)
    renaming = pd.DataFrame({"channel": ["Nd142Di"], "marker": ["CD19"]})
    np.testing.assert_array_equal(read(model, other_marker, panel=renaming).matrix, made.dataset.matrix)

    transformed = write_fcs("transformed.fcs", np.arcsinh(cells / 5))
    with pytest.raises(InputError, match=r"transformed\.fcs look transformed already"):
        read(model, old, transformed)
    np.testing.assert_allclose(read(model, transformed, transform="none").matrix, made.dataset.matrix, atol=1e-6)
    with pytest.raises(InputError, match="drop --markers"):
        read(model, old, markers="CD3")


def test_a_model_replaces_only_a_model(cluster, write_fcs, ions):
    path = write_fcs("a.fcs", ions()[0])
    Path("notes.txt").write_text("mine")
    for target, cause in [("notes.txt", "is no model"), ("a.fcs", "is an input"), ("x.csv", "one file")]:
        with pytest.raises(InputError, match=cause):
            cluster(path, "x.csv", save_model=target)
    assert not Path("results").exists()
    for markers in (["CD3", "CD19"], ["CD3", "CD56"]):
        cluster(path, save_model="m", markers=markers)
        assert [feature.name for feature in Model.load(Path("m")).header.preparation.features] == markers


def test_a_file_that_is_no_usable_model_is_refused(saved, ions):
    saved(ions()[0])
    whole, arrays = Path("saved.model").read_bytes(), dict(np.load("saved.model", allow_pickle=False))
    header = json.loads(arrays["cellarena_model"].tobytes())

    def with_header(**fields):
        return {"cellarena_model": np.frombuffer(json.dumps(header | fields).encode(), np.uint8)}

    for change, cause in [
        (with_header(format=2, new="field"), "format 2, and this cellarena reads 1"),
        (with_header(numbers="many"), "fault at numbers"),
        ({"codes": arrays["codes"] + 3}, "do not fit"),
        ({"cells": arrays["cells"][:, 1:]}, "do not fit"),
        ({"cells": arrays["cells"].astype(object)}, "allow_pickle"),
    ]:
        np.savez("changed.npz", **arrays | change)
        with pytest.raises(InputError, match=cause):
            Model.load(Path("changed.npz"))
    for content in (whole[:-50], pickle.dumps([1]), b""):
        Path("other").write_bytes(content)
        with pytest.raises(InputError, match="is no model"):
            Model.load(Path("other"))


def test_a_large_clustering_is_thinned_but_keeps_its_rare_clusters():
    codes = np.repeat([-1, 0, 1, 2], [MOST_CELLS, 3 * MOST_CELLS, 2000, 7])
    kept = np.bincount(codes[cells_to_keep(codes)] + 1)
    assert list(kept[2:]) == [FEWEST_OF_A_CLUSTER, 7]
    assert kept[:2] == pytest.approx([MOST_CELLS / 4, 3 * MOST_CELLS / 4], rel=0.01)


@pytest.mark.usefixtures("engine")
def test_label_gives_the_models_numbers_and_names_and_says_what_is_far(cluster, write_fcs, ions):
    cells, truth = ions(600)
    old = write_fcs("old.fcs", cells)
    first = cluster(old, labels=truth)
    names = first.names.assign(name=first.names["suggested_name"])
    cluster(old, names=names, save_model="m")

    cells, truth = ions(300, seed=1)
    strange = cells[:100].assign(**{"HLA-DR": np.repeat([900, 1], 50)})
    new = [write_fcs("no B.fcs", cells[truth != "B"].iloc[:, ::-1]), write_fcs("strange.fcs", strange)]
    result = cellarena.label("m", new, out="new.h5ad")
    assert list(result.labels) == [*truth[truth != "B"], *truth[:100]]
    assert list(result.table["cluster"].cat.categories) == list(names["name"])
    assert result.far["no B.fcs"] < 0.05 and result.far["strange.fcs"] == pytest.approx(0.5, abs=0.03)
    back = anndata.read_h5ad("new.h5ad")
    assert back.obs["far_from_model"][-100:-50].all() and back.uns["cellarena"]["cluster"]["tool"] == "highest"

    numbered = cellarena.label("m", old, names=first.names)
    assert list(numbered.labels) == list(first.labels) and numbered.far.max() == 0
    with pytest.raises(InputError, match="another clustering"):
        cellarena.label("m", old, names=names.assign(clustering="other"))


@pytest.mark.usefixtures("engine")
def test_a_model_of_one_gate_labels_no_other_events(cluster, write_fcs, ions):
    cells, truth = ions(600)
    old, inside = write_fcs("old.fcs", cells), truth != "B"
    gates = np.where(inside, "not B", "B")
    first = cluster(old, labels=gates, within="not B", save_model="m").labels
    with pytest.raises(InputError, match=r"--within 'not B'.*--already-gated"):
        cellarena.label("m", old, out="all.csv")
    assert not Path("all.csv").exists()
    assert list(cellarena.label("m", old, labels=gates, within="not B").labels) == list(first)
    exported = write_fcs("exported.fcs", cells[inside])
    assert list(cellarena.label("m", exported, already_gated=True).labels) == list(first[inside])
