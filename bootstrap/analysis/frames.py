"""Detect a verb's subject and complement, and score them against WordNet's frames: "Somebody ----s that CLAUSE"."""

from enum import IntEnum

import numpy as np

from ..core.arrays import Floats, Ints, find, first_true
from ..core.kernels.indexing import gather
from ..core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..knowledge.database import KnowledgeBase
from ..text.language import Inflection
from .analysis import Analysis, Frames
from .expressions import Neighbourhood
from .written import Case

_WEIGHT = 0.57  # chosen on semeval2007 and semeval2015, by the likelihood of the gold senses
_MIN_EXAMPLES = 1000
_MAX_AUXILIARIES = 2  # and adverbs, between a subject and its verb


class Complement(IntEnum):
    """The kind of phrase that follows a verb, or `PASSIVE` for a verb in the passive voice."""

    NOTHING = 0
    OBJECT = 1
    PREPOSITION = 2
    CLAUSE = 3
    INFINITIVE = 4
    GERUND = 5
    ADJECTIVE = 6
    PASSIVE = 7


class Subject(IntEnum):
    """Whether a verb's subject is animate."""

    UNKNOWN = 0
    SOMETHING = 1
    SOMEBODY = 2


def frame_name(frame: int) -> str:
    """Describe a value of `verb_frames` for display, such as "somebody _ object"."""
    subject, complement = divmod(frame, len(Complement))
    return f"{Subject(subject).name if subject else ''} _ {Complement(complement).name}".strip().lower()


def _type_complements(analysis: Analysis) -> Ints:
    """Return the `Complement` that each token type starts, judging by its spelling and not its part of speech."""
    spelling = analysis.text.spelling
    words = analysis.text.language.words
    unknown = spelling.letter & (analysis.written.type_form < 0) & ~spelling.among(words.closed)
    starts = {
        Complement.CLAUSE: spelling.among(words.clause_openers),
        Complement.INFINITIVE: spelling.among(words.before_infinitives),
        Complement.PREPOSITION: spelling.among(words.prepositions),
        Complement.OBJECT: spelling.among(words.determiners | words.objects) | spelling.digit | unknown,
    }
    return first_true(starts, np.full(len(unknown), Complement.NOTHING, np.int8))


def _complements(analysis: Analysis, start: Ints, stop: Ints) -> Ints:
    """Return the `Complement` of the verb at each token span."""
    text = analysis.text
    words = analysis.words
    lists = analysis.text.language.words
    after = stop + (words.pos.take(stop, mode="clip") == ADVERB)
    inside = after < text.sentence_offsets[text.sentence.take(start) + 1]
    after = after.clip(max=len(words.pos) - 1)
    spelled = gather(_type_complements(analysis), text.tokens.type.take(after))
    pos = words.pos.take(after)
    second = words.pos.take(after + 1, mode="clip")
    tests = {
        Complement.PREPOSITION: (spelled == Complement.INFINITIVE) & (second != VERB),
        Complement.GERUND: (pos == VERB) & (words.tag.take(after) == Inflection.VERB_ING),
        Complement.ADJECTIVE: (pos == ADJECTIVE) & (second != NOUN) & (second != ADJECTIVE),
        Complement.OBJECT: (spelled == Complement.NOTHING) & ((pos == NOUN) | (pos == ADJECTIVE)),
    }
    complement = first_true(tests, spelled) * inside

    past = np.flatnonzero(words.tag.take(start) == Inflection.VERB_ED)
    near = Neighbourhood(analysis.written, words, start[past])
    before = start[past] - 1
    before -= words.pos.take(before) == ADVERB
    is_passive = near.has(before, text.spelling.among(lists.before_passives))
    complement[past[is_passive | near.has(after[past], text.spelling.among(lists.after_passives))]] = Complement.PASSIVE
    return complement


def _subjects(analysis: Analysis, start: Ints) -> Ints:
    """Return the `Subject` of each verb, judging by the word before it and before any auxiliaries or adverbs."""
    text = analysis.text
    words = analysis.words
    lists = analysis.text.language.words
    spelling = analysis.text.spelling
    before = (start - 1).clip(0)
    is_auxiliary = spelling.among(lists.helpers)
    for _ in range(_MAX_AUXILIARIES):
        before -= (gather(is_auxiliary, text.tokens.type.take(before)) | (words.pos.take(before) == ADVERB)) & (
            before > 0
        )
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


def verb_frames(analysis: Analysis, start: Ints, stop: Ints) -> Ints:
    """Encode the subject and complement of the verb at each span, as `subject * len(Complement) + complement`."""
    complement = _complements(analysis, start, stop)
    return _subjects(analysis, start) * (complement != Complement.PASSIVE) * np.int8(len(Complement)) + complement


def _log_ratios(features: Ints, example_groups: Ints, classes: Ints) -> Floats:
    """Estimate (classes, groups) log(P(class | group) / P(class)) for groups of verb senses, by logistic regression.

    `features` has a row per group. `example_groups` and `classes` give each training example's group and class.
    """
    from sklearn.linear_model import LogisticRegression  # slow to import, and tagging never needs it

    model = LogisticRegression(max_iter=300).fit(features[example_groups], classes)
    return (model.predict_log_proba(features) - np.log(np.bincount(classes) / len(classes))).T


def fit_frames(wordnet: KnowledgeBase, examples: Analysis, synset: Ints) -> Frames:
    """Learn from WordNet's examples how a verb sense's frames and supersense predict its subject and complement.

    `synset` gives the synset of each example.
    """
    verbs = examples.units[wordnet.pos[examples.units.value] == VERB]
    keys = wordnet.sense_entry.astype(np.int64) << 32 | wordnet.synset
    order = np.argsort(keys)
    match = find(keys[order], verbs.value.astype(np.int64) << 32 | synset[examples.text.document[verbs.start]])
    verbs = verbs[match >= 0]
    sense = order[match[match >= 0]]
    subject, complement = np.divmod(verb_frames(examples, verbs.start, verbs.stop), len(Complement))
    if wordnet.frames is None or len(sense) < _MIN_EXAMPLES or len(np.unique(complement)) < len(Complement):
        return Frames()
    groups, sense_group = np.unique(
        wordnet.frames << 8 | wordnet.supersense * (wordnet.frames > 0), return_inverse=True
    )
    supersenses = np.unique(groups & 0xFF)
    features = np.hstack([groups[:, None] >> np.arange(8, 48) & 1, groups[:, None] & 0xFF == supersenses])
    by_subject = np.zeros((len(Subject), 1, len(groups)))
    by_subject[1:, 0] = _log_ratios(features, sense_group[sense[subject > 0]], subject[subject > 0] - 1)
    log_odds = (by_subject + _log_ratios(features, sense_group[sense], complement)).reshape(-1, len(groups))
    return Frames(sense_group.astype(np.int16), (_WEIGHT * log_odds * (groups > 0)).astype(np.float32))
