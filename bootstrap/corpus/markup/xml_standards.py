"""Published kinds of XML, known by their root. Their schemas say what a record is, and which elements are metadata."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Standard:
    """Names are in lower case, but for those of `prose`."""

    records: tuple[str, ...] = ()  # none where a file is one document
    metadata: tuple[str, ...] = ()  # left out, except inside a sentence
    id_element: str | None = None
    prose: tuple[str, ...] = ()  # if there are any, all other elements are metadata


_FEED = Standard(
    records=("item", "entry"),
    metadata=(
        *("id", "guid", "link", "url", "uri", "comments", "commentrss", "docs", "generator", "language"),
        *("date", "pubdate", "lastbuilddate", "updated", "published", "author", "creator", "category"),
    ),
    id_element="guid",
)
_JATS_METADATA = ("journal-meta", "article-id", "contrib-group", "aff", "pub-date", "history", "ref-list")

STANDARDS = {
    "rss": _FEED,
    "feed": _FEED,
    "pubmedarticleset": Standard(
        records=("pubmedarticle", "pubmedbookarticle"), id_element="pmid", prose=("ArticleTitle", "AbstractText")
    ),
    "article": Standard(metadata=_JATS_METADATA),
    "pmc-articleset": Standard(records=("article",), metadata=_JATS_METADATA, id_element="article-id"),
    "tei": Standard(metadata=("teiheader",)),
    "tei.2": Standard(metadata=("teiheader",)),
    "teicorpus": Standard(records=("tei", "tei.2"), metadata=("teiheader",)),
}
