"""Names this repository's own packages as the root's requirements, since no registry has them."""

from __future__ import annotations

import os
import subprocess
import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface

PIP_CLONES = ("pip-req-build-", "pip-install-", "pip-wheel-")


class Siblings(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root).resolve()
        plugins = {
            path.parent.name: self._requirement(root, path.parent, metadata["version"])
            for path in sorted(root.glob("plugins*/*/pyproject.toml"))
        }
        core = self._requirement(root, root / "core", metadata["version"])
        metadata["dependencies"] = [core, *(plugins[name] for name in self.config["default"])]
        extras = {name: [requirement] for name, requirement in plugins.items()}
        metadata["optional-dependencies"] = {**extras, "all": list(plugins.values())}

    def _requirement(self, root: Path, folder: Path, version: str) -> str:
        name = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]["name"]
        if os.environ.get("STALWART_RELEASE") == "1":
            return f"{name}=={version}"
        # pip deletes its clone, and may keep the wheel: a path into it would then dangle.
        if (root / ".git").exists() and any(
            p.name.startswith(PIP_CLONES) for p in (root, root.parent)
        ):
            origin = _git(root, "remote", "get-url", "origin")
            origin = Path(origin).as_uri() if origin.startswith("/") else origin
            origin = origin.replace("file:///", "file://localhost/")  # pip 23 wants a host
            commit, within = _git(root, "rev-parse", "HEAD"), folder.relative_to(root).as_posix()
            return f"{name} @ git+{origin}@{commit}#subdirectory={within}"
        return f"{name} @ {folder.as_uri()}"


def _git(root: Path, *words: str) -> str:
    return subprocess.run(
        ["git", *words], cwd=root, check=True, capture_output=True, text=True
    ).stdout.strip()
