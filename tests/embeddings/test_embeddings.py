import os
import shutil

import pytest
from click.testing import CliRunner

from stalwart_agents import Agent, AgentFileError
from stalwart_agents.cli import main
from stalwart_agents.testing import StubTool
from stalwart_embeddings import encoder, fetched_model

TOOLS = [
    StubTool("get_weather", description="Get the weather forecast."),
    StubTool("get_balance", {"account_id": str}, description="Show the balance of an account."),
    StubTool("list_fees", {"account_id": str}, description="List the fees of an account."),
    StubTool("close_account", {"account_id": str}, description="Close an account.", writes=True),
]


def run(*words):
    return CliRunner().invoke(main, ["models", *map(str, words)])


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("STALWART_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture(scope="module")
def downloaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("downloaded")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STALWART_MODELS", str(folder))
        result = run("fetch", "--language", "en", "--language", "pt")
    if result.exit_code:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(result.output)
    yield folder
    shutil.rmtree(folder)


def test_a_turn_downloads_nothing_and_says_what_to_run(home):
    with pytest.raises(AgentFileError, match="stalwart models fetch --language pt"):
        Agent("a", tools=TOOLS, selector="embeddings").plan("saldo da conta 5", language="pt")
    assert not home.exists()
    assert run("list").output.count("not fetched") == 2


def test_a_folder_that_is_not_the_model_is_refused_and_leaves_nothing(home, tmp_path):
    (tmp_path / "onnx").mkdir()
    (tmp_path / "tokenizer.json").write_text("{}")
    result = run("fetch", "--from", tmp_path)
    assert (result.exit_code, "lacks onnx/model_quantized.onnx" in result.output) == (2, True)
    (tmp_path / "onnx/model_quantized.onnx").write_text("junk")
    result = run("fetch", "--from", tmp_path)
    assert (result.exit_code, "those files are not Xenova/" in result.output) == (1, True)
    assert list(home.iterdir()) == []


@pytest.mark.integration
def test_a_damaged_model_is_named_and_can_be_replaced_from_a_folder(downloaded, home):
    assert run("fetch", "--from", downloaded).exit_code == 0
    (home / "all-MiniLM-L6-v2/onnx/model_quantized.onnx").write_text("junk")
    agent = Agent("a", tools=TOOLS, selector="embeddings")
    with pytest.raises(AgentFileError, match="--force"):
        agent.plan("show the balance of account 5")
    assert run("fetch", "--from", downloaded, "--force").exit_code == 0
    assert agent.plan("show the balance of account 5").calls[0].tool == "get_balance"


@pytest.mark.integration
@pytest.mark.parametrize(
    ("language", "turn", "tool", "denial"),
    [
        ("en", "show the surplus of account 5", "get_balance", "don't close account 5"),
        ("pt", "liste os encargos da conta 5", "list_fees", "não encerre a conta 5"),
    ],
)
def test_meaning_reads_what_words_alone_do_not(
    downloaded, monkeypatch, language, turn, tool, denial
):
    monkeypatch.setenv("STALWART_MODELS", str(downloaded))
    assert Agent("a", tools=TOOLS).plan(turn, language=language).calls == []
    agent = Agent("a", tools=TOOLS, selector="embeddings")
    assert [call.tool for call in agent.plan(turn, language=language).calls] == [tool]
    assert agent.plan(denial, language=language).kind == "unread"


@pytest.mark.integration
def test_the_numpy_forward_pass_agrees_with_onnx_on_the_same_model(downloaded, tmp_path):
    from huggingface_hub import hf_hub_download

    from stalwart_embeddings._encoders import Encoder

    for file in ("tokenizer.json", "config.json", "model.safetensors"):
        hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", file, local_dir=tmp_path)
    ours, theirs = Encoder(tmp_path), Encoder(downloaded / "all-MiniLM-L6-v2")
    assert ours("refund the order") @ theirs("refund the order") > 0.98
    assert ours("refund the order") @ theirs("a storm at sea") < 0.3


def test_other_plugins_are_told_that_no_model_is_here(home):
    assert fetched_model("en") is None
    with pytest.raises(AgentFileError, match="stalwart models fetch --language en"):
        encoder("en")


@pytest.mark.integration
def test_other_plugins_get_unit_vectors(downloaded, monkeypatch):
    monkeypatch.setenv("STALWART_MODELS", str(downloaded))
    assert fetched_model("en").startswith("Xenova/all-MiniLM-L6-v2@")
    car, automobile, soup = map(encoder("en"), ["a car", "an automobile", "some soup"])
    assert car @ car == pytest.approx(1, abs=1e-5)
    assert car @ automobile > car @ soup + 0.3
