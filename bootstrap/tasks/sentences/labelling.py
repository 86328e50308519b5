"""Label every text of a corpus with a run's classifier, for `tag` and `stream`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.errors import InputError
from ...core.hashing import to_hex
from ...core.settings import CorpusOptions
from ...tagging.labelling import Labelled
from ...tagging.labels import text_schema
from ...tagging.model import Model
from ...text.languages import language_named
from ...text.prepared import Prepared, in_language
from .model import SentenceModel
from .scheme import Scheme
from .tables import CLASSIFY, Items
from .units import Units


def require_single_texts(model: Model) -> None:
    task = Scheme.of(model).name
    if task != CLASSIFY:
        raise InputError(
            f'this run is for --task {task}, and a corpus holds no pairs; use "sensegrow sentences predict"'
        )


def kept_columns(texts: pa.Table, keep: Sequence[str]) -> dict[str, pa.Array]:
    return {name: pc.list_element(texts["kept"], place) for place, name in enumerate(keep)}


class TextLabeller:
    def __init__(self, model: Model) -> None:
        require_single_texts(model)
        self._model = model
        self._classifier = SentenceModel.of_run(model)
        self._score = self._classifier.scorer()
        self.language = language_named(model.language_name)
        self._units = Units(Scheme.of(model).unit, CorpusOptions(model.corpus_documents), joins_windows=True)

    def label(self, text: Prepared, keep: Sequence[str] = (), min_confidence: float = 0.0) -> Labelled:
        text = in_language(text, self.language)
        texts, document = self._units.with_documents(text)
        offsets = np.searchsorted(document, np.arange(len(text.documents) + 1))
        columns = text_schema(keep)
        if not len(texts):
            return Labelled(columns.empty_table(), offsets, {})
        scored = self._score(Items((texts["text"].to_pylist(),)))
        answers = self._classifier.decided(scored)
        assert answers.confidence is not None
        confidence = answers.confidence.round(4) * (scored.unlisted <= 0)
        abstains = (confidence < min_confidence) | (scored.unlisted > 0)
        own = {
            "id": to_hex(texts["id"].to_numpy()),
            "label": pa.array(answers.task.labels).take(pa.array(answers.values, mask=abstains)),
            "confidence": confidence.astype(np.float32),
            "round": np.full(len(texts), self._model.round),
            "origin": pa.repeat("classifier", len(texts)),
        } | kept_columns(texts, keep)
        table = pa.table({name: own[name] if name in own else texts[name] for name in columns.names})
        return Labelled(table.cast(columns).combine_chunks(), offsets, {})

    def warm(self) -> None:
        self._score(Items((["The bank."],)))
