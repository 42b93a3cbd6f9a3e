"""The three studies within a band of frequencies, against Geweke's closed form."""

import numpy as np
import pytest
from scipy.signal import butter, freqz, lfilter, sosfiltfilt

import effconn as ec

pytestmark = pytest.mark.filterwarnings("error")
RATE, TAPS = 100, [0, 1, 0, -1]  # The link passes most at 25 Hz, and nothing at 0 Hz, so its net effect is 0.
BAND = 20, 30


def trials(rng, gain, count=20, length=400):
    x = rng.standard_normal((count, length, 3))
    x[..., 1] += gain * lfilter(TAPS, 1, x[..., 0])
    return ec.Recording(list(x), rate=RATE)


def exact(gain):
    return np.mean(np.log2(1 + abs(gain * freqz(TAPS, 1, np.linspace(*BAND), fs=RATE)[1]) ** 2)) / 2


def test_two_conditions_have_their_bits_in_the_band_however_long_their_trials(rng, pairs):
    result = ec.compare(trials(rng, 0.2, 60, 100), trials(rng, 0.4), band=BAND, fdr=0.01)
    found = result.links.iloc[0]
    assert pairs(result) == {"01"} and found.term == "20 to 30 Hz"
    assert abs(found.effect_a - exact(0.2)) < 3 * found.error_a < 0.05
    assert abs(found.effect_b - exact(0.4)) < 3 * found.error_b < 0.08
    assert "from 20 to 30 Hz" in ec.methods_paragraph(result) and "bits" in result.plot().get_xlabel()


def test_a_groups_effects_are_bits_in_the_band(rng, pairs):
    network = ec.group(trials(rng, 0.3), band=BAND, fdr=0.01)
    effects = network.effects.set_index(["source", "target"])
    effect, error = effects.loc[("0", "1")]
    assert pairs(network) == {"01"} and abs(effect - exact(0.3)) < 3 * error < 0.06
    assert np.isnan(effects.effect["2", "0"]) and network.settings["band"] == [20, 30]


def test_a_time_course_follows_bits_that_the_net_effect_misses(rng):
    gains = np.array([0.1, 0.4, 0.1, 0.1])
    course = ec.over_time(trials(rng, gains.repeat(100)), width=100, step=100, band=BAND)
    own = course.table.query("source == '0' and target == '1'")
    assert (abs(own.effect - list(map(exact, gains))) < 4 * own.error).all() and course.changes.q[0] < 1e-4
    assert course.plot().get_ylabel() == "bits from 20 to 30 Hz"
    assert "Each effect is the mean bits from 20 to 30 Hz." in repr(course)


def test_a_time_course_of_many_pairs_is_shaded_by_the_bands_bits(rng):
    x = rng.standard_normal((2000, 10))
    x[:, 1:] += 0.5 * lfilter(TAPS, 1, x[:, :1], axis=0)
    course = ec.over_time(ec.Recording(x, rate=RATE), width=1000, step=1000, band=BAND, fdr=0.001)
    shades = course.plot().collections[0].get_array().compressed()
    np.testing.assert_allclose(np.sort(shades), np.sort(course.links.effect.clip(0)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"band": (40, 60)}, "end by 50 Hz, which is half the rate"),
        ({"band": (13, 8)}, "low < high"),
        ({"band": "alpha"}, r"\(low, high\) in Hz"),
        ({"band": BAND, "estimator": ec.Discrete(bins=2)}, "needs a regression"),
    ],
)
def test_a_bad_band_is_refused(rng, options, cause):
    with pytest.raises(ValueError, match=cause):
        ec.group(trials(rng, 0.3, 3), **options)


def test_what_a_filter_has_emptied_has_no_bits(rng):
    series = sosfiltfilt(butter(6, 20, fs=RATE, output="sos"), trials(rng, 0.6, 1, 8000).values, axis=0)
    data = ec.Recording(series, rate=RATE)
    bits = ec.spectral(data, ec.infer(data, fdr=0.001))
    for table in (bits, bits.low, bits.high):
        assert table.loc[30:].isna().all(axis=None) and table.loc[:15].notna().all(axis=None)
    assert "a filter has emptied" in repr(bits) and "one sample in" in ec.methods_paragraph(bits)
    with pytest.raises(ValueError, match="low-passed"):
        ec.over_time(data, width=4000, step=4000, band=(30, 40))


def test_a_spectrums_band_covers_the_truth(rng):
    data = trials(rng, 0.3, 1, 5000)
    bits = ec.spectral(data, ec.infer(data, fdr=0.001))
    low, high = (edge["0", "1"].loc[20:30].mean() for edge in (bits.low, bits.high))
    assert low < exact(0.3) < high < low + 0.15 and list(bits.table)[-3:] == ["bits", "low", "high"]
    ax = bits.plot(log=True)
    assert ax.get_xscale() == "log" and len(ax.collections) == bits.shape[1]
    assert {"1", "2", "5", "10", "20"} <= {label.get_text() for label in ax.get_xticklabels()}
