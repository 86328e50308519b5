"""English: the function words and abbreviations that WordNet lacks, the tagger's word classes, and inflection.

Forms are generated from lemmas, rather than lemmas guessed from forms, so "discuss" is never "discus" + "s".
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..core.parts_of_speech import ADJECTIVE, NOUN, VERB
from .language import Grammar, Inflection, Irregular, SpacedLanguage, WordLists
from .spelling import Orthography


def word_set(text: str) -> frozenset[str]:
    """Split a string on white space into a set of words."""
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
# Prefixes, suffixes and particles of names, which a hyphen or a space splits off as separate tokens.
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
# Contractions typed without an apostrophe, and informal words, that WordNet lists with a rare meaning.
MOSTLY_INFORMAL = {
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

# The particles of phrasal verbs. They count only where WordNet lists the pair.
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
# Auxiliary uses of these verbs have no WordNet sense. Each group of forms maps to the inflections of the main verb.
_AUXILIARIES = {
    "am is are was were be been being": (Inflection.VERB_ED, Inflection.VERB_ING),
    "have has had having": (Inflection.VERB_ED, Inflection.VERB),
    "do does did": (Inflection.VERB,),
}

LISTS = WordLists(
    closed=CLOSED,
    mostly_closed={
        Inflection.MODAL: MOSTLY_MODAL | MOSTLY_INFORMAL,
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

# The tagger's states for function words, each named for a typical member.
_CLASSES = {
    "the": "the",
    "a": "a an every each another",
    "this": "this these those",
    "that": "that",
    "my": "my your his its our their whose thy ur",
    "her": "her",
    "'s": "'s",
    "we": "i we they",
    "he": "he she",
    "you": "you u ya",
    "it": "it",
    "them": "me him us them em myself yourself himself herself itself ourselves yourselves themselves oneself thee",
    "mine": "mine yours hers ours theirs",
    "someone": """someone somebody something anyone anybody anything everyone everybody everything nobody none thou""",
    "who": "who which whom whoever whatever whichever",
    "what": "what",
    "of": "of",
    "to": "to",
    "by": "by",
    "as": "as",
    "than": "than",
    "in": """in for with on at from into onto upon during without within against among amongst amid between toward
        towards despite via per versus vs beside beneath unto unlike throughout according through thru under across
        beyond over about above below behind along around near like besides except up down out off inside outside past
        opposite""",
    "if": """if because although whether unless lest whereas whilst when where whenever wherever until after before
        since while though tho till but""",
    "how": "how why",
    "and": "and or nor",
    "will": """would could should shall ought cannot 'll 'd will can may might must won't wouldn't can't couldn't
        shouldn't mustn't don't doesn't didn't wont wouldnt cant couldnt shouldnt dont doesnt didnt gonna wanna gotta
        id ill hell shell shed wed lets""",
    "is": "am is are was were 're 'm isn't aren't wasn't weren't ain't isnt arent wasnt werent aint im",
    "be": "be been being",
    "have": "have has had having 've hasn't haven't hadn't hasnt havent hadnt ive",
    "do": "do does did",
    "not": "not n't",
    "all": "all some any no both either neither",
    "very": "very too",
    "there": "there",
    "re": " ".join(sorted(FRAGMENTS)),
    ",": ",",
    ".": ". ! ?",
    ":": "; : - \N{EN DASH} —",
    "(": "( [ “",
    ")": ") ] ”",
    '"': "\" '",
    "$": "$ £ €",
    "%": "%",
}
# Improbable transitions: the states on the left are seldom followed by those on the right.
_UNLIKELY = {
    "the a my of in by": "VERB VERB_S will",
    "the a my ADJECTIVE NOUN": "mine",
    "the a my ADJECTIVE": "be",
    "if in": ". , and",
    "we he": "NOUN PLURAL ADJECTIVE COMPARED",
    "will": "NOUN PLURAL ADJECTIVE VERB_S VERB_ED VERB_ING",
    "to we be is": "VERB_S",
    "he be is": "VERB",
}

GRAMMAR = Grammar(
    classes={name: word_set(members) for name, members in _CLASSES.items()},
    unlikely=_UNLIKELY,
    finite=word_set("VERB VERB_S VERB_ED will is have do"),
)

_BASE_TAGS = (Inflection.NOUN, Inflection.VERB, Inflection.ADJECTIVE, Inflection.ADVERB)
_SIBILANT = re.compile(r"(s|x|z|ch|sh)$")
_CONSONANT_Y = re.compile(r"[^aeiou]y$")
_SHORT_SYLLABLE = re.compile(r"(qu|[^aeiou])*[aeiou][^aeiouwxy]")
_FINITE_BE = ("am", "are", "were")
_SAME_IN_THE_PAST = word_set(
    """beat become bet bid broadcast burst cast come cost cut forecast hit hurt let overcome put quit read run set shed
    shut slit split spread thrust upset"""
)


def _with_s(word: str) -> list[str]:
    """Return the possible spellings of a word with the plural or third-person ending."""
    if _CONSONANT_Y.search(word):
        return [word[:-1] + "ies"]
    if _SIBILANT.search(word):
        return [word + "es", word + "s"] if word.endswith("ch") else [word + "es"]  # churches, monarchs
    return [word + "s", word + "es"] if word.endswith("o") else [word + "s"]


def _with_ending(word: str, ending: str) -> str:
    """Add -ed, -ing, -er or -est to a word, applying the regular spelling changes."""
    if _SHORT_SYLLABLE.fullmatch(word):
        return word + word[-1] + ending
    if ending != "ing":
        return (word[:-1] + "i" if _CONSONANT_Y.search(word) else word.removesuffix("e")) + ending
    if word.endswith("ie"):
        return word[:-2] + "ying"
    return (word[:-1] if re.search(r"..[^eoy]e$|^[^b].?[^eoy]e$", word) else word) + ending


def _irregular_tag(form: str, pos: int) -> Inflection:
    """Guess the inflection of an irregular form from its part of speech and its ending."""
    if pos == NOUN:
        return Inflection.PLURAL
    if pos != VERB:
        return Inflection.COMPARED if pos == ADJECTIVE else Inflection.ADVERB
    verb = re.split("[_-]", form)[0]
    if verb.endswith("ing"):
        return Inflection.VERB_ING
    return Inflection.VERB_S if verb[-1] == "s" or verb in _FINITE_BE else Inflection.VERB_ED


def _inflections(word: str, pos: int, listed: Irregular) -> Iterator[tuple[str, Inflection]]:
    """Yield (form, inflection) for a single word: the regular forms, and then the irregular ones in `listed`."""
    if not word.isalpha():
        return
    irregular = {form: _irregular_tag(form, pos) for form in listed.get((word, pos), ())}
    if pos == NOUN and len(word) > 2:  # "is" and "was" are no plurals
        plurals = [word[:-3] + "men"] if word.endswith("man") else []
        yield from ((form, Inflection.PLURAL) for form in plurals + _with_s(word))
    elif pos == VERB:
        if word not in ("be", "have"):
            yield from ((form, Inflection.VERB_S) for form in _with_s(word))
        if len(word) > 2 and word != "see" and word not in _SAME_IN_THE_PAST:  # "bed", "seed"
            yield _with_ending(word, "ed"), Inflection.VERB_ED
        yield _with_ending(word, "ing"), Inflection.VERB_ING
    elif pos == ADJECTIVE and 2 < len(word) < 8:  # longer ones take "more"
        yield from ((_with_ending(word, ending), Inflection.COMPARED) for ending in ("er", "est"))
    yield from irregular.items()


def _head_indices(parts: list[str], pos: int) -> list[int]:
    """Return the indices of the words that may inflect. `parts` alternates a lemma's words and their separators."""
    if pos == VERB:
        return [0]
    followed = (index - 2 for index in range(2, len(parts), 2) if pos == NOUN and parts[index] in AFTER_A_HEAD)
    return [len(parts) - 1, *itertools.islice(followed, 1)]


@dataclass
class English(SpacedLanguage):
    """The `Language` of English text."""

    name: str = "en"
    knows_layout: bool = True
    code = "en"
    orthography = Orthography()
    words = LISTS
    grammar = GRAMMAR

    def forms(self, lemma: str, pos: int, irregular: Irregular) -> dict[str, Inflection]:
        """Map every form of a lemma to its inflection: "takes off", "interest rates", "rules of thumb"."""
        parts = re.split("([_-])", lemma)
        forms = {
            "".join([*parts[:head], form, *parts[head + 1 :]]): tag
            for head in _head_indices(parts, pos)
            for form, tag in _inflections(parts[head], pos, irregular)
        }
        forms |= {form: _irregular_tag(form, pos) for form in irregular.get((lemma, pos), ())}
        return forms | {lemma: _BASE_TAGS[pos]}

    def also_past(self, verb: str) -> bool:
        return verb in _SAME_IN_THE_PAST

    def is_unit(self, lemma: str, pos: int, count: int) -> bool:
        if lemma in CLOSED or len(lemma) == 1 or not re.search("[a-z]", lemma):
            return False
        parts = re.split("[_-]", lemma)
        if len(parts) == 1:
            return not re.fullmatch(r"\w+\.|\W.*|.*'s", lemma)  # "in." and "men's" are mostly something else
        closed = [word in CLOSED - FRAGMENTS for word in parts]
        if pos == VERB:
            if parts[0] == "be" or parts[-1] in PRONOUNS:  # "was given a prize", "made it easy"
                return False
            if parts[0] in ("have", "do") and parts[-1] in NOT_CONTEXT:
                return False
            return count > 1 or parts[-1] in PARTICLES or parts[-1] not in NOT_CONTEXT
        if all(closed) or (pos == NOUN and parts[0] in DETERMINERS):
            return False
        if parts[-1] in PREPOSITIONS and "_" in lemma:  # "used to cut", "a kind of bird"
            return False
        return count > 1 or "_" not in lemma or not (closed[0] or closed[-1])

    def spellings(self, forms: Sequence[str]) -> list[str]:
        """Return the exact spellings to match for a user's `forms` of one word, or [] to match every inflection.

        The forms are matched exactly if there are several, or if the only one is an acronym or a function word.
        """
        exact = len(forms) > 1 or forms[0].lower() in CLOSED or re.search(r"\w[A-Z]", forms[0])
        return list(forms) if exact else []
