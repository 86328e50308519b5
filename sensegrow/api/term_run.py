"""A run of `grow --terms` in Python: tag text with a terminology's concepts, and score that on gold documents."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sensegrow.api import frames
from sensegrow.api.frames import Path, Table
from sensegrow.api.labels import Label, TaggedText
from sensegrow.api.run import Run
from sensegrow.api.spooling import table_file
from sensegrow.api.text_tagger import Explained, Sense, Span
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter, UnusedInput
from sensegrow.bootstrap.corpus.documents import Document, encodable, windows
from sensegrow.bootstrap.tagging.explanation import Reason
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.terms.evaluation import MentionScores, PredictedMention, score_mentions
from sensegrow.bootstrap.tasks.terms.gold import GoldText, read_documents
from sensegrow.bootstrap.tasks.terms.linking import ORIGINS, Linker, Links, describe
from sensegrow.bootstrap.text.prepared import prepare

_NO_MENTION = "it is unlikely to be a mention of any one concept"


def score_on_gold(linker: Linker, path: str, reporter: Reporter) -> tuple[MentionScores, list[PredictedMention]]:
    """Read a file of gold documents, and return a linker's scores and its mentions there."""
    gold = GoldText.of(read_documents(path, UnusedInput(reporter.warn)), linker.terminology, linker.language)
    if note := gold.unknown_note(path):
        reporter.warn(f"{note}. They count as missed")
    return score_mentions(linker, gold)


class MentionTagger:
    """A loaded model that finds concepts in strings. Any number of threads may share one."""

    def __init__(self, model: Model) -> None:
        self.linker = Linker.load(model, model.round)

    def _labels(self, texts: Sequence[str], min_confidence: float) -> tuple[Links, list[tuple[int, Label]]]:
        """Link some texts. Return the links, and the label of each span that is shown, with the index of its text."""
        terminology = self.linker.terminology
        parts = [(index, window) for index, text in enumerate(texts) for window in windows(Document(encodable(text)))]
        links = self.linker.link(prepare([window for _, window in parts], self.linker.language))
        candidates = links.scored.candidates
        spans = np.flatnonzero(links.is_shown)
        places = links.positions(spans)
        ends = places.doc_start + places.ends() - places.start
        names = terminology.name.take(places.occurrences.group).to_pylist()
        ids = terminology.id.take(candidates.concept).to_pylist()
        probabilities = links.probability.round(6).tolist()
        offsets = candidates.offsets.tolist()
        labels = []
        columns = spans.tolist(), places.document.tolist(), places.doc_start.tolist(), ends.tolist(), names
        for span, window, start, end, name in zip(*columns, strict=True):
            index = parts[window][0]
            confidence = round(float(links.confidence[span]), 4) if links.is_mention[span] else 0.0
            concept = int(links.concept[span])
            is_given = links.is_mention[span] and confidence >= min_confidence
            rivals = slice(offsets[span], offsets[span + 1])
            label = Label(
                texts[index][start:end],
                start,
                end,
                name,
                "n",
                str(terminology.id[concept]) if is_given else None,
                confidence,
                ORIGINS[links.origin[span]],
                describe(terminology, concept) if is_given else None,
                probabilities=dict(zip(ids[rivals], probabilities[rivals], strict=True)),
            )
            labels.append((index, label))
        return links, labels

    def tag(self, texts: Sequence[str], min_confidence: float) -> list[TaggedText]:
        """Return the labels of each text, by their starts and the longer first. A rejected match has no sense."""
        tagged = [TaggedText((), text) for text in texts]
        for index, label in self._labels(texts, min_confidence)[1]:
            tagged[index].append(label)
        return tagged

    def tag_spans(
        self, texts: Sequence[str], spans: Sequence[Sequence[Span]], min_confidence: float
    ) -> list[TaggedText]:
        """Return one label for each given span of each text. One that is no match gets no sense and no origin."""
        chosen = []
        for text, tagged, text_spans in zip(texts, self.tag(texts, min_confidence), spans, strict=True):
            found = {(label.start, label.end): label for label in tagged}
            blanks = (
                Label(text[start:end], start, end, text[start:end], "", None, 0.0, "") for start, end in text_spans
            )
            chosen.append(TaggedText((found.get((blank.start, blank.end), blank) for blank in blanks), text))
        return chosen

    def explain(self, text: str) -> list[Explained]:
        """Label a text, and split each match's log odds against being no mention into its features."""
        links, labels = self._labels([text], 0)
        best = links.best[links.is_shown]
        features = links.scored.features(best)
        weights = self.linker.scorer.evidence.weights
        explained = []
        for row, (_, label) in enumerate(labels):
            lead = float(links.scored.log_odds[best[row]])
            parts = {name: weights.get(name, 0) * float(values[row]) for name, values in features.items()}
            parts["answers about this name"] = lead - sum(parts.values())
            reasons = [Reason("feature", name, round(part, 3)) for name, part in parts.items() if abs(part) >= 0.005]
            reasons.sort(key=lambda reason: -abs(reason.log_odds))
            is_given = label.origin in ("seed", "review")
            why = Explained(label, "other", round(lead, 3), reasons, None if label.sense else _NO_MENTION)
            explained.append(replace(why, rival=None, lead=0.0, reasons=[]) if is_given else why)
        return explained


class TermRun(Run):
    """A run of a terminology. A label's `sense` is a concept's id, and its `lemma` the name that matched."""

    def __init__(self, path: str | None, model: Model) -> None:
        self.path = path
        self._mentions = MentionTagger(model)
        self._strings = self._mentions

    def senses(self, word: str | None = None) -> list[Sense]:
        """List the concepts that a name may mean, the likeliest first; or all the concepts."""
        linker = self._mentions.linker
        terminology = linker.terminology
        concepts = range(len(terminology)) if word is None else linker.scorer.concepts_named([word])[0]
        if not concepts:
            raise InputError(f'no concept has the name "{word}", in any form; senses() lists them all')
        return [
            Sense(
                str(terminology.preferred_name[concept]),
                None,
                str(terminology.id[concept]),
                describe(terminology, concept),
                None,
            )
            for concept in concepts
        ]

    def evaluate(self, gold: Table, keys: Path | None = None, **options: Any) -> MentionScores:  # type: ignore[override]
        """Score the model on documents with their mentions, as `evaluate --json` does."""
        if keys is not None or options:
            raise InputError(
                f"{next(iter(options), 'keys')}= is for word senses, and not for a terminology; leave it out"
            )
        with table_file(gold, "gold", frames.sense_rows) as path:
            return score_on_gold(self._mentions.linker, path, Reporter())[0]
