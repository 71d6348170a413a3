"""The two composers."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from stalwart_agents.plugin import Composed, Draft, Setup, replace

from ._phrases import say
from ._variety import varied
from ._wording import Wording

if TYPE_CHECKING:
    from ._check import Check


class ModelComposer:
    """A model's words, checked; and the template's where no model spoke."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._wording = setup, Wording(setup)
        #: `last` is the draft that this thread last released from, with its check.
        self._stream = threading.local()

    def compose(self, draft: Draft, /) -> Composed:
        if self._takes_words(draft):
            check = self._check(draft)
            check.read(draft.said or "", finished=True)
            if checked := check.finish():
                return checked
            if not draft.news and (draft.said or "").strip():
                return Composed(say(draft.language, "unconfirmed"))
        text = self._wording.run(draft)
        return Composed(varied(text, draft, self._setup.replies.temperature, self._wording.house))

    def release(self, draft: Draft, /) -> str:
        if not self._takes_words(draft):
            return ""
        check = self._check(draft)
        check.read(draft.said or "", finished=False)
        self._stream.last = draft, check
        return check.text

    def _takes_words(self, draft: Draft) -> bool:
        return draft.said is not None

    def _check(self, draft: Draft) -> Check:
        last: tuple[Draft, Check] | None = vars(self._stream).pop("last", None)
        if last and _goes_on(last[0], draft):
            return last[1]
        return self._new_check(draft)

    @functools.cached_property
    def _new_check(self) -> Callable[[Draft], Check]:
        # An agent with no model never pays for their patterns.
        from ._check import Check
        from ._verbs import Verbs

        verbs = Verbs(self._setup.catalogue.tools.values())
        return functools.partial(Check, self._setup, self._wording, verbs)


class TemplateComposer(ModelComposer):
    """Words the calls. Only a turn that made none is answered in a model's checked words."""

    def _takes_words(self, draft: Draft) -> bool:
        return draft.said is not None and not draft.calls


def _goes_on(before: Draft, draft: Draft) -> bool:
    """Whether a draft only has more words, so that what was checked need not be checked again."""

    def rest(of: Draft) -> Draft:
        return replace(of, said=None, earlier=list(of.earlier))

    return (draft.said or "").startswith(before.said or "") and rest(before) == rest(draft)
