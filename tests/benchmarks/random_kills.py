"""Kills a three-write run, or its rollback, at random moments, and counts what went wrong.

    python tests/benchmarks/random_kills.py [--kills 1000] [--seed 1] [--postgres]

A worker is sent SIGKILL up to 3 ms after a random boundary, so it also dies inside commits and
tools. The worker that recovers may be killed too. The last one finishes the story.
"""

import argparse
import contextlib
import random
import signal
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from support import ledger
from support.servers import Postgres


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--postgres", action="store_true", help="start a PostgreSQL and use it")
    options = parser.parse_args()
    chance, kills, runs, duplicated, lost = random.Random(options.seed), 0, 0, 0, 0
    with Postgres() if options.postgres else contextlib.nullcontext() as server:
        while kills < options.kills:
            with tempfile.TemporaryDirectory() as folder:
                url = server.new_database() if server else f"sqlite:///{folder}/runs.db"
                story, minutes = chance.choice(["works", "fails", "regrets"]), 0
                while True:
                    fuse = (
                        (chance.randint(1, 40), chance.uniform(0, 0.003))
                        if kills < options.kills
                        else ()
                    )
                    code = ledger.in_process(ledger.play, folder, url, story, minutes, *fuse)
                    if code == 0:
                        break
                    if code != -signal.SIGKILL:
                        sys.exit(f"a worker failed by itself, with exit code {code}")
                    kills, minutes = kills + 1, minutes + 2
                twice, missing = ledger.audit(folder, story)
                runs, duplicated, lost = runs + 1, duplicated + twice, lost + missing
    print(f"{kills} kills in {runs} runs: {duplicated} duplicated writes, {lost} lost writes")
    sys.exit(bool(duplicated or lost))


if __name__ == "__main__":
    main()
