"""Read WebVTT and SRT captions."""

import html
import io
import re
from collections.abc import Iterator

from webvtt import WebVTT
from webvtt.errors import MalformedCaptionError, MalformedFileError

from ..decoding import SourceFile
from ..lines import whole_text
from ..problems import Unreadable, visible_length
from ..records import Record

_POSITION = re.compile(r"\{\\[^{}]*\}")  # as in "{\an8}"
_TIMING = re.compile(r"\s*[\d:.,]+\s*-->")


def _parse(lines: list[str]) -> WebVTT:
    try:
        return WebVTT.from_buffer(lines, format="vtt" if lines[0].startswith("WEBVTT") else "srt")
    except (MalformedCaptionError, MalformedFileError) as error:
        fix = 'start WebVTT with "WEBVTT", and SRT with a number and two times; or name the file .txt'
        raise Unreadable(f"captions that cannot be read ({error}); {fix}") from error


def read(source: SourceFile) -> Iterator[Record]:
    """Yield a captions file as one record, with a line of text for each line of its cues."""
    lines = [line.rstrip("\n") for line in io.StringIO(whole_text(source.text()).lstrip(), newline=None)]
    if not lines:
        return
    cues = _parse(lines).captions
    timings = sum("-->" in line for line in lines)
    if len(cues) < timings:
        problem = f"{timings - len(cues):,} of {timings:,} cues have broken times, and are not read; mend them"
        source.report(None, problem, True)
    spoken: list[str] = []
    for cue in cues:
        cue_lines = [html.unescape(_POSITION.sub("", line)).strip() for line in cue.text.split("\n")]
        cue_lines = list(filter(None, cue_lines))
        if cue_lines and cue_lines[:1] == spoken[-1:]:  # automatic captions scroll, and so repeat the line before
            source.leave_out("repeated lines", cue_lines.pop(0))
        spoken += cue_lines
    written = "".join(line for line in lines[1:] if not (line.strip().isdigit() or _TIMING.match(line)))
    in_cues = "".join(line for cue in cues for line in cue.lines if not line.strip().isdigit())
    source.leave_out("notes and other text outside the cues", visible_length(written) - visible_length(in_cues))
    yield 1, {source.options.text_field: "\n".join(spoken)}
