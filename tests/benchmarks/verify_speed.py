"""Times `stalwart verify` on 200 tools and 10 agents, as a whole command in a new process.

python tests/benchmarks/verify_speed.py [TOOLS]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stalwart_agents import load
from stalwart_verify import stalwart_review

AGENTS, RUNS = 10, 5

GROUP = '''
def get_{n}(key: str) -> dict:
    """Show a record."""
    return {{}}

@tool(reads_outside=True)
def mail_{n}(folder: str) -> dict:
    """Read its mail."""
    return {{}}

@tool(writes=True, undo="refund_{n}", after="{after}", currency="USD",
      spend={{"field": "amount", "max": 5000, "per": "day"}})
def charge_{n}(key: str, amount: Decimal) -> dict:
    """Charge it."""
    return {{}}

@tool(writes=True, undo="none", after="charge_{n}", requires_privilege="standard", at_most=3)
def refund_{n}(key: str, amount: Decimal) -> dict:
    """Refund it."""
    return {{}}

@tool(writes=True, irreversible=True, sends_out=True, after="charge_{n}", not_after="refund_{n}")
def notify_{n}(key: str, text: str) -> dict:
    """Tell its owner."""
    return {{}}
'''


def project(folder, tools):
    """Groups of five tools, in which each charge waits for that of the group before it."""
    groups = range(tools // 5)
    source = "from decimal import Decimal\nfrom stalwart_agents import tool\n"
    source += "".join(GROUP.format(n=n, after=f"charge_{n - 1}" if n else "get_0") for n in groups)
    rules = [
        rule
        for n in groups
        for rule in (
            {"tool": f"charge_{n}", "when": f'$status_{n} != "open"', "effect": "refuse"},
            {"tool": f"charge_{n}", "when": f"$amount <= {50 + n}", "effect": "allow"},
            {"tool": f"refund_{n}", "when": "$amount > 500", "effect": "confirm", "by": "operator"},
        )
    ]
    keys = {
        "agents": {
            f"agent_{at}": {
                "model": "openai",
                "tools": [f"*_{n}" for n in groups[at::AGENTS]],
                "hands_off_to": [f"agent_{(at + 1) % AGENTS}"],
                "privilege": "high" if at % 2 else "standard",
            }
            for at in range(AGENTS)
        },
        "tools": [{"python": "./many.py"}],
        "rules": rules,
        "facts": {f"status_{n}": {"from": f"get_{n}.status", "same": "key"} for n in groups},
        "claims": [
            {"never": "*", "after": "untrusted", "without": "person"},
            {"never": "refund_*", "when": "$amount > 500", "without": "operator"},
            {"never": "charge_*", "when": "$amount > 5000", "except": "undo"},
            {"never": "notify_*", "before": "get_0"},
        ],
    }
    (folder / "many.py").write_text(source)
    (folder / "agent.json").write_text(json.dumps(keys))
    return folder / "agent.json"


def timed(*arguments):
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        command = [sys.executable, "-m", "stalwart_agents", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        times.append(time.perf_counter() - start)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return statistics.median(times)


def main(tools):
    with tempfile.TemporaryDirectory() as name:
        file, kept = project(Path(name), tools), Path(name) / "kept"
        loading = timed("verify", file, "--export-only")
        verifying = timed("verify", file, "--keep", kept, "--no-register")
        checking = timed("check", kept)
        catalogue, start = load(file).catalogue, time.perf_counter()
        assert stalwart_review(catalogue) == []
        review = time.perf_counter() - start
    print(f"{tools} tools, {AGENTS} agents, 4 claims; medians of {RUNS}")
    print(f"start and load only  {loading:.2f} s")
    print(f"verify --keep        {verifying:.2f} s ({verifying / loading:.1f} times that)")
    print(f"check                {checking:.2f} s")
    print(f"review, once         {review * 1000:.1f} ms")
    return verifying >= 5


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200))
