"""Size limits that no real corpus reaches. Reading stops at them, so that time and memory stay bounded."""

TOKEN = 32_000  # characters with no white space, in a script that puts spaces between words
RECORD = 64_000_000  # characters of a JSON record, a table's row or a <doc>
NESTING = 200  # levels of JSON, and of folders
XML_NESTING = 256
HTML_NESTING = 512  # as in browsers
# A compressed file may expand to this many bytes, or beyond that by this factor. Text expands by 3 to 10.
EXPANDED = 256_000_000
EXPANSION = 250
