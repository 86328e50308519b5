"""What stands near some tokens, within their sentences."""

from dataclasses import dataclass
from functools import cached_property

from ..core.arrays import Array
from ..core.kernels.indexing import gather
from ..core.parts_of_speech import ADJECTIVE, NOUN
from .readings import Words
from .written import Written

LONGEST_PHRASE = 4  # tokens of a noun phrase that are looked at


@dataclass(frozen=True)
class Neighbourhood:
    """Questions about tokens, which may lie outside the sentence of the `anchor` that each goes with."""

    written: Written
    words: Words
    anchor: Array

    @cached_property
    def _sentence(self) -> tuple[Array, Array]:
        """The first and the last token of each anchor's sentence."""
        offsets = self.written.text.sentence_offsets
        sentence = self.written.text.sentence.take(self.anchor)
        return gather(offsets, sentence), gather(offsets[1:], sentence) - 1

    def _inside(self, token: Array) -> Array:
        return (token >= self._sentence[0]) & (token <= self._sentence[1])

    def has(self, token: Array, types: Array) -> Array:
        return self._inside(token) & gather(types, self.written.text.tokens.type.take(token, mode="clip"))

    def is_read_as(self, token: Array, pos: int) -> Array:
        return self._inside(token) & (self.words.pos.take(token, mode="clip") == pos)

    def is_determiner(self, token: Array) -> Array:
        text = self.written.text
        return self.has(token, text.spelling.among(text.language.words.determiners) | text.spelling.digit)

    def is_noun(self, token: Array) -> Array:
        """Whether it is a noun, or a word that WordNet lacks."""
        spelling = self.written.text.spelling
        words = self.written.text.language.words
        unknown = spelling.letter & (self.written.type_form < 0) & ~spelling.among(words.closed)
        return self.is_read_as(token, NOUN) | self.has(token, unknown)

    def is_pronoun(self, token: Array) -> Array:
        return self.has(token, self.written.text.spelling.among(self.written.text.language.words.objects))

    def starts_phrase(self, token: Array) -> Array:
        """Whether a noun phrase starts there."""
        is_word = self.is_noun(token) | self.is_read_as(token, ADJECTIVE)
        return is_word | self.is_determiner(token) | self.is_pronoun(token)

    def names_place(self, token: Array) -> Array:
        """Whether the phrase that starts there is the likes of "the back kitchen"."""
        head = token
        going = self.is_determiner(token)
        for _ in range(LONGEST_PHRASE):
            going &= self.is_noun(head + 1) | self.is_read_as(head + 1, ADJECTIVE)
            head = head + going
        is_place = self.written.lexicon.entries.is_place[self.words.entry.take(head, mode="clip")]
        return self.is_read_as(head, NOUN) & is_place
