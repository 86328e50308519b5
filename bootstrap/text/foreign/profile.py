"""What is written down about one language. Every list is a string of words in lower case."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Profile:
    determiners: str = ""
    prepositions: str = ""
    subjects: str = ""  # pronouns
    objects: str = ""  # pronouns that lean on a verb
    conjunctions: str = ""
    other_closed: str = ""
    mostly_closed: str = ""  # grammatical words, here or above, that are now and then a word with a sense
    auxiliaries: str = ""  # finite forms, which have no sense before a participle
    common: str = ""  # words with senses that say nothing of a topic
    titles: str = ""  # their full stop ends no sentence
    personal_titles: str = ""
    abbreviations: str = ""

    # Regular endings: a lemma's, and those that may replace it. simplemma gives a form only one of its lemmas.
    plurals: Mapping[str, str] = field(default_factory=dict)
    adjectives: Mapping[str, str] = field(default_factory=dict)
    verbs: Mapping[str, str] = field(default_factory=dict)
    verb_forms: Mapping[str, str] = field(default_factory=dict)  # of a listed form: "muestran" shows "muestra"
    noun_forms: Mapping[str, str] = field(default_factory=dict)  # of a listed form: "Wege" shows "Wegen"
    reflexives: Mapping[str, str] = field(default_factory=dict)  # of an infinitive. The dictionary lists them apart

    # Patterns that a whole word matches.
    infinitive: str = ""
    participle: str = ""
    gerund: str = ""
    also_finite: str = ""  # of the three above, the forms that may be finite too
    rare_finite: str = ""  # the persons and moods that prose seldom has
    verb_sign: str = ""  # a form that shows its lemma to be a verb
    adjective: str = ""  # a lemma that is mostly one, though it has no feminine
    adverb: str = ""

    head_first: bool = False  # whether it is the first word of an expression that inflects, and not the last
    elides: bool = False
    capitalises_nouns: bool = False
    spaces_words: bool = True
