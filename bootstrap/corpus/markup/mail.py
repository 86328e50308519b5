"""Read mail: a single message, or an mbox file of many."""

import email
import email.errors
import email.policy
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message

from .. import limits
from ..decoding import BOM_ENCODINGS, SourceFile, decode_part
from ..problems import too_long
from ..records import Record, column_name
from .formats import PROSE
from .html import read_page

# `mailbox.mbox` needs a file on disk, and starts a message at any line of prose that starts with "From ".
_NEXT_MESSAGE = re.compile(rb"\n(?=From [^\n]{0,300}\d:\d\d[^\n]{0,100}\n[!-9;-~]{1,100}:)")
_LONGEST_SEPARATOR = 600  # bytes that the pattern may look at
_QUOTE_MARKS = re.compile(r"^>[> ]*", re.MULTILINE)
_LONGEST_HEADER = 4000  # characters; the rest of a header is ignored
_SHORTEST_BODY = 200  # characters. A shorter plain version may only say "see the HTML"
_LOSSES = {
    email.errors.CloseBoundaryNotFoundDefect: "the message is cut short, so its end may be missing; export it again",
    email.errors.InvalidBase64LengthDefect: "the message has broken base64, which is not read; export it again",
}


class _Policy(email.policy.Compat32):
    """Python's fast, lenient parsing policy, with headers truncated: a long one would take quadratic time."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:_LONGEST_HEADER]


def _messages(blocks: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
    """Split a mail file into messages, and yield each with the number of its first line."""
    first = next(blocks, b"")
    is_mailbox = first.lstrip().startswith(b"From ")
    pending = bytearray()
    line = 1
    for block in itertools.chain([first.lstrip()], blocks):
        searched = max(len(pending) - _LONGEST_SEPARATOR, 0)
        pending += block
        ends = [match.end() for match in _NEXT_MESSAGE.finditer(pending, searched)] if is_mailbox else []
        for start, end in itertools.pairwise([0, *ends]):
            yield line, bytes(pending[start:end])
            line += pending.count(b"\n", start, end)
        del pending[: max(ends, default=0)]
        if len(pending) > limits.RECORD:
            raise too_long(line)
    yield line, bytes(pending)


def _decode_header(written: str) -> str:
    """Unfold a header's value onto one line, and decode its RFC 2047 encoded words."""
    value = " ".join(written.split())
    if value.isascii() and "=?" not in value:
        return value
    return str(email.policy.default.header_fetch_parse("Subject", value))


def _subject(part: Message) -> str:
    """Return the subject of a message, which may be nested in another; "" for a MIME part that has none."""
    return next((_decode_header(value) for name, value in part.raw_items() if name.lower() == "subject"), "")


@dataclass
class _BodyReader:
    """Extracts the prose from the MIME parts of the message that starts at `line` of a file."""

    source: SourceFile
    line: int

    def _report_losses(self, part: Message) -> bool:
        """Report the defects of a MIME part that lose text, and return whether there were any."""
        losses = [_LOSSES[type(defect)] for defect in part.defects if type(defect) in _LOSSES]
        for loss in losses:
            self.source.report(self.line, loss, True)
        return bool(losses)

    def _choose_alternative(self, versions: list[Message]) -> list[str]:
        """Return the texts of one version of a multipart/alternative body, preferring plain text.

        If the plain text is very short, take the first version that is long enough, or else the longest.
        """
        plain_first = sorted(versions, key=lambda version: version.get_content_type() != "text/plain")
        longest: list[str] = []
        for version in plain_first:
            longest = max(longest, self.texts(version), key=lambda texts: sum(map(len, texts)))
            if sum(map(len, longest)) >= _SHORTEST_BODY:
                break
        return longest

    def _text(self, part: Message) -> str:
        content = part.get_payload(decode=True)
        if self._report_losses(part) or not isinstance(content, bytes):
            return ""
        text = decode_part(self.source, self.line, content, part.get_content_charset())
        if part.get_content_subtype() == "html":
            return read_page(text, self.source, self.line).text
        text = text.replace("\r\n", "\n")
        return (_QUOTE_MARKS.sub("", text) if ">" in text else text).strip()

    def texts(self, part: Message) -> list[str]:
        """Return the texts of a MIME part, and of the parts and messages nested in it. Attachments are left out."""
        kind = part.get_content_type()
        if part.is_multipart():
            self._report_losses(part)
            inner = [child for child in part.get_payload() if isinstance(child, Message)]
            if kind == "multipart/alternative":
                return self._choose_alternative(inner)
            return [text for child in inner for text in (_subject(child), *self.texts(child)) if text]
        is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")  # one that has no parts
        if is_text and part.get_content_disposition() != "attachment":
            return [self._text(part)]
        self.source.leave_out("attachments", len(str(part.get_payload())))
        return []


def _fields(message: Message, source: SourceFile, line: int) -> dict[str, str | list[str] | None]:
    options = source.options
    headers = {name.lower(): value for name, value in reversed(list(message.raw_items()))}
    for name in {"message-id", *map(column_name, (options.text_field, options.id_field, *options.keep))}:
        if name in headers:
            headers[name] = _decode_header(headers[name])
    body = _BodyReader(source, line).texts(message)
    message_id = headers.get("message-id", "").strip("<>") or None
    return {**headers, "id": message_id, "body": body, PROSE: [_subject(message), *body]}


def read(source: SourceFile) -> Iterator[Record]:
    """Yield each message as a record, with its headers as fields, and its subject and body as the text."""
    is_resaved = source.encoding.startswith(BOM_ENCODINGS)  # by an editor
    blocks = (block.encode() for block in source.text()) if is_resaved else source.bytes()
    for line, content in _messages(blocks):
        try:
            fields = _fields(email.message_from_bytes(content, policy=_Policy()), source, line)
        except RecursionError:
            source.report(line, "the message's parts are nested too deep, so it is not read; remove it", True)
        except (ValueError, LookupError, TypeError) as error:  # what `email` raises at some broken headers
            source.report(line, f"a message with broken headers is not read ({error}); remove it", True)
        else:
            yield line, fields
