"""Proofs: a model of the gate, the search over it, traces that replay, and certificates."""
