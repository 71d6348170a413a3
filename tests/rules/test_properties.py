"""Seeded properties: the formats agree, rules only tighten, and bad text gives located errors."""

import itertools
import json
import random
import re
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from rules.desk import desk
from rules.test_colang import ONE, TWO
from rules.test_sheets import CLEAN, HEADER, text, workbook
from stalwart_agents import AgentFileError, Call
from stalwart_agents.plugin import Condition, Reader, State, Undecided, check, read_yaml
from stalwart_rules._findings import findings

NOW = datetime(2026, 1, 5, tzinfo=UTC)
#: Each test, with its meaning in Python.
TESTS = {
    "$amount > 50": lambda x: x["amount"] > 50,
    "$amount <= 10.5": lambda x: x["amount"] <= 10.5,
    "$amount * 2 == 100": lambda x: x["amount"] == 50,
    '$order_id in ["1", "x"]': lambda x: x["order_id"] == "1",
    "$order_paid": lambda x: x["order_paid"],
    "$card_on_file is None": lambda x: x["card_on_file"] is None,
}
UNREAD = object()
CASES = [
    dict(zip(("amount", "order_id", "order_paid", "card_on_file"), values, strict=True))
    for values in itertools.product(
        (Decimal("10.5"), 50, 51), "12", (True, False, UNREAD), ("4242", None, UNREAD)
    )
]
STRICTNESS = [("allow", None), *(("confirm", by) for by in ("user", "operator", "finance"))]
STRICTNESS.append(("refuse", None))


def verdicts(agent, cases=CASES):
    for case in cases:
        call = Call("refund_card", {name: case[name] for name in ("order_id", "amount")})
        facts = {k: v for k, v in case.items() if v is not UNREAD and k not in call.arguments}
        yield check(agent.catalogue, State("u", facts=facts), call, NOW)


def outcomes(agent):
    return [(verdict.effect, verdict.by) for verdict in verdicts(agent)]


def condition(chance, depth=2):
    if not depth or chance.random() < 0.5:
        return chance.choice(list(TESTS.items()))
    (a, left), (b, right) = condition(chance, depth - 1), condition(chance, depth - 1)
    return chance.choice(
        [
            (f"not ({a})", lambda x: not left(x)),
            (f"({a}) and ({b})", lambda x: left(x) and right(x)),
            (f"({a}) or ({b})", lambda x: left(x) or right(x)),
        ]
    )


def rule(chance, effects=("allow", "allow", "confirm", "confirm", "refuse")):
    made = {"tool": "refund_card", "when": condition(chance)[0], "effect": chance.choice(effects)}
    by = chance.choice(["user", "operator", "finance"])
    return {**made, "by": by} if made["effect"] == "confirm" else made


def in_2x(flow):
    flow = re.sub(r"execute (\w+)", lambda m: f"await {m[1].title().replace('_', '')}Action", flow)
    return flow.replace("define flow", "flow").replace("stop", "abort").replace("bot", "bot say")


def as_flow(rules):
    lines = ["define flow policy"]
    for one in rules:
        ask = [f'$ok = execute ask_person(by="{one.get("by")}")', "if not $ok", "  stop"]
        body = {"refuse": ["stop"], "allow": ["execute unattended"], "confirm": ask}[one["effect"]]
        lines += [f"  if {one['when']}", *(f"    {line}" for line in body)]
    return "\n".join([*lines, "  execute refund_card"])


def test_one_policy_gives_the_same_verdicts_in_every_format(tmp_path):
    seen = set()
    for seed in range(40):
        chance = random.Random(seed)
        rules = [rule(chance) for _ in range(chance.randint(1, 5))]
        rows = [HEADER, *([one.get(key, "") for key in HEADER] for one in rules)]
        items = (", ".join(f"{k}: {json.dumps(v)}" for k, v in one.items()) for one in rules)
        (tmp_path / "p.yaml").write_text("".join(f"- {{{item}}}\n" for item in items))
        expected = outcomes(desk(rules=read_yaml(tmp_path / "p.yaml", Reader())))
        seen.update(expected)
        files = {"p.csv": text(rows), "1.co": as_flow(rules), "2.co": in_2x(as_flow(rules))}
        files |= {"p.xlsx": workbook(rows)} if seed % 10 == 0 else {}
        for name, content in files.items():
            assert outcomes(desk(tmp_path / name, content)) == expected, (seed, content)
    assert seen == set(STRICTNESS)


def test_adding_a_refuse_or_confirm_rule_never_loosens(tmp_path):
    tightened = 0
    for seed in range(40):
        chance = random.Random(seed)
        rules = [rule(chance) for _ in range(chance.randint(0, 4))]
        added, at = rule(chance, ["confirm", "refuse"]), chance.randint(0, len(rules))
        before = outcomes(desk(rules=rules))
        for after in (
            desk(rules=[*rules[:at], added, *rules[at:]]),
            desk(tmp_path / "p.co", as_flow([added]), rules=rules),
        ):
            for old, new in zip(before, outcomes(after), strict=True):
                assert STRICTNESS.index(new) >= STRICTNESS.index(old), seed
                tightened += new != old
    assert tightened


def test_the_rules_that_compile_calls_idle_change_no_verdict():
    known, dropped = [case for case in CASES if UNREAD not in case.values()], 0
    for seed in range(40):
        chance = random.Random(seed)
        rules = [rule(chance) for _ in range(5)]
        whole = desk(rules=rules)
        book = whole.catalogue.rulebook.rules
        idle = [id(finding.rule) for finding in findings(whole.catalogue, book)]
        rest = desk(rules=[x for x, made in zip(rules, book, strict=True) if id(made) not in idle])
        for old, new in zip(verdicts(whole, known), verdicts(rest, known), strict=True):
            assert (old.effect, old.by) == (new.effect, new.by), seed
        dropped += len(idle)
    assert dropped > 20


def block(chance, depth):
    """Lines, and a function that acts them out and is true once the flow has ended."""
    lines, acts = [], []
    for _ in range(chance.randint(1, 3)):
        kind = chance.choice(["if"] * 6 * bool(depth) + ["bot", "stop", "free", "ask", "do", "do"])
        if kind == "if":
            branches = []
            for word in ["if", "elif", "else"][: chance.randint(1, 3)]:
                written, test = ("", bool) if word == "else" else condition(chance, 1)
                inner, act = block(chance, depth - 1)
                lines += [f"{word} {written}", *inner]
                branches.append((test, act))
            acts.append(lambda x, b=branches: next((act(x) for test, act in b if test(x)), False))
            continue
        message = f"m{chance.randrange(1000)}"
        written, change = {
            "bot": ([f'bot "{message}"'], {"said": message}),
            "stop": (["stop"], {"ended": True}),
            "free": (["execute unattended"], {"free": True}),
            "ask": (['$ok = execute ask_person(by="finance")', "if not $ok", "  stop"], {"by": 1}),
            "do": (["execute refund_card"], {"ended": True, "reached": True}),
        }[kind]
        lines += written
        acts.append(lambda x, change=change: x.update(change) or x.get("ended"))
    return [f"  {line}" for line in lines], lambda x: any(act(x) for act in acts)


def test_a_compiled_flow_agrees_with_acting_it_out(tmp_path):
    known, seen = [case for case in CASES if UNREAD not in case.values()], set()
    for seed in range(80):
        lines, act = block(random.Random(seed), 2)
        flow = "\n".join(["define flow f", *lines])
        if "refund_card" not in flow:
            continue
        agent = desk(tmp_path / "p.co", in_2x(flow) if seed % 2 else flow)
        for case, verdict in zip(known, verdicts(agent, known), strict=True):
            act(end := dict(case))
            waits = "finance" if "by" in end else None if "free" in end else "user"
            effect = "refuse" if "reached" not in end else "confirm" if waits else "allow"
            assert verdict.effect == effect, (seed, case, flow)
            if effect == "confirm":
                assert verdict.by == waits, (seed, case, flow)
            elif effect == "refuse":
                assert re.search(end.get("said", r"p\.co:\d+"), verdict.reasons[0].text), flow
            seen.add((verdict.effect, verdict.by))
    assert len(seen) == 4


PIECES = [
    *"()[]{}\"'\\#$=,.:;-*@\n\t\x0c\x85“”é²٣",
    *("  ", '"""', "\\u", "\\ud800", "1", "1,5", "9" * 120, "$id", "$ok", "$order", "$amount"),
    *(
        f" {word} "
        for word in re.split(
            " ",
            "if else elif for in not is None and or do bot user stop return execute await flow "
            "define global ran( any( sum( zip( days( min( len( == < + get_order true []",
        )
    ),
]
CONDITIONS = [
    *TESTS,
    'ran(get_order, order_id=$order_id) and not lower($card_on_file["a"][0].b) != "x\\n"',
    "any($a * -2 > sum($card_on_file.x) for $a, $b in zip([1], [2]) if $b is not None)",
    '$now - days(30) + hours($amount) <= max(date("2026-01-01"), $card_on_file) < $now',
    "count([1, $amount], abs(-$amount)) in [] or all(startswith($card_on_file, 'a'))",
]


def mangled(chance, source):
    parts = re.findall(r"\s+|[$\w]+|.", source)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(parts) + 1)
        new = chance.choice([[], [chance.choice(PIECES)], [chance.choice(parts or PIECES)]])
        parts[at : at + chance.choice([0, 1, 1, 4])] = new
    return "".join(parts)


@pytest.mark.parametrize(
    ("name", "source"), [("1.co", ONE), ("2.co", TWO), ("p.csv", text(CLEAN))], ids="12s"
)
def test_a_mangled_rulebook_loads_or_gives_located_errors(tmp_path, name, source):
    chance, ends = random.Random(name), set()
    for _ in range(200):
        content = mangled(chance, source)
        try:
            ends.add(len(list(verdicts(desk(tmp_path / name, content), CASES[:3]))))
        except AgentFileError as error:
            ends.add("refused")
            for problem in error.problems:
                assert problem.place.file == str(tmp_path / name), content
                assert 1 <= problem.place.line <= len(re.split("[\r\n]", content)), content
    assert ends == {3, "refused"}


def test_a_mangled_condition_is_refused_or_keeps_its_meaning():
    class Names:
        zone = UTC

        def value(self, name):
            return chance.choice(
                [NOW, 10**30, Decimal("1.5"), "2026-02-30", None, [{"x": [1]}], {}]
            )

        def ran(self, tool, arguments):
            return True

    chance, parsed = random.Random(0), 0
    for _ in range(8000):
        source = mangled(chance, chance.choice(CONDITIONS))
        try:
            found = Condition.from_text(source)
        except ValueError as error:
            assert re.search("at column|ends where|'.+'|\\(\\)|limit", str(error), re.S), source
            continue
        parsed += 1
        assert Condition.from_text(found.text).tree == found.tree, source
        for _ in range(4):
            assert isinstance(found.test(Names()), bool | Undecided), source
    assert parsed > 500
