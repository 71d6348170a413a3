"""`stalwart serve` as a real process on loopback."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from .servers import until


class Serving:
    """Starts on a free port, and again on the same one. It is stopped by its own process id."""

    def __init__(self, file, *options, env=None):
        self.file, self.options, self.env = Path(file), options, env or {}
        self.port, self.process = 0, None

    def start(self):
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        words = ["serve", self.file, "--port", str(self.port), *self.options]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "stalwart_agents", *words],
            env={**os.environ, **self.env},
            stdout=self._log,
            stderr=subprocess.STDOUT,
        )
        self.says("Console ")
        self.url, port = re.search(r" on (http://\S+:(\d+))", self.output).groups()
        self.port = int(port)
        return self

    @property
    def output(self):
        return os.pread(self._log.fileno(), 1 << 20, 0).decode()

    def says(self, words, times=1):
        until(lambda: self.output.count(words) >= times or self.process.poll() is not None, 60)
        assert self.output.count(words) >= times, self.output

    @property
    def pairing_link(self):
        return re.search(r"http://\S+pair\S+", self.output)[0]

    def stop(self, how=signal.SIGTERM):
        """Gives its exit code."""
        self.process.send_signal(how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self._log.close()
