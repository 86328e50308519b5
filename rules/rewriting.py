"""Read a sentence as tagged words, and rewrite its grammar.

There is no parser, so each rewriting takes only sentences of a plain shape, and returns None for any other.
"""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sensegrow.bootstrap.core.hashing import hash_text
from sensegrow.bootstrap.core.parts_of_speech import VERB
from sensegrow.bootstrap.knowledge.database import KnowledgeBase
from sensegrow.bootstrap.tagging.decisions import Abstention
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tasks.sentences.comparison import is_negation
from sensegrow.bootstrap.text import english
from sensegrow.bootstrap.text.language import Inflection
from sensegrow.bootstrap.text.prepared import prepare_texts

# The starts of words that take "a" despite their vowel, and of those that take "an" despite their consonant.
_VOWEL_LETTER_ONLY = ("eu", "one", "once", "uni", "use", "usu", "uti")
_SILENT_H = ("hour", "honest", "honor", "honour", "heir")

_BE = {"is": False, "are": False, "am": False, "was": True, "were": True}  # whether each form is in the past tense
_MODALS = frozenset(("will", "would", "can", "could", "should", "must"))
_PERFECT = ("has", "have", "had")
_DO = ("do", "does", "did")
_OBJECT_CASE = {"i": "me", "he": "him", "she": "her", "we": "us", "they": "them", "you": "you", "it": "it"}
_DETERMINERS = english.DETERMINERS - {"whose", "every", "each", "'s", "that"} | {"two", "three", "four", "five"}
NOUN_TAGS = (Inflection.NOUN, Inflection.PLURAL)
_FINITE_TAGS = (Inflection.VERB_S, Inflection.VERB_ED)
_PLURALS = ("people", "police", "cattle")
# Verbs that have no natural passive, and nouns that after a verb are adverbials rather than objects.
_NO_PASSIVE = re.compile(
    "be|have|become|seem|remain|stay|get|go|come|arrive|last|cost|weigh|measure|total|number|resemble|lack|suit|fit|"
    "mean|equal|stand|lie|live|die|turn|look|feel|sound|comprise|contain|include|feature|average|span|say"
)
_NO_OBJECT = re.compile("time|day|night|week|month|year|hour|minute|moment|morning|evening|way|lot|bit|home")
_MIN_WORDS_TO_SCRAMBLE = 5


@dataclass(frozen=True)
class SentenceWord:
    """A token of a sentence that is to be rewritten, with its inflection, lemma and WordNet sense."""

    written: str
    gap: str = " "  # the white space before it
    tag: Inflection | None = None  # None for a word that WordNet lacks
    lemma: str = ""
    sense: int = -1  # index into WordNet's senses; -1 in a multiword expression or a name
    confidence: float = 0.0

    @property
    def folded(self) -> str:
        return self.written.lower().replace("’", "'")

    def with_spelling(self, written: str) -> "SentenceWord":
        return dataclasses.replace(self, written=written)


def render(words: Sequence[SentenceWord]) -> str:
    """Join words back into a sentence, with their original spacing."""
    return "".join(word.gap + word.written for word in words).strip()


def _capitalised(written: str) -> str:
    return written[:1].upper() + written[1:]


def replaced(words: Sequence[SentenceWord], index: int, written: str) -> str:
    """Return the sentence with another word at `index`, keeping the capital and correcting "a" or "an" before it."""
    changed = list(words)
    is_upper = words[index].written[0].isupper()
    changed[index] = words[index].with_spelling(_capitalised(written) if is_upper else written)
    if index and words[index - 1].folded in ("a", "an"):
        vowel = written.startswith(_SILENT_H) or (written[0] in "aeiou" and not written.startswith(_VOWEL_LETTER_ONLY))
        changed[index - 1] = words[index - 1].with_spelling(words[index - 1].written[0] + ("n" if vowel else ""))
    return render(changed)


def read_words(texts: list[str], tagger: Tagger, wordnet: KnowledgeBase) -> Iterator[list[SentenceWord]]:
    """Yield the tagged words of each text. The tagger's inventory must be WordNet's own senses."""
    text = prepare_texts(texts)
    reading = tagger.read(text)
    analysis = reading.analysis
    tokens = text.tokens
    sense = np.full(len(tokens), -1)
    confidence = np.ones(len(tokens))
    units = analysis.units
    monosemous = units[(units.stop - units.start == 1) & (np.diff(wordnet.sense_offsets)[units.value] == 1)]
    sense[monosemous.start] = wordnet.sense_offsets[monosemous.value]
    occurrences = tagger.find(reading)
    decided = tagger.decide(reading, occurrences)
    is_decided = (occurrences.stop - occurrences.start == 1) & (decided.abstention == Abstention.NONE)
    sense[occurrences.start[is_decided]] = tagger.inventory.member[decided.sense[is_decided]]
    confidence[occurrences.start] = decided.confidence
    is_name = text.spelling.upper[tokens.type] & ~text.initial
    sense[is_name | wordnet.capitalised[sense]] = -1
    tag = analysis.words.tag
    entry = analysis.words.entry
    is_known = ((entry >= 0) | (tag > 0)) & ~is_name
    lemma = wordnet.lemma.take(entry.clip(0)).to_pylist()
    data = text.data.tobytes()
    for first, stop in pairwise(text.document_offsets.tolist()):
        yield [
            SentenceWord(
                data[tokens.start[token] : tokens.end[token]].decode(),
                data[tokens.end[token - 1] : tokens.start[token]].decode() if token > first else " ",
                Inflection(tag[token]) if is_known[token] else None,
                lemma[token] if is_known[token] and entry[token] >= 0 else "",
                int(sense[token]),
                float(confidence[token]),
            )
            for token in range(first, stop)
        ]


def _is_name(word: SentenceWord) -> bool:
    return word.tag is None and word.written[0].isupper() and word.folded not in english.NOT_CONTEXT


def _phrase_end(words: Sequence[SentenceWord], start: int) -> int | None:
    """Return the end index of the noun phrase at `start`, such as "the old man" or "a slice of bread", or None."""
    has_determiner = start < len(words) and words[start].folded in _DETERMINERS
    first = start + 1 if has_determiner else start
    end = first
    while end < len(words) and words[end].folded not in english.NOT_CONTEXT:
        if words[end].tag not in (*NOUN_TAGS, Inflection.ADJECTIVE) and not _is_name(words[end]):
            break
        end += 1
    if end == first or words[end - 1].tag == Inflection.ADJECTIVE:
        return None
    return _phrase_end(words, end + 1) if end < len(words) and words[end].folded == "of" else end


def _subject_end(words: Sequence[SentenceWord]) -> int | None:
    """Return the end index of the subject; None if there is none, if too little follows it, or in a question."""
    end = 1 if words[0].folded in _OBJECT_CASE else _phrase_end(words, 0)
    return end if end and end + 1 < len(words) and words[-1].written != "?" else None


def negation(words: Sequence[SentenceWord]) -> str | None:
    """Negate a sentence's main verb, or remove its "not"."""
    verb_index = _subject_end(words)
    if verb_index is None:
        return None
    verb = words[verb_index]
    following = words[verb_index + 1]
    negations = sum(is_negation(word.folded) for word in words)
    is_auxiliary = verb.folded in _BE or verb.folded in _MODALS
    if (is_auxiliary or verb.folded in (*_PERFECT, *_DO)) and following.folded == "not" and negations == 1:
        return render([*words[: verb_index + 1], *words[verb_index + 2 :]])
    if negations or following.folded in english.LIGHT - {"been", "be", "being", "very"}:
        return None
    if is_auxiliary or (verb.folded in _PERFECT and following.tag == Inflection.VERB_ED):
        negated = [verb.with_spelling("cannot")] if verb.folded == "can" else [verb, SentenceWord("not")]
    elif verb.tag in _FINITE_TAGS and following.folded != "by":
        if any(
            word.folded in (*_BE, "and", "but") for word in words[verb_index:]
        ):  # "A man named Lee was", "ran and hid"
            return None
        negated = [
            SentenceWord("does" if verb.tag == Inflection.VERB_S else "did"),
            SentenceWord("not"),
            SentenceWord(verb.lemma),
        ]
    else:
        return None
    return render([*words[:verb_index], *negated, *words[verb_index + 1 :]])


def _participle(lemma: str, wordnet: KnowledgeBase) -> str | None:
    forms = [form for form, tag in wordnet.forms(lemma, VERB).items() if tag == Inflection.VERB_ED]
    strong = [form for form in forms if form.endswith(("en", "wn", "rn", "ne", "ung", "unk", "um", "ain"))]
    if strong or wordnet.language.also_past(lemma):
        return strong[-1] if strong else lemma
    return forms[-1] if forms else None  # an irregular form comes after the regular one


def passive(words: Sequence[SentenceWord], wordnet: KnowledgeBase) -> str | None:
    """Make passive a sentence that is a subject, a verb, an object, and at most a prepositional phrase."""
    subject_end = _subject_end(words)
    if subject_end is None or any(is_negation(word.folded) for word in words):
        return None
    is_progressive = words[subject_end].folded in _BE and words[subject_end + 1].tag == Inflection.VERB_ING
    start = subject_end + 2 if is_progressive else subject_end + 1  # of the object
    verb = words[start - 1]
    if not (is_progressive or verb.tag in _FINITE_TAGS) or _NO_PASSIVE.fullmatch(verb.lemma):
        return None
    end = _phrase_end(words, start)
    participle = None if end is None else _participle(verb.lemma, wordnet)
    if not participle:
        return None
    subject = list(words[:subject_end])
    patient = list(words[start:end])
    rest = words[end:]
    head = next((patient[index - 1] for index, word in enumerate(patient) if word.folded == "of"), patient[-1])
    if _NO_OBJECT.fullmatch(head.lemma) or patient[0].folded in ("his", "her", "its", "their"):
        return None
    if rest and rest[0].folded not in english.PREPOSITIONS - {"by"} | {".", "!"}:
        return None
    if any(word.folded in (*_BE, "and", "but", ",") or word.tag in _FINITE_TAGS for word in rest):
        return None
    is_past = _BE[words[subject_end].folded] if is_progressive else verb.tag == Inflection.VERB_ED
    singular, plural = ("was", "were") if is_past else ("is", "are")
    auxiliaries = [plural if head.tag == Inflection.PLURAL or head.folded in _PLURALS else singular]
    if is_progressive:
        auxiliaries.append("being")
    first = subject[0]
    is_common_word = first.folded in _DETERMINERS or first.sense >= 0
    subject[0] = first.with_spelling(_OBJECT_CASE.get(first.folded, first.folded if is_common_word else first.written))
    middle = [SentenceWord(written) for written in (*auxiliaries, participle, "by")]
    text = render([*patient, *middle, *subject, *rest])
    return _capitalised(text) if first.written[0].isupper() else text


def scrambled(words: Sequence[SentenceWord]) -> str | None:
    """Shuffle a sentence's words, with a random seed that is the hash of the sentence."""
    indices = [index for index, word in enumerate(words) if word.written[0].isalnum()]
    if len({words[index].folded for index in indices}) < _MIN_WORDS_TO_SCRAMBLE:
        return None
    random = np.random.default_rng(hash_text(render(words)))
    mixed = list(words)
    while sum(one.folded != other.folded for one, other in zip(mixed, words, strict=True)) < _MIN_WORDS_TO_SCRAMBLE - 1:
        for index, source in zip(indices, random.permutation(indices), strict=True):
            mixed[index] = dataclasses.replace(words[source], gap=words[index].gap)
    return render(mixed)
