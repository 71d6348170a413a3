"""Each kind of file, as people save it."""

import os
import random
import unicodedata
import zipfile

import pytest
from pypdf import PdfWriter

from stalwart_answers._lines import paragraphs
from stalwart_answers._pdf import _continued, _mended
from stalwart_answers._store import opened


def test_a_pdf_is_cited_by_page_without_its_margins(sources):
    sources.copy("manual.pdf")
    sources.build("--language", "pt")
    text, file, place = sources.cited("qual a garantia dos eletronicos?")
    assert text.endswith("é de doze meses, contados da emissão da nota fiscal.")
    assert (file, place) == ("manual.pdf", "página 3")
    assert sources.ask("garantia")["passages"][0]["text"].startswith("Garantia\nA garantia")


def test_words_and_sentences_that_a_pdf_breaks_are_whole():
    assert _mended(["a re-\nfund by e-\nmail", "an e-mail"])[0] == "a refund by e-mail"
    before = list(paragraphs(["A refund takes"], 1))
    after = _continued(before, list(paragraphs(["five days. Ask us."], 2)))
    assert [(block.text, block.page) for block in before + after] == [
        ("A refund takes five days.", 1),
        ("Ask us.", 2),
    ]


def test_a_docx_gives_its_headings_tables_lists_and_accepted_changes(sources):
    sources.copy("travel.docx")
    sources.build()
    assert sources.cited("When must flights be booked?") == (
        "Flights must be booked fourteen days ahead.",
        "travel.docx",
        "Flights",
    )
    assert "City: Recife; Nightly limit: $90" in sources.cited("nightly limit in Recife")[0]
    assert sources.cited("are parking fines reimbursed")[0].startswith("These are never")
    assert "paragraph 1" not in [one["place"] for one in sources.ask("travel policy")["passages"]]


def test_only_what_a_page_shows_is_read(sources):
    sources.write(
        "a.html",
        "<nav>zebra</nav><script>zebra()</script><p hidden>zebra</p><!-- zebra -->"
        "<h2>Fe<b>es</b></h2><div>A late <i>pay</i>ment&nbsp;costs<br>&euro;5.",
    )
    sources.build()
    assert sources.cited("late payment") == ("A late payment costs €5.", "a.html", "Fees")
    assert sources.ask("zebra")["passages"] == []


@pytest.mark.parametrize(
    ("name", "content", "question", "answer"),
    [
        ("a.md", "---\ntitle: fee\n---\nThe **fee** is [$5](http://x).", "fee", "The fee is $5."),
        ("a.md", "# Closed on Sundays\n# Other\nText.", "closed Sundays", "Closed on Sundays"),
        ("a.md", "| Plan | Fee |\n|-|-|\n| Gold | $9 |", "gold fee", "Plan: Gold; Fee: $9"),
        ("a.htm", "<table><tr><td>Fax<td>555<tr><td>Phone<td>777</table>", "fax", "Fax: 555"),
        ("a.html", "<div>" * 3000 + "The fee is $5.", "fee", "The fee is $5."),
        ("a.html", "<details><summary>Pets?</summary>Dogs only.</details>", "pets", "Dogs only."),
        ("A.TXT", "The fee for a late\npayment is $5.", "fee", "The fee for a late payment is $5."),
        ("a.md", "#\u00a0Fees\n\nIt is $5.", "fees", "It is $5."),
        ("a.txt", "The \x1b[32mfee\x1b[0m is $5.", "fee", "The fee is $5."),
        ("a.txt", "Fax: 555\nPhone: 777", "phone", "Phone: 777"),
    ],
    ids=range(10),
)
def test_structure(sources, name, content, question, answer):
    sources.write(name, content)
    sources.build()
    assert sources.cited(question)[0] == answer


@pytest.mark.parametrize("suffix", ["md", "txt", "html"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("cp1252"),
        lambda text: unicodedata.normalize("NFD", text).encode(),
        lambda text: text.replace(" ", "\u00a0").encode(),
    ],
)
def test_encodings_read_alike(sources, suffix, saved):
    sources.write(f"a.{suffix}", saved("A devolução é\ngrátis.\n"))
    sources.build("--language", "pt")
    assert sources.cited("devoluções")[0] == "A devolução é grátis."


def test_each_file_that_cannot_be_read_is_named_and_the_rest_are_indexed(sources):
    sources.write("good.md", "The fee is $5.")
    sources.copy("scan.pdf")
    sources.copy("manual.pdf")
    for name, password in (("locked.pdf", "secret"), ("open.pdf", "")):
        writer = PdfWriter(sources.folder / "manual.pdf")
        writer.encrypt(password, "owner", algorithm="AES-128")
        writer.write(sources.folder / name)
    writer = PdfWriter(sources.folder / "manual.pdf")
    writer.append(sources.folder / "scan.pdf")
    writer.write(sources.folder / "partly.pdf")
    with zipfile.ZipFile(sources.folder / "bomb.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * (2 << 20))
    (sources.root / "private.md").write_text("The password is swordfish.")
    (sources.folder / "link.md").symlink_to(sources.root / "private.md")
    (sources.folder / "loop").symlink_to(sources.folder)
    (sources.folder / "self.md").symlink_to("self.md")
    os.mkfifo(sources.folder / "pipe.txt")
    written = {"cut.pdf": b"%PDF-1.7\n1 0", "bad.docx": b"no", "nul.txt": b"\0\1", "empty.md": b""}
    written |= {"big.txt": b"a" * (2 << 20), "old.doc": b"x", "~$lock.docx": b"x", ".git/a.md": b""}
    for name, content in written.items():
        sources.write(name, content)

    for _ in range(2):  # a second build names them again
        result = sources.build("--max-file-mb", 1)
        said = dict(line.split(": ", 1) for line in result.stderr.splitlines() if ": " in line)
        assert said.pop("partly.pdf").startswith("scanned pages are left out (4)")
        expected = {
            "scan.pdf": "OCR",
            "locked.pdf": "needs a password",
            "bomb.docx": "once unpacked",
            "big.txt": "--max-file-mb",
            "link.md": "leaves the folder",
            "loop": "link to a folder",
            "self.md": "not an ordinary file",
            "pipe.txt": "not an ordinary file",
            "cut.pdf": "cannot be read as .pdf",
            "bad.docx": "cannot be read as .docx",
            "nul.txt": "UTF-8",
            "empty.md": "no text",
            "old.doc": "not Markdown",
        }
        assert {name: expected[name] in why for name, why in said.items()} == dict.fromkeys(
            expected, True
        )
    assert "0 read, 4 unchanged" in result.stdout
    assert sources.cited("fee")[0] == "The fee is $5."
    assert sources.ask("swordfish")["passages"] == []


def test_text_with_no_breaks_is_cut_and_none_is_lost(sources):
    sources.write("a.txt", " ".join(f"w{number}" for number in range(3000)))
    sources.write("b.txt", "\u200b\n\n\x01")
    sources.build()
    for word in ("w0", "w1500", "w2999"):
        found = sources.ask(word)["passages"][0]["text"].split()
        assert word in found
        assert len(found) < 600


def test_no_word_of_an_untidy_file_is_lost(sources):
    chance = random.Random(0)
    signs = [
        "\n",
        "\n\n",
        "\n# ",
        "\n- ",
        "\n1. ",
        ": ",
        ". ",
        "? ",
        " | ",
        " “",
        "… ",
        " 🙂 ",
        ":\n",
    ]
    for number in range(120):
        text = "".join(f"w{number}x{at}{chance.choice(signs)}" for at in range(40))
        sources.write(f"{number}.{'md' if number % 2 else 'txt'}", text)
    sources.build()
    with opened(sources.index) as index:
        assert len(index.terms_from("w")) == 120 * 40
