"""Find the spellings that two words of a user's inventory claim. Only one of them gets the occurrences."""

from collections.abc import Iterator, Sequence

from ..core.parts_of_speech import POS
from ..core.unused import Unused
from ..knowledge.database import KnowledgeBase
from ..text.language import Language
from ..text.phrases import Phrases
from ..text.tokens import with_plain_hyphens
from .inventory import Forms
from .table import Claim, Sense, by_word, claimed_forms

Clash = tuple[str, int, int]  # a form, the group that loses it and the group that gets it


def _outvoted(claims: list[Claim], language: Language, exact: bool) -> Iterator[Clash]:
    """The claims that lose their form. Those in different parts of speech do not clash: the tagger chooses."""
    owner = Forms.of(claims, language, exact).group
    _, phrases, _ = Phrases.build([form for form, _, _ in claims], language, exact)
    for (form, pos, group), phrase in zip(claims, phrases, strict=True):
        if owner[phrase, pos] != group:
            yield form, group, int(owner[phrase, pos])


def _message(path: str, form: str, loser: list[Sense], winner: list[Sense], fix: str) -> str:
    lost, won = (next((sense for sense in word if form in sense.forms), word[0]) for word in (loser, winner))
    names = [f"{each.lemma}.{POS[each.pos]}" if lost.lemma == won.lemma else each.lemma for each in (won, lost)]
    return (
        f'{path}, row {lost.row}: "{form.replace("_", " ")}" is always read as "{names[0]}" of row {won.row}, '
        f'and never as "{names[1]}"; {fix}'
    )


def report_clashes(path: str, senses: list[Sense], wordnet: KnowledgeBase, unused: Unused) -> None:
    """Tell of clashes. One over a lemma or a listed form is a loss; a shared inflection ("axes") is only named."""
    words = by_word(senses)
    inflected, exact = claimed_forms(words, wordnet)
    listed = {form.replace(" ", "_"): group for form, _, group in reversed(exact)}
    given = {with_plain_hyphens(form) for sense in senses for form in sense.forms}  # and not the plurals of those
    written = [each for each in _outvoted(exact, wordnet.language, exact=True) if each[0] in given]
    shared = []
    for form, loser, winner in _outvoted(inflected, wordnet.language, exact=False):
        if form == words[loser][0].lemma:
            written.append((form, loser, winner))
        elif form != words[winner][0].lemma:  # "wages" is rightly no "wage"
            shared.append((form, loser, winner))
    for group in sorted({group for _, _, group in inflected}):
        lemma = words[group][0].lemma
        if lemma in listed:  # a listed form comes before any lemma
            written.append((lemma, group, listed[lemma]))

    def messages(clashes: Sequence[Clash], fix: str) -> list[str]:
        return [
            _message(path, form, words[loser], words[winner], fix) for form, loser, winner in dict.fromkeys(clashes)
        ]

    unused.lose(messages(written, "make them senses of one lemma, or give each its own forms"))
    unused.note_some(messages(shared, "to choose, list the forms of both"))
