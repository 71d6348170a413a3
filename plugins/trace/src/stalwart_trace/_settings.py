"""The `trace` key of the agent file."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import field, frozen

from stalwart_agents.plugin import Env


@frozen
class Settings:
    """Where OpenTelemetry spans go: `otlp`, `headers`, `file`, `host`, `service`, `arguments`."""

    #: A file to append spans to, one JSON object a line.
    file: Env | None = None
    #: The address of a collector that takes OTLP over HTTP.
    otlp: Env | None = field(default=None, repr=False)
    headers: Mapping[str, Env] = field(factory=dict, repr=False)
    #: Use the tracer provider that the host has set up.
    host: bool = False
    service: str | None = None
    arguments: bool = False

    @property
    def exports(self) -> bool:
        return bool(self.file or self.otlp or self.host)

    def __attrs_post_init__(self) -> None:
        if self.host and (self.file or self.otlp or self.service):
            raise ValueError("'host' leaves the set-up to the host: drop 'file', 'otlp', 'service'")
        if self.headers and not self.otlp:
            raise ValueError("'headers' are sent to 'otlp': add it")
        if self.otlp and not self.otlp.startswith(("http://", "https://", "${")):
            raise ValueError("'otlp' must be an address such as http://localhost:4318")
        if (self.service or self.arguments) and not self.exports:
            raise ValueError("say where spans go, with 'file', 'otlp' or 'host: true'")
