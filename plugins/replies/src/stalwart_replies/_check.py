"""A model's words, a sentence at a time: each is kept, marked, dropped or replaced."""

from __future__ import annotations

from stalwart_agents import Trail
from stalwart_agents.plugin import Composed, Draft, Setup

from ._claims import Claim, claims
from ._deeds import STANDS, Deeds
from ._evidence import Evidence
from ._mentions import Mention, mentions
from ._phrases import say
from ._text import holds, sentences
from ._verbs import Verbs
from ._wording import Wording


class Check:
    """What becomes of a sentence never depends on those after it, so a stream can be released."""

    def __init__(self, setup: Setup, wording: Wording, verbs: Verbs, draft: Draft) -> None:
        self._wording, self._verbs, self._draft = wording, verbs, draft
        self._staff = setup.replies.audience == "staff"
        self._evidence = Evidence(setup, draft)
        self._deeds = Deeds(setup, verbs, draft, self._evidence)
        self._trails: list[Trail] = []
        #: The calls that a correction has worded, and its other words.
        self._told: set[str] = set()
        self._seen = 0
        self._gap = self.text = ""

    def read(self, said: str, finished: bool) -> None:
        """Take the sentences that are new since the last reading."""
        for gap, sentence in sentences(said, finished)[self._seen :]:
            self._seen += 1
            self._gap = max(gap, self._gap, key=lambda space: space.count("\n"))
            if kept := self._judge(sentence):
                block = "\n" in kept
                before = "\n\n" if block else self._gap
                self.text += before + kept if self.text else kept
                self._gap = "\n\n" if block else ""

    def finish(self) -> Composed | None:
        """With what the reply owes whatever the model said. None if no sentence is left."""
        if not self.text:
            return None
        draft, parts = self._draft, [self.text]
        for call in draft.news:
            if call.id in draft.private and call.id not in self._told:
                parts.append(self._wording.call(draft, call))
            after = self._wording.after(draft, call)
            if after and not any(holds(part, after) for part in parts):
                parts.append(after)
        return Composed("\n\n".join(parts), list(dict.fromkeys(self._trails)))

    def _judge(self, sentence: str) -> str:
        values = mentions(sentence, self._draft.language)
        borne_out: dict[Mention, Trail] = {}
        made = [(c, self._deeds.support(c)) for c in claims(sentence, values, self._verbs)]
        if any(support is None for _, support in made):
            return self._correction([claim for claim, _ in made])
        for _, support in made:
            borne_out |= support or {}
        if self._wording.house.forbidden(sentence):
            return ""
        trails = [borne_out.get(value) or self._evidence.trace(value) for value in values]
        if None in trails and not self._staff:
            return self._correction([claim for claim, _ in made if claim.own], denied=False)
        self._trails += [
            t or Trail(v.text, "untraced") for v, t in zip(values, trails, strict=True)
        ]
        mark = say(self._draft.language, "untraced")
        for value, found in reversed(list(zip(values, trails, strict=True))):
            if not found:
                sentence = f"{sentence[: value.end]} {mark}{sentence[value.end :]}"
        return sentence

    def _correction(self, made: list[Claim], denied: bool = True) -> str:
        """What really happened, in place of a sentence with these claims. Nothing is told twice."""
        draft, parts = self._draft, {}
        for claim in made:
            calls = self._deeds.instead(claim)
            if not calls and denied and self._deeds.support(claim) is None:
                parts["no_such_write"] = say(draft.language, "no_such_write")
                calls = [call for call in draft.news if call.writes and call.status in STANDS]
            parts |= {call.id: self._wording.truth(draft, call) for call in calls}
        new = [text for key, text in parts.items() if key not in self._told]
        self._told.update(parts)
        return "\n\n".join(new)
