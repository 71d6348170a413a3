"""The smallest kind that a plugin can add, under the contract."""

from pathlib import Path

import pytest
from attrs import frozen

from stalwart_agents.plugin import Seconds, hookimpl
from stalwart_triggers import Arrival, Port, Trigger
from stalwart_triggers.testing import TriggerContract


@frozen
class Folder(Trigger):
    """Each text file that appears in a folder."""

    folder: str
    every: Seconds = Seconds(5)

    def poll(self, port: Port) -> float:
        for path in sorted(Path(port.agent.file.home, self.folder).glob("*.txt")):
            port.accept(Arrival(path.name, {"text": path.read_text("utf-8")}))
            path.replace(path.with_suffix(".taken"))  # only once it is stored
        return self.every


class Plugin:
    @hookimpl
    def stalwart_triggers(self):
        return {"folder": lambda: Folder}


class TestFolder(TriggerContract):
    @pytest.fixture
    def plugins(self):
        return [Plugin()]

    @pytest.fixture
    def entry(self, tmp_path):
        return {"kind": "folder", "folder": str(tmp_path)}

    @pytest.fixture
    def deliver(self, tmp_path):
        return lambda triggers, number, text: (tmp_path / f"{number}.txt").write_text(text, "utf-8")
