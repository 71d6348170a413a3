"""The schema that a provider is sent."""

import json
from decimal import Decimal

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stalwart_agents.plugin import clean_schema
from support.model_apis.server import check_schema

TEXT = {"type": "string"}


def cleaned(part, *limits, **rest):
    return clean_schema({"properties": {"a": part}, **rest}, *limits)["properties"]["a"]


@pytest.mark.parametrize(
    ("part", "sent"),
    [
        ({**TEXT, "pattern": "^(?!x).*$"}, TEXT),
        ({**TEXT, "pattern": r"(a)\1"}, TEXT),
        ({**TEXT, "pattern": "^(?:a|b)$"}, {**TEXT, "pattern": "^(?:a|b)$"}),
        ({**TEXT, "nullable": True, "title": "A"}, {"type": ["string", "null"]}),
        ({"const": "x"}, {"enum": ["x"]}),
        ({"enum": ["x", None]}, {"description": '(enum: ["x",null])'}),
        ({**TEXT, "format": "uri"}, {**TEXT, "description": '(format: "uri")'}),
        ({"multipleOf": Decimal("0.01")}, {"multipleOf": 0.01}),
        (
            {"maximum": Decimal("12345678901234567.89")},
            {"description": "(maximum: 12345678901234567.89)"},
        ),
        ({"type": "array", "prefixItems": [TEXT]}, {"type": "array", "items": TEXT}),
        (True, {}),
        ({"$ref": "other.json#/a"}, {}),
        ({"$ref": "#/properties/a"}, {}),
        (
            {"properties": {"$ref": TEXT, "pattern": TEXT, "no": False}},
            {"properties": {"$ref": TEXT, "pattern": TEXT}},
        ),
        (
            {"allOf": [{"properties": {n: TEXT}, "required": [n]} for n in "xy"]},
            {"properties": {"x": TEXT, "y": TEXT}, "required": ["x", "y"]},
        ),
    ],
)
def test_what_is_sent(part, sent):
    found = cleaned(part)
    found.get("required", []).sort()
    assert found == sent


def test_a_limit_that_is_not_taken_is_told():
    part = {"type": "number", "description": "Reais.", "minimum": 1}
    assert cleaned(part, ()) == {"type": "number", "description": "Reais. (minimum: 1)"}


def test_a_cycle_ends_in_a_bare_type():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/a~1b"}}}
    found = cleaned({"$ref": "#/$defs/a~1b"}, **{"$defs": {"a/b": node}})
    assert found == {"type": "object", "properties": {"next": {"type": "object"}}}


def test_references_that_multiply_stay_small():
    parts = {
        f"n{n}": {
            "type": "object",
            "properties": {k: {"$ref": f"#/$defs/n{n + 1}"} for k in "abcd"},
        }
        for n in range(40)
    }
    assert len(json.dumps(cleaned({"$ref": "#/$defs/n0"}, **{"$defs": parts}))) < 100_000


def test_a_choice_at_the_top_becomes_optional_fields():
    branches = [{"properties": {name: TEXT}, "required": [name]} for name in ("iban", "pix")]
    found = clean_schema({"oneOf": branches})
    assert found == {"type": "object", "properties": {"iban": TEXT, "pix": TEXT}}


NAMES = st.sampled_from("ab")
LEAVES = [TEXT, {"type": "integer", "minimum": 1}, {"const": 0}, {"$ref": "#/$defs/d"}, True, {}]
SCHEMAS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.one_of(
        st.fixed_dictionaries(
            {"properties": st.dictionaries(NAMES, inner)},
            optional={
                "required": st.lists(NAMES, unique=True),
                "additionalProperties": st.booleans(),
            },
        ),
        st.dictionaries(st.sampled_from(["anyOf", "oneOf", "allOf"]), st.lists(inner, min_size=1)),
        st.fixed_dictionaries({"type": st.just("array")}, optional={"items": inner}),
    ),
    max_leaves=6,
)
VALUES = [0, 1, "x", None, [], [1], ["x"], {}, {"a": 1}, {"b": "x"}, {"a": "x", "b": 0}]


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(SCHEMAS)
def test_cleaning_admits_all_that_the_original_does(part):
    original = {"properties": {"v": part}, "$defs": {"d": {"items": {"$ref": "#/$defs/d"}}}}
    sent = clean_schema(original)
    check_schema(sent)
    before, after = map(jsonschema_rs.validator_for, (original, sent))
    assert all(after.is_valid({"v": v}) for v in VALUES if before.is_valid({"v": v}))
