"""Projects on disk."""

import subprocess
import sys


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def stalwart(*words, **keywords):
    """The command, in a process of its own."""
    command = [sys.executable, "-m", "stalwart_agents", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, **keywords)
