"""The tools that SourceContract asks for, as Python functions."""

from decimal import Decimal

from stalwart_agents import ToolSaid, tool


def echo(text: str, amount: Decimal) -> dict:
    """Give the arguments back."""
    return {"text": text, "amount": amount}


@tool(writes=True)
async def save(text: str) -> None:
    """Save some text."""


@tool(writes=True)
def decline() -> None:
    """Do nothing."""
    raise ToolSaid("Declined.")
