"""Load a user's Python rules, and ask them about occurrences."""

from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.inventory.senses import find_sense
from sensegrow.bootstrap.knowledge.database import KnowledgeBase

from .api import Context, Decide, Sentence, UserRule
from .scope import Scope, checked_weight
from .user_code import describe_failure, run_file


def passage(analysis: Analysis, wordnet: KnowledgeBase, offsets: Array, number: int) -> Sentence:
    """One of the sentences, or of the documents, whose tokens these offsets give."""
    text = analysis.text
    tokens = np.arange(*offsets[number : number + 2])
    kinds = text.tokens.type[tokens]
    reading = analysis.reading[tokens]
    document = text.document[tokens[0]]
    entry = analysis.words.entry[tokens]
    lemmas = zip(
        entry.tolist(),
        wordnet.lemma.take(entry.clip(0)).to_pylist(),
        text.spelling.folded.take(kinds).to_pylist(),
        strict=True,
    )
    return Sentence(
        text=text.data[text.tokens.start[tokens[0]] : text.tokens.end[tokens[-1]]].tobytes().decode(),
        words=tuple(text.tokens.spellings.take(kinds).to_pylist()),
        lemmas=tuple(lemma if known >= 0 else folded for known, lemma, folded in lemmas),
        parts=tuple(POS[part] if 0 <= part < len(POS) else "" for part in reading.tolist()),
        document=text.documents.text[document].as_py()[:-1],
        doc_id=text.documents.doc_id[document].as_py(),
    )


@dataclass(frozen=True)
class PythonRule:
    name: str
    weight: float
    decide: Decide
    groups: Array
    scope: Scope
    path: str

    def _sense(self, group: int, answer: str) -> int:
        """The sense that a rule names; -1 if it is of another part of speech, as a rule for "bass" may well give."""
        inventory = self.scope.inventory
        wordnet = self.scope.wordnet
        for each in [group, *inventory.groups(str(inventory.lemma[group]))]:
            sense = find_sense(inventory, wordnet, each, answer)
            if sense is not None:
                return sense if each == group else -1
        raise ValueError(f'"{answer}" is no sense of {inventory.name(group)}')

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        text = analysis.text
        inventory = self.scope.inventory
        sentence_of = lru_cache(1)(partial(passage, analysis, self.scope.wordnet, text.sentence_offsets))
        sense_of = cache(self._sense)
        word_of = cache(
            lambda group: (str(inventory.lemma[group]), (*inventory.sense[inventory.senses(group)].to_pylist(),))
        )
        senses = np.full(len(occurrences), -1)
        errors = 0
        first_error = ""
        for row in np.flatnonzero(np.isin(occurrences.group, self.groups)).tolist():
            group, number = int(occurrences.group[row]), int(text.sentence[occurrences.start[row]])
            first = text.sentence_offsets[number]
            (lemma, names) = word_of(group)
            tokens = range(occurrences.start[row] - first, occurrences.stop[row] - first)
            context = Context(sentence_of(number), tokens, lemma, POS[occurrences.pos[row]], names)
            try:
                answer = self.decide(context)
                if answer is not None:
                    if not isinstance(answer, str):
                        raise TypeError(f"it returned {answer!r}; return a sense, or None")
                    senses[row] = sense_of(group, answer)
            except (Exception, SystemExit) as error:
                errors = errors + 1
                first_error = first_error or describe_failure(error, self.path)
        voted = Votes.of(senses)
        return Votes(voted.row, voted.sense, errors=errors, error=first_error)


def marked_rules(source: str, path: str) -> list[UserRule]:
    """Run a user's file, and give the functions that it marks with `@rule`."""
    defined = run_file(source, path, "; a rules file travels alone, and may import only installed packages")
    marked = dict.fromkeys(value for value in defined.values() if isinstance(value, UserRule))
    if not marked:
        raise InputError(f"{path} has no rule; mark each function with @rule, from sensegrow")
    return list(marked)


def load_python(source: str, path: str, scope: Scope) -> list[PythonRule]:
    rules = []
    for each in marked_rules(source, path):
        place = f'{path}, rule "{each.name}"'
        groups = scope.groups(each.words, place) if each.words else np.arange(len(scope.inventory.lemma))
        rules.append(
            PythonRule(each.name, checked_weight(each.weight, place), each.decide, np.array(groups), scope, path)
        )
    return rules
