"""Some of a corpus's text, to tell its language from."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

from ...core.errors import InputError
from ...core.settings import CorpusOptions
from ...corpus.paths import CorpusFile
from ...corpus.readers import read_documents

_FILES = 8
_DOCUMENTS = 200


def corpus_excerpts(corpus: Sequence[CorpusFile], options: CorpusOptions) -> Iterator[str]:
    for file in corpus[:: len(corpus) // _FILES + 1]:
        with contextlib.suppress(InputError):  # it is reported when the file is read in earnest
            yield from (
                each.text for each in itertools.islice(read_documents(file, options, lambda _: None), _DOCUMENTS)
            )
