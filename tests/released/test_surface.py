"""A program that was written against a release keeps working."""

import runpy
from pathlib import Path


def test_nothing_public_is_gone_or_changed_and_all_of_it_is_pinned():
    surface = runpy.run_path(str(Path(__file__).with_name("surface.py")))
    pinned, current = surface["pinned"](), surface["current"]()
    assert sorted(pinned - current) == [], "these would break a user's program"
    assert sorted(current - pinned) == [], "run python tests/released/surface.py"
