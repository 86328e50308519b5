"""The file formats of an export of labels, and how each is written."""

from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, field, fields

from ..inventory.verdicts import read_verdicts
from ..run.state import RunState
from ..storage.sheets import csv_bytes
from ..tasks.terms.linking import TERMINOLOGY
from ..tasks.terms.synonyms import Synonym, proposed_synonyms
from .all_words import xml_blocks
from .json_lines import jsonl_blocks
from .recognisers import Omissions, TaggedSentence, conll_blocks, spacy_blocks, tagged_sentences
from .selection import Split
from .tables import csv_blocks


@dataclass
class SplitFile:
    """One file of an export. Its methods yield its content, and set the other fields. They may be called again."""

    run: RunState
    split: Split
    is_train: bool
    min_confidence: float
    rows: int = 0  # that it holds
    keys: list[str] = field(default_factory=list)  # the lines of the key file of all-words XML
    left_out: Omissions = field(default_factory=Omissions)

    def __post_init__(self) -> None:
        self.rows = self.split.rows

    def jsonl(self) -> Iterator[bytes]:
        return jsonl_blocks(self.split)

    def csv(self) -> Iterator[bytes]:
        return csv_blocks(self.split)

    def xml(self) -> Iterator[bytes]:
        return xml_blocks(self.split, self.run.model(), self.run.language.code, self.keys)

    def _sentences(self) -> Iterator[TaggedSentence]:
        self.left_out = Omissions()
        self.rows = 0
        for sentence in tagged_sentences(self.run, self.split, self.is_train, self.min_confidence, self.left_out):
            self.rows += len(sentence.mentions)
            yield sentence

    def conll(self) -> Iterator[bytes]:
        return conll_blocks(self._sentences())

    def spacy(self) -> Iterator[bytes]:
        return spacy_blocks(self._sentences())

    def synonyms(self) -> Iterator[bytes]:
        synonyms = proposed_synonyms(self.split, read_verdicts(self.run.folder), self.run.model().load(TERMINOLOGY))
        self.rows = len(synonyms)
        yield csv_bytes([[column.name for column in fields(Synonym)], *map(astuple, synonyms)])


@dataclass(frozen=True)
class ExportFormat:
    """A value of `export --format`."""

    ending: str
    blocks: Callable[[SplitFile], Iterator[bytes]]
    is_table_of_labels: bool = False  # which the Hugging Face Hub loads, and of which any rows may be left out
    purpose: str = ""  # for the error about a run that it does not suit


FORMATS = {
    "jsonl": ExportFormat(".jsonl", SplitFile.jsonl, is_table_of_labels=True),
    "csv": ExportFormat(".csv", SplitFile.csv, is_table_of_labels=True),
    "xml": ExportFormat(".data.xml", SplitFile.xml, purpose="the senses of words"),
    "conll": ExportFormat(".conll", SplitFile.conll, purpose="a run of --terms"),
    "spacy": ExportFormat(".spacy", SplitFile.spacy, purpose="a run of --terms"),
    "synonyms": ExportFormat(".csv", SplitFile.synonyms, purpose="a run of --terms"),
}
