"""Files that are not text, known by their first bytes, so that the message can say what to do with them."""

import re

from .limits import NotText

_KINDS = {
    rb"%PDF": "a PDF, not text; extract its text first",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*": "a picture, not text",
    rb"PK\x03\x04": "a zip archive or an office document; unpack it, or save it as text",
    rb"\xd0\xcf\x11\xe0|\{\\rtf": "an office document; save it as text, CSV or .xlsx",
    rb".{257}ustar[\0 ]": "a tar archive; unpack it",
    rb"\x1f\x8b\x08": "an archive in an archive; unpack it once",
}


def refuse_other_files(start: bytes) -> None:
    for magic, kind in _KINDS.items():
        if re.match(magic, start, re.DOTALL):
            raise NotText(kind)
