import pytest
from click.testing import CliRunner

from stalwart_agents.cli import main


@pytest.fixture
def run():
    """The command, in this process. It must exit with `status`."""

    def run(*words, status=0):
        done = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    return run


@pytest.fixture
def project(run, tmp_path):
    run("new", tmp_path / "desk")
    return tmp_path / "desk"
