"""The checks of Python source, by its syntax tree."""

from __future__ import annotations

import ast
import importlib.util
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

from stalwart_agents import HunterUnavailable, Tool
from stalwart_agents.plugin import Catalogue, Place

from .._codes import Finding
from .._keys import waivers_of
from . import Scan, files_under, signs

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_VERBS = "get|post|put|patch|delete|head|options|request|stream|ws_connect"
_CLIENTS = r"requests|httpx2?|aiohttp|urllib3"
_REQUEST = re.compile(rf"({_CLIENTS})(\.\w+\(\))?\.({_VERBS})")
#: Other ways to the network, each with the position of its time-out.
_CONNECTIONS = {
    "urllib.request.urlopen": 2,
    "http.client.HTTPConnection": 2,
    "http.client.HTTPSConnection": 99,
    "socket.create_connection": 1,
    "smtplib.SMTP": 3,
    "smtplib.SMTP_SSL": 99,
    "ftplib.FTP": 4,
}
_OTHER_FETCHES = ("urllib.request.urlretrieve", "socket.socket().connect")
#: Calls whose value is still the address that they were given.
_PASSES_ON = re.compile(r"(^|\.)(str|strip|lstrip|rstrip|lower|Request|URL|urljoin|unquote|get)$")
_WITH_DEFAULT = re.compile(r"(environ\.get|getenv|setdefault)$")
_TLS_SWITCHES = ("verify", "verify_ssl", "ssl_verify", "check_hostname", "validate_certs")
_MOST_BYTES = 8 * 1024 * 1024


def scan(folder: Path, catalogue: Catalogue, dependencies: bool = False) -> Scan:
    """Raises HunterUnavailable for a file of the project that cannot be read."""
    folder, tools = folder.resolve(), dict[Path, list[Tool]]()
    for tool in catalogue.tools.values():
        if tool.place and tool.place.file.endswith(".py") and Path(tool.place.file).is_file():
            tools.setdefault(Path(tool.place.file).resolve(), []).append(tool)
    own = dict.fromkeys([*files_under(folder, [".py"]), *tools])
    found, imported, count = list[Finding](), set[str](), 0
    for path in own:
        name = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name
        try:
            module = Module(path, name)
        except ValueError as why:
            unread = signs.unreadable(Place(str(path)), name, str(why))
            if not any(waiver.covers(unread) for waiver in waivers_of(catalogue)):
                raise HunterUnavailable(f"the code checks could not run\n{unread}") from None
            found.append(unread)
            continue
        found += [*module.faults(), *module.egress(tools.get(path, []), catalogue)]
        imported |= {dotted.partition(".")[0] for dotted in module.imports.values()}
        count += 1
    packages = dict(_packages(imported, folder)) if dependencies else {}
    for package, root in packages.items():
        for path in files_under(root, [".py"]) if root.is_dir() else [root]:
            name = path.relative_to(root.parent).as_posix()
            try:
                found += map(signs.softened, Module(path, name).faults())
                count += 1
            except ValueError as why:
                found.append(signs.unreadable(Place(str(path)), f"{package}:{name}", str(why)))
    return Scan(count, list(dict.fromkeys(found)), sorted(packages))


def _packages(names: set[str], folder: Path) -> Iterator[tuple[str, Path]]:
    """The installed packages among these names. Finding a top-level one imports nothing."""
    for name in sorted(names - sys.stdlib_module_names - {""}):
        local = (folder / name).is_dir() or (folder / f"{name}.py").exists()
        try:
            spec = None if local else importlib.util.find_spec(name)
        except ValueError:  # it is in sys.modules, and came from no file
            continue
        places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
        for place in map(Path, places):
            if place.is_dir() or place.suffix == ".py":
                yield name, place


class Module:
    """Raises ValueError for a file that cannot be parsed."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        try:
            if path.stat().st_size > _MOST_BYTES:
                raise ValueError(f"it is past the limit of {_MOST_BYTES} bytes")
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(path.read_bytes())
        except SyntaxError as error:
            raise ValueError(f"{error.msg} at line {error.lineno}") from None
        except (OSError, RecursionError, MemoryError) as error:
            raise ValueError(getattr(error, "strerror", "it is nested too deeply")) from None
        self.nodes = list(ast.walk(self.tree))
        self.imports = dict(self._imports())
        self.functions = {x.name: x for x in self.nodes if isinstance(x, _Function)}
        #: A variable or an attribute -> the client that it was given, as `requests.Session()`.
        self.clients: dict[str, str] = {}
        for target, value in self._bindings(self.tree):
            if re.fullmatch(rf"({_CLIENTS}|socket)\.\w+\(\)", made := self.dotted(value)):
                self.clients[ast.unparse(target)] = made

    def _imports(self) -> Iterator[tuple[str, str]]:
        for node in self.nodes:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                if isinstance(node, ast.ImportFrom):
                    source = f"{'.' * node.level}{node.module or ''}"
                    yield alias.asname or alias.name, f"{source}.{alias.name}"
                else:
                    first = alias.name.partition(".")[0]
                    yield alias.asname or first, alias.name if alias.asname else first

    @staticmethod
    def _bindings(scope: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
        for node in ast.walk(scope):
            if isinstance(node, ast.Assign):
                yield from ((target, node.value) for target in node.targets)
            elif isinstance(node, ast.AnnAssign | ast.NamedExpr) and node.value:
                yield node.target, node.value
            elif isinstance(node, ast.withitem) and node.optional_vars:
                yield node.optional_vars, node.context_expr
            elif isinstance(node, ast.For | ast.AsyncFor | ast.comprehension):
                yield node.target, node.iter

    def dotted(self, node: ast.expr, depth: int = 0) -> str:
        """A name with its imports resolved, such as `requests.Session().get`."""
        if isinstance(node, ast.Name):
            return self.clients.get(node.id) or self.imports.get(node.id, node.id)
        if isinstance(node, ast.Call) and depth < 8:
            return f"{self.dotted(node.func, depth + 1)}()"
        if isinstance(node, ast.Attribute) and depth < 8:
            plain = f"{self.dotted(node.value, depth + 1)}.{node.attr}"
            return self.clients.get(plain, plain)
        return ""

    def _found(self, code: str, node: ast.expr, detail: str, subject: str = "") -> Finding:
        return signs.finding(code, Place(str(self.path), node.lineno), detail, subject or self.name)

    def faults(self) -> Iterator[Finding]:
        secrets = set()
        for name, value in self._named_values():
            given = value.value if isinstance(value, ast.Constant) else self.dotted(value)
            text = given.decode("latin-1") if isinstance(given, bytes) else given
            if isinstance(value, ast.Constant) and isinstance(text, str):
                if signs.is_secret(name, text):
                    secrets.add(value)
                    yield self._found("literal_credential", value, f", as {name}")
            elif (name in _TLS_SWITCHES and given is False) or given == "ssl.CERT_NONE":
                yield self._found("tls_off", value, f" by {name}")
        idle = self._idle_texts()
        for node in self.nodes:
            if isinstance(node, ast.Call):
                yield from self._of_call(node)
            elif isinstance(node, ast.Attribute | ast.Name):
                if self.dotted(node) == "ssl._create_unverified_context":
                    yield self._found("tls_off", node, " by an unverified context")
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                if node not in secrets and signs.holds_secret(node.value):
                    yield self._found("literal_credential", node, "")
                if node not in idle and (host := signs.plain_host(node.value)):
                    yield self._found("plain_http", node, host)

    def _named_values(self) -> Iterator[tuple[str, ast.expr]]:
        for target, value in self._bindings(self.tree):
            key = target.slice if isinstance(target, ast.Subscript) else target
            name = getattr(key, "id", None) or getattr(key, "attr", None) or _text(key)
            yield name, value
        for node in self.nodes:
            if isinstance(node, ast.keyword) and node.arg:
                yield node.arg, node.value
                if node.arg == "auth" and isinstance(node.value, ast.Tuple) and node.value.elts:
                    yield "password", node.value.elts[-1]
            elif isinstance(node, ast.Dict):
                yield from zip(map(_text, node.keys), node.values, strict=True)
            elif isinstance(node, ast.arguments):
                last = zip((*node.posonlyargs, *node.args)[::-1], node.defaults[::-1], strict=False)
                pairs = [*last, *zip(node.kwonlyargs, node.kw_defaults, strict=True)]
                yield from ((one.arg, default) for one, default in pairs if default)
            elif isinstance(node, ast.Call) and _WITH_DEFAULT.search(self.dotted(node.func)):
                yield from ((_text(node.args[0]), default) for default in node.args[1:2])

    def _idle_texts(self) -> set[ast.AST]:
        """Docstrings, and text that is only compared with."""
        found: set[ast.AST] = set()
        for node in self.nodes:
            if isinstance(node, ast.Expr):
                found.add(node.value)
            elif isinstance(node, ast.Compare):
                found.update([node.left, *node.comparators])
            elif isinstance(node, ast.Call) and self.dotted(node.func).endswith("startswith"):
                found.update(part for one in node.args for part in ast.walk(one))
        return found

    def _of_call(self, call: ast.Call) -> Iterator[Finding]:
        name, given = self.dotted(call.func), {x.arg: x.value for x in call.keywords}
        if name.startswith("aiohttp.") and getattr(given.get("ssl"), "value", None) is False:
            yield self._found("tls_off", call, " by ssl")
        request = _REQUEST.fullmatch(name)
        if not (request or name in _CONNECTIONS or re.fullmatch(r"httpx2?\.\w*Client", name)):
            return
        timeout = given.get("timeout")
        # httpx and aiohttp have one by default, and urllib3's pool may have been given one.
        defaulted = name.startswith(("httpx", "aiohttp", "urllib3")) or None in given
        absent = timeout is None and not defaulted and len(call.args) <= _CONNECTIONS.get(name, 99)
        if absent or (isinstance(timeout, ast.Constant) and timeout.value is None):
            yield self._found("no_timeout", call, name)

    def egress(self, tools: list[Tool], catalogue: Catalogue) -> Iterator[Finding]:
        starts = {
            line: node
            for node in self.nodes
            if isinstance(node, _Function)
            for line in (node.lineno, *(one.lineno for one in node.decorator_list))
        }
        for tool in tools:
            function = starts.get(tool.place.line or 0) if tool.place else None
            if function and not tool.terms.sends_out:
                holders = [x for x in catalogue.agents.values() if tool.name in x.tools]
                free = {name for name in tool.properties for x in holders if name not in x.bound}
                for call in self._reaching(
                    function, free if holders else set(tool.properties), set()
                ):
                    yield self._found("undeclared_egress", call, tool.name, tool.name)

    def _reaching(
        self, function: _Function, chosen: set[str], seen: set[tuple[str, frozenset[str]]]
    ) -> Iterator[ast.Call]:
        """The network calls whose host the names in `chosen` decide, here or in this file."""
        if not chosen or (function.name, frozenset(chosen)) in seen:
            return
        seen.add((function.name, frozenset(chosen)))
        bindings = list(self._bindings(function))
        for _ in range(3):
            for target, value in bindings:
                if self._chooses(value, chosen):
                    chosen |= {x.id for x in ast.walk(target) if isinstance(x, ast.Name)}
        for call in (node for node in ast.walk(function) if isinstance(node, ast.Call)):
            name, given = self.dotted(call.func), {x.arg or "": x.value for x in call.keywords}
            if _REQUEST.fullmatch(name) or name in _CONNECTIONS or name in _OTHER_FETCHES:
                at = 1 if name.endswith((".request", ".stream")) else 0
                addresses = [*call.args[at : at + 1], given.get("url"), given.get("host")]
                if any(one and self._chooses(one, chosen) for one in addresses):
                    yield call
            elif helper := self.functions.get(name):
                names = [one.arg for one in (*helper.args.posonlyargs, *helper.args.args)]
                passed: Mapping[str, ast.expr] = dict(zip(names, call.args, strict=False)) | given
                inner = {key for key, value in passed.items() if self._chooses(value, chosen)}
                yield from self._reaching(helper, inner, seen)

    def _chooses(self, node: ast.expr, chosen: set[str]) -> bool:
        """Whether one of these names decides the host of an address."""
        start = ""
        for part in _pieces(node):
            if isinstance(part, ast.Constant):
                start += str(part.value)
            elif not signs.leaves_host_open(start):
                return False
            elif self._is_chosen(part, chosen):
                return True
            else:  # a constant from elsewhere, which is taken to hold a host
                start += "host/" if not start else "host"
        return False

    def _is_chosen(self, node: ast.expr, chosen: set[str]) -> bool:
        inner: list[ast.expr] = []
        if isinstance(node, ast.Attribute | ast.Subscript | ast.Await):
            inner = [node.value]
        elif isinstance(node, ast.Tuple):
            inner = node.elts[:1]
        elif isinstance(node, ast.BoolOp | ast.IfExp):
            inner = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
        elif isinstance(node, ast.Call) and _PASSES_ON.search(name := self.dotted(node.func)):
            taken = node.args[: 2 if name.endswith("urljoin") else 0 if name.endswith("get") else 1]
            inner = [node.func, *taken]
        return getattr(node, "id", None) in chosen or any(self._chooses(x, chosen) for x in inner)


def _text(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _pieces(node: ast.expr) -> list[ast.expr]:
    """Text that is put together, as its parts in order."""
    if isinstance(node, ast.JoinedStr):
        return [x.value if isinstance(x, ast.FormattedValue) else x for x in node.values]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return [*_pieces(node.left), *_pieces(node.right)]
    template, values = "", list[ast.expr]()
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
        template = _text(node.left)
        values = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
    elif isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "format":
        template = _text(getattr(node.func, "value", None))
        values = [*node.args, *(one.value for one in node.keywords)]
    texts = map(ast.Constant, re.split(r"%[sd]|\{[^{}]*\}", template))
    return [x for pair in zip(texts, values, strict=False) for x in pair] if template else [node]
