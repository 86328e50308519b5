"""Some of a corpus's text, to tell its language from."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.corpus.readers import read_documents

_FILES, _DOCUMENTS = 8, 200


def corpus_excerpts(corpus: Sequence[CorpusFile], options: CorpusOptions) -> Iterator[str]:
    for file in corpus[:: len(corpus) // _FILES + 1]:
        with contextlib.suppress(InputError):  # it is reported when the file is read in earnest
            yield from (
                each.text for each in itertools.islice(read_documents(file, options, lambda _: None), _DOCUMENTS)
            )
