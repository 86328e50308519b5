"""What WordNet does not say about English: its closed classes and its abbreviations."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = _words("the a an this that these those my your his her its our their whose every each 's")
PRONOUNS = _words(
    """i me you he him she it we us they them who whom which what myself yourself himself herself itself
    ourselves yourselves themselves oneself yours hers ours theirs someone somebody something anyone anybody
    anything everyone everybody everything nobody none whoever whatever whichever thee thou thy"""
)
PREPOSITIONS = _words(
    """of in to for with on at by from as into onto upon during without within against among amongst amid
    between toward towards despite via per versus vs beside beneath than until unto unlike throughout according"""
)
CONJUNCTIONS = _words(
    "and or but nor if because although whether unless lest whereas whilst when where why how whenever wherever"
)
MODALS = _words("would could should shall ought cannot 'll 'd")
CONTRACTIONS = _words(
    """'re 've 'm n't don't doesn't didn't isn't aren't wasn't weren't hasn't haven't hadn't won't wouldn't
    can't couldn't shouldn't mustn't ain't"""
)
# Prefixes and particles of names, which a hyphen or a space makes tokens of their own.
FRAGMENTS = _words("re co non pre de ex un anti al el la le du da di et etc th st nd rd")

# Never given a sense, although WordNet lists a few as abbreviations ("us", "in", "who").
CLOSED = DETERMINERS | PRONOUNS | PREPOSITIONS | CONJUNCTIONS | MODALS | CONTRACTIONS | FRAGMENTS

# Mostly closed, but with real uses that WordNet lists: each with the share of its uses that are closed.
# The shares are estimates made by the model that wrote this table.
MOSTLY_MODAL = {"will": 0.95, "can": 0.99, "may": 0.9, "might": 0.98, "must": 0.995}
MOSTLY_PREPOSITION = {
    **dict.fromkeys(_words("after before since through under across beyond while though till"), 0.95),
    **dict.fromkeys(_words("over about above below behind along around near like besides except"), 0.8),
    **dict.fromkeys(_words("up down out off inside outside past opposite"), 0.3),
}
MOSTLY_DETERMINER = dict.fromkeys(_words("all some any no both either neither another"), 0.97)

# Given a sense like any other word, but too common to say anything about a neighbour's topic.
LIGHT = _words(
    """be am is are was were been being have has had having do does did done not also so very too then there
    here now only just such other more most many much one however thus often usually especially even still"""
)
NOT_CONTEXT = CLOSED | LIGHT | {*MOSTLY_MODAL, *MOSTLY_PREPOSITION, *MOSTLY_DETERMINER}

# What makes a phrasal verb of a verb, where WordNet lists the pair.
PARTICLES = _words("up down out off away back apart aside forth together")

# What follows one of these is a person's name.
PERSONAL_TITLES = _words("mr mrs ms miss dr prof sir dame rev sen gov gen col lt sgt capt")
# A full stop after one of these ends no sentence.
TITLES = _words(
    "mr mrs ms dr prof st mt gen col lt sgt capt rev sen rep gov pres hon messrs vs v cf fig figs vol pp ca approx"
)
# A full stop after one of these, or after an initial, ends a sentence only before a word such as "The".
ABBREVIATIONS = _words(
    """inc ltd co corp bros jr sr etc al ph dept univ ave blvd rd ft lb lbs oz jan feb apr jun jul aug sep sept
    oct nov dec ed eds op"""
)
SENTENCE_OPENERS = (DETERMINERS | PRONOUNS | PREPOSITIONS | CONJUNCTIONS | {"there", "however"}) - {"a", "i"}
