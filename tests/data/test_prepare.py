"""One order of steps, and the forms in which tools take the cells."""

from dataclasses import fields, replace
from inspect import signature
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cellarena.cli.reading import reading as reading_options
from cellarena.data.prepare import NoSuchRepresentation, Steps, prepare, represent, representation_width
from cellarena.data.read import Reading, read_data, read_stored
from cellarena.errors import InputError


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.gamma(0.4, 3, (1, 2100)) * rng.uniform(0.3, 3, (40, 1)))
    return pd.DataFrame(values, [f"cell{n}" for n in range(40)], [f"gene{n}" for n in range(2100)])


def logged(counts):
    return np.log2(1 + 10_000 * counts.div(counts.sum(axis=1), axis=0))


def as_anndata(values, **parts):
    names = pd.DataFrame(index=values.index), pd.DataFrame(index=values.columns)
    return anndata.AnnData(sparse.csr_matrix(values.to_numpy(np.float32)), *names, **parts)


def test_counts_give_the_same_bytes_dense_or_sparse_and_prepared_at_once_or_later(counts):
    expected = read_data(counts, Reading())
    variances = logged(counts).var()
    assert len(expected.features) == 2000
    assert variances[expected.features].min() >= variances.drop(expected.features).max()
    np.testing.assert_allclose(expected.matrix, logged(counts)[expected.features], rtol=1e-6)
    unsorted = as_anndata(counts)
    unsorted.X = as_anndata(counts.iloc[:, ::-1]).X[:, np.arange(2100)[::-1]]
    assert not unsorted.X.has_sorted_indices
    for data in (counts, as_anndata(counts), unsorted):
        stored = read_stored(data, Reading())
        for found in (read_data(data, Reading()), prepare(stored, Reading()), prepare(stored, Reading())):
            assert found.features == expected.features and found.matrix.tobytes() == expected.matrix.tobytes()


def test_a_study_can_leave_out_each_step(counts):
    stored = read_stored(counts, Reading())
    everything = prepare(stored, Reading(), Steps(normalise=False, highly_variable=False))
    assert everything.transform == "none" and np.array_equal(everything.matrix, counts)
    all_genes = prepare(stored, Reading(), Steps(highly_variable=False))
    np.testing.assert_allclose(all_genes.matrix, logged(counts), rtol=1e-6)
    np.testing.assert_array_equal(read_data(counts, Reading(all_genes=True)).matrix, all_genes.matrix)


def test_the_genes_of_a_marker_table_are_kept_however_little_they_vary(counts):
    flat = next(iter(read_data(counts, Reading()).dropped))
    dataset = read_data(counts, Reading(marker_table=pd.DataFrame({flat: [1, -1]}, ["T", "B"])))
    assert len(dataset.features) == 2001 and list(dataset.marker_table[flat]) == [1, -1]


def test_a_transform_keeps_the_name_that_studies_and_the_paper_audit_know_it_by(ions):
    stored = read_stored(ions()[0], Reading())
    for name in ("arcsinh-minus-one-noise", "arcsinh:150", "none"):
        assert prepare(stored, Reading(transform=name)).transform == name


def test_components_are_computed_once_and_keep_the_cells(counts):
    dataset = read_data(counts, Reading(labels=["a", "b"] * 20))
    assert representation_width(dataset, "pca") == 30 and not dataset.represented
    components = represent(dataset, "pca")
    assert components is represent(dataset, "pca") and represent(dataset, "features") is dataset
    assert components.matrix.shape == (40, 30) and components.kind == "scrna" and components.labels is dataset.labels
    first = np.linalg.svd(dataset.matrix - dataset.matrix.mean(axis=0), compute_uv=False)[0]
    assert np.linalg.norm(components.matrix[:, 0]) == pytest.approx(first, rel=1e-3)


def test_components_are_the_same_when_the_last_bits_are_not(counts):
    """As another processor, or another number of threads, gives them."""
    here = read_data(counts, Reading())
    there = replace(here, matrix=np.nextafter(here.matrix.astype(float), np.inf))
    assert represent(there, "pca").matrix.tobytes() == represent(here, "pca").matrix.tobytes()


def test_counts_are_found_where_the_file_has_them(counts, ions):
    rows = np.array([7, 3, 20])
    for data in (counts, as_anndata(logged(counts), layers={"umis": counts.to_numpy()})):
        dataset = read_data(data, Reading())
        np.testing.assert_array_equal(represent(dataset, "counts").matrix, counts[dataset.features])
        np.testing.assert_array_equal(
            represent(dataset.take(rows), "counts").matrix, counts[dataset.features].iloc[rows]
        )
    raw = ions()[0]
    np.testing.assert_array_equal(represent(read_data(raw, Reading()), "counts").matrix, raw)
    for data in (logged(counts), np.arcsinh(raw / 5)):
        with pytest.raises(NoSuchRepresentation, match="no raw counts"):
            represent(read_data(data, Reading()), "counts")


def test_an_embedding_stands_in_for_the_components(counts):
    harmony = np.random.default_rng(0).normal(size=(40, 7))
    as_anndata(counts, obsm={"X_harmony": harmony}).write_h5ad("cells.h5ad")
    dataset = read_data("cells.h5ad", Reading(embedding="X_harmony"))
    assert dataset.embedding == "X_harmony" and representation_width(dataset, "pca") == 7
    np.testing.assert_array_equal(represent(dataset, "pca").matrix, harmony)
    with pytest.raises(InputError, match="did you mean 'X_harmony'"):
        read_data("cells.h5ad", Reading(embedding="harmony"))


def test_every_way_of_reading_is_an_option_and_can_be_spelt_as_one():
    assert {field.name for field in fields(Reading)} == set(signature(reading_options).parameters)
    assert Reading().as_options() == []
    given = Reading(labels=[1, 2], markers=["CD3", "CD4"], cofactors={"CD3": 1234567}, compensate=False, all_genes=True)
    assert set(given.as_options()) == {
        *("--labels=FILE", "--markers=CD3,CD4", "--cofactors=CD3=1234567", "--no-compensate", "--all-genes")
    }
    assert Reading(sample_sheet=Path("a b.csv")).as_options() == ["--sample-sheet=a b.csv"]
