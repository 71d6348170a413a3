import pytest

from stalwart_agents import Agent, AgentFileError, Call, load
from stalwart_agents.testing import ScriptedModel
from support.folders import write

SKILL = (
    "---\nname: late-orders\ndescription: >\n  What to say when an\n  order is "
    "late.\n---\nApologise once.\n"
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_model_sees_the_description_and_reads_the_rest_on_demand(project, encoding):
    files = {"skills/late-orders/SKILL.md": SKILL.replace("\n", "\r\n").encode(encoding)}
    files |= {
        "skills/late-orders/more/a.txt": "Offer a coupon.",
        "skills/late-orders/.hidden": "no",
    }
    asked = [{}, {"file": "more/a.txt"}, {"file": "../../agent.yaml"}, {"file": ".hidden"}]
    model = ScriptedModel(
        [Call("read_skill", {"skill": "late-orders", **a}) for a in asked], "Sorry."
    )
    with Agent.from_file(write(project, files), model=model) as desk:
        reply = desk.chat("what to say when it is late", user="ana")
    first = model.requests[0]
    assert "late-orders: What to say when an order is late." in first.tools[-1].description
    assert "Apologise" not in repr(first)
    assert [call.result for call in reply.calls] == [
        "Apologise once.\n\nIts other files: more/a.txt",
        "Offer a coupon.",
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Apologise.", "SKILL.md:1: the skill has no front matter"),
        (SKILL.replace("late-orders", "other"), "SKILL.md:2: a skill's name is its folder's"),
        ("---\nname: late-orders\n---\n", "needs a description"),
    ],
)
def test_a_skill_keeps_to_the_format(project, text, said):
    with pytest.raises(AgentFileError, match=said):
        load(write(project, {"skills/late-orders/SKILL.md": text}))
