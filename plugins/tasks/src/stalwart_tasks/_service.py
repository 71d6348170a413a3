"""Replays on time while the agent is served, also when no work arrives."""

from __future__ import annotations

import threading

from stalwart_agents import Agent

from ._declared import log
from ._tasks import Tasks

_LOOK_SECONDS, _REST_SECONDS = 60, 3600


class Replays:
    def __init__(self, agent: Agent) -> None:
        self._agent, self._over, self._busy = agent, threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="stalwart-drift", daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join(5)  # a replay that is cut short changes nothing

    def busy(self) -> bool:
        return self._busy

    def _run(self) -> None:
        pause = 0
        while not self._over.wait(pause):
            self._busy, pause = True, _LOOK_SECONDS
            try:
                Tasks(self._agent).replay_due()
            except Exception as error:
                log.warning("the tasks could not be replayed: %s", error)
                pause = _REST_SECONDS
            self._busy = False
