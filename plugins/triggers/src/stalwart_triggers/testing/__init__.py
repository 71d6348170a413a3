"""The contract suites for kinds of trigger and for chat channels. They need pytest."""

import pytest

pytest.register_assert_rewrite(f"{__name__}._channels", f"{__name__}._rig", f"{__name__}._triggers")

from ._channels import ChannelContract, Platform, Sent  # noqa: E402
from ._triggers import TriggerContract  # noqa: E402

__all__ = ["ChannelContract", "Platform", "Sent", "TriggerContract"]
