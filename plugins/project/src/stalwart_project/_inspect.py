"""`stalwart inspect`: the keys after all layers. A variable is shown by its name, never read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from stalwart_agents import AgentFile
from stalwart_agents.plugin import to_json, untyped

from ._secrets import masked


def as_data(file: AgentFile) -> dict[str, Any]:
    values: dict[str, Any] = {}
    layers = {}
    for setting in file.settings():
        *within, key = setting.path
        if setting.path[0] != "environments" and not setting.path[0].startswith("x-"):
            holder = values
            for step in within:
                holder = holder.setdefault(step, {})
            holder[key], layers[".".join(setting.path)] = _shown(setting.value, key), setting.layer
    return {
        "environment": file.environment,
        "digest": file.catalogue.digest,
        "values": values,
        "layers": layers,
    }


def as_table(file: AgentFile) -> str:
    data, rows = as_data(file), []
    for setting in file.settings():
        if (path := ".".join(setting.path)) in data["layers"]:
            text = to_json(_shown(setting.value, setting.path[-1]))
            rows.append(
                (f"{path} = {text if len(text) < 200 else text[:200] + '...'}", setting.layer)
            )
    width = max(len(line) for line, _ in [("", ""), *rows] if len(line) <= 72)
    lines = [f"{line:{width}}  # {layer}" for line, layer in rows]
    return "\n".join([f"environment: {data['environment']}", f"digest: {data['digest']}", *lines])


def _shown(value: Any, key: str) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _shown(item, str(name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shown(item, key) for item in value]
    if name := getattr(value, "__stalwart_name__", None) or getattr(value, "__name__", None):
        return name
    try:
        found = untyped(value)
    except ValueError:
        return f"<{type(value).__name__}>"
    return masked(key, found) if isinstance(found, str) else found
