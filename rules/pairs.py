"""Built-in rules that make a labelled sentence pair, for paraphrase or entailment, by rewriting one sentence."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from sensegrow.bootstrap.core.parts_of_speech import ADJECTIVE, NOUN, VERB
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.knowledge.database import Relation
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.comparison import Relations, is_negation
from sensegrow.bootstrap.tasks.sentences.tables import PARAPHRASE, LabelScheme, require_positive
from sensegrow.bootstrap.text import english
from sensegrow.bootstrap.text.language import Inflection

from . import rewriting
from .rewriting import NOUN_TAGS, SentenceWord, read_words, replaced

# For each rule: whether its pair is a paraphrase, and the entailment relation from the sentence to its rewriting.
PAIR_RULES = {
    "synonym": (True, "entail"),
    "hypernym": (False, "entail"),
    "antonym": (False, "contradict"),
    "negation": (False, "contradict"),
    "passive": (True, "entail"),
    "scrambled": (False, "neutral"),
}
_MAX_CONFIDENCE = 0.95  # of a made pair. It is an estimate, and was not measured.
_MAX_TOKENS = 40  # a longer sentence is not rewritten
# In the scope of one of these words, what holds for a dog need not hold for an animal.
_UNIVERSAL = frozenset(("all", "every", "each", "any", "only", "few", "most", "if", "unless", "first", "last", "best"))
_NEVER_REPLACED = english.NOT_CONTEXT | _UNIVERSAL
_TOP_NOUNS = 3  # the lexicographer file of "entity", "object" and their like

Rewrite = Callable[[Sequence[SentenceWord]], tuple[str, float] | None]


def rule_labels(task: LabelScheme, names: Sequence[str]) -> dict[str, int]:
    """Map each named rewriting rule to the index of the label that its pairs get in `task`, if there is one."""
    if task.name == PARAPHRASE:
        return {name: require_positive(task) if PAIR_RULES[name][0] else 1 - require_positive(task) for name in names}
    named = {
        stem: index
        for index, label in enumerate(task.labels)
        for stem in ("entail", "contradict", "neutral")
        if label.lower().startswith(stem)
    }
    if len(task.labels) == 2 and list(named) == ["entail"]:  # such as entailment and not_entailment
        named |= dict.fromkeys(("contradict", "neutral"), 1 - named["entail"])
    return {name: named[PAIR_RULES[name][1]] for name in names if PAIR_RULES[name][1] in named}


@dataclass(frozen=True)
class MadePair:
    """A sentence as a rule rewrote it, which forms a paraphrase or entailment pair with the original."""

    sentence: int  # index into the texts that were given
    rule: str
    text: str
    confidence: float


def _certain(rewrite: Callable[[Sequence[SentenceWord]], str | None]) -> Rewrite:
    """Wrap a rewriting that depends on no tagged sense, so that its result has a confidence of 1."""

    def with_confidence(words: Sequence[SentenceWord]) -> tuple[str, float] | None:
        text = rewrite(words)
        return (text, 1.0) if text else None

    return with_confidence


class PairMaker:
    """Applies the named pair rules to sentences. The model must tag WordNet's own senses."""

    def __init__(self, model: Model, names: Sequence[str]) -> None:
        self._tagger = model.load_tagger()
        self._wordnet = model.load(WORDNET)
        substitutes = WordSubstituter(Relations(self._wordnet, self._tagger.lexicon))
        rules: dict[str, Rewrite] = {
            "synonym": substitutes.synonym,
            "hypernym": substitutes.hypernym,
            "antonym": substitutes.antonym,
            "negation": _certain(rewriting.negation),
            "passive": _certain(partial(rewriting.passive, wordnet=self._wordnet)),
            "scrambled": _certain(rewriting.scrambled),
        }
        self._rules = {name: rules[name] for name in names}

    def __call__(self, texts: list[str]) -> Iterator[MadePair]:
        for index, words in enumerate(read_words(texts, self._tagger, self._wordnet)):
            if not 0 < len(words) <= _MAX_TOKENS:
                continue
            for name, rewrite in self._rules.items():
                rewritten = rewrite(words)
                if rewritten:
                    text, confidence = rewritten
                    yield MadePair(index, name, text, _MAX_CONFIDENCE * confidence)


class WordSubstituter:
    """Replaces one word of a sentence by a synonym, a hypernym or an antonym of its tagged sense.

    It takes the most confidently tagged word that can be replaced, and returns the new sentence and that confidence.
    """

    def __init__(self, relations: Relations) -> None:
        self._relations = relations
        self._wordnet = relations.wordnet

    def _clear_lemmas(self, synsets: Iterable[int], pos: int) -> Iterator[str]:
        """Yield the lower-case lemmas of these synsets whose first WordNet sense is that synset, and has a count.

        A reader would take such a lemma in the intended sense.
        """
        wordnet = self._wordnet
        for synset in sorted(synsets):
            for lemma in filter(str.islower, wordnet.words[synset].as_py()):
                for entry in wordnet.entries(lemma):
                    first = wordnet.sense_offsets[entry]
                    is_first_sense = wordnet.pos[entry] == pos and wordnet.synset[first] == synset
                    if is_first_sense and wordnet.count[first] and wordnet.supersense[first] != _TOP_NOUNS:
                        yield lemma

    def _inflected(self, lemma: str, pos: int, tag: Inflection | None) -> str | None:
        """Inflect a lemma, or return None where the form is in doubt, as between "took" and "taken"."""
        forms = [form for form, form_tag in self._wordnet.forms(lemma, pos).items() if form_tag == tag]
        usable = len(forms) == 1 and tag != Inflection.COMPARED and (pos == NOUN or "_" not in lemma)
        return forms[0].replace("_", " ") if usable else None

    def _swap(
        self, words: Sequence[SentenceWord], parts: Sequence[int], relation: Relation | None
    ) -> tuple[str, float] | None:
        wordnet = self._wordnet
        for index in sorted(range(len(words)), key=lambda position: -words[position].confidence):
            word = words[index]
            after = words[index + 1 : index + 2]
            if (
                word.sense < 0
                or word.folded in _NEVER_REPLACED
                or not word.written.isalpha()
                or "-" in "".join(other.gap for other in (word, *after))
            ):
                continue
            pos = int(wordnet.pos[wordnet.sense_entry[word.sense]])
            synset = int(wordnet.synset[word.sense])
            if pos not in parts or (pos == NOUN and any(other.tag in NOUN_TAGS for other in after)):
                continue
            if pos == VERB and any(other.folded in english.PREPOSITIONS | english.PARTICLES for other in after):
                continue  # another verb takes another preposition
            if relation == Relation.ANTONYM and wordnet.words[synset][0].as_py() != word.lemma:
                continue  # antonymy links words, and usually a synset's first word
            synsets = frozenset([synset]) if relation is None else self._relations.linked(frozenset([synset]), relation)
            for lemma in self._clear_lemmas(synsets, pos):
                form = None if word.lemma in lemma.split("_") else self._inflected(lemma, pos, word.tag)
                if form:
                    return replaced(words, index, form), word.confidence
        return None

    def synonym(self, words: Sequence[SentenceWord]) -> tuple[str, float] | None:
        return self._swap(words, (NOUN, VERB, ADJECTIVE), None)

    def hypernym(self, words: Sequence[SentenceWord]) -> tuple[str, float] | None:
        if any(
            is_negation(word.folded) or word.folded in _UNIVERSAL or word.tag == Inflection.COMPARED for word in words
        ):
            return None
        return self._swap(words, (NOUN,), Relation.HYPERNYM)

    def antonym(self, words: Sequence[SentenceWord]) -> tuple[str, float] | None:
        if any(is_negation(word.folded) for word in words):
            return None
        return self._swap(words, (VERB, ADJECTIVE), Relation.ANTONYM)
