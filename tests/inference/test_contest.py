"""The regressions in which rivals compete, against statsmodels and closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter
from statsmodels.regression.linear_model import OLS

import effconn as ec
from effconn.estimators.tails import deflate
from effconn.inference.contest import Contest, Offer
from effconn.inference.fit import Fit
from effconn.inference.inflation import inflation_factors
from effconn.inference.instruments import instrumented, instrumented_log_p
from effconn.inference.plan import Plan
from effconn.inference.referee import Referee
from effconn.inference.residuals import residuals_of
from effconn.inference.retest import retest
from effconn.inference.rivals import WORDS
from effconn.inference.rivals.cycles import sharpest_line, tuned
from effconn.inference.select import Claim
from effconn.inference.whiteness import whiteness
from effconn.papers.study import Study
from effconn.significance import any_of

OWN, LINK = 2, (3,)  # of two nodes, the target 0 and the source 1, one sample back


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def contest(data, background=(OWN,), estimator=None):
    return Contest.of(Plan(Study(data), estimator or ec.Gaussian(), 1, list(WORDS), 0), 0, background, [LINK])


def factors(data, **options):
    fit = Fit(contest(data, (), **options), [], [LINK])
    return inflation_factors(residuals_of(fit))


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
@pytest.mark.parametrize("blocks", [None, "trial", "age"])
def test_a_fit_given_a_rival_is_least_squares_with_its_terms(blocks):
    data = noise(8, 21, 2)
    data[:, 1:, 0] += 0.4 * data[:, :-1, 1]
    plain = contest(data)
    basis = noise(2, 160, seed=1) if blocks is None else np.ones((1, 160))
    terms = basis.T if blocks is None else np.eye(21)[getattr(plain, blocks)]
    y, past = data[:, 1:, 0].ravel(), np.column_stack([data[:, :-1].reshape(-1, 2), np.ones(160)])
    full, null = OLS(y, np.hstack([past, terms])).fit(), OLS(y, np.hstack([past[:, ::2], terms])).fit()
    fit = Fit(plain.admitting("rival", Offer(basis, blocks)), [], [LINK])
    assert (fit.gain, fit.free) == pytest.approx(
        (null.df_resid * np.log(null.ssr / full.ssr) - 1, null.df_resid)
    )
    assert_allclose(fit.contest.regression.residual * data[:, :, 0].std(), full.resid, atol=1e-9)
    assert_allclose(fit.residual * data[:, :, 0].std(), null.resid, atol=1e-9)


def test_a_rivals_gain_is_its_likelihood_ratio_less_chance_and_price():
    data, line = noise(301, 2), np.linspace(-1, 1, 300)
    data[1:, 0] += line
    past = np.column_stack([data[:-1, 0], np.ones(300)])
    before, after = (OLS(data[1:, 0], design).fit() for design in (past, np.column_stack([past, line])))
    gain, _ = Fit(contest(data), [], [LINK]).gain_of(Offer(line[None], penalty=5))
    assert gain == pytest.approx(298 * np.log(before.mse_resid / after.mse_resid) - 5)


@pytest.mark.parametrize(("strength", "has_a_say"), [(0, True), (3, False)])
def test_a_rival_has_a_say_only_if_it_explains_about_as_much_as_the_link(strength, has_a_say):
    data = noise(1000, 2)
    data[:, 0] += np.linspace(-1, 1, 1000) + strength * np.roll(data[:, 1], 1)
    referee = Referee(contest(data))
    referee.admit([], [LINK])
    assert bool(referee.contest.admitted) == has_a_say


def test_the_quick_look_passes_white_noise_and_little_else():
    time, white = np.arange(500), noise(200, 500)
    assert 0.8 < np.mean([min(whiteness(x, time, len(time))) > 0.03 for x in white]) < 0.98
    for colour in (0.5 * np.sin(time), time / 500 - 0.5, 0.3 * np.roll(white, 12, axis=1)):
        assert np.mean([min(whiteness(x, time, len(time))) > 0.03 for x in white + colour]) < 0.1


def test_the_quick_look_sees_a_faint_line_with_its_own_phase_in_each_trial():
    white, phases = noise(200, 40, 50), np.random.default_rng(1).uniform(0, 7, (200, 40, 1))
    plain, humming = (
        np.mean([whiteness(x.ravel(), slice(2000), 2000, 40).line < 0.05 for x in data])
        for data in (white, white + 0.35 * np.sin(0.9 * np.arange(50) + phases))
    )
    assert 0.01 < plain < 0.1
    assert humming > 0.9


def test_a_line_is_found_between_the_bins():
    time = np.arange(1000)
    series = noise(1000) + 2 * np.cos(2 * np.pi * 0.12345 * time)
    layout = time, np.array([0, 1000]), 1000
    assert tuned(sharpest_line(series, *layout), series[None], *layout) == pytest.approx(0.12345, abs=3e-5)


def test_independent_samples_count_in_full():
    assert_allclose(list(factors(noise(5000, 2)).values()), 1, atol=0.05)


def test_memory_inflates_by_bartletts_formula():
    data = lfilter([1], [1, -0.8], noise(50000, 2), axis=0)
    assert factors(data)["memory in residuals"] == pytest.approx(1.64 / 0.36, rel=0.08)


def test_sticky_bits_inflate_by_the_same_formula():
    bits = (np.random.default_rng(0).random((50000, 2)) < 0.1).cumsum(axis=0) % 2
    assert factors(bits, estimator=ec.Discrete())["memory in residuals"] == pytest.approx(
        1.64 / 0.36, rel=0.08
    )


def test_shared_volatility_inflates_by_the_fourth_moment():
    scale = np.where(np.arange(50000) < 10000, 2.0, 1.0)
    expected = np.mean(scale**4) / np.mean(scale**2) ** 2
    data = noise(50000, 2) * scale[:, None]
    assert factors(data)["shared volatility"] == pytest.approx(expected, rel=0.05)


def test_only_a_source_that_wanders_counts_as_a_random_walk():
    assert factors(noise(1000, 2).cumsum(axis=0))["random walks"] > 1.5
    assert factors(lfilter([1], [1, -1.6, 0.9], noise(1000, 2), axis=0))["random walks"] == 1


def test_a_walk_counts_as_one_beside_a_target_that_is_seldom_recorded():
    data = noise(7000, 2).cumsum(axis=0)
    data[np.arange(7000) % 7 > 0, 0] = np.nan
    assert factors(data)["random walks"] > 1.5


def test_instruments_are_not_fooled_by_centring_short_trials():
    p, gains = [], []
    for seed in range(60):
        data = noise(200, 5, 2, seed=seed)
        data[:, 1:, 1] += data[:, :-1, 0]
        data += noise(200, 1, 2, seed=seed + 100)
        centred = contest(data).admitting("trial baselines", Offer(np.ones((1, 800)), "trial"))
        fit = Fit(centred, [], [LINK])
        gains.append(fit.gain)
        p.append(np.exp(instrumented_log_p(fit)))
    assert np.median(gains) > 4  # The plain test sees a link that runs backwards.
    assert stats.kstest(p, "uniform").pvalue > 0.001


@pytest.mark.parametrize("degrees", [1, 4])
def test_deflate_divides_the_statistic(degrees):
    assert deflate(stats.chi2.logsf(30, degrees), 3, degrees) == pytest.approx(stats.chi2.logsf(10, degrees))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.floats(-2000, -1e-3), st.floats(1e-4, 1))
def test_any_of_is_sidaks_formula_even_where_p_underflows(log_p, weight):
    tiny = log_p < -50
    expected = log_p - np.log(weight) if tiny else np.log(-np.expm1(np.log1p(-np.exp(log_p)) / weight))
    assert any_of(log_p, np.log(weight)) == pytest.approx(expected, abs=1e-8)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=2), min_size=1, max_size=3), st.booleans())
def test_the_complete_rows_are_those_on_which_every_term_has_a_value(terms, has_blank):
    data = noise(3, 40, 3)
    data[np.random.default_rng(0).random((3, 40)) < 0.1, 1] = np.nan
    data[1, 10 : 10 + 12 * has_blank] = np.nan
    plan = Plan(Study(data), ec.Gaussian(), 3, [], 0)
    assert plan.is_complete(terms).tolist() == (~np.isnan(plan.values(terms)).any(axis=0)).tolist()


@pytest.mark.parametrize("centred", [False, True])
def test_a_spare_term_gets_the_verdict_that_it_would_in_a_contest_of_its_own(centred):
    data = noise(60, 40, 3) * np.exp(noise(60, 40, 1, seed=1) / 2)
    data[:, 1:, 0] += 0.1 * data[:, :-1, 1:].sum(axis=2)
    plan = Plan(Study(data), ec.Gaussian(), 2, list(WORDS), 0)
    own, first, second, deeper = 3, (4,), (5,), (8,)
    shared = Contest.of(plan, 0, [own], [first], [second, deeper])
    assert shared.spare == [second]  # The deeper lag would cost a row of each trial.
    contests = [shared, shared.with_terms([first, second])]
    if centred:
        contests = [c.admitting("trial baselines", Offer(np.ones((1, 60 * 39)), "trial")) for c in contests]
    spare, alone = (retest(c, Claim(second, (first,), -9.0, -1.0)) for c in contests)
    assert spare.log_p < -3
    assert (*spare[1:3], spare.link.bits) == pytest.approx((*alone[1:3], alone.link.bits))


def test_instruments_in_long_trials_are_two_stage_least_squares_on_forward_deviations():
    data = noise(70, 101, 2) + 0.2 * noise(70, 1, 2, seed=1)
    centred = contest(data).admitting("trial baselines", Offer(np.ones((1, 7000)), "trial"))
    rows = centred.lagged.reshape(3, 70, 100)
    later = np.arange(99, 0, -1)
    forward = np.stack([rows[..., t] - rows[..., t + 1 :].mean(axis=2) for t in range(99)], axis=2)
    forward = (forward * np.sqrt(later / (later + 1))).reshape(3, -1)
    instruments = (rows - rows.mean(axis=2, keepdims=True))[:2, :, :99].reshape(2, -1)
    expected = np.linalg.solve(instruments @ forward[:2].T, instruments @ forward[2])
    slopes = instrumented(centred).slopes(1)
    assert_allclose(slopes.weights @ slopes.target, expected)
