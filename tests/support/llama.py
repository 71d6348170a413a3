"""A real llama.cpp server on loopback, with a small model that is converted once and cached."""

import contextlib
import fcntl
import json
import os
import shutil
import subprocess
import tempfile
import urllib.request
from pathlib import Path

from .servers import free_port, needs, until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

#: The model's own template knows no tools. llama.cpp derives its grammar for calls from this one,
#: whose two worked calls keep so small a model from talking instead.
TEMPLATE = r"""
{%- macro turn(who, text) %}{{ '<|im_start|>' ~ who ~ '\n' ~ text ~ '<|im_end|>\n' }}{% endmacro %}
{%- macro written(name, arguments) %}
  {{- '<tool_call>\n{"name": "' ~ name ~ '", "arguments": ' ~ (arguments | tojson) }}
  {{- '}\n</tool_call>' }}
{%- endmacro %}
{%- if tools %}
  {{- turn('system', 'Tools: ' ~ (tools | map(attribute='function') | list | tojson)
      ~ '\nAnswer with one call and nothing else.') }}
  {%- for word in ['ping', 'help'] %}
    {{- turn('user', 'Call ' ~ word ~ '.') }}
    {{- turn('assistant', written(word, {})) }}
  {%- endfor %}
{%- endif %}
{%- for message in messages %}
  {%- set said = namespace(text=message.content or '') %}
  {%- for call in message.tool_calls or [] %}
    {%- set said.text = said.text ~ written(call.function.name, call.function.arguments) %}
  {%- endfor %}
  {%- if message.role == 'tool' %}{{ turn('user', 'Result: ' ~ said.text) }}
  {%- else %}{{ turn(message.role, said.text) }}{% endif %}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}
""".strip()


def _fetch(name):
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(MODEL, name))


def _describe(writer, config):
    facts = {
        writer.add_context_length: "max_position_embeddings",
        writer.add_embedding_length: "hidden_size",
        writer.add_feed_forward_length: "intermediate_size",
        writer.add_block_count: "num_hidden_layers",
        writer.add_head_count: "num_attention_heads",
        writer.add_head_count_kv: "num_key_value_heads",
        writer.add_layer_norm_rms_eps: "rms_norm_eps",
        writer.add_rope_freq_base: "rope_theta",
        writer.add_bos_token_id: "bos_token_id",
        writer.add_eos_token_id: "eos_token_id",
    }
    for add, key in facts.items():
        add(config[key])


def _add_vocabulary(writer, tokenizer):
    from gguf import TokenType

    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    control = {added["id"] for added in tokenizer["added_tokens"]}
    ids = range(len(by_id))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_add_bos_token(False)
    writer.add_token_list([by_id[n] for n in ids])
    writer.add_token_types([TokenType.CONTROL if n in control else TokenType.NORMAL for n in ids])
    pairs = tokenizer["model"]["merges"]
    writer.add_token_merges([" ".join(pair) if isinstance(pair, list) else pair for pair in pairs])


def _weights(path):
    """The bfloat16 tensors of a safetensors file, which numpy has no type for, as float32."""
    import gguf
    import numpy

    with path.open("rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = numpy.fromfile(file, numpy.uint8)
    index.pop("__metadata__", None)
    for name, entry in index.items():
        stored = data[slice(*entry["data_offsets"])]
        yield name, gguf.dequantize(stored, gguf.GGMLQuantizationType.BF16).reshape(entry["shape"])


def _convert(target):
    import gguf
    import numpy

    config = json.loads(_fetch("config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_vocabulary(writer, json.loads(_fetch("tokenizer.json").read_bytes()))
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    width = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in _weights(_fetch("model.safetensors")):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head, where the original pairs its halves.
            rows = numpy.arange(len(weights)).reshape(-1, 2, width // 2)
            weights = weights[rows.transpose(0, 2, 1).ravel()]
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim > 1 else "F32"]
        known = f"{names[name.removesuffix('.weight')]}.weight"
        writer.add_tensor(known, gguf.quantize(weights, kind), raw_dtype=kind)
    with contextlib.closing(writer):
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()


def model_file():
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "stalwart-tests")
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / "smollm2-135m-instruct-q8.gguf"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another pytest worker may be converting
        if not target.exists():
            _convert(target.with_suffix(".part"))
            target.with_suffix(".part").rename(target)
    return target


@contextlib.contextmanager
def llama_server():
    """Gives its address."""
    program = needs(shutil.which("llama-server"), "llama.cpp")
    weights, port = model_file(), free_port()
    address = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        Path(folder, "template").write_text(TEMPLATE)
        words = f"--host 127.0.0.1 --port {port} --ctx-size 2048 --parallel 1 --threads 1"
        words += " --jinja --chat-template-file template --no-webui --offline"
        command = [program, "--model", weights, *words.split()]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

        def ready():
            assert process.poll() is None, Path(log.name).read_text()
            with contextlib.suppress(OSError), urllib.request.urlopen(f"{address}/health"):
                return True

        try:
            until(ready, 120)
            yield address
        finally:
            process.kill()
            process.wait()
