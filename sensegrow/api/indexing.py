"""Index a corpus for search, for `sentences index` and for Python alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sensegrow.api.training import Representing
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.tasks.sentences import folder
from sensegrow.bootstrap.tasks.sentences.retrieval.judgements import read_queries
from sensegrow.bootstrap.tasks.sentences.units import Units

if TYPE_CHECKING:
    from sensegrow.transforms.runners.runner import Runner


@dataclass(frozen=True)
class Indexing:
    """The options of `sentences index`."""

    representing: Representing
    unit: str
    reading: CorpusOptions
    queries: str | None
    qrels: str | None
    random_seed: int

    def write(self, corpus: Sequence[str], out: str, runner: "Runner") -> tuple[int, int]:
        """Write the index to the folder `out`. Return the number of its texts, and of its training queries."""
        from sensegrow.transforms.sentences import TextReader, build_index

        if (self.queries is None) != (self.qrels is None):
            raise InputError("--queries FILE and --qrels FILE train the retriever together; give both")
        if self.unit not in ("document", "sentence"):
            raise InputError(f"--unit {self.unit}: must be document or sentence")
        judged = [] if self.queries is None else read_queries(self.queries, self.qrels)
        units = Units(self.unit, self.reading)
        others = filter(None, [self.queries, self.qrels, self.representing.run, self.representing.network])
        runner.check_job([out, *corpus])
        with folder.writing(out, folder.INDEX) as output:
            sources = self.representing.gather(output.models)
            reader = TextReader(corpus, units, output, runner, bool(self.representing.encoder), list(others))
            built = build_index(reader, sources.using(self.representing.used), judged, self.random_seed)
        return built.texts, built.trained_queries
