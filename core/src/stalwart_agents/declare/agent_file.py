"""A declaration, from a file or from Python, built into an `AgentFile` with every fault at once."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs import Factory, field, frozen

from ..catalogue import AgentSpec, Catalogue, Fact, Rulebook, StoreSpec, Tool, Words
from ..errors import AgentFileError, Place, Problem, RulebookNotHeld, suggest
from ..plugin import Registry, Replies, SourceEntry
from ..shapes import Env, Reader, Table, fields_of, place_of, untyped
from .agents import check_subagents, granted, resolve_agent
from .facts import compile_fact
from .keys import Busy, FileKeys, ModelKeys, PluginKeys
from .layers import Granted, Setting, listed
from .rule_checks import RuleChecks
from .sources import Loaded, Toolbox
from .tasks import acting_rules, declared_tasks
from .word_checks import check_words


@frozen(eq=False, repr=False)
class Declaration:
    """The keys as they were written, and what only Python can add to them."""

    keys: Mapping[Any, Any]
    folder: Path
    place: Place | None = None
    first: str | None = None
    plugins: Sequence[object] = ()
    #: Agent -> the entries of `tools` whose every tool it has.
    grants: Mapping[str, Sequence[Granted]] = Factory(dict)
    #: Agent -> its `on_unread`, where the keys give none.
    on_unread: Mapping[str, str] = Factory(dict)
    home: Path | None = None
    environment: str = "development"
    settings: Callable[[], list[Setting]] = list


@frozen(eq=False)
class AgentFile:
    """A declaration that was read and checked."""

    catalogue: Catalogue = field(repr=False)
    folder: Path
    #: The top-level keys that plugins own, each read into its class.
    sections: Mapping[str, Any] = field(repr=False)
    plugins: Registry = field(repr=False)
    replies: Replies = field(repr=False)
    _keys: FileKeys = field(repr=False)
    _declared: Declaration = field(repr=False)
    _loaded: Loaded = field(repr=False)

    @property
    def warnings(self) -> list[Problem]:
        """What the tool sources could not use, and left out."""
        return [w for listing in self._loaded.listings.values() for w in listing.wishes.warnings]

    @property
    def agents(self) -> Mapping[str, AgentSpec]:
        return self.catalogue.agents

    @property
    def tools(self) -> Mapping[str, Tool]:
        return self.catalogue.tools

    @property
    def stores(self) -> Mapping[str, StoreSpec]:
        return self.catalogue.stores

    @property
    def rulebook(self) -> Rulebook:
        return self.catalogue.rulebook

    @property
    def home(self) -> Path:
        """Where its database and its `.env` are: `folder`, or for a package the one it lies in."""
        return self._declared.home or self.folder

    @property
    def environment(self) -> str:
        return self._declared.environment

    @property
    def extra(self) -> dict[str, Any]:
        """The project's own keys."""
        return {
            str(key): untyped(value) if place_of(value) else value
            for key, value in self._keys.extra.items()
        }

    @staticmethod
    def shapes() -> tuple[Any, Any]:
        """The classes that the file's keys and a tool's words are read into, for `fields_of`."""
        return FileKeys, Words

    def settings(self) -> list[Setting]:
        """Each value as it was written, with the layer that set it."""

        def shown(one: Setting) -> Setting:
            grants = [item for item in listed(one.value) if isinstance(item, Granted)]
            if not grants:
                return one
            listings = self._loaded.listings
            unlisted = [
                g.entry
                for g in grants
                if id(g.entry) in listings and listings[id(g.entry)].wishes.unlisted
            ]
            return attrs.evolve(one, value=[*self.agents[one.path[1]].tools, *unlisted])

        return [shown(one) for one in self._declared.settings()]

    @property
    def left_open(self) -> list[str]:
        """The settings of `Agent.prefer` on which the file is silent."""
        first = self._keys.agents.get(self.catalogue.first)
        said = {
            "language": self.catalogue.settings.language,
            "on_unread": first and first.on_unread,
        }
        return [name for name, value in said.items() if not value]

    def close(self) -> None:
        """Let go of whatever the tool sources hold."""
        self._loaded.close()


@frozen(eq=False, repr=False)
class RuntimeKeys:
    """The keys that only the runtime reads."""

    storage: Any
    lock_url: str | None
    busy: Busy
    models: Mapping[str, ModelKeys]
    model_defaults: ModelKeys

    @classmethod
    def of(cls, file: AgentFile) -> RuntimeKeys:
        return cls(*(getattr(file._keys, name) for name in attrs.fields_dict(cls)))


def bare(catalogue: Catalogue, like: AgentFile | None) -> AgentFile:
    """A catalogue with storage in memory, and with no tool source to watch or to close."""
    if like:
        keys = attrs.evolve(like._keys, storage=None, lock_url=None)
        return attrs.evolve(like, catalogue=catalogue, keys=keys, loaded=Loaded())
    folder = Path.cwd()
    empty = FileKeys(), Declaration({}, folder), Loaded()
    return AgentFile(catalogue, folder, catalogue.sections, Registry(), Replies(), *empty)


def build(declared: Declaration, reader: Reader, fetch: bool) -> AgentFile:
    """Raises AgentFileError."""
    loaded = Loaded()
    try:
        file = assemble(declared, reader, _registry(declared, reader), loaded, fetch)
    except BaseException:
        loaded.close()
        raise
    for warning in file.warnings:
        logging.getLogger("stalwart").warning("%s", warning)
    return file


def assemble(
    declared: Declaration, reader: Reader, registry: Registry, loaded: Loaded, fetch: bool
) -> AgentFile:
    own, sections = _sections(declared, registry, reader)
    keys = reader.read(FileKeys, own, "", declared.place) or FileKeys()
    filled = {
        name: attrs.evolve(own, on_unread=own.on_unread or declared.on_unread.get(name))
        for name, own in keys.agents.items()
    }
    blank = SourceEntry("", {}, declared.folder, None, fetch, keys.settings, sections)
    blank = attrs.evolve(blank, home=declared.home or declared.folder)
    box = Toolbox(reader, registry, blank, loaded)
    box.gather(keys.tools, place_of(own.get("tools"), declared.place))
    catalogue, held = _catalogue(declared, attrs.evolve(keys, agents=filled), box)
    keys = _check_runtime_keys(keys, registry, reader)
    if reader.problems:
        raise (AgentFileError if held else RulebookNotHeld)(reader.problems)
    replies, folder = (
        Replies(**attrs.asdict(keys.replies, recurse=False)),
        declared.folder.absolute(),
    )
    return AgentFile(catalogue, folder, sections, registry, replies, keys, declared, loaded)


def _registry(declared: Declaration, reader: Reader) -> Registry:
    keys = (
        Reader().read(PluginKeys, declared.keys.get("plugins"), "plugins", declared.place)
        or PluginKeys()
    )
    registry = Registry(declared.plugins, keys.disable)
    for name in keys.disable:
        if name.removeprefix("stalwart-").removeprefix("stalwart_") not in registry.available:
            remedy = suggest(name, registry.available, "installed")
            reader.report(name, f"'plugins.disable' names '{name}', which is not installed", remedy)
    return registry


def _sections(
    declared: Declaration, registry: Registry, reader: Reader
) -> tuple[Table, dict[str, Any]]:
    own, sections = Table(), dict[str, Any]()
    for key, value in declared.keys.items():
        if key not in fields_of(FileKeys) and registry.knows("sections", key):
            place = place_of(key, declared.place)
            try:
                found = reader.read(registry.pick("sections", key, place)(), value, key, place)
                sections |= {} if found is None else {str(key): found}
            except AgentFileError as error:
                reader.problems += error.problems
        elif not str(key).startswith("x-"):  # a home for anchors
            own[key] = value
    return own, sections


def _catalogue(declared: Declaration, keys: FileKeys, box: Toolbox) -> tuple[Catalogue, bool]:
    """The catalogue, and whether its rulebook is held."""
    reader = box.reader
    agents = {
        str(name): resolve_agent(name, keys, box, granted(name, declared.grants, keys, box))
        for name in keys.agents
    }
    check_subagents(agents, reader)
    first = declared.first or next(iter(agents), "")
    if not agents and not (reader.problems and declared.keys.get("agents")):
        reader.report(declared.place, "no agent is declared", "add 'agents:' with a name under it")
    elif agents and first not in agents:
        reader.report(
            declared.place, f"there is no agent '{first}'", suggest(first, agents, "agents")
        )
    compiled = (compile_fact(name, fact, box) for name, fact in keys.facts.items())
    rulebook, held = _rulebook(keys, {fact.name: fact for fact in compiled if fact}, box)
    tasks, sections = declared_tasks(agents, box), box.blank.sections
    rulebook = attrs.evolve(rulebook, rules=(*rulebook.rules, *acting_rules(tasks, box.tools)))
    withdrawn = frozenset(
        name for pattern in keys.withdrawn for name in box.matching(pattern, "'withdrawn' lists")
    )
    refused = {
        name: why for one in box.loaded.listings.values() for name, why in one.refused.items()
    }
    for role, members in keys.operators.items():
        if role == "user" or not members:
            reader.report(role, f"the role '{role}' needs another name, or at least one identity")
    catalogue = Catalogue(
        first,
        agents,
        box.tools,
        rulebook,
        keys.operators,
        keys.stores,
        withdrawn | refused.keys(),
        keys.runs,
        keys.settings,
        refused,
        tasks,
        sections,
        frozenset(n for n in sections if getattr(box.registry.pick("sections", n), "in_digest", 0)),
    )
    written = declared.keys.get("facts")
    checks = RuleChecks(catalogue, box, written if isinstance(written, Mapping) else ())
    checks.run()
    check_words(checks)
    for plugin, ask in box.registry.each(
        "stalwart_validate", catalogue=catalogue, folder=box.folder, plugins=box.registry
    ):
        try:
            reader.problems += (ask() or ()) if box.complete else ()
        except AgentFileError as error:
            reader.problems += error.problems
        except Exception as error:
            reader.report(
                declared.place, f"the plugin {plugin} could not check the file: {error!r}"
            )
    return catalogue, held


def _rulebook(keys: FileKeys, facts: dict[str, Fact], box: Toolbox) -> tuple[Rulebook, bool]:
    rules, not_enforced, held = list(keys.rules), list[str](), True
    for name in keys.rulebook:
        try:
            book = box.loaded.rulebooks.get(name) or _compiled(name, facts, box)
            box.loaded.rulebooks[name] = book
        except AgentFileError as error:
            held = held and not isinstance(error, RulebookNotHeld)
            box.reader.problems += error.problems
            continue
        rules += book.rules
        not_enforced += book.not_enforced
        for fact in book.facts.values():
            if facts.setdefault(fact.name, fact) != fact:
                box.reader.report(
                    fact.place,
                    f"the fact '{fact.name}' is declared twice, differently",
                    "rename one",
                )
    return Rulebook(tuple(rules), facts, tuple(not_enforced)), held


def _compiled(name: str, facts: dict[str, Fact], box: Toolbox) -> Rulebook:
    path, place = box.folder / name, place_of(name)
    if not path.exists():
        cause = f"the rulebook {path} does not exist"
        raise RulebookNotHeld(Problem(place, cause, "restore it, or correct the path"))
    compiler = box.registry.pick(
        "rule_formats", "folder" if path.is_dir() else path.suffix.lower(), place
    )
    book: Rulebook = compiler(path, box.tools, dict(facts)) if box.complete else Rulebook()
    return book


def _check_runtime_keys(keys: FileKeys, registry: Registry, reader: Reader) -> FileKeys:
    storage: Any = keys.storage
    if storage is not None and not hasattr(storage, "commit"):
        storage = reader.read(Env, storage, "storage")
    wanted = [("composers", keys.replies.composer, keys.replies.composer)]
    if isinstance(storage, str) and "${" not in (scheme := storage.partition(":")[0]):
        if scheme.isalnum():
            wanted.append(("storage_backends", scheme.lower(), storage))
        else:
            reader.report(
                storage,
                "storage must be an address",
                "write sqlite:///runs.db, postgres://... or memory",
            )
    for kind, name, written in wanted:
        try:
            if name:
                registry.pick(kind, name, place_of(written))
        except AgentFileError as error:
            reader.problems += error.problems
    for name, model in keys.models.items():
        if not (model.provider or model.model or keys.model_defaults.provider):
            reader.report(
                name, f"the model '{name}' needs a provider", "add 'provider' and 'model'"
            )
    return attrs.evolve(keys, storage=storage)
