"""Read a target's offsets, which are meant to count code points, but which a browser counts in UTF-16 units."""

Span = tuple[int, int]


def _from_utf16(text: str, start: int, end: int) -> Span | None:
    """The code points of a span of UTF-16 units, or None if it is outside the text or cuts a character."""
    units = text.encode("utf-16-le")
    if not 0 <= start < end <= len(units) // 2:
        return None
    try:
        return len(units[: 2 * start].decode("utf-16-le")), len(units[: 2 * end].decode("utf-16-le"))
    except UnicodeDecodeError:
        return None


def _is_whole_words(text: str, start: int, end: int) -> bool:
    """Whether a span starts where a word starts, and ends where a word ends."""
    if not 0 <= start < end <= len(text):
        return False
    starts_word = text[start].isalnum() and not text[start - 1 : start].isalnum()
    ends_word = text[end - 1].isalnum() and not text[end : end + 1].isalnum()
    return starts_word and ends_word


def in_code_points(text: str, start: int, end: int, lemma: str) -> Span:
    """The offsets as they are, unless they mark the lemma or whole words only when counted in UTF-16.

    The two counts differ after an emoji or any other character beyond U+FFFF. `lemma` may be empty.
    """
    converted = _from_utf16(text, start, end)
    if converted is None:
        return start, end

    def fit(span: Span) -> tuple[bool, bool]:
        target = text[span[0] : span[1]]
        return bool(lemma) and target.casefold().startswith(lemma.casefold()), _is_whole_words(text, *span)

    return converted if fit(converted) > fit((start, end)) else (start, end)
