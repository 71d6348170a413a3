import pytest

import stalwart_replies
from stalwart_agents.testing import ComposerContract


class TestComposers(ComposerContract):
    @pytest.fixture(params=["template", "model"])
    def make_composer(self, request):
        return stalwart_replies.stalwart_composers()[request.param]
