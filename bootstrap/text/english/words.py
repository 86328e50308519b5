"""What WordNet does not say about English: its closed classes and its abbreviations."""

from ..language import Inflection, WordLists


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = word_set("the a an this that these those my your his her its our their whose every each 's")
PRONOUNS = word_set(
    """i me you he him she it we us they them who whom which what myself yourself himself herself itself
    ourselves yourselves themselves oneself yours hers ours theirs someone somebody something anyone anybody
    anything everyone everybody everything nobody none whoever whatever whichever thee thou thy"""
)
PREPOSITIONS = word_set(
    """of in to for with on at by from as into onto upon during without within against among amongst amid
    between toward towards despite via per versus vs beside beneath than until unto unlike throughout according"""
)
CONJUNCTIONS = word_set(
    "and or but nor if because although whether unless lest whereas whilst when where why how whenever wherever"
)
MODALS = word_set("would could should shall ought cannot 'll 'd")
CONTRACTIONS = word_set(
    """'re 've 'm n't don't doesn't didn't isn't aren't wasn't weren't hasn't haven't hadn't won't wouldn't
    can't couldn't shouldn't mustn't ain't"""
)
# Prefixes and particles of names, which a hyphen or a space makes tokens of their own.
FRAGMENTS = word_set("re co non pre de ex un anti al el la le du da di et etc th st nd rd")

# Never given a sense, although WordNet lists a few as abbreviations ("us", "in", "who").
CLOSED = DETERMINERS | PRONOUNS | PREPOSITIONS | CONJUNCTIONS | MODALS | CONTRACTIONS | FRAGMENTS

# Mostly closed, but with real uses that WordNet lists: each with the share of its uses that are closed.
# The shares are estimates made by the model that wrote this table.
MOSTLY_MODAL = {"will": 0.95, "can": 0.99, "may": 0.9, "might": 0.98, "must": 0.995}
MOSTLY_PREPOSITION = {
    **dict.fromkeys(word_set("after before since through under across beyond while though till"), 0.95),
    **dict.fromkeys(word_set("over about above below behind along around near like besides except"), 0.8),
    **dict.fromkeys(word_set("up down out off inside outside past opposite"), 0.3),
}
MOSTLY_DETERMINER = dict.fromkeys(word_set("all some any no both either neither another"), 0.97)
# Contractions as people type them in haste, and words of talk, that WordNet has in a rare meaning.
MOSTLY_TALK = {
    **dict.fromkeys(word_set("cant wont id"), 0.9),
    **dict.fromkeys(word_set("ill hell wed"), 0.1),
    **dict.fromkeys(word_set("shell shed lets"), 0.01),
    **dict.fromkeys(word_set("hi ha ho em eh ah er um ya yo da ur tho thru"), 0.9),
    "mine": 0.5,
}

# Given a sense like any other word, but too common to say anything about a neighbour's topic.
LIGHT = word_set(
    """be am is are was were been being have has had having do does did done not also so very too then there
    here now only just such other more most many much one however thus often usually especially even still"""
)
# Stored models depend on this set.
NOT_CONTEXT = CLOSED | LIGHT | {*MOSTLY_MODAL, *MOSTLY_PREPOSITION, *MOSTLY_DETERMINER}

# What makes a phrasal verb of a verb, where WordNet lists the pair.
PARTICLES = word_set("up down out off away back apart aside forth together")
# In a compound noun, the word before one of these takes the plural: "passers-by", "courts martial".
AFTER_A_HEAD = PREPOSITIONS | word_set(
    """up off out over de general martial laureate elect designate public apparent presumptive royal politic errant
    major extraordinary plenipotentiary emeritus"""
)

# What stands before one of these is a company's name.
COMPANY_SUFFIXES = word_set("inc corp corporation co ltd plc llc sa ag nv gmbh")
# What follows one of these is a person's name.
PERSONAL_TITLES = word_set("mr mrs ms miss dr prof sir dame rev sen gov gen col lt sgt capt")
# A full stop after one of these ends no sentence.
TITLES = word_set(
    "mr mrs ms dr prof st mt gen col lt sgt capt rev sen rep gov pres hon messrs vs v cf fig figs vol pp ca approx"
)
# A full stop after one of these, or after an initial, ends a sentence only before a word such as "The".
ABBREVIATIONS = word_set(
    """inc ltd co corp bros jr sr etc al ph dept univ ave blvd rd ft lb lbs oz jan feb apr jun jul aug sep sept
    oct nov dec ed eds op"""
)
SENTENCE_OPENERS = (DETERMINERS | PRONOUNS | PREPOSITIONS | CONJUNCTIONS | {"there", "however"}) - {"a", "i"}
# WordNet has no sense for these verbs where they only help another: the forms, and what follows them then.
_AUXILIARIES = {
    "am is are was were be been being": (Inflection.VERB_ED, Inflection.VERB_ING),
    "have has had having": (Inflection.VERB_ED, Inflection.VERB),
    "do does did": (Inflection.VERB,),
}

LISTS = WordLists(
    closed=CLOSED,
    mostly_closed={
        Inflection.MODAL: MOSTLY_MODAL | MOSTLY_TALK,
        Inflection.PREPOSITION: MOSTLY_PREPOSITION,
        Inflection.DETERMINER: MOSTLY_DETERMINER,
    },
    not_context=NOT_CONTEXT,
    auxiliaries=_AUXILIARIES,
    company_suffixes=COMPANY_SUFFIXES,
    personal_titles=PERSONAL_TITLES,
    titles=TITLES,
    abbreviations=ABBREVIATIONS,
    sentence_openers=SENTENCE_OPENERS,
    determiners=DETERMINERS | {*MOSTLY_DETERMINER},
    objects=word_set(
        """me you him her it us them this that these those myself yourself himself herself itself ourselves themselves
        someone somebody something anyone anybody anything everyone everybody everything"""
    ),
    prepositions=PREPOSITIONS | {*MOSTLY_PREPOSITION},
    clause_openers=word_set("that he she they we i whether if how what why"),
    before_infinitives=word_set("to"),
    before_passives=word_set("am is are was were be been being"),
    after_passives=word_set("by"),
    helpers=MODALS | CONTRACTIONS | {*MOSTLY_MODAL} | word_set(" ".join(_AUXILIARIES)),
    people=word_set("i you he she we who someone somebody everyone everybody nobody"),
    things=word_set("it this that which something"),
    clitics={"n't": "not", "'s": "is", "'re": "are", "'m": "am", "'ve": "have", "%": "percent"},
    before_clitics=word_set(
        "i you he she it we they who what that there here where how is are was were do does did has have had"
    )
    | MODALS,
    before_verbs=MODALS | word_set("to will can may must we they"),
    before_amounts=word_set("about some"),
    quantifier_starts=word_set("a"),
    expletives={
        "there": MODALS
        | word_set(
            """is are was were be been being 's isn't aren't wasn't weren't has have had will may might must can
            seem seems seemed appear appears exist exists remain remains"""
        ),
        "let": word_set("'s"),
    },
    particles=PARTICLES | word_set("on in over around through along"),
    beside_words={"the": 200, "a": 100, "to": 100, "of": 60, "in": 60, "about": 10}
    | dict.fromkeys(word_set("on for with at by from as"), 25),
    in_names=word_set("of for"),
    genitives=word_set("of"),
    directions=word_set("into onto across over through along around past down up on upon to in at by from off"),
    prefixes=word_set("re co non pre de ex un anti post semi sub multi inter mid counter over under micro bio"),
    spaced_prefixes=word_set("per"),
    contraction_ends=word_set("n't t nt na ta"),
    contraction_starts=word_set("don won haven ain can gon wan got ca wo sha ai"),
)
