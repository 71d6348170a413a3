"""Where spans go."""

from __future__ import annotations

import functools
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import (
    BatchSpanProcessor,
    SimpleSpanProcessor,
    SpanExporter,
    SpanExportResult,
)

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import expand

from ._settings import Settings

_log = logging.getLogger("stalwart")


def tracer_for(settings: Settings, folder: Path) -> trace.Tracer | None:
    """None, with the cause logged, where the settings cannot be used: no run fails for a span."""
    if settings.host:
        return trace.get_tracer("stalwart")
    try:
        provider = _provider(
            folder / expand(settings.file) if settings.file else None,
            expand(settings.otlp) if settings.otlp else None,
            tuple((name, expand(value)) for name, value in settings.headers.items()),
            settings.service or os.environ.get("OTEL_SERVICE_NAME") or "stalwart",
        )
    except AgentFileError as error:
        _log.error("no spans are exported: %s", error)
        return None
    return provider.get_tracer("stalwart")


@functools.cache  # agents that export alike share one sender, which is flushed at exit
def _provider(
    file: Path | None, otlp: str | None, headers: tuple[tuple[str, str], ...], service: str
) -> TracerProvider:
    provider = TracerProvider(resource=Resource.create({"service.name": str(service)}))
    if file:
        provider.add_span_processor(SimpleSpanProcessor(_Appender(file)))
    if otlp:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        address = urlsplit(otlp)
        if not address.path.strip("/"):
            address = address._replace(path="/v1/traces")
        sender = OTLPSpanExporter(address.geturl(), headers=dict(headers))
        provider.add_span_processor(BatchSpanProcessor(sender))
    return provider


class _Appender(SpanExporter):
    """Opens the file for each write, so that several workers can share it and it can be rotated."""

    def __init__(self, path: Path) -> None:
        self._path, self._failing = path, False

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        lines = "".join(f"{span.to_json(indent=None)}\n" for span in spans).encode()
        try:
            with open(self._path, "ab", 0, opener=functools.partial(os.open, mode=0o600)) as file:
                file.write(lines)
        except OSError as error:
            if not self._failing:
                _log.error("spans cannot be written to %s: %s", self._path, error.strerror)
            self._failing = True
            return SpanExportResult.FAILURE
        self._failing = False
        return SpanExportResult.SUCCESS
