"""The tweets in an archive from Twitter or X, which is a JSON array behind `window.YTD.tweets.part0 =`."""

import html
import itertools
from collections.abc import Iterator

from ..delimited import Record
from ..json_files import json_records
from ..source import Source
from .formats import PROSE


def read(source: Source) -> Iterator[Record]:
    """Each tweet. Its fields may be named with or without the `tweet.` that the archive puts before them."""
    blocks = source.text()
    array_start = next(blocks).partition("=")[2]
    for line, item in json_records(itertools.chain([array_start], blocks), source.report):
        tweet = item["tweet"] if isinstance(item.get("tweet"), dict) else item
        if isinstance(tweet.get("full_text"), str):
            tweet["full_text"] = html.unescape(tweet["full_text"])
            tweet[PROSE] = tweet["full_text"]
        yield line, tweet | item
