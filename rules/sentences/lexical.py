"""Put another word in the place of one whose sense is tagged: a synonym, a hypernym or an antonym."""

from collections.abc import Iterable, Iterator, Sequence

from sensegrow.bootstrap.core.parts_of_speech import ADJECTIVE, NOUN, VERB
from sensegrow.bootstrap.knowledge.database import Relation
from sensegrow.bootstrap.tasks.sentences.overlap import is_negation
from sensegrow.bootstrap.tasks.sentences.relations import Relations
from sensegrow.bootstrap.text import english
from sensegrow.bootstrap.text.language import Inflection

from .words import Word, replaced

# Under one of these, what holds for a dog need not hold for an animal.
_UNIVERSAL = frozenset(("all", "every", "each", "any", "only", "few", "most", "if", "unless", "first", "last", "best"))
_KEPT = english.NOT_CONTEXT | _UNIVERSAL
_NOUNS = (Inflection.NOUN, Inflection.PLURAL)
_TOP_NOUNS = 3  # the lexicographer file of "entity", "object" and their like


class Substitutes:
    """Each rule gives the new sentence and the confidence of the sense, for the surest word that it can replace."""

    def __init__(self, relations: Relations) -> None:
        self._relations = relations
        self._wordnet = relations.wordnet

    def _names(self, synsets: Iterable[int], pos: int) -> Iterator[str]:
        """The lemmas that a reader would take to mean these synsets: it is their first sense, and is in use."""
        wordnet = self._wordnet
        for synset in sorted(synsets):
            for lemma in filter(str.islower, wordnet.words[synset].as_py()):
                for first in (
                    wordnet.sense_offsets[entry] for entry in wordnet.entries(lemma) if wordnet.pos[entry] == pos
                ):
                    if (
                        wordnet.synset[first] == synset
                        and wordnet.count[first]
                        and wordnet.supersense[first] != _TOP_NOUNS
                    ):
                        yield lemma

    def _inflected(self, lemma: str, pos: int, tag: Inflection | None) -> str | None:
        """The lemma's form for a tag; None where that is in doubt, as between "took" and "taken"."""
        forms = [form for form, own in self._wordnet.forms(lemma, pos).items() if own == tag]
        usable = len(forms) == 1 and tag != Inflection.COMPARED and (pos == NOUN or "_" not in lemma)
        return forms[0].replace("_", " ") if usable else None

    def _swap(self, words: Sequence[Word], parts: Sequence[int], relation: Relation | None) -> tuple[str, float] | None:
        wordnet = self._wordnet
        for place in sorted(range(len(words)), key=lambda at: -words[at].confidence):
            word = words[place]
            after = words[place + 1 : place + 2]
            if (
                word.sense < 0
                or word.folded in _KEPT
                or not word.written.isalpha()
                or "-" in "".join(each.gap for each in (word, *after))
            ):
                continue
            pos = int(wordnet.pos[wordnet.sense_entry[word.sense]])
            synset = int(wordnet.synset[word.sense])
            if pos not in parts or (pos == NOUN and any(each.tag in _NOUNS for each in after)):
                continue
            if pos == VERB and any(each.folded in english.PREPOSITIONS | english.PARTICLES for each in after):
                continue  # another verb takes another preposition
            if relation == Relation.ANTONYM and wordnet.words[synset][0].as_py() != word.lemma:
                continue  # an antonym is a word's, and as a rule that of its synset's first
            synsets = frozenset([synset]) if relation is None else self._relations.linked(frozenset([synset]), relation)
            for lemma in self._names(synsets, pos):
                if word.lemma not in lemma.split("_") and (form := self._inflected(lemma, pos, word.tag)):
                    return replaced(words, place, form), word.confidence
        return None

    def synonym(self, words: Sequence[Word]) -> tuple[str, float] | None:
        return self._swap(words, (NOUN, VERB, ADJECTIVE), None)

    def hypernym(self, words: Sequence[Word]) -> tuple[str, float] | None:
        if any(
            is_negation(word.folded) or word.folded in _UNIVERSAL or word.tag == Inflection.COMPARED for word in words
        ):
            return None
        return self._swap(words, (NOUN,), Relation.HYPERNYM)

    def antonym(self, words: Sequence[Word]) -> tuple[str, float] | None:
        if any(is_negation(word.folded) for word in words):
            return None
        return self._swap(words, (VERB, ADJECTIVE), Relation.ANTONYM)
