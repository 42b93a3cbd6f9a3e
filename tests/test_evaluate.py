"""Scores against counts by hand, brute force and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import effconn as ec
from effconn import evaluate

TRUTH = np.array([[1, 1, 0], [0, 0, 1], [1, 0, 0]], bool)
FOUND = np.array([[0, 1, 1], [0, 1, 1], [0, 0, 0]], bool)


def test_errors_by_hand():
    errors = evaluate.errors(TRUTH, FOUND, self_links=True)
    assert errors == (2, 2, 2)
    assert (errors.recall, errors.spurious, errors.hamming, errors.precision) == (0.5, 0.5, 1, 0.5)
    errors = evaluate.errors(TRUTH, FOUND)
    assert errors == (2, 1, 1)
    assert (errors.recall, errors.spurious, errors.fdr) == (2 / 3, 1 / 3, 1 / 3)


def test_empty_networks():
    silent = evaluate.errors(TRUTH, 0 * FOUND)
    assert (silent.hamming, silent.fdr, silent.precision) == (1, 0, 1)
    unlinked = evaluate.errors(0 * TRUTH, FOUND)
    assert unlinked.fdr == 1
    assert np.isnan(unlinked.hamming)


@pytest.mark.parametrize(("history", "links"), [(0, 9), (1, 6)])
def test_self_links_count_when_the_method_could_infer_them(history, links):
    truth, series, _ = ec.simulate.boolean_network(100, nodes=3, links=9)
    errors = evaluate.errors(truth, ec.apparent(series, alpha=0.05, history=history))
    assert errors.hits + errors.missed == links


def test_labelled_matrices_are_matched_by_name():
    truth, found = (pd.DataFrame(matrix, list("abc"), list("abc")) for matrix in (TRUTH, FOUND))
    assert evaluate.errors(truth.loc[list("cab"), list("bac")], found) == evaluate.errors(TRUTH, FOUND)
    with pytest.raises(ValueError, match="other nodes"):
        evaluate.errors(pd.DataFrame(TRUTH), found)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 7))
def test_rankings_with_ties_and_nan(seed, nodes):
    rng = np.random.default_rng(seed)
    truth = rng.random((nodes, nodes)) < 0.4
    truth[0, 1], truth[1, 0] = True, False
    scores = rng.choice([np.nan, -np.inf, -1, 0, 0.5, 2, np.inf], truth.shape)
    between = ~np.eye(nodes, dtype=bool)
    true, ranks = truth[between], np.nan_to_num(scores[between], nan=-99, neginf=-9, posinf=9)

    duels = np.sign(ranks[true][:, None] - ranks[~true])
    assert evaluate.auc(truth, scores) == pytest.approx((duels.mean() + 1) / 2)
    assert evaluate.average_precision(truth, scores) == pytest.approx(
        metrics.average_precision_score(true, ranks)
    )
    assert np.allclose(
        evaluate.roc(truth, scores), metrics.roc_curve(true, ranks, drop_intermediate=False)[:2]
    )
    kept = [ranks >= threshold for threshold in np.unique(ranks)[::-1]]
    expected = [true[k].mean() for k in kept], [k[true].mean() for k in kept]
    assert np.allclose(evaluate.precision_recall(truth, scores), expected)


@pytest.mark.parametrize(
    ("function", "truth", "found", "message"),
    [
        (evaluate.errors, TRUTH, FOUND * 0.7, "not scores"),
        (evaluate.errors, TRUTH, FOUND[:2, :2], "square"),
        (evaluate.errors, TRUTH * np.nan, FOUND, "NaN"),
        (evaluate.auc, TRUTH * 0, FOUND, "no links"),
        (evaluate.auc, TRUTH | True, FOUND, "Every pair"),
    ],
)
def test_refusals(function, truth, found, message):
    with pytest.raises(ValueError, match=message):
        function(truth, found)
