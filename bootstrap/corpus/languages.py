"""Guess a text's language from its most frequent words and its script."""

import re
from collections import Counter
from collections.abc import Iterable

OTHER = "und"  # ISO 639's code for a language that is not determined
NAMES = {
    **{"en": "English", "es": "Spanish", "fr": "French", "it": "Italian", "de": "German", "pt": "Portuguese"},
    **{"nl": "Dutch", "zh": "Chinese"},
}
EXCERPT = 2000  # characters of each document that are looked at
# A letter of a script that puts no spaces between words: Thai, Lao, Tibetan, Burmese, Khmer, kana or Han.
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


# These words make up at least a fifth of the tokens in each language's prose.
_COMMONEST = {
    "en": "the and that with this from it you were which his they not by be is of to for my have are what how can",
    "es": "el la los las de del que y en un una por con para es se su al lo como más pero",
    "fr": "le la les de des du et un une est que qui dans pour pas sur au ce il nous vous avec l d",
    "it": "il la le di del della che e un una per con non è si sono gli nel alla anche più dei",
    "de": "der die das und ist nicht ein eine zu den von mit sich des auf für im dem sie wir auch aber",
    "pt": "o os de do da dos das que e em um uma para com não é se na por mais ao foi",
    "nl": "de het een en van dat niet op te zijn voor met die ook aan er om maar ik wij bij",
}
_WORD = re.compile(r"[^\W\d_]+")
_HAN = re.compile("[\u4e00-\u9fff]")
_NOT_LATIN = re.compile(r"[^\0-\u024f\u1e00-\u1eff]")
_KANA = re.compile("[\u3040-\u30ff]")
_MIN_WORDS = 25
_MIN_LETTERS = 30
_CLEAR_SHARE = 0.1  # of the tokens, that a language's commonest words must make up
# A text is in some other language if English words are below this share, and it has this many distinct words.
_NO_SHARE = 0.02
_WORDS_FOR_NONE = 100


def guess_language(texts: Iterable[str]) -> str | None:
    """Return the texts' language code, `OTHER` for a language that is not in `NAMES`, or None if it is unclear."""
    words = [word for text in texts for word in _WORD.findall(text[:EXCERPT].lower())]
    letters = "".join(words)
    if len(letters) >= _MIN_LETTERS and not letters.isascii() and len(_NOT_LATIN.findall(letters)) > len(letters) / 2:
        return "zh" if len(_HAN.findall(letters)) > len(letters) / 2 and not _KANA.search(letters) else OTHER
    if len(words) < _MIN_WORDS:
        return None
    counts = Counter(words)
    shares = {code: sum(counts[word] for word in common.split()) / len(words) for code, common in _COMMONEST.items()}
    best = max(shares, key=shares.__getitem__)
    if shares[best] >= _CLEAR_SHARE and sum(counts[word] > 0 for word in _COMMONEST[best].split()) > 3:
        return best
    return OTHER if shares["en"] < _NO_SHARE and len(counts) >= _WORDS_FOR_NONE else None


def language_warning(texts: Iterable[str], expected: str | None) -> str | None:
    """Return a warning if the texts are clearly not in the language with the `expected` code; otherwise None."""
    if expected not in NAMES:
        return None
    guessed = guess_language(texts)
    if guessed in (None, expected):
        return None
    seems = f"seems to be {NAMES[guessed]}" if guessed in NAMES else "seems to be in another language"
    option = f"--language {guessed}" if guessed in NAMES else "its --language"
    return f"the text {seems}, but is read as {NAMES[expected]}, so its labels will be wrong; grow a run with {option}"
