"""PostgreSQL storage for Stalwart: `storage: postgres://...`."""

from collections.abc import Callable

from stalwart_agents.plugin import StorageSettings, Store, hookimpl


def _postgres(settings: StorageSettings) -> Store:
    from ._store import PostgresStore

    return PostgresStore(settings)


@hookimpl
def stalwart_storage_backends() -> dict[str, Callable[[StorageSettings], Store]]:
    return {"postgres": _postgres, "postgresql": _postgres}
