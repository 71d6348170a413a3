"""Time building and asking, up to 100,000 passages.

    python answers_speed.py FOLDER [--embeddings]

FOLDER is that of answers_quality.py. A passage is four random sentences of its English documents,
so the questions' words are all common, and eight invented words, so the vocabulary keeps growing.
Times are CPU time, so that other work on the machine matters less.
`ratio` is the time of a build for each passage, to that of the smallest build in the same run.
With `--embeddings` the questions are encoded, but the passages get random vectors, which cost the
same to search; the times of those builds mean nothing.
"""

import argparse
import json
import random
import re
import statistics
import string
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

from stalwart_answers import _build, _meanings
from stalwart_answers._extract import extract
from stalwart_answers._search import Library, above


def write(folder, sentences, count):
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=8)) for _ in range(2 * count)]
    for number in range(count // 100):
        sections = (
            f"# {at}\n\n{' '.join(chance.sample(sentences, 4))} See "
            f"{' '.join(chance.choices(words, k=8))}.\n"
            for at in range(100)
        )
        (folder / f"{number}.md").write_text("\n".join(sections), "utf-8")


def build(folder, embeddings):
    def vectors(texts, language):
        return np.random.default_rng().standard_normal((len(texts), 384), np.float32)

    report, start = _build.Report(), time.process_time()
    with mock.patch.object(_meanings, "encode", vectors):
        _build.build(folder, folder / ".index", _build.Options("en", embeddings), report, list)
    assert bool(report.model) == embeddings, "run `stalwart models fetch` first"
    return time.process_time() - start, report.passages


def ask(library, question):
    start = time.process_time()
    if hits := above(0.3, library.search(question, 3)):
        extract(question, hits)
    return (time.process_time() - start) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--embeddings", action="store_true")
    options = parser.parse_args()
    text = "\n".join(f.read_text("utf-8") for f in sorted(options.folder.glob("en/docs/*")))
    sentences = [s for s in re.split(r"(?<=\.) (?=[A-Z])|\n", text) if 10 <= len(s.split()) <= 50]
    lines = (options.folder / "en/questions.jsonl").read_text("utf-8").splitlines()
    questions, first = [json.loads(line)["question"] for line in lines], None
    for count in [100_000] if options.embeddings else [10_000, 30_000, 100_000]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write(folder, sentences, count)
            seconds, passages = build(folder, options.embeddings)
            first = first or seconds / passages
            with (folder / "0.md").open("a") as file:
                file.write("One more sentence.\n")
            again, _ = build(folder, options.embeddings)
            library = Library(folder / ".index")
            opening = ask(library, "When was the index opened?")
            times = [ask(library, question) for question in questions]
            size = (folder / ".index/index.sqlite").stat().st_size >> 20
        print(
            f"{passages} passages, {size} MB: build {seconds:.1f} s "
            f"(ratio {seconds / passages / first:.2f}), after one change {again:.1f} s; "
            f"first question {opening:.0f} ms, then median {statistics.median(times):.1f} ms, "
            f"95% {statistics.quantiles(times, n=20)[-1]:.1f} ms, worst {max(times):.1f} ms",
            flush=True,
        )


if __name__ == "__main__":
    main()
