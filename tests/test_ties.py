"""No result rests on the order of ties or on the last bits of a sum: both depend on the processor."""

import os
import subprocess
import sys

import numpy as np

import effconn as ec
from effconn.data.columns import Columns
from effconn.estimators import _neighbours


def test_sources_that_tell_the_same_have_equal_bits():
    rng = np.random.default_rng(0)
    target, source = rng.integers(5, size=(2, 60))
    relabelled = [rng.permutation(5)[source] for _ in range(30)]
    round_ = ec.Discrete().bind(Columns(np.array([target, *relabelled], float))).given(0, [])
    assert len(set(round_.bits(np.arange(1, 31)[:, None])[0])) == 1


def test_a_tree_splits_tied_points_at_the_median():
    points = np.random.default_rng(0).integers(-3, 3, (1, 8 * _neighbours.LEAF), np.int32)
    order = _neighbours.tree_of(points[[0, 0, 0]], 0).order
    leaves = points[0, order].reshape(8, -1)
    assert sorted(order) == list(range(len(order))) and all(leaves[:-1].max(axis=1) <= leaves[1:].min(axis=1))


def test_a_sample_of_queries_is_the_same_without_wide_vector_instructions():
    code = (
        "import effconn as ec, numpy as np; x = np.random.default_rng(0).random((3000, 2));"
        "print(round(ec.transfer_entropy(x, 0, 1, estimator=ec.KSG(queries=300)), 6))"
    )
    found = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    usual, plain = (
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | changes)
        for changes in ({}, {"NPY_DISABLE_CPU_FEATURES": " ".join(found)})
    )
    assert usual == plain
