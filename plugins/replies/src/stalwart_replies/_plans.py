"""The reply to a turn that made no call: a question, a choice, or a courtesy."""

from stalwart_agents import Plan
from stalwart_agents.plugin import Draft, Setup

from ._layout import inline
from ._phrases import listed, say

_MOST_IN_HELP = 12


def word_plan(setup: Setup, draft: Draft, plan: Plan) -> str:
    language = draft.language
    if plan.courtesy == "help":
        return _help(setup, language)
    if plan.courtesy:
        return say(language, plan.courtesy)
    if plan.kind == "ask":
        return _ask(setup, language, plan)
    if plan.kind == "choose":
        return _choose(setup, language, plan.candidates)
    return " ".join(say(language, key) for key in ("unread", "rephrase")[: 1 + draft.rephrase])


def _ask(setup: Setup, language: str, plan: Plan) -> str:
    asked = [
        say(
            language,
            "readings",
            name=_spaced(name),
            values=listed(language, [inline(value, language) for value in values], "or"),
        )
        for name, values in plan.readings.items()
        if values
    ]
    needed = [_needed(setup, plan, n, language) for n in plan.missing if not plan.readings.get(n)]
    if needed:
        asked.append(say(language, "ask", what=listed(language, needed)))
    return " ".join(asked) or say(language, "ask_more")


def _needed(setup: Setup, plan: Plan, name: str, language: str) -> str:
    """An argument's name, with its description and its choices where they say more."""
    tools = {tool.name: tool for tool in setup.tools}
    schemas = [
        tools[call.tool].properties.get(name)
        for call in plan.calls
        if call.tool in tools and name not in call.arguments
    ]
    schema = next((schema for schema in schemas if isinstance(schema, dict)), {})
    hints, about = [], _first_line(str(schema.get("description", "")))
    if set(about.lower().split()) - {"the", "a", "o", *_spaced(name).lower().split()}:
        hints.append(about[0].lower() + about[1:] if about[1:2].islower() else about)
    if 0 < len(choices := schema.get("enum") or ()) <= _MOST_IN_HELP:
        hints.append(listed(language, [inline(choice, language) for choice in choices], "or"))
    return f"{_spaced(name)} ({': '.join(hints)})" if hints else _spaced(name)


def _choose(setup: Setup, language: str, names: list[str]) -> str:
    about = {tool.name: _first_line(tool.description) for tool in setup.tools}
    labels = [about.get(name) or _spaced(name) for name in names]
    options = [
        f"{position}. {label}" + (f" ({name})" if labels.count(label) > 1 else "")
        for position, (name, label) in enumerate(zip(names, labels, strict=True), 1)
    ]
    return "\n".join([say(language, "choose"), *options])


def _help(setup: Setup, language: str) -> str:
    job = [part for part in (setup.job.title, setup.job.purpose) if part] if setup.job else []
    able = [f"- {_first_line(tool.description) or _spaced(tool.name)}" for tool in setup.tools]
    if len(able) > _MOST_IN_HELP:
        able[_MOST_IN_HELP:] = [f"- {say(language, 'more', count=len(able) - _MOST_IN_HELP)}"]
    heading = say(language, "help" if able else "help_none")
    return "\n".join(filter(None, [": ".join(job), heading, *able]))


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0].rstrip(". ")


def _spaced(name: str) -> str:
    return name.replace("_", " ")
