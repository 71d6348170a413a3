"""QG204: a write that rules let run unattended, and what bounds it then."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stalwart_agents import Tool
from stalwart_agents.plugin import Catalogue, Condition, Node

from ._codes import Finding
from ._reach import Reach

_AMOUNT = re.compile(
    r"amount|total|price|cost|fee|cents|quantity|qty|credit|valor|quantia|pre[cç]o|montante", re.I
)
#: For `$x OP y`, the truth that keeps x from being large; and for `y OP $x`.
_LEFT = {"<": True, "<=": True, "==": True, "in": True, ">": False, ">=": False, "!=": False}
_LEFT["not in"] = False
_RIGHT = {">": True, ">=": True, "==": True, "<": False, "<=": False, "!=": False}


def check(reach: Reach) -> Iterator[Finding]:
    for tool, agents in reach.held():
        terms, rules = tool.terms, reach.catalogue.rules_for(tool.name)
        if not (terms.writes and reach.allowed(tool)) or terms.spend or terms.working:
            continue
        if reach.always(tool, "confirm") or reach.always(tool, "refuse"):
            continue
        free = [x for x in amounts(tool) if not _capped(reach.catalogue, tool, x)]
        lacks = [f"the size of {name}" for name in free]
        lacks += ["how often it runs"] * (not terms.at_most and tool.name not in terms.not_after)
        if lacks:
            yield Finding(
                "QG204",
                "Medium",
                tool.name,
                next(rule.place for rule in rules if rule.effect == "allow") or tool.place,
                f"A rule lets {tool.name} run with nobody asked, and nothing bounds "
                f"{' or '.join(lacks)}.",
                "Add spend: {field, max, per}; or at_most, with a limit on the amount in the rule."
                if amounts(tool)
                else "Add at_most: {count, per}.",
                reach.path(agents[0].name, tool.name),
            )


def amounts(tool: Tool) -> list[str]:
    """The arguments that hold an amount: by `spend`, by the type `number`, or by their names."""
    spent, found = {spend.field for spend in tool.terms.spend}, []
    for name, schema in tool.properties.items():
        branches = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
        kinds = " ".join(str(one.get("type")) for one in branches if isinstance(one, dict))
        named = "integer" in kinds and _AMOUNT.search(name)
        if name in spent or named or ("number" in kinds and not name.lower().endswith("id")):
            found.append(name)
    return found


def _capped(catalogue: Catalogue, tool: Tool, name: str) -> bool:
    schema = tool.properties[name]
    branches = [schema, *(one for one in schema.get("anyOf", ()) if isinstance(one, dict))]
    if any(one.keys() & {"maximum", "exclusiveMaximum", "enum", "const"} for one in branches):
        return True
    rules = catalogue.rules_for(tool.name)
    met = [check.when for check in tool.terms.checks]
    unmet = [rule.when for rule in rules if rule.effect != "allow" and rule.when]
    allows = [rule.when for rule in rules if rule.effect == "allow"]
    return (
        any(_caps(when.tree, name, True) for when in met)
        or any(_caps(when.tree, name, False) for when in unmet)
        or all(when and _caps(when.tree, name, True) for when in allows)
    )


def _caps(node: Node, name: str, truth: bool) -> bool:
    """Whether a condition with this truth keeps an argument below something."""
    if node.op == "not":
        return _caps(node.parts[0], name, not truth)
    if node.op in ("and", "or"):
        needs = any if (node.op == "and") == truth else all
        return needs(_caps(part, name, truth) for part in node.parts)
    if node.op not in _LEFT:
        return False
    left, right = (name in Condition(part).names for part in node.parts)
    return left != right and (_LEFT if left else _RIGHT).get(node.op) is truth
