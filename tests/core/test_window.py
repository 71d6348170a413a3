"""What a model is sent is kept between turns. It must equal what the journal alone gives."""

import contextlib
import random

import pytest

from stalwart_agents import StalwartError
from stalwart_agents.testing import ScriptedModel
from support.shop import CHARGE, GET, ORDER, Shop, steps

ANSWERS = {"read": [GET], "two": [GET, GET], "charge": [CHARGE]}
ACTS = [
    *(lambda desk, text=text: desk.chat(text, user="ana") for text in (*ANSWERS, "hello") * 3),
    lambda desk: desk.chat("/compact", user="ana"),
    lambda desk: desk.clear("ana"),
    lambda desk: desk.chat(steps(GET), user="ana"),
    lambda desk: desk.call("get_order", ORDER, user="ana"),
    *(lambda desk, word=word: desk.confirm("ana", word) for word in ("approve", "decline") * 2),
    lambda desk: desk.rollback("ana"),
]


def sent(folder, seed, restart):
    """Every request of a random conversation, with one agent or with a new one for each act."""
    requests, chance = [], random.Random(seed)

    def model(messages):
        requests.append([(m.role, m.text, [c.tool for c in m.calls]) for m in messages])
        return ANSWERS.get(messages[-1].text, f"Answer {'x' * len(requests)}.")

    summariser = ScriptedModel(*(f"Summary {number}." for number in range(40)))
    memory = {"max_messages": chance.choice([3, 7, 12, 1000]), "summary_model": summariser}
    with contextlib.closing(Shop(f"sqlite:///{folder}/{restart}.db")) as shop:
        desk = None
        for act in chance.choices(ACTS, k=30):
            desk = shop.desk(model=model, memory=memory) if restart or not desk else desk
            with contextlib.suppress(StalwartError):  # such as an approval when nothing waits
                act(desk)
    return requests


@pytest.mark.parametrize("seed", range(12))
def test_a_model_is_sent_the_same_with_and_without_restarts(tmp_path, seed):
    kept = sent(tmp_path, seed, restart=False)
    assert len(kept) > 10
    assert kept == sent(tmp_path, seed, restart=True)
