"""For each format: how to write articles in it, and the shortest program that gets their text with its library."""

import csv
import email
import io
import json
import mailbox
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from email.message import EmailMessage
from html import escape
from pathlib import Path

import conllu
import mwparserfromhell
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import webvtt
from Bio import Medline
from lxml import etree
from markdown_it import MarkdownIt
from resiliparse.extract.html2text import extract_plain_text
from warcio.archiveiterator import ArchiveIterator

Articles = Sequence[list[str]]  # the paragraphs of each
MANY = 5_000_000  # characters of prose in a usual file of many documents
FEW = 1_000_000  # the same, where the library is slow
ONE = 50_000  # and in a file that is one document


@dataclass(frozen=True)
class Format:
    file_name: str
    usual_size: int
    write: Callable[[Articles], str | bytes]
    bare: Callable[[Path], Iterator[object]]


def _records(articles: Articles) -> list[dict[str, str]]:
    return [{"id": str(number), "text": "\n\n".join(article)} for number, article in enumerate(articles)]


def _paragraphs(articles: Articles) -> list[str]:
    return [paragraph for article in articles for paragraph in article]


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from file


def _write_csv(articles: Articles) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, ["id", "text"])
    writer.writeheader()
    writer.writerows(_records(articles))
    return out.getvalue()


def _write_parquet(articles: Articles) -> bytes:
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(_records(articles)), out, row_group_size=500)
    return out.getvalue()


def _write_workbook(articles: Articles) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["id", "text"])
    for row in enumerate(_paragraphs(articles)):
        sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _marked_up(paragraphs: list[str], inline: str) -> str:
    """Paragraphs whose first word is in an `inline` element."""
    parts = (escape(paragraph).partition(" ") for paragraph in paragraphs)
    return "".join(f"<p><{inline}>{first}</{inline}> {rest}</p>\n" for first, _, rest in parts)


def _write_xml(articles: Articles) -> str:
    records = (f'<doc id="{at}">\n{_marked_up(article, "hi")}</doc>\n' for at, article in enumerate(articles))
    return f"<docs>\n{''.join(records)}</docs>"


def _bare_xml(path: Path) -> Iterator[str]:
    for _, record in etree.iterparse(path, tag="doc"):
        yield "".join(record.itertext())
        record.clear()


def _write_page(articles: Articles) -> str:
    menu = "".join(f'<li class="menu-item"><a href="/topics/{at}">Topic {at}</a></li>\n' for at in range(60))
    script = "window.counts.push({page: 1});\n" * 200
    head = f"<!DOCTYPE html><html><head><title>News</title><script>{script}</script></head>"
    sections = "".join(f'<div class="story">{_marked_up(article, "b")}</div>' for article in articles)
    return (
        f"{head}<body><nav><ul>{menu}</ul></nav><main>{sections}</main><footer><ul>{menu}</ul></footer></body></html>"
    )


def _warc_record(kind: str, number: int, content_type: str, content: str) -> str:
    headers = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: http://example.org/{number}\r\n"
    headers += f"WARC-Date: 2026-01-01T00:00:00Z\r\nWARC-Record-ID: <urn:example:{number}>\r\n"
    return f"{headers}Content-Type: {content_type}\r\nContent-Length: {len(content.encode())}\r\n\r\n{content}\r\n\r\n"


def _write_warc(articles: Articles) -> str:
    response = "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n"
    pages = (response + _write_page([article]) for article in articles)
    return "".join(_warc_record("response", at, "application/http", page) for at, page in enumerate(pages))


def _write_wet(articles: Articles) -> str:
    return "".join(_warc_record("conversion", at, "text/plain", "\n".join(own)) for at, own in enumerate(articles))


def _bare_wet(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        for record in ArchiveIterator(file):
            yield record.content_stream().read().decode()


def _write_mbox(articles: Articles) -> str:
    messages = []
    for number, article in enumerate(articles):
        message = EmailMessage()
        message["From"] = "ann@example.org"
        message["Subject"] = f"Article {number}"
        message["Message-ID"] = f"<{number}@example.org>"
        message.set_content("\n\n".join(article), cte="quoted-printable")
        messages.append("From ann@example.org Thu Jan  1 10:00:00 2026\n" + str(message).replace("\nFrom ", "\n>From "))
    return "\n".join(messages)


def _bare_mbox(path: Path) -> Iterator[object]:
    for message in mailbox.mbox(path, factory=email.message_from_binary_file):  # type: ignore[arg-type]
        yield message.get_payload(decode=True).decode()  # type: ignore[union-attr]


def _write_captions(articles: Articles) -> str:
    words = escape(" ".join(_paragraphs(articles))).split()
    cues = (f"00:00:01.000 --> 00:00:03.000\n{' '.join(words[at : at + 8])}\n" for at in range(0, len(words), 8))
    return "WEBVTT\n\n" + "\n".join(cues)


def _write_mediawiki(articles: Articles) -> str:
    pages = []
    for number, article in enumerate(articles):
        linked = ("[[" + paragraph.replace(" ", "]] ", 1) + "<ref>{{cite|page=4}}</ref>" for paragraph in article)
        wikitext = escape("{{Infobox|name=A}}\n" + "\n\n".join(linked))
        pages.append(f"<page><title>A</title><id>{number}</id><revision><text>{wikitext}</text></revision></page>\n")
    return f"<mediawiki>{''.join(pages)}</mediawiki>"


def _bare_mediawiki(path: Path) -> Iterator[str]:
    for _, text in etree.iterparse(path, tag="text"):
        yield mwparserfromhell.parse(text.text).strip_code()


def _write_conllu(articles: Articles) -> str:
    sentences = []
    for text in _paragraphs(articles):
        words = "".join(f"{at}\t{word}\t_\t_\t_\t_\t0\t_\t_\t_\n" for at, word in enumerate(text.split(), 1))
        sentences.append(f"# text = {text}\n{words}\n")
    return "".join(sentences)


def _write_tweets(articles: Articles) -> str:
    tweets = [{"tweet": {"id": str(at), "full_text": text[:280]}} for at, text in enumerate(_paragraphs(articles))]
    return "window.YTD.tweets.part0 = " + json.dumps(tweets, indent=2)


FORMATS = {
    "plain text": Format("a.txt", MANY, lambda articles: "\n\n".join(_paragraphs(articles)), _lines),
    "JSON Lines": Format(
        "a.jsonl",
        MANY,
        lambda articles: "\n".join(map(json.dumps, _records(articles))),
        lambda path: map(json.loads, _lines(path)),
    ),
    "a list in a JSON object": Format(
        "a.json",
        MANY,
        lambda articles: json.dumps({"data": _records(articles)}),
        lambda path: iter(json.loads(path.read_bytes())["data"]),
    ),
    "tweets": Format(
        "tweets.js", MANY, _write_tweets, lambda path: iter(json.loads(path.read_text("utf-8").partition("=")[2]))
    ),
    "CSV": Format("a.csv", MANY, _write_csv, lambda path: csv.DictReader(_lines(path))),
    "Parquet": Format(
        "a.parquet",
        MANY,
        _write_parquet,
        lambda path: (row for batch in pq.ParquetFile(path).iter_batches(256) for row in batch.to_pylist()),
    ),
    "workbook": Format(
        "a.xlsx", FEW, _write_workbook, lambda path: openpyxl.load_workbook(path, read_only=True).worksheets[0].values
    ),
    "XML": Format("a.xml", MANY, _write_xml, _bare_xml),
    "HTML": Format(
        "a.html", ONE, _write_page, lambda path: iter([extract_plain_text(path.read_text("utf-8"), main_content=True)])
    ),
    "Markdown": Format(
        "a.md",
        ONE,
        lambda articles: "\n\n".join(_paragraphs(articles)),
        lambda path: iter(MarkdownIt().disable("inline").parse(path.read_text("utf-8"))),
    ),
    "WebVTT": Format("a.vtt", ONE, _write_captions, lambda path: (cue.text for cue in webvtt.read(str(path)).captions)),
    "mbox": Format("a.mbox", MANY, _write_mbox, _bare_mbox),
    "WET": Format("a.wet", MANY, _write_wet, _bare_wet),
    "WARC": Format(
        "a.warc",
        FEW,
        _write_warc,
        lambda path: (extract_plain_text(page, main_content=True) for page in _bare_wet(path)),
    ),
    "MediaWiki": Format("wiki.xml", FEW, _write_mediawiki, _bare_mediawiki),
    "CoNLL-U": Format(
        "a.conllu", FEW // 4, _write_conllu, lambda path: conllu.parse_incr(io.StringIO(path.read_text("utf-8")))
    ),
    "MEDLINE": Format(
        "a.nbib",
        MANY,
        lambda articles: "".join(
            f"PMID- {at}\nOWN - NLM\nTI  - A title.\nAB  - " + "\n      ".join(textwrap.wrap(text, 80)) + "\n\n"
            for at, text in enumerate(_paragraphs(articles))
        ),
        lambda path: Medline.parse(_lines(path)),
    ),
}
