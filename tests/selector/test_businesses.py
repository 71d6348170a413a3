"""Every case of `businesses/`. A Portuguese turn must not depend on the tools' descriptions."""


def test_a_turn_is_read_as_its_case_says(desks, business_case):
    business, language, turn, wanted = business_case
    for described in ("en",) if language == "en" else ("pt", "en", None):
        agent = desks.agent_of(business, described)
        plan = agent.plan(turn, language=language)
        assert desks.outline(agent, plan) == wanted, (described, plan.reason)
        for call in plan.calls:
            assert call.origins == dict.fromkeys(call.arguments, "typed")
