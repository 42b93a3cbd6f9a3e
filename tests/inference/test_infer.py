from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests

import effconn as ec

STRICT = {"max_lag": 3, "fdr": 0.001}


def chain(samples=1500, seed=0):
    """a raises b after one sample, b lowers c after two, and d stands apart."""
    values = np.random.default_rng(seed).normal(size=(samples, 4))
    values[1:, 1] += values[:-1, 0]
    values[2:, 2] -= 0.5 * values[:-2, 1]
    return pd.DataFrame(values, columns=list("abcd"))


def found(data, **options):
    links = ec.infer(data, **STRICT | options).links
    return {f"{link.source}{link.target}{link.lag}" for link in links.itertuples()}


def test_links_have_their_lags_signs_and_bits():
    links = ec.infer(chain(20000), **STRICT).links
    assert links[["source", "target", "lag", "sign"]].values.tolist() == [["a", "b", 1, 1], ["b", "c", 2, -1]]
    assert_allclose(links.bits, 0.5 * np.log2([2, 1.5]), atol=0.02)


def test_the_decomposition_adds_up_to_the_closed_form():
    parts = ec.infer(chain(20000), **STRICT).decomposition.loc["b"]
    unit = 0.5 * np.log2(2 * np.pi * np.e)
    assert_allclose(parts, [unit + 0.5, 0, 0.5, unit], atol=0.02)


def test_a_score_is_the_t_test_of_the_best_lag_given_the_other_sources():
    data = chain()
    network = ec.infer(data, estimator="gaussian", **STRICT)
    known = [data.c.shift(lag) for lag in network.settings["own_past"]["c"]] + [
        data.b.shift(2),
        1 + 0 * data.c,
    ]
    fits = [
        OLS(data.c[3:], np.column_stack([data.a.shift(lag), *known])[3:], "drop").fit() for lag in (1, 2, 3)
    ]
    any_of_three = 1 - (1 - min(fit.pvalues.iloc[0] for fit in fits)) ** 3
    assert network.scores.loc["a", "c"] == pytest.approx(-np.log10(any_of_three), rel=0.02)
    assert np.isnan(np.diag(network.scores)).all()


def test_q_answers_for_the_network():
    network = ec.infer(ec.simulate.sparse_network(600, nodes=8).series, max_lag=5)
    links = network.links.sort_values("p").drop_duplicates(["source", "target"])
    assert len(links) > 5
    everything = np.r_[links.p, np.ones(56 - len(links))]
    assert_allclose(links.q, multipletests(everything, method="fdr_bh")[1][: len(links)])


def test_the_false_discovery_rate_holds_on_linked_networks():
    systems = [ec.simulate.sparse_network(1000, rng=seed) for seed in range(25)]
    results = [ec.evaluate.errors(system.truth, ec.infer(system.series)) for system in systems]
    assert np.mean([result.fdr for result in results]) < 0.07
    assert np.mean([result.recall for result in results]) > 0.75


def test_a_second_lag_gets_a_row_only_by_its_own_evidence():
    data = chain()
    assert found(data.assign(d=data.d + data.a.shift(1) - data.a.shift(3))) >= {"ad1", "ad3"}
    smooth = data.a.ewm(alpha=0.2).mean()
    assert found(pd.DataFrame({"a": smooth, "d": data.d + 3 * smooth.shift(2)})) == {"ad2"}


def test_inputs_that_matter_only_together():
    data = chain()
    twin = data.a + 0.05 * data.d
    twins = pd.DataFrame({"a": data.a, "t": twin, "x": chain(seed=1).d + 10 * (data.a - twin).shift()})
    assert found(twins) == {"ax1", "tx1"}
    bits = np.random.default_rng(0).integers(2, size=(400, 5))
    bits[2:, 2] = bits[1:-1, 0] ^ bits[:-2, 1] ^ (bits[2:, 2] & bits[2:, 3] & bits[2:, 4])
    assert found(bits) == {"021", "122"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"sources": ["b", "d"]}, {"bc2"}),
        ({"targets": "b"}, {"ab1"}),
        ({"forbid": [("b", "c")]}, {"ab1", "ac3"}),
        ({"covariates": "b"}, set()),
    ],
)
def test_what_is_tested_and_conditioned_on(options, expected):
    assert found(chain(), **options) == expected


def test_a_covariate_may_be_named_by_its_number():
    assert ec.infer(chain().to_numpy(), covariates=[1]).settings["covariates"] == ["1"]


def test_an_untested_pair_has_no_score():
    scores = ec.infer(chain(), targets=["b", "c"], forbid=[("a", "c")]).scores
    assert {a + b for a, b in scores.stack().dropna().index} == {"ab", "cb", "db", "bc", "dc"}


@pytest.mark.parametrize("as_bits", [False, True])
def test_a_covariate_explains_away_what_it_drives(as_bits):
    rng = np.random.default_rng(0)
    driver = rng.integers(2, size=1501)
    data = rng.normal(size=(1500, 2)) + 2 * np.column_stack([driver[1:], driver[:-1]])
    data = data > 1 if as_bits else data
    assert found(data) == {"011"}
    assert found(data, covariates=driver[1:, None]) == set()


def test_a_covariate_acts_within_the_sample_too():
    data = chain()
    data["d"] += data.b
    assert "ad1" in found(data.drop(columns="b"))
    assert found(data, covariates="b") == set()


def test_settings_record_the_automatic_choices_and_who_was_safeguarded():
    data = chain()
    chosen = ec.infer(data.assign(d=np.exp(2 * data.d))).settings
    assert (chosen["estimator"], chosen["max_lag"]) == ("gaussian", 30)
    assert chosen["automatic"] == ["estimator", "max_lag"]
    assert chosen["safeguards"]["logs"] == ["d"] and chosen["thinning"] == 1


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.permutations(range(4)), st.integers(-40, 40), st.integers(0, 99))
def test_units_and_the_order_of_the_nodes_do_not_matter(order, exponent, seed):
    data = chain(300, seed)
    other = (data + 100) * [10.0**exponent, -1, 1, 1e6]
    scores = ec.infer(other.iloc[:, list(order)]).scores
    assert scores.loc["a", "b"] > 2
    assert_allclose(scores.loc[list("abcd"), list("abcd")], ec.infer(data).scores, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("estimator", ["gaussian", "ksg", ec.Discrete(bins=3)])
def test_cores_do_not_matter(estimator):
    one, two = (ec.infer(chain(300), estimator=estimator, max_lag=2, n_jobs=jobs) for jobs in (1, 2))
    assert one.adjacency.loc["a", "b"]
    assert one.links.equals(two.links)
    assert one.scores.equals(two.scores)


def test_a_link_between_trials_is_none():
    rng = np.random.default_rng(0)
    trials = [rng.normal(size=(4, 3)) for _ in range(400)]
    for before, after in pairwise(trials):
        after[0, 1] = before[-1, 0]
        after[1:, 2] += 0.5 * after[:-1, 0]
    assert found(trials, max_lag=1) == {"021"}
    assert "011" in found(np.vstack(trials), max_lag=1)


def test_a_gappy_node_costs_the_others_no_samples():
    data = chain()
    links = ec.infer(data.assign(d=data.d.mask(stats.norm.cdf(data.d.shift(9)) < 0.6)), **STRICT).links
    assert len(links) == 2
    assert links.samples.min() > 1480


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fdr": 5}, "fdr"),
        ({"max_lag": 0}, "max_lag"),
        ({"max_lag": 1499}, "too short"),
        ({"targets": ["e"]}, "'e'"),
        ({"covariates": np.ones((7, 1))}, "1500 samples"),
        ({"safeguards": ["trends"]}, "safeguards must be one of 'trend'"),
        ({"safeguards": None}, "safeguards must be True"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_refusals_name_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        ec.infer(chain(), **options)
