"""The two composers."""

from __future__ import annotations

from stalwart_agents.plugin import Composed, Draft, Setup

from ._wording import Wording


class TemplateComposer:
    def __init__(self, setup: Setup) -> None:
        self._wording = Wording(setup)

    def compose(self, draft: Draft) -> Composed:
        if draft.said and draft.said.strip() and not draft.calls:
            return Composed(draft.said.strip())
        return Composed(self._wording.run(draft))

    def release(self, draft: Draft) -> str:
        return ""


class ModelComposer(TemplateComposer):
    def compose(self, draft: Draft) -> Composed:
        if draft.said and draft.said.strip():
            return Composed(draft.said.strip())
        return super().compose(draft)
