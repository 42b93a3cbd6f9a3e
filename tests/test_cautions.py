"""Bits that would mislead come with a word, and its remedy works."""

import re
from functools import partial

import numpy as np
import pytest

import effconn as ec

pytestmark = pytest.mark.filterwarnings("error")
PAPER = {"alpha": 0.01, "history": 1, "surrogate": "analytic"}
ROUNDINGS = {
    "float64": lambda x: x,
    "float32": lambda x: x.astype(np.float32),
    "2 decimals": lambda x: x.round(2),
    "4 digits": np.vectorize(lambda value: float(f"{value:.4g}")),
}
GIVEN_THE_REST = {
    "conditional": partial(ec.granger, order=2, kind="conditional", alpha=0.01),
    "partial": partial(ec.granger, order=1, kind="partial", alpha=0.05),
    "complete": partial(ec.complete, **PAPER),
}
GAUSSIAN = GIVEN_THE_REST | {
    "infer": ec.infer,
    "odp": partial(ec.odp, order=2),
    "greedy": partial(ec.greedy, **PAPER),
}
COUNTING = {
    "infer": ec.infer,
    "posterior": ec.posterior,
    "mdl": partial(ec.mdl, gamma=0.4),
    **{method.__name__: partial(method, **PAPER) for method in (ec.greedy, ec.apparent, ec.complete)},
}
MEASURES = {
    "transfer_entropy": partial(ec.transfer_entropy, source=0, target=1),
    "complete": partial(ec.complete_transfer_entropy, source=0, target=1),
    "local": lambda x, **options: np.nanmean(ec.local_transfer_entropy(x, 0, 1, **options)),
    "test": lambda x, **options: ec.transfer_test(x, 0, 1, count=9, **options).bits,
    "decompose": lambda x, **options: ec.decompose(x, 1, [0], **options)["from 0"],
}
MANY_STATES = np.random.default_rng(0).integers(0, 100, (1000, 2))


def linked(nodes, samples=500):
    x = np.random.default_rng(0).normal(size=(samples, nodes))
    x[1:, 1] += 0.8 * x[:-1, 0]
    return x


def bins_in(message):
    return ec.Discrete(bins=int(re.search(r"Discrete\(bins=(\d+)\)", message)[1]))


@pytest.mark.parametrize("rounded", ROUNDINGS.values(), ids=ROUNDINGS)
@pytest.mark.parametrize("method", GIVEN_THE_REST.values(), ids=GIVEN_THE_REST)
def test_an_average_reference_leaves_no_pair_to_test_until_a_node_is_left_out(method, rounded):
    x = rounded(linked(5) - linked(5).mean(axis=1, keepdims=True))
    network = method(x)
    assert network.scores.isna().all(axis=None) and network.effects.effect.isna().all()
    (note,) = network.notes
    assert note.startswith("Each of 0, 1, 2, 3, 4 is") and note.endswith("Leave out 4.")
    mended = method(x[:, :4])
    assert mended.adjacency.iloc[0, 1] and not mended.notes


@pytest.mark.parametrize("rounded", ROUNDINGS.values(), ids=ROUNDINGS)
@pytest.mark.parametrize("method", GIVEN_THE_REST.values(), ids=GIVEN_THE_REST)
def test_pairs_outside_two_totals_are_tested(method, rounded):
    x = linked(6)
    network = method(rounded(np.c_[x, x[:, 2] + x[:, 3], x[:, 4] - x[:, 5]]))
    assert network.adjacency.iloc[0, 1] and network.scores.iloc[2:].isna().all(axis=None)
    assert network.notes[0].endswith("Leave out 6, 7.")


def test_complete_tests_no_lag_of_a_combination_however_short_the_history():
    x = linked(4) - linked(4).mean(axis=1, keepdims=True)
    network = ec.complete(x, max_lag=2, **PAPER)
    assert network.scores.isna().all(axis=None) and len(network.notes) == 1


def test_nodes_that_are_merely_alike_are_tested():
    x = linked(4)
    network = GIVEN_THE_REST["conditional"](np.c_[x[:, :3], x[:, 2] + 0.003 * x[:, 3]].round(4))
    assert network.scores.count().sum() == 12 and not network.notes


def test_complete_transfer_entropy_from_a_combination_of_the_others_is_nan():
    x = linked(5) - linked(5).mean(axis=1, keepdims=True)
    with pytest.warns(UserWarning, match=r"linear combination.*Leave out 4\.") as caught:
        assert np.isnan(ec.complete_transfer_entropy(x.round(3), 0, 1))
    assert caught[0].filename == __file__
    assert ec.complete_transfer_entropy(x[:, :4], 0, 1) > 0.1


def test_complete_names_the_pairs_for_which_the_conditions_leave_no_samples():
    network = ec.complete(linked(30, samples=25), **PAPER)
    assert network.scores.isna().all(axis=None) and "870 pairs had too few" in network.notes[0]


@pytest.mark.parametrize("measure", [*MEASURES.values(), partial(ec.storage, target=0)])
def test_measures_warn_of_too_many_states_and_their_bins_work(measure):
    with pytest.warns(UserWarning, match="too many states") as caught:
        assert measure(MANY_STATES, estimator="discrete") > 3
    assert measure(MANY_STATES, estimator=bins_in(str(caught[0].message))) < 0.1


def test_entropy_warns_only_when_its_table_is_sparse():
    assert ec.entropy(MANY_STATES, 0, estimator="discrete") == pytest.approx(np.log2(100), abs=0.1)
    with pytest.warns(UserWarning, match="too many states"):
        assert ec.entropy(MANY_STATES, [0, 1], estimator="discrete") < np.log2(100**2) - 3


def test_states_that_never_occur_cause_no_warning():
    assert ec.storage(np.arange(400)[:, None] % 4 // 2, 0, history=12) == pytest.approx(1, abs=0.001)


@pytest.mark.parametrize("method", COUNTING.values(), ids=COUNTING)
def test_networks_note_too_many_states_and_their_bins_work(method):
    x = MANY_STATES // 3
    x[1:, 1] = (x[1:, 1] + 2 * x[:-1, 0]) // 3
    (note,) = (note for note in method(x, estimator="discrete").notes if "too many states" in note)
    binned = method(x, estimator=bins_in(note))
    assert "too many states" not in " ".join(binned.notes)
    assert binned.scores.iloc[0, 1] > binned.scores.iloc[1, 0]


@pytest.mark.parametrize("rounded", ROUNDINGS.values(), ids=ROUNDINGS)
@pytest.mark.parametrize("method", GAUSSIAN.values(), ids=GAUSSIAN)
def test_an_exact_sum_is_flagged(method, rounded):
    x = np.random.default_rng(0).normal(size=(500, 3))
    x[1:, 2] = x[:-1, 0] + x[:-1, 1]
    (note,) = (note for note in method(rounded(x)).notes if "set by rounding" in note)
    assert "0 → 2" in note and "1 → 2" in note


@pytest.mark.parametrize(
    "method",
    [ec.infer, partial(ec.apparent, **PAPER), partial(ec.granger, order=1, kind="pairwise", alpha=0.01)],
)
def test_a_delayed_copy_is_flagged_but_a_faintly_noisy_one_is_not(method):
    x = np.random.default_rng(0).normal(size=(500, 2))
    copy, noisy = (method(np.c_[x[1:, 0], x[:-1, 0] + noise * x[1:, 1]]) for noise in (0, 0.002))
    assert "No noise is left in 0 → 1:" in " ".join(copy.notes)
    assert noisy.links.bits.max() > 8 and "No noise" not in " ".join(noisy.notes)


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_measures_warn_of_a_delayed_copy(measure):
    x = np.random.default_rng(0).normal(size=500)
    with pytest.warns(UserWarning, match="0 → 1.*set by rounding"):
        assert measure(np.c_[x[1:], x[:-1]]) > 15
