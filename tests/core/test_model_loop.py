import asyncio
import contextvars
import threading

import pytest

from stalwart_agents import Agent, BudgetSpent, Call, ModelUnavailable, RunTooLong, Tool, ToolSaid
from stalwart_agents.plugin import Answer, hookimpl
from stalwart_agents.testing import ScriptedModel, StubTool
from support.shop import CHARGE, GET, MONEY, ORDER, RECEIPT, REFUND, allow, statuses, steps

FREE = allow("*")


def assert_paired(messages):
    owed = []
    assert next(m for m in messages if m.role != "system").role == "user"
    for message in messages:
        assert message.call_id == (owed.pop(0) if owed else None)
        owed += [call.id for call in message.calls]
    assert not owed


def test_a_function_is_a_model(shop):
    def model(messages):
        return GET if messages[-1].role == "user" else "Done."

    reply = shop.desk(model=model).chat("show it", user="ana")
    assert (reply.text, statuses(reply)) == ("Done.", [("get_order", "done")])
    assert (reply.usage.model_calls, reply.usage.tool_calls) == (2, 1)


def test_what_the_selector_reads_costs_no_model_call(shop):
    desk = shop.desk(model=ScriptedModel(), rules=[{"tool": "charge_card", "effect": "refuse"}])
    assert [desk.chat(steps(call), user="ana").status for call in (GET, CHARGE)] == [
        "done",
        "refused",
    ]


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (Call("drop_tables"), "not a tool of desk"),
        (Call("charge_card", {"order_id": "1"}), "'amount' is missing"),
        (Call("charge_card", "4411"), "JSON object"),
        (Call("charge_card", problem="they are not JSON"), "not JSON"),
        (Answer("", [CHARGE], cut_off=True), "cut off"),
        (REFUND, "withdrawn"),
    ],
)
def test_a_refusal_goes_back_to_the_model(shop, answer, told):
    model = ScriptedModel(answer, "Sorry.")
    reply = shop.desk(model=model, rules=FREE, withdrawn="refund_card").chat("go", user="ana")
    assert (reply.status, reply.calls[0].status, shop.charge.calls) == ("done", "refused", [])
    assert told in model.messages[-1].text
    assert "refund_card" not in [offer.name for offer in model.requests[0].tools]
    assert_paired(model.messages)


@pytest.mark.parametrize(
    ("call", "mode", "status"),
    [
        (GET, None, "done"),
        (GET, "stop", "failed"),
        (CHARGE, None, "failed"),
        (CHARGE, "model", "done"),
    ],
)
@pytest.mark.parametrize("typed", [False, True])
def test_on_tool_error(shop, call, mode, status, typed):
    for tool in (shop.get, shop.charge):
        tool.will(ToolSaid("Down."))
    model = ScriptedModel(*([] if typed else [call]), "Sorry.")
    reply = shop.desk(model=model, rules=FREE, on_tool_error=mode).chat(
        steps(call) if typed else "go", user="ana"
    )
    assert reply.status == ("failed" if typed and not mode else status)


@pytest.mark.parametrize(
    ("budget", "error", "reads"),
    [
        ({}, RunTooLong, 29),
        ({"max_tool_calls": 3}, BudgetSpent, 2),
        ({"max_model_calls": 2}, BudgetSpent, 1),
    ],
)
def test_a_spent_budget_is_raised_after_the_rollback(shop, budget, error, reads):
    desk = shop.desk(
        model=lambda messages: CHARGE if len(messages) == 1 else GET, rules=FREE, budget=budget
    )
    with pytest.raises(RunTooLong, match=next(iter(budget), "max_steps")) as raised:
        desk.chat("go", user="ana")
    assert (type(raised.value), raised.value.reply.calls[0].status, len(shop.get.calls)) == (
        error,
        "undone",
        reads,
    )


def test_a_confirmation_carries_on_its_runs_count(shop):
    desk = shop.desk(model=ScriptedModel(CHARGE, GET), budget={"max_tool_calls": 1})
    desk.chat("go", user="ana")
    with pytest.raises(BudgetSpent):
        desk.confirm("ana", "approve")


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("nosuch:x", "no model provider 'nosuch'"),
        ("voyage:x", "no chat models"),
        (ScriptedModel(CHARGE, KeyError("x")), "KeyError"),
        (lambda m: 5, "not int"),
    ],
)
def test_a_model_error_is_raised_only_when_a_turn_needs_the_model(shop, model, said):
    desk = shop.desk(model=model, rules=FREE)
    assert desk.chat(steps(GET), user="ana").status == "done"
    with pytest.raises(ModelUnavailable, match=said) as raised:
        desk.chat("go", user="ana")
    assert (raised.value.reply.status, len(shop.refund.calls)) == ("failed", len(shop.charge.calls))


class Providers:
    def __init__(self, **models):
        self.models, self.settings = models, []

    @hookimpl
    def stalwart_model_providers(self):
        return {
            name: lambda settings: self.settings.append(settings) or self.models[settings.provider]
            for name in self.models
        }


@pytest.mark.parametrize(
    ("name", "model"),
    [("one/anthropic/x", "anthropic/x"), ("one:qwen3:8b", "qwen3:8b"), ("one", None)],
)
def test_a_name_splits_at_its_first_sign(shop, name, model):
    plugin = Providers(one=ScriptedModel("Hi."))
    shop.desk(model=name, plugins=[plugin]).chat("go", user="ana")
    assert plugin.settings[0].model == model


def test_named_models_have_defaults_fallbacks_and_their_own_opaque_blocks(stored_shop, monkeypatch):
    monkeypatch.setenv("ADDRESS", "http://secret-host")
    thought = Answer("", [CHARGE], input_tokens=7, opaque=[{"signature": "abc"}])
    plugin = Providers(
        one=ScriptedModel(thought, ModelUnavailable("down")),
        two=ScriptedModel(Answer("Hi.", output_tokens=2)),
    )
    keys = {
        "model": "main",
        "models": {"main": {"model": "big", "parameters": {"top_k": 1}, "fallback": "two:small"}},
        "model_defaults": {"provider": "one", "base_url": "${ADDRESS}", "temperature": 0.5},
    }
    stored_shop.desk(plugins=[plugin], **keys).chat("go", user="ana")
    reply = (desk := stored_shop.desk(plugins=[plugin], **keys)).confirm("ana", "approve")
    assert [(s.provider, s.model, s.base_url, s.parameters) for s in plugin.settings[1:]] == [
        ("one", "big", "http://secret-host", {"temperature": 0.5, "top_k": 1}),
        ("two", "small", None, {"temperature": 0.5}),
    ]
    assert [model.messages[1].opaque for model in plugin.models.values()] == [thought.opaque, None]
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (7, 2)
    assert "secret-host" not in str(desk.events("ana"))


def test_the_mock_needs_no_network(shop):
    assert shop.desk(model="mock").chat("Hello there.", user="ana").text == "Hello there."


def test_rephrase_asks_once_and_ask_needs_consent(shop):
    model = ScriptedModel("Hello.")
    desk = shop.desk(model=model, on_unread="ask")
    assert [desk.chat(text, user="ana").status for text in ("private one", "private two")] == [
        "unread",
        "waiting",
    ]
    assert desk.confirm("ana", "skip").status == "unread"
    desk.chat("private three", user="ana")
    desk.chat("read this", user="ana")
    assert model.requests == []
    assert desk.confirm("ana", "approve").text == "Hello."
    assert [message.text for message in model.messages] == ["read this"]


def test_refuse_never_reaches_the_model(shop):
    desk = shop.desk(model=ScriptedModel(), on_unread="refuse")
    assert [desk.chat("what?", user="ana").status for _ in range(3)] == ["unread"] * 3


def test_the_model_gets_instructions_and_cannot_see_or_set_bound_values(shop):
    model = ScriptedModel(Call("charge_card", {"order_id": "someone-else"}))
    desk = shop.desk(
        model=model,
        system="Be brief.",
        job={"title": "Clerk"},
        bound={"order_id": "$context.order"},
        defaults={"amount": 40},
    )
    (waiting,) = desk.chat("go", user="ana", context={"order": "4411"}).waiting
    assert [(a["value"], a["origin"]) for a in waiting.arguments] == [
        (40, "default"),
        ("4411", "bound"),
    ]
    assert (model.messages[0].role, model.messages[0].text) == (
        "system",
        "Be brief.\n\nYour job: Clerk",
    )
    assert model.requests[0].tools[1].parameters["properties"] == {
        "amount": {"type": "number", "default": 40}
    }
    assert "$context.order" in desk.call("get_order", ORDER, user="ana").text


def test_a_gated_call_is_settled_before_a_hand_off(stored_shop):
    desk_model = ScriptedModel([Call("hand_off_to_billing", {"instruction": "refund"}), CHARGE])
    billing_model = ScriptedModel([RECEIPT, REFUND], "Finished.")

    def desk():
        billing = Agent(
            "billing", tools=[stored_shop.refund, stored_shop.receipt], model=billing_model
        )
        return stored_shop.desk(
            tools=[stored_shop.charge],
            model=desk_model,
            hands_off_to=[billing],
            rules=allow("send_receipt"),
        )

    assert (desk().chat("go", user="ana").status, billing_model.requests) == ("waiting", [])
    assert desk().confirm("ana", "approve").waiting[0].tool == "refund_card"
    assert desk().confirm("ana", "approve").status == "done"
    assert [
        len(tool.calls) for tool in (stored_shop.charge, stored_shop.receipt, stored_shop.refund)
    ] == [1, 1, 1]
    assert_paired(billing_model.messages)
    desk_model.steps.append("Again.")  # a hand-off lasts only for its run
    assert desk().chat("more", user="ana").text == "Again."


def test_a_subagent_hears_only_its_task_and_reports_back(shop):
    inner, outer = (
        ScriptedModel(CHARGE, "All set."),
        ScriptedModel(Call("ask_clerk", {"instruction": "do it"}), "Finished."),
    )
    clerk = Agent("clerk", tools=[shop.charge, shop.refund], model=inner)
    desk = shop.desk(tools=[shop.get], model=outer, subagents=[clerk])
    desk.chat("my own words", user="ana")
    assert statuses(desk.confirm("ana", "approve")) == [("charge_card", "done")]
    assert (inner.messages[0].text, len(inner.messages), outer.messages[-1].text) == (
        "do it",
        3,
        "All set.",
    )


@pytest.mark.parametrize("most", [1, 2, 3, 5, 8, 100])
def test_no_window_parts_a_call_from_its_result(shop, most):
    model = ScriptedModel([GET, GET], GET, "One.", [CHARGE, GET], "Two.", "Three.")
    desk = shop.desk(model=model, memory={"max_messages": most})
    desk.call("get_order", ORDER, user="ana")
    for text in ("first", steps(GET), "second", "during the wait"):
        desk.chat(text, user="ana")
    desk.confirm("ana", "approve")
    for request in model.requests:
        assert_paired(request.messages)
        assert len(request.messages) <= max(most, 4)
    assert "second" in [message.text for message in model.messages]


@pytest.mark.parametrize("threshold", [None, 4])
def test_a_summary_stands_in_for_earlier_turns(shop, threshold):
    model, summariser = ScriptedModel("A.", "B.", "C."), ScriptedModel("They said hello.")
    desk = shop.desk(
        model=model, memory={"summary_model": summariser, "summary_threshold": threshold}
    )
    for text in ("one", "two", *([] if threshold else ["/compact"]), "three"):
        desk.chat(text, user="ana")
    assert "user: one" in summariser.messages[-1].text
    assert [message.text.splitlines()[-1] for message in model.messages] == [
        "They said hello.",
        "three",
    ]


def test_many_tools_get_a_shortlist_a_search_and_safe_names(shop):
    tools = [StubTool(f"things.list {n}") for n in range(200)] + [StubTool("zebra/feed"), shop.get]
    model = ScriptedModel(
        Call("search_tools", {"query": "feed the zebras"}),
        lambda m: Call(model.requests[1].tools[0].name),
        "Done.",
    )
    reply = shop.desk(tools=tools, model=model).chat("show my order", user="ana")
    names = [offer.name for offer in model.requests[0].tools]
    assert (len(set(names)), names[0], names[-1]) == (48, "get_order", "search_tools")
    assert all(name.isidentifier() and len(name) <= 64 for name in names)
    assert statuses(reply) == [("zebra/feed", "done")]


def test_a_long_result_is_cut_visibly_for_the_model(shop):
    shop.get.will("é" * 40_000)
    model = ScriptedModel(GET, "Done.")
    assert len(shop.desk(model=model).chat("go", user="ana").calls[0].result) == 40_000
    assert len(model.messages[-1].text.encode()) <= 32 * 1024
    assert "model_result_bytes" in model.messages[-1].text


def test_a_stream_ends_with_the_reply(shop):
    desk = shop.desk(model=ScriptedModel(GET, "The order is unpaid. Anything else? Just ask."))
    events = list(desk.stream("go", user="ana"))
    assert (events[0].kind, events[0].call.tool, events[-1].kind) == ("tool", "get_order", "done")
    assert "".join(event.text for event in events) == events[-1].reply.text
    assert [event.kind for event in desk.stream(steps(CHARGE), user="ana")] == [
        "chunk",
        "waiting",
        "done",
    ]


def test_an_async_tool_runs_on_the_callers_loop_with_its_context_variables(shop):
    tenant, seen = contextvars.ContextVar("tenant"), []

    async def look():
        seen.append((asyncio.get_running_loop(), tenant.get()))

    desk = shop.desk(tools=[Tool("look", "", None, look, writes=True)])

    async def main():
        tenant.set("acme")
        assert [event.kind async for event in desk.astream(steps(Call("look")), user="ana")][
            -1
        ] == "done"
        await desk.aconfirm("ana", "approve")
        await desk.achat(steps(Call("look")), user="ana")
        desk.confirm("ana", "approve")  # blocks this loop, so the tool needs another
        return asyncio.get_running_loop()

    loop = asyncio.run(main())
    assert [(used is loop, name) for used, name in seen] == [(True, "acme"), (False, "acme")]


def test_cancelling_a_caller_abandons_no_write(shop):
    started, finished = threading.Event(), []

    async def pay(**_):
        started.set()
        await asyncio.sleep(0.1)
        finished.append(True)

    desk = shop.desk(tools=[Tool("pay", "", shop.charge.parameters, pay, writes=True)], rules=FREE)

    async def main():
        task = asyncio.create_task(desk.acall("pay", MONEY, user="ana", id="once"))
        await asyncio.to_thread(started.wait, 30)
        task.cancel()

    asyncio.run(main())
    assert (desk.call("pay", MONEY, user="ana", id="once").status, finished) == ("done", [True])


def test_a_run_can_be_taken_step_by_step(shop):
    stepper, seen = shop.desk(model=ScriptedModel(GET, CHARGE, "Done.")).steps(), []
    position = stepper.start("go", user="ana")
    while position.next != "end":
        seen.append(position.next)
        position = (
            stepper.decide(position, "approve")
            if position.next == "confirm"
            else stepper.take(position)
        )
    assert (
        " ".join(seen) == "read model check execute model check reply confirm execute model reply"
    )
    assert (position.reply.text, shop.charge.calls) == ("Done.", [MONEY])


def test_a_hand_off_with_no_instruction_passes_on_words_that_are_not_the_persons(shop):
    billing = Agent("billing", tools=[shop.refund], selector="literal")
    desk = shop.desk(
        tools=[shop.get],
        selector="none",
        model=ScriptedModel(Call("billing")),
        hands_off_to=[billing],
    )
    (waiting,) = desk.chat(steps(REFUND), user="ana").waiting
    assert (waiting.tool, waiting.arguments[0]["origin"]) == ("refund_card", "model")
