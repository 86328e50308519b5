"""Mail, web archives, captions and tweets."""

import gzip
import json
from email.message import EmailMessage

import pytest

OTTER = "An otter swam by the café, and then slid under the long wooden pier at the far end of the harbour."
MILL = "The mill stood idle."
SEPARATOR = b"From ann@example.org Thu Jan  1 10:00:00 2026\n"


def mail(number, text=OTTER, subject="Otters", **how):
    message = EmailMessage()
    message["From"] = "Zoë <zoe@example.org>"
    message["Subject"] = subject
    message["Message-ID"] = f"<{number}@example.org>"
    message.set_content(text, **how)
    return message


@pytest.mark.parametrize("name", ["a.eml", "1700000000.M1.host"])
@pytest.mark.parametrize("cte", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-15"])
def test_a_mail_is_its_subject_and_body(reading, name, cte, charset):
    content = bytes(mail(1, subject="Café news", cte=cte, charset=charset)).replace(b"\n", b"\r\n")
    found = reading(name, content, keep=("From",))
    assert found.records == [("1@example.org", f"Café news\n\n{OTTER}", "Zoë <zoe@example.org>")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_mail_that_an_editor_saved(reading, encoding):
    content = bytes(mail(1, cte="8bit")).decode().encode(encoding)
    assert reading("a.eml", content).paragraphs == ["Otters", OTTER]


def test_one_version_of_a_mail_is_read_and_attachments_are_counted(reading):
    message = mail(1, "See the page.")
    message.add_alternative(f"<html><style>p {{}}</style><p>{OTTER}</p></html>", subtype="html")
    message.add_attachment(b"\x89PNG" * 30, maintype="image", subtype="png")
    message.add_attachment(mail(2, f"> {MILL}\n>> Yes."))
    found = reading("a.eml", bytes(message))
    assert found.paragraphs == ["Otters", OTTER, "Otters", f"{MILL}\nYes."]
    assert found.left_out["attachments"] >= 160


def test_a_mailbox_is_cut_at_its_messages_alone(reading):
    body = f"{MILL}\n\nFrom the pier at 10:30 we saw it.\nIt swam."
    messages = [SEPARATOR + bytes(mail(at, body)) + b"\n" for at in range(9000)]
    found = reading("inbox.gz", gzip.compress(b"".join(messages)))
    assert found.records == [(f"{at}@example.org", f"Otters\n\n{body}") for at in range(9000)]


def test_a_mail_that_is_cut_short_or_wrongly_labelled_is_named(reading):
    message = mail(1)
    message.add_attachment(b"x" * 900, maintype="image", subtype="png")
    found = reading("a.mbox", SEPARATOR + bytes(message)[:-300], lossy=True)
    assert (found.paragraphs, "cut short" in found.losses) == (["Otters", OTTER], True)
    wrong = bytes(mail(1, cte="8bit")).replace("é".encode(), b"\xe9")
    assert "set --encoding" in reading("a.eml", wrong, lossy=True).losses
    assert reading("a.eml", wrong, encoding="cp1252").paragraphs == ["Otters", OTTER]


def warc(kind, content_type, content, number=1):
    headers = f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: http://example.org/{number}\r\nWARC-Date: 2026\r\n"
    return (
        f"{headers}Content-Type: {content_type}\r\nContent-Length: {len(content)}\r\n\r\n".encode()
        + content
        + b"\r\n\r\n"
    )


def response(headers, body, status="200 OK", number=1):
    return warc("response", "application/http", f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + body, number)


def test_a_web_archive_gives_its_pages_and_texts(reading):
    page = f"<html><nav>Home</nav><p>{OTTER}</p></html>"
    packed = gzip.compress(page.encode())
    records = [
        warc("warcinfo", "application/warc-fields", b"software: a crawler"),
        warc("request", "application/http", b"GET / HTTP/1.1\r\nHost: example.org\r\n\r\n"),
        response("Content-Type: text/html; charset=iso-8859-15", page.encode("iso-8859-15")),
        response(
            "Content-Type: text/html\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked",
            b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed),
            number=2,
        ),
        response("Content-Type: image/png", b"\x89PNG\0\0\0\0" * 99),
        response("Content-Type: text/html", b"<p>No such page.</p>", "404 Not Found"),
        warc("conversion", "text/plain", MILL.encode(), 3),
    ]
    found = reading("crawl.gz", b"".join(map(gzip.compress, records)), keep=("warc-date",))
    assert found.records == [
        (f"http://example.org/{at}", text, "2026") for at, text in enumerate([OTTER, OTTER, MILL], 1)
    ]
    assert found.left_out.keys() == {"navigation and boilerplate", "other media", "error pages and redirects"}


WET = warc("conversion", "text/plain", MILL.encode())


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (WET + WET[:-9], "record 2: the record is not as long as it says"),
        (WET + b"junk\r\n" + WET, "broken WARC at record 2"),
        (WET + response("Content-Type: text/html\r\nContent-Encoding: br", b"x"), 'packed as "br"'),
        (WET + b"WARC/1.1\r\n" + b"x" * 9_000_000, "headers without an end"),
    ],
    ids=range(4),
)
def test_faults_in_a_web_archive_are_named(reading, content, said):
    found = reading("a.wet", content, lossy=True)
    assert (found.paragraphs[0], said in found.losses) == (MILL, True)


VTT = """WEBVTT - a film
Kind: captions

STYLE
::cue { color: red }

NOTE checked twice

intro
00:01.000 --> 00:02.000 align:start
<v Ann>An otter<00:01.500><c> swam</c>

00:02.000 --> 00:03.000
An otter swam
by the mill &amp; pier.
"""
SRT = "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>An otter swam</i>\n\n"
SRT += "2\n00:00:02,000 --> 00:00:03,000\nby the mill & pier.\n"


@pytest.mark.parametrize(("name", "content"), [("a.vtt", VTT), ("a.txt", VTT), ("a.srt", SRT), ("a.txt", SRT)])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_captions_are_the_lines_of_their_cues(reading, name, content, encoding):
    found = reading(name, content.replace("\n", "\r\n").encode(encoding))
    assert found.records == [(None, "An otter swam\nby the mill & pier.")]
    assert bool(found.left_out) == (content is VTT)


@pytest.mark.parametrize(("name", "content"), [("a.vtt", VTT), ("a.srt", SRT)])
def test_a_cue_with_broken_times_is_named(reading, name, content):
    broken = content.replace("--> 00:03.000", "--> soon").replace("--> 00:00:03,000", "--> soon")
    assert "1 of 2 cues have broken times" in reading(name, broken, lossy=True).losses


@pytest.mark.parametrize("field", ["text", "full_text", "tweet.full_text"])
def test_an_archive_of_tweets(reading, field):
    tweets = [{"tweet": {"id": "5", "lang": "en", "full_text": "Otters &amp; mills."}}]
    content = "window.YTD.tweets.part0 = " + json.dumps(tweets, indent=2)
    assert reading("tweets.js", content, text_field=field, keep=("lang",)).records == [("5", "Otters & mills.", "en")]


@pytest.mark.parametrize(
    "text",
    [
        "From: the head office\nDate: 3 May, 10:00\nSubject: otters\n\nThey swim.",
        "From here we saw ann@example.org on a sign.\nDate: none.",
        "WARC/1.0 is a format for crawls.",
        "WEBVTT is a format for captions.",
        "1\nThe train leaves at 10:00 --> be early.",
        "Write __label__ before each class, as in __label__otter.\nThen train.",
    ],
)
def test_prose_that_looks_like_a_format_is_plain_text(reading, text):
    assert reading("a.txt", text).records == [(None, text)]
