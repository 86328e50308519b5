"""What no real corpus reaches. A file that does is refused there, so that time and memory stay bounded."""

TOKEN = 32_000  # characters with no white space, in a script that has it
RECORD = 64_000_000  # characters of a JSON record, a table's row or a <doc>
NESTING = 200  # levels of JSON, and of folders
XML_NESTING = 256
HTML_NESTING = 512  # as in browsers
# An archive may expand to this many bytes, or beyond that by this factor. Text expands by 3 to 10.
EXPANDED = 256_000_000
EXPANSION = 250


class Unreadable(Exception):
    """A file cannot be read, or not from here on. The message gives the cause and the fix."""


class NotText(Unreadable):
    """The file is something else, such as a picture."""


class Damaged(Unreadable):
    """An archive is cut short or corrupt from here on."""
