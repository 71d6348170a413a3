"""A package: a zip file of a project and its manifest, whose bytes depend on nothing else."""

from __future__ import annotations

import atexit
import hashlib
import io
import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import Place, Problem

from ._contents import MOST_BYTES, Contents

FORMAT = 1
MANIFEST = "stalwart.manifest.json"

#: A package's hash -> where this process has it.
_unpacked: dict[str, Path] = {}


def pack(contents: Contents, manifest: bytes) -> bytes:
    """Nothing is compressed, since each version of zlib gives other bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in sorted({**contents.files, MANIFEST: manifest}.items()):
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3
            entry.external_attr = (0o100755 if name in contents.executable else 0o100644) << 16
            archive.writestr(entry, data)
    return packed.getvalue()


def unpack(path: Path) -> Path:
    """Into a private folder that lasts as long as the process. Every hash is checked."""
    try:
        with path.open("rb") as file:
            key = hashlib.file_digest(file, "sha256").hexdigest()
            if key not in _unpacked:
                folder = Path(tempfile.mkdtemp(prefix="stalwart-package-"))
                atexit.register(_remove, folder, os.getpid())
                with zipfile.ZipFile(file) as archive:
                    _extract(archive, folder)
                _unpacked[key] = folder
    except (OSError, ValueError, zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        cause = f"this package cannot be opened: {error}"
        raise AgentFileError(
            Problem(Place(str(path)), cause, "make it again with stalwart package")
        ) from None
    return _unpacked[key]


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def _extract(archive: zipfile.ZipFile, folder: Path) -> None:
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if sum(entry.file_size for entry in entries) > MOST_BYTES + 2**26:
        raise ValueError(f"it is past the limit of {MOST_BYTES} bytes")
    hashes = _hashes(archive)
    for entry in entries:
        name = entry.filename
        for form in (PurePosixPath(name), PureWindowsPath(name)):
            if form.anchor or ".." in form.parts:
                raise ValueError(f"the path {name!r} leads out of it")
        if name == MANIFEST:
            continue
        data = archive.read(entry)
        if hashes.pop(name, None) != hashlib.sha256(data).hexdigest():
            raise ValueError(f"{name!r} does not match the manifest")
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
        target.chmod(0o755 if entry.external_attr >> 16 & 0o100 else 0o644)
    if hashes:
        raise ValueError(f"{next(iter(hashes))!r} is missing")


def _hashes(archive: zipfile.ZipFile) -> dict[str, Any]:
    manifest = json.loads(archive.read(MANIFEST)) if MANIFEST in archive.namelist() else None
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
        raise ValueError(f"it has no {MANIFEST}")
    if manifest["format"] > FORMAT:
        raise ValueError("it is from a newer release, so upgrade Stalwart")
    if not isinstance(manifest.get("files"), dict):
        raise ValueError("its manifest lists no files")
    return dict(manifest["files"])
