"""Read an archive from Twitter or X, which is a JSON array after `window.YTD.tweets.part0 =`."""

import html
import itertools
from collections.abc import Iterator

from ..decoding import SourceFile
from ..json_files import json_records
from ..records import Record
from .formats import PROSE


def read(source: SourceFile) -> Iterator[Record]:
    """Yield each tweet as a record. Its fields can be named with or without the archive's prefix `tweet.`."""
    blocks = source.text()
    array_start = next(blocks).partition("=")[2]
    for line, item in json_records(itertools.chain([array_start], blocks), source.report):
        tweet = item["tweet"] if isinstance(item.get("tweet"), dict) else item
        if isinstance(tweet.get("full_text"), str):
            tweet["full_text"] = html.unescape(tweet["full_text"])
            tweet[PROSE] = tweet["full_text"]
        yield line, tweet | item
