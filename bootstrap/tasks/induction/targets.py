"""The words to induce senses for, and the marked instances of them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.errors import InputError
from ...core.parts_of_speech import NOUN
from ...corpus.documents import Document
from ...evidence.model_parts import LEXICON, WORDNET
from ...inventory.instances import Gold
from ...inventory.inventory import ANY_POS, Inventory
from ...inventory.occurrences import Occurrences
from ...inventory.table import SenseRow
from ...knowledge.database import as_lemma
from ...tagging.model import Model
from ...tagging.targets import parse_word, read_as
from ...text.language import Language
from ...text.prepared import Prepared, prepare


def _target(word: str, language: Language) -> SenseRow:
    forms = [form.strip() for form in word.split("|") if form.strip()]
    if not forms or not all(re.search(r"\w", form) for form in forms):
        raise InputError(f'--words "{word}" holds no word; write such as java,spark or "GM|General Motors"')
    lemma, pos = parse_word(language.orthography.lemma(forms[0]))
    forms[0] = forms[0] if pos is None else forms[0][:-2]
    written = dict.fromkeys(language.spellings(forms))
    return SenseRow(lemma, ANY_POS if pos is None else pos, lemma, forms=tuple(written))


def _marked_words(gold: Gold, model: Model) -> list[tuple[str, int]]:
    """The lemma and part of speech of each instance. A missing lemma is the one that the marked form is read as."""
    wordnet = model.load(WORDNET)
    lexicon = model.load(LEXICON)
    lemmas = {}
    for written in {as_lemma(gold.target(instance)) for instance in gold.instances if instance.lemma is None}:
        entries = [] if wordnet.entries(written) else read_as(lexicon, written)
        lemmas[written] = str(wordnet.lemma[entries[0]]) if entries else written
    return [
        (instance.lemma or lemmas[as_lemma(gold.target(instance))], ANY_POS if instance.pos is None else instance.pos)
        for instance in gold.instances
    ]


def choose_targets(words: Sequence[str], gold: Gold | None, model: Model) -> list[SenseRow]:
    """The words to cluster, in an inventory's order. A lemma that once has no part of speech is one word for all."""
    language = model.load(WORDNET).language
    by_lemma: dict[str, dict[int, SenseRow]] = defaultdict(dict)
    for target in (_target(word, language) for word in words):
        by_lemma[target.lemma].setdefault(target.pos, target)
    for lemma, pos in dict.fromkeys(_marked_words(gold, model) if gold else ()):
        forms = () if lemma in language.words.closed else tuple(language.spellings([lemma.replace("_", " ")]))
        by_lemma[lemma].setdefault(pos, SenseRow(lemma, pos, lemma, forms=forms))
    return [own[pos] for _, own in sorted(by_lemma.items()) for pos in ([ANY_POS] if ANY_POS in own else sorted(own))]


@dataclass(frozen=True)
class Marked:
    """The instances of `--examples`, each in a document that has its id."""

    text: Prepared
    occurrences: Occurrences

    @staticmethod
    def of(gold: Gold, source: str, model: Model, inventory: Inventory, kept_fields: int = 0) -> "Marked":
        text = prepare(
            [
                Document(gold.documents[instance.document], source, instance.id, (None,) * kept_fields)
                for instance in gold.instances
            ],
            model.load(LEXICON).language,
        )
        spans = np.array([(number, each.start, each.end) for number, each in enumerate(gold.instances)]).T
        start, stop = text.token_spans(*spans)
        words = _marked_words(gold, model)
        group = np.array(
            [inventory.groups(lemma, None if pos == ANY_POS else pos)[0] for lemma, pos in words], np.int32
        )
        pos = np.array([NOUN if pos == ANY_POS else pos for _, pos in words], np.int8)
        stop = np.minimum(stop, text.sentence_offsets[text.sentence[start] + 1])
        return Marked(text, Occurrences(start, stop, group, pos))
