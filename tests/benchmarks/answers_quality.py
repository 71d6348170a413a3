"""Score `stalwart sources` on questions over documents, at the default settings.

    python answers_quality.py FOLDER [--embeddings] [--sizes] [--part tuning|held-out]

FOLDER holds `en/` and `pt/`, each with `docs/` and `questions.jsonl` (`question`, `answers`, `doc`,
`kind`). A question is held out if the first byte of its SHA-256 is odd. An answer is found where
one of its accepted spans stands verbatim. `--sizes` asks the same questions of smaller and larger
indexes, to show what the floor means in each.
"""

import argparse
import ast
import hashlib
import json
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path


def stalwart(*words):
    command = [sys.executable, "-m", "stalwart_agents", "sources", *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def asked(documents, language, questions, embeddings=False):
    """Each question with its reply, and the count of passages."""
    with tempfile.TemporaryDirectory() as scratch:
        index, file = Path(scratch, "index"), Path(scratch, "questions.txt")
        flags = [] if embeddings else ["--no-embeddings"]
        built = stalwart("build", documents, "--out", index, "--language", language, *flags)
        if embeddings and "without embeddings" in built:
            sys.exit(f"run `stalwart models fetch --language {language}` first")
        file.write_text("\n".join(one["question"] for one in questions), "utf-8")
        replies = map(json.loads, stalwart("ask", index, "--questions", file).splitlines())
    count = int(built.removeprefix(f"{index}: ").split()[0])
    return [one | reply for one, reply in zip(questions, replies, strict=True)], count


def part(question):
    odd = hashlib.sha256(question["question"].encode()).digest()[0] % 2
    return "held-out" if odd else "tuning"


def holds(row, text):
    return any(answer in text for answer in row["answers"])


def figures(rows):
    """Each as (how many, of how many)."""

    def count(kind, test):
        some = [row for row in rows if row["kind"] == kind]
        return sum(map(test, some)), len(some)

    def in_top(row, floor=0):
        return any(holds(row, p["text"]) for p in row["passages"] if p["score"] >= floor)

    return {
        "top three": count("answerable", in_top),
        "and above the floor": count("answerable", lambda row: in_top(row, 0.3)),
        "extracted": count("answerable", lambda row: row["answered"] and holds(row, row["text"])),
        "not_covered declined": count("not_covered", lambda row: not row["answered"]),
        "near_miss declined": count("near_miss", lambda row: not row["answered"]),
    }


def show(label, rows):
    cells = [f"{name} {n / of:.1%} ({n}/{of})" for name, (n, of) in figures(rows).items() if of]
    best = [r["passages"][0]["score"] for r in rows if r["kind"] == "answerable" and r["passages"]]
    print(f"{label}: {'; '.join(cells)}; median score {statistics.median(best):.2f}", flush=True)


def docstrings():
    """English prose on other subjects, which every machine with Python has."""
    root = Path(sysconfig.get_path("stdlib"))
    for file in sorted(root.rglob("*.py")):
        if not {"site-packages", "test", "tests"} & set(file.relative_to(root).parts):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                    yield ast.get_docstring(node) or ""


def sizes(documents, language, questions):
    rows = []
    for file in sorted(documents.iterdir()):
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copy(file, scratch)
            own = [
                one for one in questions if one["doc"] == file.name or one["kind"] == "not_covered"
            ]
            rows += asked(scratch, language, own)[0]
    show(f"{language}, one document an index", rows)
    if language == "en":
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(documents, scratch, dirs_exist_ok=True)
            Path(scratch, "other.txt").write_text("\n\n".join(docstrings()), "utf-8", "replace")
            rows, count = asked(scratch, language, questions)
        show(f"en, with Python's docstrings ({count} passages)", rows)


def questions_in(folder):
    return list(map(json.loads, (folder / "questions.jsonl").read_text("utf-8").splitlines()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--embeddings", action="store_true")
    parser.add_argument("--sizes", action="store_true")
    parser.add_argument("--part", choices=["tuning", "held-out"])
    options = parser.parse_args()
    for language in ("en", "pt"):
        folder = options.folder / language
        questions = [one for one in questions_in(folder) if options.part in (None, part(one))]
        rows, count = asked(folder / "docs", language, questions, options.embeddings)
        for name in () if options.part else ("tuning", "held-out"):
            show(f"{language}, {name}", [row for row in rows if part(row) == name])
        show(f"{language}, {options.part or 'all'} ({count} passages)", rows)
        if options.sizes:
            sizes(folder / "docs", language, questions)


if __name__ == "__main__":
    main()
