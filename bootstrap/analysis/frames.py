"""What stands round a verb, and how well that suits each sense's frames in WordNet: "Somebody ----s that CLAUSE"."""

from enum import IntEnum

import numpy as np

from ..core.arrays import Array, find
from ..core.kernels.indexing import gather
from ..core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..knowledge.database import KnowledgeBase
from ..text.language import Inflection
from .analysis import Analysis, Frames
from .expressions import Neighbourhood
from .written import Case

_WEIGHT = 0.57  # chosen on semeval2007 and semeval2015, by the likelihood of the gold senses
_FEWEST_EXAMPLES = 1000
_MOST_HELPERS = 2  # between a subject and its verb


class Complement(IntEnum):
    NOTHING = 0
    OBJECT = 1
    PREPOSITION = 2
    CLAUSE = 3
    INFINITIVE = 4
    GERUND = 5
    ADJECTIVE = 6
    PASSIVE = 7


class Subject(IntEnum):
    UNKNOWN = 0
    SOMETHING = 1
    SOMEBODY = 2


def frame_name(frame: int) -> str:
    """A value of `verb_frames` for people, such as "somebody _ object"."""
    subject, complement = divmod(frame, len(Complement))
    return f"{Subject(subject).name if subject else ''} _ {Complement(complement).name}".strip().lower()


def _by_spelling(analysis: Analysis) -> Array:
    """The complement that each type starts, as far as it is no matter of its part of speech."""
    spelling = analysis.text.spelling
    words = analysis.text.language.words
    unknown = spelling.letter & (analysis.written.type_form < 0) & ~spelling.among(words.closed)
    starts = {
        Complement.CLAUSE: spelling.among(words.clause_openers),
        Complement.INFINITIVE: spelling.among(words.before_infinitives),
        Complement.PREPOSITION: spelling.among(words.prepositions),
        Complement.OBJECT: spelling.among(words.determiners | words.objects) | spelling.digit | unknown,
    }
    return np.select(list(starts.values()), list(starts), Complement.NOTHING).astype(np.int8)


def _complements(analysis: Analysis, start: Array, stop: Array) -> Array:
    """The `Complement` of each verb."""
    text = analysis.text
    words = analysis.words
    lists = analysis.text.language.words
    after = stop + (words.pos.take(stop, mode="clip") == ADVERB)
    inside = after < text.sentence_offsets[text.sentence.take(start) + 1]
    after = after.clip(max=len(words.pos) - 1)
    spelled = gather(_by_spelling(analysis), text.tokens.type.take(after))
    pos = words.pos.take(after)
    second = words.pos.take(after + 1, mode="clip")
    tests = {
        Complement.PREPOSITION: (spelled == Complement.INFINITIVE) & (second != VERB),
        Complement.GERUND: (pos == VERB) & (words.tag.take(after) == Inflection.VERB_ING),
        Complement.ADJECTIVE: (pos == ADJECTIVE) & (second != NOUN) & (second != ADJECTIVE),
        Complement.OBJECT: (spelled == Complement.NOTHING) & ((pos == NOUN) | (pos == ADJECTIVE)),
    }
    found = np.select(list(tests.values()), np.array(list(tests), np.int8), spelled) * inside

    past = np.flatnonzero(words.tag.take(start) == Inflection.VERB_ED)
    near = Neighbourhood(analysis.written, words, start[past])
    before = start[past] - 1
    before -= words.pos.take(before) == ADVERB
    is_passive = near.has(before, text.spelling.among(lists.before_passives))
    found[past[is_passive | near.has(after[past], text.spelling.among(lists.after_passives))]] = Complement.PASSIVE
    return found


def _subjects(analysis: Analysis, start: Array) -> Array:
    """The `Subject` of each verb, by the word before it and its helpers."""
    text = analysis.text
    words = analysis.words
    lists = analysis.text.language.words
    spelling = analysis.text.spelling
    before = (start - 1).clip(0)
    helps = spelling.among(lists.helpers)
    for _ in range(_MOST_HELPERS):
        before -= (gather(helps, text.tokens.type.take(before)) | (words.pos.take(before) == ADVERB)) & (before > 0)
    pronouns = spelling.values(
        dict.fromkeys(lists.things, Subject.SOMETHING) | dict.fromkeys(lists.people, Subject.SOMEBODY)
    )
    subject = gather(pronouns.clip(0).astype(np.int8), text.tokens.type.take(before))
    entry = words.entry.take(before)
    is_noun = words.pos.take(before) == NOUN
    is_named = analysis.written.case.take(before) == Case.CAPITAL
    subject += is_noun * (subject == 0) * (Subject.SOMETHING + analysis.lexicon.entries.is_animate.take(entry))
    subject[is_named & (entry < 0)] = Subject.SOMEBODY
    return subject * (before >= text.sentence_offsets[text.sentence.take(start)]) * (before < start)


def verb_frames(analysis: Analysis, start: Array, stop: Array) -> Array:
    """For each verb, `subject * len(Complement) + complement`."""
    complement = _complements(analysis, start, stop)
    return _subjects(analysis, start) * (complement != Complement.PASSIVE) * np.int8(len(Complement)) + complement


def _log_ratios(features: Array, shown: Array, seen: Array) -> Array:
    """(classes, kinds): log P(class | kind) / P(class), from examples of the kinds `shown` with the classes `seen`."""
    from sklearn.linear_model import LogisticRegression  # slow to import, and tagging never needs it

    model = LogisticRegression(max_iter=300).fit(features[shown], seen)
    return (model.predict_log_proba(features) - np.log(np.bincount(seen) / len(seen))).T


def fit_frames(wordnet: KnowledgeBase, examples: Analysis, synset: Array) -> Frames:
    """Learn from WordNet's examples what each frame and supersense says. `synset` is that of each example."""
    verbs = examples.units[wordnet.pos[examples.units.value] == VERB]
    keys = wordnet.sense_entry.astype(np.int64) << 32 | wordnet.synset
    order = np.argsort(keys)
    shown = find(keys[order], verbs.value.astype(np.int64) << 32 | synset[examples.text.document[verbs.start]])
    verbs = verbs[shown >= 0]
    sense = order[shown[shown >= 0]]
    subject, complement = np.divmod(verb_frames(examples, verbs.start, verbs.stop), len(Complement))
    if wordnet.frames is None or len(sense) < _FEWEST_EXAMPLES or len(np.unique(complement)) < len(Complement):
        return Frames()
    kinds, kind = np.unique(wordnet.frames << 8 | wordnet.supersense * (wordnet.frames > 0), return_inverse=True)
    files = np.unique(kinds & 0xFF)
    features = np.hstack([kinds[:, None] >> np.arange(8, 48) & 1, kinds[:, None] & 0xFF == files])
    by_subject = np.zeros((len(Subject), 1, len(kinds)))
    by_subject[1:, 0] = _log_ratios(features, kind[sense[subject > 0]], subject[subject > 0] - 1)
    log_odds = (by_subject + _log_ratios(features, kind[sense], complement)).reshape(-1, len(kinds))
    return Frames(kind.astype(np.int16), (_WEIGHT * log_odds * (kinds > 0)).astype(np.float32))
