from dataclasses import dataclass

import pytest

from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.paths import list_corpus
from sensegrow.bootstrap.corpus.problems import Harm
from sensegrow.bootstrap.corpus.readers import read_documents


@dataclass
class Reading:
    documents: list
    problems: list
    left_out: dict  # characters, by reason

    @property
    def records(self):
        return [(document.doc_id, document.text, *document.kept) for document in self.documents]

    @property
    def paragraphs(self):
        return [paragraph for document in self.documents for paragraph in document.text.split("\n\n")]

    @property
    def losses(self):
        return " ".join(str(problem) for problem in self.problems if problem.harm != Harm.NONE)


@pytest.fixture
def reading(write):
    """Write a file and read it. Unless `lossy`, to lose any text fails the test."""

    def read(name, content, lossy=False, **options):
        (file,) = list_corpus([str(write(name, content))]).files
        problems = []
        left_out = []
        documents = list(read_documents(file, CorpusOptions(**options), problems.append, left_out.append))
        found = Reading(documents, problems, left_out[0].reasons if left_out else {})
        assert bool(found.losses) == lossy, found.losses
        return found

    return read
