"""Stream the records of a large XML file. Internal entities are expanded, and nothing is ever fetched."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from ...core.errors import InputError
from ...corpus.streams import byte_blocks
from ...corpus.tables import strict_report

XmlElement = Any  # lxml has no type annotations


def _growing_root(path: str, root_tag: str | None) -> Iterator[XmlElement]:
    """Parse a file, and yield its root after each block. Giving the `root_tag` saves an event for every element."""
    parser = etree.XMLPullParser(
        ["start"],
        tag=root_tag,
        resolve_entities="internal",  # libxml2 refuses those that expand out of proportion
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    root = None
    with strict_report(path, "line"):
        try:
            for block in byte_blocks(path):
                parser.feed(block)
                started = [element for _, element in parser.read_events()]
                if root is None and started:
                    root = started[0]
                if root is not None:
                    yield root
            parser.close()
        except etree.XMLSyntaxError as error:
            raise _broken(path, error) from error


def _broken(path: str, error: etree.XMLSyntaxError) -> InputError:
    """Return the error to raise for XML that does not parse."""
    cause = error.msg.rsplit(", line ", 1)[0].strip()
    if "amplification" in cause or "entity reference loop" in cause:
        return InputError(f"{path}: its entities expand to far more text than the file holds; remove them")
    if "not defined" in cause and "Entity" in cause:
        fix = "external entities are never fetched, so write its text in the file"
    else:
        fix = "mend it, or fetch the file again"
    return InputError(f"{path}, line {error.lineno}: broken XML ({cause}); {fix}")


def root_name(path: str) -> str:
    """Return the name of a file's root element, without its namespace."""
    return str(etree.QName(next(_growing_root(path, None))).localname)


def top_elements(path: str) -> Iterator[XmlElement]:
    """Yield each complete child of the root, and then remove it, so that the tree stays small."""
    root = None
    for root in _growing_root(path, "{*}" + root_name(path)):
        complete = root[:-1]  # the last child may go on in the next block
        yield from complete
        del root[: len(complete)]
    if root is not None:
        yield from root
