"""A language's word lists and grammar, from its profile."""

from ..language import Grammar, Inflection, WordLists
from .profile import Profile

_CLOSED_SHARE = 0.85  # of the uses of a mostly closed word
_BESIDE_WORDS = 30  # in 1,000, for each preposition and determiner


def _set(*lists: str) -> frozenset[str]:
    return frozenset(" ".join(lists).split())


def grammatical_words(profile: Profile) -> frozenset[str]:
    """The words of the closed classes, with those of them that now and then have a sense."""
    pronouns = profile.subjects, profile.objects
    return _set(profile.determiners, profile.prepositions, *pronouns, profile.conjunctions, profile.other_closed)


def word_lists(profile: Profile) -> WordLists:
    closed = grammatical_words(profile)
    return WordLists(
        closed=closed - _set(profile.mostly_closed),
        mostly_closed={Inflection.PREPOSITION: dict.fromkeys(profile.mostly_closed.split(), _CLOSED_SHARE)},
        not_context=closed | _set(profile.mostly_closed, profile.auxiliaries, profile.common),
        auxiliaries={profile.auxiliaries: [Inflection.VERB_ED]},
        personal_titles=_set(profile.personal_titles),
        titles=_set(profile.titles),
        abbreviations=_set(profile.abbreviations),
        sentence_openers=_set(profile.determiners, profile.prepositions, profile.subjects),
        determiners=_set(profile.determiners),
        prepositions=_set(profile.prepositions),
        beside_words=dict.fromkeys(sorted(_set(profile.prepositions, profile.determiners)), _BESIDE_WORDS),
    )


def grammar(profile: Profile) -> Grammar:
    """The grammar of a language that has no tag set."""
    classes = {
        "determiner": _set(profile.determiners),
        "preposition": _set(profile.prepositions, profile.mostly_closed),
        "subject": _set(profile.subjects),
        "object": _set(profile.objects),
        "conjunction": _set(profile.conjunctions),
        "auxiliary": _set(profile.auxiliaries),
        "other": _set(profile.other_closed),
        ",": _set(", 、 ; :"),
        ".": _set(". ! ? 。"),
    }
    return Grammar(classes, finite=_set("VERB VERB_S auxiliary"))
