"""What the gateway adds to a call, as a multiple of a direct call's time in the same run.

One SDK client calls `echo` on the everything server, in turn directly and through
`stalwart gateway`. The target is at most 1 at the median. Needs `mcp-server-everything` on PATH.
"""

import argparse
import asyncio
import contextlib
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from stalwart_agents import Agent, Tool
from support.mcp_gateway import connected
from support.mcp_servers import everything_over_http, serving
from support.servers import free_port

ARGUMENTS = {"message": "hello"}
WARM_UP = 100


@contextlib.contextmanager
def gateway(folder, upstream, storage):
    file, port = Path(folder, "gateway.json"), free_port()
    clients = {"desk": {"token_variable": "DESK_TOKEN", "tools": ["echo"]}}
    keys = {"upstreams": [{"mcp": upstream}], "clients": clients, "storage": storage}
    file.write_text(json.dumps(keys))
    command = [sys.executable, "-m", "stalwart_agents", "gateway", file, "--port", str(port)]
    with serving(command, port, env={**os.environ, "DESK_TOKEN": "token"}):
        yield f"http://127.0.0.1:{port}/mcp"


async def measure(upstream, front, core, calls):
    async with connected(upstream, "none") as direct, connected(front, "token") as gated:

        async def through(client):
            assert "hello" in (await client.call_tool("echo", ARGUMENTS)).content[0].text

        async def core_alone():
            assert core.call("echo", ARGUMENTS, user="desk").status == "done"

        ways = [lambda: through(direct), lambda: through(gated), core_alone]
        times = [[] for _ in ways]
        for _ in range(WARM_UP + calls):
            for way, found in zip(ways, times, strict=True):
                start = time.perf_counter()
                await way()
                found.append(1000 * (time.perf_counter() - start))
    return [statistics.median(found[WARM_UP:]) for found in times]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=500)
    calls, met = parser.parse_args().calls, True
    schema = {"type": "object", "properties": {"message": {"type": "string"}}}
    echo = Tool("echo", "", schema, lambda message: message)
    with everything_over_http() as upstream, tempfile.TemporaryDirectory() as folder:
        for name, storage in (("memory", "memory"), ("sqlite", f"sqlite:///{folder}/runs.db")):
            own = storage.replace("runs", "core")
            with (
                gateway(folder, upstream, storage) as front,
                Agent(tools=[echo], selector="none", storage=own) as core,
            ):
                direct, gated, alone = asyncio.run(measure(upstream, front, core, calls))
            met &= gated <= 2 * direct
            print(
                f"{name}: direct {direct:.2f} ms, through the gateway {gated:.2f} ms, "
                f"added {gated / direct - 1:.2f} direct calls, "
                f"of which the gate and the journal {alone / direct:.2f}"
            )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
