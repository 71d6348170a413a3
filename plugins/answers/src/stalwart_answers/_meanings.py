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


class Centres:
    """The vectors of all passages. Their signs choose a shortlist, which alone is multiplied."""

    _SHORTLIST = 1000

    def __init__(self, data: bytes, count: int) -> None:
        self._packed = np.frombuffer(data, np.int8).reshape(count, -1)
        self._signs = np.ascontiguousarray(_signs(self._packed).T)

    def nearest(self, vector: Floats, count: int) -> list[int]:
        apart = np.bitwise_count(self._signs ^ _signs(vector)[:, None]).sum(axis=0, dtype=np.int16)
        ids = np.argsort(apart, kind="stable")[: self._SHORTLIST]
        cosines = np.einsum("ij,j->i", unpack(self._packed[ids].tobytes(), len(ids)), vector)
        return list(ids[np.argsort(-cosines, kind="stable")[:count]].tolist())


def _signs(vectors: NDArray[np.int8] | Floats) -> NDArray[np.uint64]:
    """A bit a dimension, in words of 64."""
    bits = np.packbits(vectors > 0, axis=-1)
    padding = [(0, 0)] * (bits.ndim - 1) + [(0, -bits.shape[-1] % 8)]
    return np.pad(bits, padding).view(np.uint64)
