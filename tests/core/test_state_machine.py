"""Random turns, decisions, failures, restarts and time, against the invariants of the journal."""

import contextlib
from collections import Counter

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from stalwart_agents import Call, OutcomeUnknown, StateConflict, ToolSaid
from support.shop import ONLY_PAID, PAID, Crash, Shop, steps

USERS = st.sampled_from(["ana", "ben"])
LIMIT = 200


@st.composite
def calls(draw):
    tool = draw(
        st.sampled_from(["charge_card", "charge_card", "refund_card", "get_order", "send_receipt"])
    )
    amount = {"amount": draw(st.sampled_from([10, 40, 90]))} if tool.endswith("card") else {}
    return Call(tool, {"order_id": draw(st.sampled_from("ab")), **amount})


class Desk(RuleBasedStateMachine):
    def __init__(self, url):
        super().__init__()
        self.shop, self.shown, self.faults = Shop(url), {}, []
        effects = {
            "charge_card": self.shop._setting("paid"),
            "refund_card": self.shop._setting("refunded"),
        }
        for tool in (self.shop.charge, self.shop.refund, self.shop.receipt):
            effect = effects.get(tool.name, dict)
            tool.will(
                lambda effect=effect, **given: (
                    (self.faults and self.faults.pop()) or effect(**given)
                )
            )
        self.restart()

    @rule()
    def restart(self):
        self.shop.close()
        self.desk = self.shop.desk(
            {
                "charge_card": {"spend": {"field": "amount", "max": LIMIT}, "currency": "USD"},
                "send_receipt": {"retry_safe": True},
            },
            facts={"order_paid": {**PAID["order_paid"], "fetch": True}},
            rules=[
                ONLY_PAID,
                {"tool": "*_card", "when": "$amount <= 40", "effect": "allow"},
                {
                    "tool": "refund_card",
                    "when": "$amount > 50",
                    "effect": "confirm",
                    "by": "operator",
                },
            ],
        )

    def act(self, function, *given, **named):
        with contextlib.suppress(Crash, StateConflict):
            function(*given, **named)

    @rule(user=USERS, plan=st.lists(calls(), min_size=1, max_size=3))
    def turn(self, user, plan):
        self.act(self.desk.chat, steps(*plan), user=user)

    @precondition(lambda self: self.desk.pending_all())
    @rule(pick=st.integers(0, 5), choice=st.sampled_from([0, 0, 0, 1, 2]))
    def decide(self, pick, choice):
        waits = self.desk.pending_all()
        waiting = waits[pick % len(waits)]
        if waiting.kind == "confirm":
            self.shown[waiting.id.partition("-")[0]] = {
                a["name"]: a["value"] for a in waiting.arguments
            }
        operator = None if waiting.by == "user" else "olga"
        self.act(
            self.desk.confirm,
            waiting.user,
            waiting.decisions[choice],
            id=waiting.id,
            operator=operator,
        )

    @rule(
        faults=st.lists(
            st.sampled_from([None, ToolSaid("No."), OutcomeUnknown(), Crash()]), max_size=3
        )
    )
    def fail(self, faults):
        self.faults = faults

    @rule(user=USERS, operator=st.sampled_from([None, "olga"]))
    def rollback(self, user, operator):
        self.act(self.desk.rollback, user, operator=operator)

    @rule(hours=st.sampled_from([1, 30]))
    def wait(self, hours):
        self.shop.clock.advance(hours=hours)
        self.act(self.desk.recover)

    @rule(user=USERS)
    def clear(self, user):
        self.act(self.desk.clear, user)

    @invariant()
    def the_journal_accounts_for_every_call(self):
        events = [event for user in ("ana", "ben") for event in self.desk.events(user)]
        of = {}
        for event in events:
            of.setdefault(event.data.get("call"), []).append(event)
        sendings = Counter()
        for tool in self.shop.tools:
            for context, arguments in zip(tool.contexts, tool.calls, strict=True):
                story = of.get(context.call_id, [])
                if not tool.writes and not story:
                    continue  # a fresh look is stored only with the decision that it serves
                kinds = [event.kind for event in story]
                sent = kinds.index("intent" if tool.writes else "outcome")
                verdict = [event for event in story[:sent] if event.kind == "verdict"][-1].data
                assert verdict["effect"] != "refuse"
                assert arguments == story[0].data["arguments"]
                if verdict["effect"] == "confirm":
                    assert arguments == self.shown[context.call_id]
                sendings[context.call_id] += 1
                retries = sum(event.data.get("decision") == "retry" for event in story)
                assert tool.retry_safe or sendings[context.call_id] <= 1 + retries

        def ended(key):
            return [event.data["status"] for event in of[key] if event.kind == "outcome"][-1:]

        made = [
            event.data
            for event in events
            if event.kind == "call" and event.data["call"] in sendings
        ]
        undone = Counter(
            call["undoes"]
            for call in made
            if "undoes" in call and ended(call["call"]) != ["failed"]
        )
        assert max(undone.values(), default=0) <= 1
        standing = [
            c
            for c in made
            if c["tool"] == "charge_card"
            and ended(c["call"]) != ["failed"]
            and c["call"] not in undone
        ]
        assert sum(call["arguments"]["amount"] for call in standing) <= LIMIT

    def teardown(self):
        self.shop.close()


def test_the_invariants_hold(new_database):
    seeded = settings(
        max_examples=30,
        stateful_step_count=25,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Desk(new_database()), settings=seeded)
