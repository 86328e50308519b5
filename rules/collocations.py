"""A word's decision list, in words. Features are stored as hashes, so they are looked for in the labelled rows."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.analysis.features import COLLOCATIONS, template_names
from sensegrow.bootstrap.learners.decision_list import entry_class, entry_strength
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.prepared import prepare_texts


@dataclass(frozen=True)
class Collocation:
    strength: float  # log odds
    context: str  # such as "river _", or "loan nearby"
    sense: str


def decision_list(tagger: Tagger, group: int, labels: pa.Table) -> list[Collocation]:
    """A word's collocations, strongest first. One that no sentence of its rows, `labels`, shows is left out."""
    known, _, entries = tagger.classifier.weights(group)
    if not entries.any() or len(labels) == 0:
        return []
    text = prepare_texts(labels["text"].combine_chunks(), tagger.language)
    start, stop = text.token_spans(np.arange(len(labels)), labels["start"].to_numpy(), labels["end"].to_numpy())
    reader = tagger.read(text).reader
    listed = []
    contexts = reader.contexts(start, stop)
    features = np.hstack([contexts.local[:, :COLLOCATIONS], contexts.words])
    seen, first = np.unique(features, return_index=True)
    for place in np.flatnonzero((entries > 0) & np.isin(known, seen)):
        row, column = divmod(first[np.searchsorted(seen, known[place])], features.shape[1])
        if column < COLLOCATIONS:
            context = template_names(text, start[row], stop[row])[column]
        else:
            token = reader.word_tokens(start[row], stop[row])[column - COLLOCATIONS]
            context = f"{text.spelling.folded[text.tokens.type[token]]} nearby"
        sense = tagger.inventory.sense[tagger.inventory.sense_offsets[group] + entry_class(entries[place])]
        listed.append(Collocation(float(entry_strength(entries[place])), context, str(sense)))
    return sorted(listed, key=lambda each: (-each.strength, each.context))
