import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import butter, sosfiltfilt
from statsmodels.regression.linear_model import OLS

import effconn as ec


def linear():
    x, y, z = np.random.default_rng(0).normal(size=(3, 300))
    return pd.DataFrame({"x": 5 + x + 2 * np.roll(y, 2), "y": y, "z": 3 + z})


def test_a_gate_is_read_off_its_table():
    y, z = np.random.default_rng(0).integers(2, size=(2, 200))
    table = ec.explain(pd.DataFrame({"x": np.roll(y & ~z, 1), "y": y, "z": z}), "x", ["y", "z"])
    assert table.index.names == ["y(t-1)", "z(t-1)"]
    assert table[1].to_dict() == {(0, 0): 0, (0, 1): 0, (1, 0): 1, (1, 1): 0}
    assert table.samples.tolist() == np.bincount((2 * y + z)[:-1]).tolist()


def test_words_stay_words_and_no_sources_give_plain_frequencies():
    data = pd.DataFrame({"sky": ["sun", "sun", "rain", "sun", "rain"]})
    assert_allclose(
        ec.explain(data, "sky", [], history=1).loc["sun", ["rain", "sun", "samples"]], [2 / 3, 1 / 3, 3]
    )
    assert ec.explain(data, "sky", []).loc["always"].to_dict() == {"rain": 0.4, "sun": 0.6, "samples": 5}


def test_only_the_nodes_that_are_binned_lose_their_values():
    data = linear().assign(y=lambda data: np.sign(data.y))
    table = ec.explain(data, "x", ("y", 2), estimator=ec.Discrete(bins=3))
    assert (list(table.index), list(table.columns)) == ([-1, 1], [0, 1, 2, "samples"])


def test_the_regression_is_statsmodels():
    data = linear()
    data.loc[[7, 90], "z"] = np.nan
    design = pd.DataFrame(
        {"constant": 1, "x(t-1)": data.x.shift(1), "y(t-2)": data.y.shift(2), "z(t-1)": data.z.shift(1)}
    )
    fit = OLS(data.x, design, missing="drop").fit()
    table = ec.explain(data, "x", [("y", 2), "z"], history=1)
    assert list(table.index) == list(design)
    assert_allclose(table, np.column_stack([fit.params, fit.bse]))


@pytest.mark.parametrize("unit", [1e-12, 1e-170])
def test_units_and_offsets_cost_no_precision(unit):
    data, sources = linear(), [("y", 2), "z"]
    scaled = ec.explain(data.assign(y=unit * data.y, z=data.z + 1e8), "x", sources)
    assert_allclose(scaled[1:].to_numpy() * [[unit], [1]], ec.explain(data, "x", sources)[1:], rtol=1e-5)


def test_terms_that_the_data_cannot_tell_apart_get_an_infinite_error():
    data = linear().assign(twin=lambda data: 100 + 1.8 * data.z, flat=0.1)
    table = ec.explain(data, "x", [("y", 2), "z", "twin", "flat"])
    assert np.isinf(table["standard error"]).tolist() == [False, False, True, True, True]
    assert_allclose(table.loc["y(t-2)"], ec.explain(data, "x", [("y", 2), "z"]).loc["y(t-2)"])
    assert table.coefficient[["twin(t-1)", "flat(t-1)"]].tolist() == [0, 0]
    assert ec.explain(data, "x", "flat").coefficient.tolist() == pytest.approx([data.x[1:].mean(), 0])


@pytest.mark.parametrize("estimator", ["gaussian", ec.Discrete(bins=np.int64(3))])
def test_a_network_supplies_its_links_history_and_estimator(estimator):
    data = linear()
    network = ec.greedy(data, alpha=1e-5, history=1, max_lag=2, surrogate="analytic", estimator=estimator)
    for target, sources in [("x", [("y", 2)]), ("z", [])]:
        expected = ec.explain(data, target, sources, history=1, estimator=estimator)
        pd.testing.assert_frame_equal(ec.explain(data, target, network), expected)
    expected = ec.explain(data, "x", [("y", 2)], estimator=estimator)
    pd.testing.assert_frame_equal(ec.explain(data, "x", network, history=0), expected)


def test_refusals():
    with pytest.raises(ValueError, match="no node named 'w'"):
        ec.explain(linear(), "w", "y")
    with pytest.raises(ValueError, match="at least 9"):
        ec.explain(linear()[:12], "x", "y", history=5)


def test_the_squares_and_products_that_infer_found_are_terms_in_the_datas_units():
    a, b, x, y = np.random.default_rng(0).normal(size=(4, 3000))
    a, b = 10 + 2 * a, b - 3
    data = pd.DataFrame({"a": a, "b": b, "x": x + 0.5 * np.roll(a * b, 1), "y": y + 0.2 * np.roll(a**2, 2)})
    network = ec.infer(data, fdr=0.001)
    assert ec.explain(data, "x", network).coefficient["a(t-1) × b(t-1)"] == pytest.approx(0.5, abs=0.03)
    assert ec.explain(data, "y", network).coefficient["a(t-2)²"] == pytest.approx(0.2, abs=0.02)


def test_logs_and_words_are_explained_as_infer_read_them():
    rng = np.random.default_rng(0)
    mood, (a, x) = rng.integers(3, size=2000), rng.normal(size=(2, 2000))
    x += np.roll(a + np.array([0, 2, -1])[mood], 1)
    data = pd.DataFrame({"mood": np.array(["calm", "glad", "sad"])[mood], "a": np.exp(a), "x": x})
    network = ec.infer(data, fdr=0.001)
    terms = ["log a(t-1)", "[mood(t-1) = glad]", "[mood(t-1) = sad]"]
    assert_allclose(ec.explain(data, "x", network).coefficient[terms], [1, 2, -1], atol=0.15)
    constants = ec.explain(data, "mood", network).coefficient.xs("constant", level="term")
    assert len(constants) == 3 and constants.sum() == pytest.approx(1)


@pytest.mark.parametrize("trials", [1, 300])
def test_a_networks_table_has_its_effect_under_a_season_or_in_a_panel(trial, rng, trials):
    data = np.array(trial(0.35, 3000) * [1, 10, 1, 1]).reshape(trials, -1, 4)
    if trials == 1:
        data += 3 * np.sin(2 * np.pi * np.arange(3000)[:, None] / 7 + np.arange(4))
    data += 5 * rng.normal(size=(trials, 1, 4))
    network = ec.infer(data, fdr=0.001)
    effect, error = network.effects.set_index(["source", "target"]).loc[("0", "1")]
    table = ec.explain(data, 1, network).filter(like="0(t-", axis=0)
    assert table.coefficient.sum() == pytest.approx(effect)
    assert len(table) > 1 or table["standard error"].item() == pytest.approx(error)
    assert abs(effect - 3.5) < 3 * error


def test_a_clean_networks_table_is_plain_least_squares_with_its_constant():
    data = linear()
    table = ec.explain(data, "x", ec.infer(data, max_lag=2, safeguards=False, fdr=0.001), history=1)
    assert_allclose(table, ec.explain(data, "x", ("y", 2), history=1), atol=0.03)


def test_lags_that_thinning_has_joined_are_one_term():
    x = np.random.default_rng(0).normal(size=(6000, 2))
    x[4:, 1] += x[:-4, 0]
    x = sosfiltfilt(butter(6, 0.3, output="sos"), x, axis=0)
    network = ec.infer(x, fdr=0.001)
    step = network.settings["thinning"]
    assert step > 1
    pd.testing.assert_frame_equal(*(ec.explain(x, 1, network, history=own) for own in (1, step)))
