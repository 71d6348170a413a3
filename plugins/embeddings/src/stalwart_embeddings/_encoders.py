"""Turns sentences into unit vectors, by the mean of a BERT model's outputs."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Floats = NDArray[np.float32]
_MOST_TOKENS = 128


class Encoder:
    """Of the model in a folder. One sentence at a time, so that none depends on its batch."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        onnx = folder / "onnx" / "model_quantized.onnx"
        self._run = _onnx(onnx) if onnx.is_file() else _Bert(folder).run

    def __call__(self, text: str) -> Floats:
        mean = self._run(self._tokenizer.encode(text).ids).mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)


def _onnx(path: Path) -> Callable[[list[int]], Any]:
    import onnxruntime  # type: ignore[import-untyped]

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # turns run side by side already
    session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])

    def run(ids: list[int]) -> Any:
        row = np.array([ids], np.int64)
        inputs = {"input_ids": row, "attention_mask": row * 0 + 1, "token_type_ids": row * 0}
        return session.run(None, inputs)[0][0]

    return run


class _Bert:
    """The forward pass over safetensors weights, for a model that comes with no ONNX file."""

    _WORDS = "embeddings.word_embeddings.weight"

    def __init__(self, folder: Path) -> None:
        from safetensors import safe_open

        self._config = json.loads((folder / "config.json").read_text("utf-8"))
        file: Any = safe_open(str(folder / "model.safetensors"), "numpy")
        names = file.keys()
        self._weights = {name: file.get_tensor(name) for name in names if name != self._WORDS}
        # Four fifths of the file, of which a sentence needs a few rows: it stays on disk.
        self._words = file.get_slice(self._WORDS)

    def _dense(self, name: str, x: Any) -> Any:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, name: str, x: Any) -> Any:
        spread = np.sqrt(x.var(-1, keepdims=True) + self._config["layer_norm_eps"])
        x = (x - x.mean(-1, keepdims=True)) / spread
        return (
            x * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
        )

    def _attend(self, layer: str, x: Any) -> Any:
        query, key, value = (
            self._dense(f"{layer}.attention.self.{part}", x)
            .reshape(len(x), self._config["num_attention_heads"], -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        return (shares / shares.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(x.shape)

    def run(self, ids: list[int]) -> Any:
        x = np.concatenate([self._words[at : at + 1] for at in ids])
        x = x + self._weights["embeddings.position_embeddings.weight"][: len(ids)]
        x = self._norm(
            "embeddings", x + self._weights["embeddings.token_type_embeddings.weight"][0]
        )
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._dense(f"{layer}.attention.output.dense", self._attend(layer, x))
            x = self._norm(f"{layer}.attention.output", x + attended)
            inner = self._dense(f"{layer}.intermediate.dense", x)
            # GELU by its tanh form, since NumPy has no erf.
            inner *= 0.5 + 0.5 * np.tanh(0.7978846 * inner * (1 + 0.044715 * inner * inner))
            x = self._norm(f"{layer}.output", x + self._dense(f"{layer}.output.dense", inner))
        return x
