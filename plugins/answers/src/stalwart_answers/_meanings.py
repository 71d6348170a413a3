"""Vectors from stalwart-embeddings, where it is installed and has its model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def model(language: str) -> str | None:
    try:
        from stalwart_embeddings import fetched_model
    except ImportError:
        return None
    return fetched_model(language)


def encode(texts: Sequence[str], language: str) -> Floats:
    from stalwart_embeddings import encoder

    return np.stack([encoder(language)(text) for text in texts])


def pack(vectors: Floats) -> bytes:
    """A byte a dimension. The length is not kept, since it is always 1."""
    scaled = vectors * (127 / np.abs(vectors).max(axis=-1, keepdims=True))
    return bytes(scaled.round().astype(np.int8).tobytes())


def unpack(data: bytes, count: int) -> Floats:
    vectors = np.frombuffer(data, np.int8).reshape(count, -1).astype(np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors
