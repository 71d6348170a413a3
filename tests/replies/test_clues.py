"""A finder is skipped when a text has none of its clues. That must never hide a value."""

import random

from stalwart_replies import _mentions

PIECES = """
    40 1,240.50 4411 $ R$ € usd dollars reais k % cents forty quarenta one two mil hundred dozen
    and e January Jan. janeiro de Monday segunda-feira segunda tomorrow amanha hoje yesterday
    5th 2026-01-05 1/5 2:30 pm 14h30 noon ana@shop.example mailto:a@b.co https://a.example/x
    ship.example Ship.Example SHIP.COM [here](x) [a](//b) #ABCD SAVE-NOW KT-902 (11) 91234-5678
    Baker Street St Alley Drive Way Rua Av. av das Flores Praca Done the order is paid . , - : #
""".split()  # noqa: SIM905


def test_the_clues_change_nothing_that_is_found(monkeypatch):
    chance = random.Random(1)
    texts = [
        "".join(chance.choice(PIECES) + chance.choice(["", " ", " ", " "]) for _ in range(size))
        for size in chance.choices(range(1, 6), k=3000)
    ]
    cases = [(text, chance.choice(["en", "pt", None])) for text in (*PIECES, *texts)]
    found = [_mentions.mentions(*case) for case in cases]
    monkeypatch.setattr(_mentions, "_clues", lambda _: _mentions._EVERY_CLUE)
    for case, quick in zip(cases, found, strict=True):
        assert quick == _mentions.mentions(*case), case
    kinds = {mention.kind for some in found for mention in some}
    assert kinds == {"link", "mail", "street", "date", "id", "amount", "number"}
