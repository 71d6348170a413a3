"""The operator's console."""

from .routes import Console

__all__ = ["Console"]
