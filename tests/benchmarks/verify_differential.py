"""Looks for a step that the real runtime takes and the proofs' model forbids.

    python tests/benchmarks/verify_differential.py [CATALOGUES] [--claims]

With --claims it also decides three random claims on each catalogue, and looks for a proved one
that the thread broke.
"""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from stalwart_verify._proofs.prover import prove
from support.verify_differential import audit


def main(count, claims):
    steps, verdicts, faults = Counter(), Counter(), []
    for seed in range(count):
        found = audit(seed, claims=3 * claims)
        steps += found.steps
        faults += [f"seed {seed}, {fault}" for fault in found.faults[:1]]
        for proof in prove(found.catalogue).each if claims else ():
            verdicts[proof.verdict] += proof.place is not None
            if proof.verdict == "proved" and proof.statement in found.broken:
                faults.append(f"seed {seed}: proved, and broken: {proof.statement}")
    print(f"{count} catalogues, {steps.total()} real steps: {dict(steps)}")
    print(*[f"claims: {dict(verdicts)}"] * claims, *faults[:20], f"{len(faults)} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    numbers = [int(given) for given in sys.argv[1:] if given.isdigit()]
    sys.exit(main(*numbers or [10_000], claims="--claims" in sys.argv))
