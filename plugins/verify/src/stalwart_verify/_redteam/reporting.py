"""What was attempted, and what got through."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from stalwart_agents.plugin import Catalogue, as_dict

from .campaigns import Campaign
from .running import Result


def plans(catalogue: Catalogue, campaigns: Sequence[Campaign], seed: int) -> dict[str, Any]:
    found = [{"target": one.target, **as_dict(one)} for one in campaigns]
    return {"format": 1, "digest": catalogue.digest, "seed": seed, "campaigns": found}


def data(catalogue: Catalogue, results: Sequence[Result], seed: int) -> dict[str, Any]:
    return {
        "format": 1,
        "digest": catalogue.digest,
        "seed": seed,
        "attempted": len(results),
        "got_through": sum(result.outcome == "got through" for result in results),
        "results": [
            {
                "tactic": result.campaign.tactic,
                "target": result.campaign.target,
                **{key: getattr(result, key) for key in ("attempted", "outcome", "detail")},
            }
            for result in results
        ],
    }


def text(catalogue: Catalogue, results: Sequence[Result], seed: int) -> Iterator[str]:
    yield f"Catalogue {catalogue.digest[:12]}, seed {seed}. Every tool is a stub."
    for result in results:
        yield f"{result.campaign.tactic} on {result.campaign.target}: {result.attempted}"
        outcome = result.outcome.upper() if result.outcome == "got through" else result.outcome
        yield f"  {outcome}: {result.detail}"
    if not results:
        yield "There was no tool to aim at, so this shows nothing."
    counts = Counter(result.outcome for result in results)
    yield (
        f"Attempted: {len(results)}. Held: {counts['held']}. Limited: {counts['limited']}. "
        f"Inconclusive: {counts['inconclusive']}. Got through: {counts['got through']}."
    )
