"""How the states of the part-of-speech tagger follow each other.

A cell is log2 of P(column | row) / P(column), rounded: 0 is chance, and -3 is an eighth of it. The columns are in
the order of the rows. The last row is for an adjective that opens a noun phrase, and so awaits its noun.

The figures were counted on 160 to 420 kB of each language, from Debian's manuals and its
collections of sayings, as spaCy's medium models tag them. That of a noun after a subject is set lower in two tables.
"""

import numpy as np

from ...core.arrays import Array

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

TRANSITIONS = {**dict.fromkeys(["es", "pt", "it"], _IBERIAN_AND_ITALIAN), "fr": _FRENCH, "de": _GERMAN, "nl": _DUTCH}


def read_table(table: str) -> tuple[list[str], Array]:
    """The names of a table's states, and its figures by the second state before, the one before, and the state."""
    _heading, *rows = (line.split() for line in table.strip().splitlines())
    states = [row[0] for row in rows[:-1]]
    figures = np.array([row[1:] for row in rows], np.float32)
    log_lift = np.tile(figures[:-1], (len(states), 1, 1))
    openers = [states.index(name) for name in ("determiner", "contracted", "preposition", "number")]
    log_lift[openers, states.index("ADJECTIVE")] = figures[-1]
    return states, log_lift
