import numpy as np
import pytest

from effconn._util import checks


@pytest.mark.parametrize("value", [0, -1, 1.0, 2.5, "3", None, True, np.nan])
def test_whole_refuses_by_name(value):
    with pytest.raises(ValueError, match="max_lag must be a whole number, 1 or more"):
        checks.whole("max_lag", value)


@pytest.mark.parametrize("value", [0, 1, 5, -0.1, np.nan, "0.05", None, True])
def test_probability_refuses_by_name(value):
    with pytest.raises(ValueError, match="alpha must be a probability"):
        checks.probability("alpha", value)


@pytest.mark.parametrize("value", ["c", None, ["a"]])
def test_one_of_lists_the_choices(value):
    with pytest.raises(ValueError, match="kind must be one of 'a', 'b'"):
        checks.one_of("kind", value, ["a", "b"])


def test_the_memory_limit_is_stated_with_a_remedy():
    checks.fits_in_memory("The table", checks.MEMORY_LIMIT, "Shrink it.")
    with pytest.raises(ValueError, match=r"The table would take 9.0 GB, past the limit of 8 GB. Shrink it."):
        checks.fits_in_memory("The table", 9e9, "Shrink it.")


def test_a_seed_is_a_plain_integer_from_a_number_a_generator_or_nothing():
    assert checks.seed_of(np.int32(7)) == 7
    assert type(checks.seed_of(np.int32(7))) is int
    assert checks.seed_of(np.random.default_rng(1)) == checks.seed_of(np.random.default_rng(1))
    assert checks.seed_of(None) != checks.seed_of(None)
    with pytest.raises(ValueError, match="rng"):
        checks.seed_of(-1)
