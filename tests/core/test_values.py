import json
from datetime import UTC
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from stalwart_agents.values import canonical, decode, encode, jsonable, plain

NUMBERS = st.decimals(-(10**30), 10**30, allow_nan=False, places=12) | st.integers(
    -(10**40), 10**40
)
TIMES = st.times() | st.datetimes(timezones=st.just(UTC))
MOMENTS = st.dates() | TIMES.map(lambda moment: moment.replace(fold=0))
KEYS = st.text(max_size=3) | st.sampled_from(["$date", "$$date", "$"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.text() | NUMBERS | MOMENTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(VALUES)
def test_a_value_comes_back_from_the_journal_as_it_went_in(value):
    assert repr(decode(encode(plain(value)))) == repr(value)
    assert json.loads(json.dumps(jsonable(value))) == jsonable(value)


def test_equal_values_have_one_canonical_form():
    assert canonical({"b": Decimal("40.00"), "a": Decimal("1E+2")}) == canonical(
        {"a": 100, "b": 40}
    )
    assert plain(0.1) == Decimal("0.1")
    assert repr(decode(encode(Decimal("40")))) == "Decimal('40')"
