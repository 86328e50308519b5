"""A user's rules about the occurrences of target words: cues and patterns from TOML, and Python functions."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.inventory.senses import find_sense, sense_hint
from sensegrow.bootstrap.knowledge.database import KnowledgeBase
from sensegrow.bootstrap.text.language import Language
from sensegrow.bootstrap.text.phrases import Phrases
from sensegrow.bootstrap.text.prepared import Prepared

from .api import Context, Decide, Sentence, UserRule, describe_failure
from .patterns import Pattern, parse_pattern
from .scope import Scope
from .user_files import RuleLoader, RuleTable, checked_weight


@dataclass(frozen=True)
class TomlWordRule:
    """Vote for one sense of a word where any cue is near the occurrence or any pattern matches around it."""

    name: str
    weight: float
    group: int
    sense: int
    cues: Sequence[str]  # in all their inflections
    within: int  # the greatest distance from the occurrence to a cue; the adjacent token is at 1
    patterns: Sequence[Pattern]
    language: Language

    @cached_property
    def _phrases(self) -> Phrases:
        return Phrases.build(list(self.cues), self.language)[0]

    def _near_cue(self, text: Prepared, occurrences: Occurrences) -> Ints:
        """Return the indices of the occurrences that have a cue in range, outside their own tokens."""
        is_cue = self._phrases.match(text).cover(len(text.tokens))
        sentence = text.sentence[occurrences.start]
        start = np.maximum(occurrences.start - self.within, text.sentence_offsets[sentence])
        stop = np.minimum(occurrences.stop + self.within, text.sentence_offsets[sentence + 1])
        cues_before = np.concatenate([[0], np.cumsum(is_cue)])
        in_occurrence = cues_before[occurrences.stop] - cues_before[occurrences.start]
        return np.flatnonzero(cues_before[stop] - cues_before[start] > in_occurrence)

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        rows = np.flatnonzero(occurrences.group == self.group)
        if len(rows) == 0:
            return Votes()
        of_word = occurrences[rows]
        matched = [pattern.matches(analysis.text, of_word) for pattern in self.patterns]
        matched.append(self._near_cue(analysis.text, of_word) if self.cues else rows[:0])
        rows = rows[np.unique(np.concatenate(matched))]
        return Votes(rows, np.full(len(rows), self.sense))


def passage(analysis: Analysis, wordnet: KnowledgeBase, offsets: Ints, index: int) -> Sentence:
    """Return the tokens from `offsets[index]` to `offsets[index + 1]`, a sentence or a document, as Python strings."""
    text = analysis.text
    tokens = np.arange(*offsets[index : index + 2])
    types = text.tokens.type[tokens]
    document = text.document[tokens[0]]
    entries = analysis.words.entry[tokens]
    lemmas = wordnet.lemma.take(entries.clip(0)).to_pylist()
    folded = text.spelling.folded.take(types).to_pylist()
    choices = zip(entries.tolist(), lemmas, folded, strict=True)
    return Sentence(
        text=text.data[text.tokens.start[tokens[0]] : text.tokens.end[tokens[-1]]].tobytes().decode(),
        words=tuple(text.tokens.spellings.take(types).to_pylist()),
        lemmas=tuple(lemma if entry >= 0 else spelling for entry, lemma, spelling in choices),
        parts=tuple(POS[pos] if 0 <= pos < len(POS) else "" for pos in analysis.reading[tokens].tolist()),
        document=text.documents.text[document].as_py()[:-1],
        doc_id=text.documents.doc_id[document].as_py(),
    )


@dataclass(frozen=True)
class PythonWordRule:
    """Call a user's function on each occurrence of its words. Where it raises, count an error and abstain."""

    name: str
    weight: float
    decide: Decide
    groups: Ints  # the words that it is asked about
    scope: Scope
    path: str

    def _sense(self, group: int, answer: str) -> int:
        """Return the index of the sense that a rule's `answer` names for the inventory word `group`.

        Return -1 for a sense of the lemma in another part of speech, which a rule for "bass" may well give. Raise
        `ValueError` for any other name.
        """
        inventory = self.scope.inventory
        for candidate in [group, *inventory.groups(str(inventory.lemma[group]))]:
            sense = find_sense(inventory, self.scope.wordnet, candidate, answer)
            if sense is not None:
                return sense if candidate == group else -1
        raise ValueError(f'"{answer}" is no sense of {inventory.name(group)}')

    def _lemma_and_senses(self, group: int) -> tuple[str, tuple[str, ...]]:
        inventory = self.scope.inventory
        return str(inventory.lemma[group]), tuple(inventory.sense[inventory.senses(group)].to_pylist())

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        text = analysis.text
        sentence_at = lru_cache(1)(partial(passage, analysis, self.scope.wordnet, text.sentence_offsets))
        sense_of = cache(self._sense)
        lemma_and_senses = cache(self._lemma_and_senses)
        senses = np.full(len(occurrences), -1)
        errors = 0
        first_error = ""
        for row in np.flatnonzero(np.isin(occurrences.group, self.groups)).tolist():
            group = int(occurrences.group[row])
            sentence = int(text.sentence[occurrences.start[row]])
            first = text.sentence_offsets[sentence]
            lemma, sense_names = lemma_and_senses(group)
            tokens = range(occurrences.start[row] - first, occurrences.stop[row] - first)
            context = Context(sentence_at(sentence), tokens, lemma, POS[occurrences.pos[row]], sense_names)
            try:
                answer = self.decide(context)
                if answer is not None:
                    if not isinstance(answer, str):
                        raise TypeError(f"it returned {answer!r}; return a sense, or None")
                    senses[row] = sense_of(group, answer)
            except (Exception, SystemExit) as error:
                errors += 1
                first_error = first_error or describe_failure(error, self.path)
        voted = Votes.of(senses)
        return Votes(voted.row, voted.sense, errors=errors, error=first_error)


@dataclass
class WordRuleLoader(RuleLoader):
    """Loads a user's rules about target words. A rule that repeats a name, or has a reserved one, is refused."""

    reserved: Collection[str] = ()

    def compile_table(self, table: RuleTable, place: str) -> TomlWordRule | None:
        scope = self.scope
        inventory = scope.inventory
        weight = table.vote_weight(place)
        groups = scope.groups([str(table.word)], place)
        if not groups:
            return None
        senses = [find_sense(inventory, scope.wordnet, group, str(table.label)) for group in groups]
        sense = next((sense for sense in senses if sense is not None), None)
        if sense is None:
            hint = sense_hint(inventory, groups[0])
            raise InputError(f'{place}: "{table.label}" is no sense of {table.word}; {hint}')
        target = scope.spellings(str(inventory.lemma[groups[0]]))
        patterns = [parse_pattern(written, scope, place, target) for written in table.patterns]
        cues = [choice for cue in table.cues for choice in re.split(r"[|,]", cue) if choice.strip()]
        forms = [form for cue in cues for form in scope.spellings(cue)]
        group = int(inventory.sense_group[sense])
        return TomlWordRule(table.name, weight, group, sense, forms, table.within, patterns, scope.lexicon.language)

    def compile_function(self, function: UserRule, path: str, place: str) -> PythonWordRule:
        if function.words:
            groups = np.array(self.scope.groups(function.words, place))
        else:
            groups = np.arange(len(self.scope.inventory.lemma))
        weight = checked_weight(function.weight, place)
        return PythonWordRule(function.name, weight, function.decide, groups, self.scope, path)

    def choose_name(self, given: str, default: str, path: str) -> str:
        if given in (*self.rules, *self.reserved):
            raise InputError(f'{path}: there is another rule named "{given}"; rename this one')
        return self.unused_name(given or default)


def load_toml(source: str, path: str, scope: Scope) -> tuple[list[TomlWordRule], dict[str, float]]:
    """Compile TOML text on its own, with no model. Return its rules about words, and its `[weights]` by rule name."""
    loader = WordRuleLoader(scope)
    loader.add_toml(source, path)
    return list(loader.rules.values()), loader.weights
