import pytest

from stalwart_triggers.testing import ChannelContract
from support.triggers_chat import OwnChat


class TestCustom(ChannelContract):
    @pytest.fixture
    def platform(self):
        with OwnChat() as chat:
            yield chat
