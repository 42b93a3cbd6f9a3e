from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats

import effconn as ec
from effconn import Discrete, Gaussian
from effconn.data.columns import Columns
from effconn.significance import Question, Surrogates, analytic, make_test, passes, q_values

SOURCE = np.array([[1]])


def question_of(estimator, columns, conditions=()):
    return Question(0, list(conditions), estimator.bind(columns).given(0, conditions))


def false_alarms(estimator, surrogate, make_series, runs=200, level=0.1):
    """How often node 1 passes as a source of node 0 given any others, and the range that `level` allows."""
    rng, passed = np.random.default_rng(0), 0
    for _ in range(runs):
        columns = Columns(make_series(rng) * 1.0)
        question = question_of(estimator, columns, range(2, columns.nodes))
        test = make_test(surrogate, estimator, columns, rng)
        passed += passes(next(test(question, SOURCE, *question.round.bits(SOURCE), level))[1], level)
    return passed, *stats.binom.interval(0.999, runs, level)


def white(rng):
    return rng.normal(size=(3, 100))


def dice(rng):
    return rng.integers(3, size=(3, 400))  # With few samples there are few rotations, and coarse p-values.


def slow(rng):
    return signal.lfilter([1], [1, -0.9], rng.normal(size=(2, 300)))


def slow_bits(rng):
    return slow(rng) > 0


def common_cause(rng):
    cause = rng.integers(2, size=(2, 200))
    return np.vstack([cause.sum(axis=0) + (rng.random((2, 200)) < 0.3), cause])


@pytest.mark.parametrize(
    ("estimator", "surrogate", "make_series"),
    [
        *[(Gaussian(), surrogate, white) for surrogate in ["shuffle", "analytic"]],
        *[(Discrete(), surrogate, dice) for surrogate in ["shuffle", "rotate", "within", "analytic"]],
        *[(Discrete(), surrogate, common_cause) for surrogate in ["within", "analytic"]],
        (Gaussian(), "rotate", slow),
        (Discrete(), "rotate", slow_bits),
    ],
)
def test_each_null_passes_unlinked_sources_at_its_level(estimator, surrogate, make_series):
    passed, fewest, most = false_alarms(estimator, surrogate, make_series)
    assert fewest <= passed <= most


def test_shuffling_is_fooled_by_memory_and_overcautious_under_a_common_cause():
    passed, _, most = false_alarms(Discrete(), "shuffle", slow_bits)
    assert passed > most
    passed, fewest, _ = false_alarms(Discrete(), "shuffle", common_cause)
    assert passed < fewest


def test_a_group_is_shuffled_as_one_and_gaps_stay_put():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 60))
    y[::6] = np.nan
    columns = Columns(np.array([x, y, 2 * y]))
    surrogates = Surrogates(Gaussian(), columns, "shuffle", rng)
    (null,) = surrogates.nulls(question_of(Gaussian(), columns), np.array([[1, 2]]), 1000)
    # Two copies that move together are one regressor on 50 rows, whose R² has this distribution.
    assert len(null) == 1000
    assert stats.kstest(1 - 4**-null, stats.beta(1 / 2, 48 / 2).cdf).pvalue > 0.001


class Scripted:
    """A Round whose surrogates score 0 bits, but for the first few of each source, which score `high`."""

    def __init__(self, exceedances, high=9.0):
        self.exceedances, self.high, self.drawn = exceedances, high, {}

    def null(self, group, surrogate, count, rng):
        start = self.drawn.get(group[0], 0)
        self.drawn[group[0]] = start + count
        return self.high * (np.arange(start, start + count) < self.exceedances[group[0]])

    def tried(self, bits, level, question=None):
        test = Surrogates(None, SimpleNamespace(rows=range(100)), "shuffle", None)
        groups = np.arange(len(bits))[:, None]
        return test(question or Question(9, [], self), groups, np.array(bits), None, level)

    def p(self, *asked):
        return np.exp([log_p for _, log_p in self.tried(*asked)])


@pytest.mark.parametrize(("exceedances", "p"), [(0, 0.001), (9, 0.01)])
def test_p_counts_the_estimate_among_its_surrogates(exceedances, p):
    round_ = Scripted([exceedances])
    assert_allclose(round_.p([0.5], 0.01), [p])
    assert round_.drawn == {0: 999}
    assert passes(np.log(p), 0.01)


def test_ties_count_against_the_estimate_and_a_hopeless_test_stops_early():
    round_ = Scripted([10], high=0.5 - 1e-14)
    assert round_.p([0.5], 0.01)[0] > 0.01
    assert round_.drawn[0] < 100


def test_candidates_are_tried_from_the_most_bits_down_until_one_passes():
    round_ = Scripted([0, 500, 0, 0])
    tried = round_.tried([0.1, 0.4, 0.3, 0.2], 0.01)
    assert next(place for place, log_p in tried if passes(log_p, 0.01)) == 2
    assert list(round_.drawn) == [1, 2]


def test_asking_again_gives_no_second_chance():
    round_ = Scripted([10])
    question = Question(9, [], round_)
    assert round_.p([0.5], 0.01, question) == round_.p([0.5], 0.01, question) > 0.01


def test_at_level_one_every_candidate_is_tested():
    assert_allclose(Scripted([0, 4, 9]).p([0.3, 0.2, 0.1], 1.0), [0.1, 0.5, 1])


@pytest.mark.parametrize("level", [0.9, 0.5, 0.3, 0.1, 0.01, 0.001])
@pytest.mark.parametrize("estimator", [Discrete(), Gaussian()])
def test_the_analytic_shortcut_skips_no_candidate_that_would_pass(estimator, level):
    rng = np.random.default_rng(0)
    series = (rng.random((3000, 30)) < rng.random((3000, 1))) * 1.0
    series[:2] = rng.integers(2, size=(2, 30))
    question, groups = question_of(estimator, Columns(series), [1]), np.arange(2, 3000)[:, None]
    bits, samples = question.round.bits(groups)
    exact, top = question.round.log_p(groups), bits.argmax()
    assert next(analytic(question, groups, bits, samples, level)) == (top, pytest.approx(exact[top]))

    log_weights = np.log(rng.choice([1, 0.3], len(groups)))
    quick = dict(analytic(question, groups, bits, samples, level, log_weights))
    assert (len(quick) < len(groups)) == (level <= 0.1)
    assert quick.keys() >= set(np.flatnonzero(passes(exact - log_weights, level)))
    assert_allclose([*quick.values()], exact[[*quick]])
    assert (np.diff(bits[[*quick]]) <= 0).all()


@pytest.mark.parametrize(
    ("surrogate", "level", "message"),
    [
        ("rotate", 0.001, "too few rotations"),
        ("shuffle", 1e-8, "needs over 10,000,000 surrogates"),
        ("within", 0.05, "use the discrete estimator"),
        ("bootstrap", 0.05, "surrogate must be one of"),
    ],
)
def test_a_test_that_cannot_work_is_refused(surrogate, level, message):
    with pytest.raises(ValueError, match=message):
        false_alarms(Gaussian(), surrogate, white, 1, level)


def test_q_values_are_scipys_and_skip_nan():
    p = np.random.default_rng(0).random((6, 6)).round(1) ** 3
    np.fill_diagonal(p, np.nan)
    tested, q = ~np.isnan(p), q_values(p)
    assert_allclose(q[tested], stats.false_discovery_control(p[tested]))
    assert np.isnan(q[~tested]).all()
    assert np.isnan(q_values(np.full(3, np.nan))).all()


def test_own_surrogates_see_each_whole_trial_and_are_lagged_like_the_source():
    trials, seen = np.random.default_rng(0).normal(size=(2, 60, 2)), []

    def reversed_(series, rng):
        seen.append(series.copy())
        return series[::-1]

    null = ec.transfer_test(trials, 0, 1, lag=3, surrogate=reversed_, count=2).null
    np.testing.assert_array_equal(seen[:2], trials[:, :, 0])
    by_hand = np.stack([trials[:, ::-1, 0], trials[:, :, 1]], axis=2)
    assert null == pytest.approx([ec.transfer_entropy(by_hand, 0, 1, lag=3)] * 2)


def test_greedy_takes_own_surrogates_and_saves_their_name():
    def shuffled(series, rng):
        return rng.permutation(series)

    x = np.random.default_rng(0).normal(size=(200, 2))
    x[1:, 1] += x[:-1, 0]
    x[[50, 52], 0] = np.nan
    network = ec.greedy(x, alpha=0.02, history=1, surrogate=shuffled)
    assert network.links.source.tolist() == ["0"] and network.settings["surrogate"] == "function shuffled"
    assert ec.greedy(x, alpha=0.02, history=1, surrogate=lambda series, rng: series).links.empty


@pytest.mark.parametrize(
    ("surrogate", "cause"),
    [
        (lambda x, rng: x[1:], "was given 50 values"),
        (lambda x, rng: x * np.nan, "no NaN"),
        (lambda x, rng: rng.random(len(x)), "values that the source never takes"),
    ],
)
def test_bad_own_surrogates_are_refused(surrogate, cause):
    with pytest.raises(ValueError, match=cause):
        ec.transfer_test(np.random.default_rng(0).random((50, 2)) < 0.5, 0, 1, surrogate=surrogate)
