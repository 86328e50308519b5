"""The classes of English's grammatical words, and what seldom follows what."""

from ..language import Grammar
from . import words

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
    "re": " ".join(sorted(words.FRAGMENTS)),
    ",": ",",
    ".": ". ! ?",
    ":": "; : - \N{EN DASH} —",
    "(": "( [ “",
    ")": ") ] ”",
    '"': "\" '",
    "$": "$ £ €",
    "%": "%",
}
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
    classes={name: words.word_set(members) for name, members in _CLASSES.items()},
    unlikely=_UNLIKELY,
    finite=words.word_set("VERB VERB_S VERB_ED will is have do"),
)
