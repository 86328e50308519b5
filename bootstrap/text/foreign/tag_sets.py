"""The states and transitions of the fixed part-of-speech taggers, and the states of each language's function words.

A cell of a transition table is log2(P(column | row) / P(column)), rounded: 0 is independence, and -3 is an eighth as
likely. The columns are in the order of the rows. The last row is for an adjective that precedes its noun.

The figures were counted on 160 to 420 kB of each language, from Debian's manuals and its collections of sayings, as
spaCy's medium models tag them. Two tables lower the counted figure for a noun after a subject pronoun.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from ...core.arrays import Floats
from ..language import TagSet
from .profiles import PROFILES, Profile

_IBERIAN_AND_ITALIAN = """
             edg NOU ADJ ADV FIN INF PAR GER NAM num det con pre sub obj pro coo con aux cop neg   ,   .
edge          -7  -2  -2   1   0  -1  -2   0   1   0   1   0   0   2   0   1   0   1   0   0   1  -1  -1
NOUN          -3  -4   1   0   0  -3   0   0   0  -1  -3   1   1  -3   0  -3   1   0   0   1   0   1   1
ADJECTIVE     -2  -1  -2  -1  -1   0  -1  -1  -2  -2  -2   1   1  -3  -1  -3   1   0  -1   0   0   2   2
ADVERB        -3  -2   1   0   1   0   1   0  -2  -1   0   1   0   0   1   0  -1   1   0   0   0   0   0
FINITE        -3  -1  -1   1  -4   2   0   1  -2   1   1   0   1  -1  -1   1  -1   0  -4  -2  -2   0   0
INFINITIVE    -3  -1   0   1  -3  -1   2   0  -2   0   1   0   1  -2  -1   1   0   0  -4  -2  -2   0   1
PARTICIPLE    -3  -3  -2   1  -2  -2   0   0  -2  -1   0   2   2  -2  -2  -1   0   0  -2  -1  -2   1   1
GERUND        -2  -1  -1   1  -4  -1   0  -2  -1   0   1   2   1  -3  -1   1   0   0  -3  -3  -3   0   0
NAME          -2  -4  -1  -1   0  -4  -1   0   2   1  -3   0   0  -1  -1  -4   1  -1   1   1   0   2   1
number        -4   1  -1  -2  -1  -5  -2  -2   0   0  -3   0   0  -2  -1  -3   0  -2  -1  -1  -2   1   1
determiner    -6   2   1  -2  -4  -2  -3  -3   0   0  -2  -3  -4  -2  -3  -1  -4  -1  -6  -3  -4  -5  -4
contracted    -7   2   0  -2  -7  -1  -5  -4   1   1  -2  -5  -6  -1  -6   0  -7  -1  -5  -5  -6  -6  -6
preposition   -7   1  -1  -1  -6   2  -4  -5   1   1   1  -5  -5   1  -1   2  -7  -1  -5  -6  -2  -5  -6
subject       -3  -5  -2   0   2  -2  -3  -2  -3  -1  -3  -3  -2  -2   2  -2   0  -2   3   2   3   0   1
object        -7  -3  -1  -2   3   0  -2   0  -4  -5  -7  -4  -4  -4   0  -4   0   2   3   1  -6  -3  -4
pronoun       -2  -3   0   0   1  -3  -2  -1  -3  -4  -2   0   0  -1   1  -1   0   1   1   2   1   1   1
coordinator   -7  -1   0   1   0   1   1   0   0   1   1  -1   0   1   1   1  -3   0  -1  -1   2  -2  -4
conjunction   -7  -2  -2   0   2   0  -2  -2  -1  -1   1  -2  -2   3   2   1  -2  -2   2   1   2  -2  -4
auxiliary     -5  -1  -2   1  -4  -6   4  -3  -3   1   1  -1  -1  -2  -3   1  -3   0  -3  -4  -3  -3  -2
copula        -6  -2   2   2  -5   0   3   2  -2   0   1  -1  -1  -1  -1   1  -3   0  -5  -5  -2  -2  -3
negation      -7  -4  -1  -1   3   1  -1   0  -3  -4  -3  -3  -2  -5   3  -2   0  -4   3   3  -6  -3  -3
,             -2  -1  -1   1   0  -1   0   2   1   1   0  -1   0   1   1   1   2   1   0   0   1  -4  -6
.              4  -7  -7  -7  -7  -7  -7  -6  -7  -7  -7  -7  -7  -7  -7  -7  -7  -7  -6  -7  -7  -7  -7
attributive   -4   2  -2  -2  -2  -4  -2  -2  -1   0  -3  -2  -2  -4  -2  -4   0  -2  -1  -1  -3  -1  -1
"""
_FRENCH = """
             edg NOU ADJ ADV FIN INF PAR GER NAM num det con pre sub obj pro coo con aux cop neg   ,   .
edge          -7  -2  -3   1  -1  -2  -3  -2   0   0   2  -2   0   2  -2   1  -1   1  -4  -5  -4  -4  -4
NOUN          -7  -2   1  -1   0  -4   1   1   1   0  -3   1   1  -1   0  -2   1   0   0   1  -4   1   1
ADJECTIVE     -6  -2  -1  -1   0  -7  -1   1  -2  -3  -3   1   1  -1   0  -2   2   1   0   1  -4   2   2
ADVERB        -3  -3   1   1  -2   1   2  -1  -2  -1   0   0   0  -2  -1   1  -1   2  -2  -2   1   1   0
FINITE        -6  -3  -2   2  -3   2  -2  -3  -3  -1   1   1   1  -3   0  -1  -2   1  -3  -2   3  -1  -1
INFINITIVE    -6  -3  -2   0  -3   0   1  -4  -2   0   2   2   1  -2  -2   0   0   1  -3  -2  -1  -1   0
PARTICIPLE    -5  -4  -3   0  -1  -2  -3  -2  -2  -2  -1   0   2  -3  -1  -3   1   1   0  -1  -3   1   1
GERUND        -4  -3  -2   1  -2  -1   1  -1  -2  -2   1   1   1  -4  -1   0  -3   1  -2  -1   2  -1  -1
NAME          -4  -3  -1  -2   1  -3  -1   0   2  -1  -3  -3  -1  -2   1  -2   2  -1   1   1  -3   2   2
number        -4   1   0  -2  -1  -4  -2  -2   0   2  -5  -1  -1  -3   0  -1   0  -2   0  -1  -1   2   1
determiner    -7   2   0  -1  -4  -4  -5  -3  -2   0  -2  -3  -4  -5  -4  -2  -4  -4  -3  -4  -5  -5  -5
contracted    -6   2   0  -2  -6  -5  -6  -4  -1   0  -6  -6  -6  -6  -4  -2  -4  -5  -3  -4  -4  -7  -5
preposition   -7   1  -1  -1  -3   2  -6   1   1   1   1  -1  -4  -2   0   2  -7  -1  -6  -7  -4  -4  -7
subject       -7  -6  -4  -5   3  -2  -4  -4  -6  -4  -5  -6  -5   0   3  -3  -6  -1   3   3  -4  -2  -4
object        -6  -4  -2  -4   3   3  -3   2  -3  -4  -6  -6  -4   1   1  -1  -4  -5   3   3   1  -4  -5
pronoun       -3  -5  -2  -2   0  -1   1   0  -2  -1  -2   1   1   2   0  -1   0   2  -1  -1  -1   2   1
coordinator   -6  -1   0   1   1   1   0  -1   1   0   1   0   0   1   1   1  -5   1   0  -2   0  -3  -4
conjunction   -5  -2  -1  -1  -2  -3  -3  -1   0   0   2   0  -1   3   2   2  -5   0  -3  -2  -3  -4  -4
auxiliary     -4  -2  -3   2  -4  -3   3  -1  -2   0   0   0  -1  -4  -3   0  -2  -2  -1   3   4  -3  -4
copula        -6  -4   1   2  -6  -3   3  -3  -3  -4   0  -1  -1  -5  -3   1  -4   0  -3  -4   4  -3  -5
negation      -4  -3   1   2  -3   2   2  -2  -3  -2   0  -1   1  -4   0   0  -3  -1  -2  -1  -2  -2  -1
,              0  -1  -1   1  -1  -1   0   0   1   0   0  -1   0   2  -1   0   2   1  -1  -1  -2  -6  -6
.              5  -7  -7  -7  -7  -7  -6  -4  -6  -4  -7  -6  -7  -7  -6  -3  -6  -6  -4  -6  -4  -7  -7
attributive   -6   2  -1  -3  -1  -4  -3   0  -2  -3  -4  -3  -2  -4  -2  -2  -1  -2  -2  -1  -3  -1   0
"""
_GERMAN = """
             edg NOU ADJ ADV FIN INF PAR GER NAM num det con pre sub obj pro coo con aux cop neg   ,   .
edge          -7  -1  -1   1  -1  -6  -3   0   2   1   1   1   0   2  -3   0   0   1  -2  -2  -1  -3  -3
NOUN          -4  -3  -2   0   1   1   2   0  -1   0   0   1   1  -4  -2  -3   1  -1   1   1   0   1   1
ADJECTIVE     -6   2   0  -4  -4  -3  -2   0   0  -1  -3  -4  -3  -6  -3  -3  -1  -2  -4  -3  -3  -2  -3
ADVERB        -5  -2   0   1   0   1   1   0  -1   0   0   1   1  -1  -2  -1   0   0   0   1   1   0   0
FINITE        -7  -3  -2   0  -4  -3  -3   0  -1   0   0   0   0   2   2   0   0  -2  -6  -4   1   1   1
INFINITIVE    -5  -6  -7  -6   1   0  -2   0  -5  -3  -5  -5  -2  -5  -5  -6   1  -1   0  -1  -4   2   3
PARTICIPLE    -4  -5  -6  -5  -2   2   0   0  -5  -3  -5  -2  -1  -6  -4  -5   1  -2   4   2  -4   1   2
GERUND         0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0
NAME          -3  -2  -2  -1   1  -1   1   0   3   1  -2  -1   0  -2  -4  -3   1  -2   1   1  -1   1   1
number        -3   1   1  -2  -1  -1   0   0   0  -1  -1   0  -1  -4  -3  -3  -1  -1   0   0  -2   1  -1
determiner    -7   2   2  -2  -4  -4  -4   0   0  -1  -4  -3  -3  -6  -5  -5  -5  -5  -3  -4  -4  -4  -5
contracted    -5   2   1  -1  -6  -4  -4   0  -1   0  -6  -3  -6  -5  -4  -4  -4  -4  -3  -4  -3  -6  -4
preposition   -6   0   1  -2  -6   2  -5   0   1   2   2  -1  -3  -2   1   1  -3  -4  -4  -6  -4  -2  -2
subject       -7  -3  -2   1   2   0   0   0  -2   0   0   1   0   0   2   0  -2  -2   1   1   2  -2  -3
object        -6  -2  -2   2   0   1   0   0  -2   0   0   2   1  -6  -2   0  -1  -1  -1  -1   2  -1  -1
pronoun       -6  -1  -1   0   1   0   0   0  -2  -1   0   1   1   1   2  -1  -2  -1   0   1   1  -1  -2
coordinator   -7   0   0   1   1  -2   0   0   1   0   1   0   0   1   0   0  -4   0   0  -1   1  -4  -4
conjunction   -7  -1  -1   0  -2  -3  -2   0   0   1   1   0  -1   3   1   0  -2  -1  -2  -3  -2  -4  -5
auxiliary     -6  -3  -2   1  -4  -3   0   0   0   1   0   1   0   1   1  -1   0  -1  -4  -3   1   1   1
copula        -6  -2  -2   1  -7  -5  -2   0  -1   0   1   0  -1   1  -1   0   0   0  -5  -4   1   1   1
negation      -6  -3  -2   2   0   2   2   0  -2   0   0   1   1  -4  -2   0  -3  -1  -1  -2  -2   0   0
,             -3  -1  -1   1   0  -3  -2   0   0   0   0   0   0   1  -1   3   2   3   0   0  -1  -4  -6
.              4  -7  -7  -7  -7  -7  -6   0  -6  -5  -7  -5  -7  -7  -6  -6  -7  -7  -6  -7  -6  -7  -7
attributive   -6   2   0  -4  -5  -3  -3   0  -1  -1  -5  -4  -3  -5  -3  -4  -1  -5  -4  -3  -3  -2  -3
"""
_DUTCH = """
             edg NOU ADJ ADV FIN INF PAR GER NAM num det con pre sub obj pro coo con aux cop neg   ,   .
edge          -7  -1   0   1   0  -4  -2   0   1   0   1   1   0   2  -3   0  -1   1  -3  -2  -1  -3  -2
NOUN          -3  -2  -1   0   1   0   1   0  -1   0  -1   1   1  -3  -2  -3   1   0   1   1   0   1   1
ADJECTIVE     -6   1   0  -1   0   0   1   0  -2  -2  -2  -2   0  -3  -3  -3  -1  -1  -1   1   0  -1  -1
ADVERB        -4  -1   0   1   0   0   1   0  -1   0   0   1   0   0  -1   0   0   0   0   1   1   1   0
FINITE        -4  -2  -1   1  -4   0  -1   0  -1   0   0   0   0   2   2   0   0   0   0  -1   1   1   1
INFINITIVE    -5  -5  -4  -2   0   0  -3   0  -5  -2  -3  -3   1  -4  -3  -4   2   0   0  -1  -2   2   2
PARTICIPLE    -4   0  -2  -2  -1   1  -1   0  -3  -2  -4  -2   1  -5  -3  -3   1   0   3   2  -3   1   1
GERUND         0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0
NAME          -2  -1  -2  -1   1  -1   0   0   2   2  -2  -1   0  -2  -2  -3   1   0   1   0  -1   2   1
number        -1   1   1  -1  -1  -2   0   0   1   1  -2   0  -1  -4  -2  -2  -1  -1   0   1  -1   2  -1
determiner    -7   2   2  -1  -4  -1   0   0   0  -1  -5  -3  -3  -5  -4  -4  -6  -4  -4  -5  -2  -4  -6
contracted    -3   2   1  -1  -3  -2  -2   0  -1   0  -4  -1  -4  -3  -1  -1  -2  -2  -2  -2  -1  -3  -3
preposition   -5   0   0  -1  -5   2  -1   0   1   1   2  -2  -1  -2   1   0  -3  -2  -3  -1  -3  -2  -4
subject       -5  -4   0   1   2  -1   0   0  -3   0   0   1   0   0   2   0  -2   0   1   1   2  -2  -3
object        -4  -2  -1   2   1   1   0   0  -2   0   0   2   1  -4  -1   0  -1  -1  -1  -1   2  -1  -1
pronoun       -4  -1  -1   1   1   0   0   0  -2  -1   0   2   0   2   3   0  -2  -1   0   2   1   0  -1
coordinator   -5   0   0   1   1  -1   0   0   1   0   1   0   0   1   0   0  -4   0   0   0   1  -3  -3
conjunction   -6  -1   0   0  -1  -3   0   0   0   0   1   0  -1   3   1   0  -3  -1  -2  -2   0  -4  -5
auxiliary     -3  -3  -1   0  -3  -4   2   0  -1   1   0   0   1   1   1  -1   0   0  -4  -3   0   1   2
copula        -5  -1   0   1  -4  -4  -1   0  -2  -1   1   0   0   1   0   1   0   0  -3  -3   1   1   1
negation      -4  -3   1   2   0   1   2   0  -3  -1  -1   1   1  -3  -1   1  -2  -1   0  -1  -1  -1   0
,              0  -1  -1   1   1  -2  -1   0   1   0   0   0   0   0  -1   3   2   2   0   0   0  -4  -5
.              4  -7  -7  -7  -7  -6  -6   0  -6  -4  -7  -3  -7  -6  -4  -4  -5  -5  -5  -5  -4  -7  -6
attributive   -6   2   0  -3  -3  -2   0   0  -1  -2  -4  -2  -3  -5  -3  -3   0  -3  -2  -2  -3  -2  -3
"""

_TRANSITIONS = {**dict.fromkeys(["es", "pt", "it"], _IBERIAN_AND_ITALIAN), "fr": _FRENCH, "de": _GERMAN, "nl": _DUTCH}

# Tuned together with the transition tables.
_MOSTLY = 0.99  # the probability of the listed state, for a word that may also be a content word
# The probabilities of a word's secondary states.
_SELDOM = 0.015
_SOMETIMES = 0.08
_OFTEN = 0.3
_MARKS = {",": ", ; : - \N{EN DASH} — (", ".": ". ! ? ..."}


def _parse_transitions(table: str) -> tuple[list[str], Floats]:
    """Return a transition table's state names, and its log2 lift indexed by [second previous, previous, state]."""
    _heading, *rows = (line.split() for line in table.strip().splitlines())
    states = [row[0] for row in rows[:-1]]
    figures = np.array([row[1:] for row in rows], np.float32)
    log_lift = np.tile(figures[:-1], (len(states), 1, 1))
    openers = [states.index(name) for name in ("determiner", "contracted", "preposition", "number")]
    log_lift[openers, states.index("ADJECTIVE")] = figures[-1]
    return states, log_lift


@dataclass(frozen=True)
class _StateOverrides:
    """Tagger states that a `Profile`'s word lists do not imply. Each field maps a state to a string of words."""

    mostly: dict[str, str]  # replaces the state that the word's list implies
    seldom: dict[str, str] = field(default_factory=dict)
    sometimes: dict[str, str] = field(default_factory=dict)
    often: dict[str, str] = field(default_factory=dict)


_OVERRIDES = {
    "es": _StateOverrides(
        mostly={
            "contracted": "al del",
            "pronoun": "esto eso éste ésta éstos ello mí ti algo nada nadie alguien uno",
            "coordinator": "y e o u ni pero sino",
            "conjunction": "quien quienes quién cual cuales dónde cómo cuándo",
            "copula": "es son fue fueron era eran será serán sea sean está están estaba estaban soy eres somos estoy",
            "auxiliary": "habéis habrán hayamos habíamos hubiera hubieran habrían",
            "negation": "no",
            "determiner": "todo toda todos todas qué",
            "number": "dos tres cuatro cinco seis siete ocho nueve diez muchos muchas mucha varios varias pocos ambos",
            "ADVERB": "más muy ya también tan menos siempre nunca aquí ahora hoy ayer así sólo casi aún además bien",
        },
        seldom={"FINITE": "para entre como", "NOUN": "sobre", "ADJECTIVE": "bajo"},
        sometimes={"object": "la los las", "determiner": "lo", "pronoun": "todo todos este esta una otro otros"},
    ),
    "fr": _StateOverrides(
        mostly={
            "contracted": "au aux du des",
            "pronoun": "celui celle ceux celles moi toi soi eux quoi rien",
            "coordinator": "et ou mais ni or car",
            "conjunction": "lequel laquelle lesquels lesquelles",
            "copula": "suis est sommes êtes sont était étaient sera seront serait soit soient fut été",
            "auxiliary": "auront auraient aient avais",
            "negation": "pas",
            "determiner": "tout toute tous toutes",
            "number": "deux trois quatre cinq six sept huit dix cent mille certains certaines",
            "ADVERB": "plus très aussi bien donc moins trop déjà encore toujours jamais ici alors ainsi souvent hier",
        },
        sometimes={
            "object": "le la les l' en leur nous vous",
            "pronoun": "elle elles nous vous lui tout tous",
            "FINITE": "entre",
        },
        seldom={"NOUN": "est son ton pas vers car"},
        often={"subject": "ce", "NOUN": "été or"},
    ),
    "it": _StateOverrides(
        mostly={
            "contracted": """del dello della dei degli delle dell' al allo alla ai agli alle all' dal dallo dalla dai
                dagli dalle dall' nel nello nella nei negli nelle nell' sul sullo sulla sui sugli sulle sull' col""",
            "pronoun": "ciò me te sé niente nulla qualcosa qualcuno nessuno",
            "coordinator": "e ed o ma né però",
            "copula": "sono è siamo siete era erano fu furono sarà sia siano viene vengono sarebbe",
            "auxiliary": "avevo avrebbe avranno",
            "negation": "non",
            "determiner": "tutto tutta tutti tutte quale quali",
            "number": "due tre quattro cinque sette otto nove dieci molti molte",
            "ADVERB": "più molto anche già mai sempre così poi qui ancora meno solo oggi ieri quindi bene troppo",
        },
        sometimes={
            "object": "lo la le gli l'",
            "pronoun": "questo quello quella quelli tutto tutti uno",
            "NOUN": "verso",
        },
        often={"ADJECTIVE": "secondo"},
    ),
    "pt": _StateOverrides(
        mostly={
            "contracted": """do da dos das no na nos nas ao aos à às pelo pela pelos pelas num numa deste desta desse
                dessa neste nesta nesse nessa""",
            "pronoun": "isto isso aquilo mim ti si tudo nada algo ninguém alguém",
            "coordinator": "e ou mas nem",
            "copula": "é são foi foram era eram será serão seja sejam está estão estava sou somos estou",
            "negation": "não",
            "determiner": "todo toda todos todas",
            "number": "dois duas três quatro cinco seis sete oito nove dez muitos muitas vários várias",
            "ADVERB": "mais muito já também tão menos sempre nunca aqui agora hoje ontem assim só ainda bem apenas",
        },
        seldom={"FINITE": "para entre como", "NOUN": "pelo"},
        sometimes={"object": "o os as", "pronoun": "o todos um uma outro"},
        often={"preposition": "a", "conjunction": "se", "object": "nos"},
    ),
    "de": _StateOverrides(
        mostly={
            "contracted": "im am zum zur vom beim ins ans",
            "determiner": "sein meines deinen deinem deiner unserem unseres",
            "coordinator": "und oder aber denn sondern",
            "pronoun": "dies nichts etwas alles",
            "copula": "bin bist ist sind war waren sei wäre",
            "negation": "nicht",
            "number": "zwei drei vier fünf sechs sieben acht neun zehn viele",
            "ADVERB": "auch noch nur schon sehr so mehr dann immer nie heute gestern hier da doch oft",
        },
        sometimes={
            "pronoun": "das der die den dem alle",
            "determiner": "ihr",
            "FINITE": "meine meinen",
            "INFINITIVE": "sein haben werden",
            "ADVERB": "an auf aus ein mit nach vor zu",
        },
    ),
    "nl": _StateOverrides(
        mostly={
            "coordinator": "en of maar want",
            "pronoun": "iets niets alles",
            "determiner": "haar",
            "copula": "ben bent is zijn was waren",
            "negation": "niet",
            "number": "twee drie vier vijf zes zeven acht negen tien veel",
            "ADVERB": "ook nog al wel zo meer zeer hier daar nu vaak altijd nooit heel",
        },
        sometimes={"object": "haar", "NOUN": "haar"},
        often={"subject": "het dit", "conjunction": "dat die", "determiner": "zijn je ons"},
    ),
}


def _listed_states(profile: Profile) -> dict[str, str]:
    """Map each function word of a profile to the tagger state of its list. A later list overrides an earlier one."""
    lists = {
        "preposition": f"{profile.mostly_closed} {profile.prepositions}",
        "pronoun": profile.other_closed,
        "determiner": profile.determiners,
        "subject": profile.subjects,
        "object": profile.objects,
        "conjunction": profile.conjunctions,
        "auxiliary": profile.auxiliaries,
    }
    return _state_of_words(lists | _MARKS)


def _state_of_words(lists: dict[str, str]) -> dict[str, str]:
    return {word: name for name, words in lists.items() for word in words.split()}


@cache
def tag_set_of(code: str) -> TagSet | None:
    """Return the tag set for an ISO 639-1 code, or None if the language has none."""
    if code not in _OVERRIDES:
        return None
    profile = PROFILES[code]
    overrides = _OVERRIDES[code]
    listed = _listed_states(profile)
    may_have_sense = {*profile.mostly_closed.split(), *profile.auxiliaries.split()}
    shares: dict[str, dict[str, float]] = defaultdict(dict)
    for word, state in (listed | _state_of_words(overrides.mostly)).items():
        shares[word][state] = _MOSTLY if word in may_have_sense or word not in listed else 1.0
    for share, lists in ((_SELDOM, overrides.seldom), (_SOMETIMES, overrides.sometimes), (_OFTEN, overrides.often)):
        for state, words in lists.items():
            for word in words.split():
                shares[word] = {other: rest * (1 - share) for other, rest in shares[word].items()} | {state: share}
    for word in list(shares):  # text that was tokenised has "l '" for "l'"
        if word.endswith("'") and (word[:-1] not in shares or word[:-1] in profile.other_closed.split()):
            shares[word[:-1]] = shares[word]
    states, log_lift = _parse_transitions(_TRANSITIONS[code])
    return TagSet(states, np.exp2(log_lift), dict(shares))
