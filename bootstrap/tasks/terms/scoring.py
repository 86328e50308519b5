"""Score every match in a text: the weighted sum of its features is its log odds against being no mention."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...core.arrays import Array, Floats, Ints, Mask, offsets_of, ranges, rank_in_run
from ...core.hashing import hash_pair
from ...terminology.terminology import Terminology
from ...text.prepared import Prepared, prepare_texts
from ...text.tokens import Spans
from .candidates import Candidates, MatchOrigin
from .concepts import ConceptTraits
from .context_features import INSIDE, Surroundings, neighbour_features, overlap_features, product_features
from .document_features import DocumentConcepts, document_features
from .index import NameIndex
from .matching import Matches, find_matches, text_order
from .name_features import Features, Pairings, Surfaces, concept_features, match_features, rarity_features
from .short_forms import Expansions, ShortForms, find_short_forms
from .statistics import CorpusStatistics, KeyedSums
from .variants import Variant
from .vocabulary import StemmedText
from .weights import DEFAULT_WEIGHTS

DEFINED_OTHERWISE = "defined otherwise in the document"
_MIN_NAME_SCORE = -4.5  # log odds by the name alone, below which a match is not looked at again
_MAX_CONCEPTS = 12  # for one span


def weighted_sum(features: Features, weights: Mapping[str, float]) -> Floats:
    """Add up features of one length, each times its weight. A feature that a stored model lacks counts for nothing."""
    total = np.zeros(len(next(iter(features.values()))), np.float32)
    for name, values in features.items():
        total += np.float32(weights.get(name, 0)) * values
    return total


@dataclass(frozen=True)
class TermEvidence:
    """All that a run learns: from its corpus, and from answers."""

    weights: dict[str, float] = field(default_factory=lambda: dict(DEFAULT_WEIGHTS))  # by feature
    statistics: CorpusStatistics = field(default_factory=CorpusStatistics)
    corrections: KeyedSums = field(default_factory=KeyedSums)  # log odds, by form, and by form and concept


@dataclass(frozen=True)
class ScoredText:
    """A text's candidates with their features and scores."""

    words: StemmedText
    matches: Matches
    surfaces: Surfaces
    is_listed: Mask  # (surfaces,) whether it is spelled as a listed name
    candidates: Candidates
    neighbours: Surroundings
    of_names: Features  # (pairings,)
    of_spans: Features  # (spans,)
    of_candidates: Features  # (candidates,)
    log_odds: Floats  # (candidates,)

    def features(self, rows: Ints) -> Features:
        """Return every feature of the candidates at `rows`."""
        pairing = self.candidates.pairing[rows]
        span = self.candidates.span[rows]
        levels = (self.of_names, pairing), (self.of_spans, span), (self.of_candidates, rows)
        return {name: values[index] for features, index in levels for name, values in features.items()}


@dataclass(frozen=True)
class MatchScorer:
    """Finds and scores the matches of a terminology's names."""

    terminology: Terminology
    index: NameIndex
    traits: ConceptTraits
    evidence: TermEvidence

    def score(self, text: Prepared) -> ScoredText:
        """Score a text in two passes: the second weighs each match against the others that the first has found."""
        weights = self.evidence.weights
        statistics = self.evidence.statistics
        corrections = self.evidence.corrections
        words = self.index.vocabulary.read(text)
        short = find_short_forms(words)
        matches = find_matches(words, short, self.index)
        surfaces = Surfaces.of(words, matches)
        all_pairings = Pairings.of(surfaces, self.index, self.terminology)
        pairings, of_names = self._likely_pairings(words, surfaces, all_pairings, _MIN_NAME_SCORE)

        candidates, of_spans = self._candidates(words, short, matches, surfaces, pairings)
        neighbours = Surroundings.of(words, candidates)
        of_spans |= neighbour_features(words, candidates, neighbours, self.index, statistics)
        span = candidates.span
        log_odds = weighted_sum(of_names, weights)[candidates.pairing]
        log_odds += (weighted_sum(of_spans, weights) + corrections.at(candidates.form))[span]
        log_odds += corrections.at(hash_pair(candidates.form[span], candidates.concept))

        probability = candidates.probabilities(log_odds)
        overlaps = overlap_features(candidates, probability, self.terminology)
        rows = DocumentConcepts.of(candidates, probability * (1 - overlaps[INSIDE][span]), self.terminology)
        of_candidates = document_features(words, candidates, rows, self.traits, statistics)
        of_spans |= overlaps

        def feature(name: str) -> Array:
            if name in of_names:
                return of_names[name][candidates.pairing]
            return of_spans[name][span] if name in of_spans else of_candidates[name]

        of_candidates |= product_features(feature)
        log_odds += weighted_sum(overlaps, weights)[span] + weighted_sum(of_candidates, weights)

        is_listed = np.bincount(all_pairings.surface, self._is_listed(surfaces, all_pairings), len(surfaces.bag)) > 0
        return ScoredText(
            words, matches, surfaces, is_listed, candidates, neighbours, of_names, of_spans, of_candidates, log_odds
        )

    def concepts_named(self, phrases: Sequence[str], in_part: bool = False) -> list[list[int]]:
        """Return the concepts that each phrase, or with `in_part` any part of it, may mean; the likeliest first."""
        words = self.index.vocabulary.read(prepare_texts(list(phrases), self.index.vocabulary.language))
        short = find_short_forms(words)
        matches = find_matches(words, short, self.index)
        surfaces = Surfaces.of(words, matches)
        pairings = Pairings.of(surfaces, self.index, self.terminology)
        pairings, _ = self._likely_pairings(words, surfaces, pairings, -np.inf)
        phrase = words.text.document[matches.spans.start]
        word_counts = np.bincount(words.text.document, ~words.is_link, len(phrases))
        concepts: list[list[int]] = [[] for _ in phrases]
        offsets = np.searchsorted(pairings.surface, np.arange(len(surfaces.bag) + 1))
        is_whole = surfaces.keys.words[surfaces.of_match] == word_counts[phrase]
        for match in np.flatnonzero(is_whole | in_part):
            surface = surfaces.of_match[match]
            concepts[phrase[match]] += pairings.concept[offsets[surface] : offsets[surface + 1]].tolist()
        return concepts

    def _likely_pairings(
        self, words: StemmedText, surfaces: Surfaces, pairings: Pairings, least: float
    ) -> tuple[Pairings, Features]:
        """Keep the best pairing of each surface with each concept, if it scores over `least`; and give its features."""
        statistics = self.evidence.statistics
        features = match_features(surfaces, pairings, self.index, self.terminology, statistics.properness)
        features |= rarity_features(words, surfaces, pairings, self.index, statistics)
        features |= concept_features(pairings.concept, self.traits)
        scores = weighted_sum(features, DEFAULT_WEIGHTS)  # so that answers change no candidate
        is_seeded = self.index.variant[pairings.entry] == Variant.SEEDED
        scores[is_seeded] = np.maximum(scores[is_seeded], 0)
        rows = pairings.best_of_each_concept(scores)
        rows = rows[(scores[rows] > least) & (rank_in_run(pairings.surface[rows]) < _MAX_CONCEPTS)]
        features = {name: values[rows] for name, values in features.items()}

        surface = pairings.surface[rows]
        odds = np.exp(scores[rows], dtype=np.float64)
        rivals = np.log(np.bincount(surface, odds)[surface] / odds[np.searchsorted(surface, surface)])
        return pairings[rows], features | {"rival concepts": rivals}

    def _is_listed(self, surfaces: Surfaces, pairings: Pairings) -> Mask:
        """Mask the pairings whose surface is a listed name, but for case, number and hyphens."""
        is_same = surfaces.keys.ordered[pairings.surface] == self.index.keys.ordered[pairings.string]
        is_same &= surfaces.keys.links[pairings.surface] == self.index.keys.links[pairings.string]
        return is_same & (self.index.variant[pairings.entry] <= Variant.RESPELLED)

    def _origins(self, surfaces: Surfaces, pairings: Pairings) -> Ints:
        is_similar = self.index.variant[pairings.entry] == Variant.SIMILAR
        unlisted = np.where(is_similar, MatchOrigin.ENCODER, MatchOrigin.VARIANT)
        return np.where(self._is_listed(surfaces, pairings), MatchOrigin.NAME, unlisted).astype(np.int8)

    def _candidates(
        self, words: StemmedText, defined: ShortForms, matches: Matches, surfaces: Surfaces, pairings: Pairings
    ) -> tuple[Candidates, Features]:
        """List the matches that have a likely pairing, and the uses of their short forms, with (spans,) features."""
        pairing_offsets = np.searchsorted(pairings.surface, np.arange(len(surfaces.bag) + 1))
        counts = np.diff(pairing_offsets)
        spans = Spans(matches.spans.start, matches.spans.stop, surfaces.of_match)[counts[surfaces.of_match] > 0]
        spans = self._with_end_links(words, spans, pairings.string[pairing_offsets[spans.value]])
        form = surfaces.forms(self.index)[spans.value]

        short = Expansions.of(words, defined, spans)
        of_matches = np.zeros(len(spans), bool)
        of_uses = np.zeros(len(short.uses), bool)
        is_short_form = np.append(of_matches, ~of_uses)
        features = {
            "defined as a name in the document": np.append(short.is_expanded, of_uses),
            DEFINED_OTHERWISE: np.append(short.is_defined & ~short.is_expanded, of_uses),
            "short form": is_short_form,
            "short form that is listed": np.append(of_matches, short.is_match),
        }
        form = np.append(form, hash_pair(short.key, form[short.uses.value]))
        spans += Spans(short.uses.start, short.uses.stop, spans.value[short.uses.value])

        order = text_order(spans)
        spans = spans[order]
        counts = counts[spans.value]
        pairing = ranges(pairing_offsets[spans.value], counts)
        origin = self._origins(surfaces, pairings)[pairing]
        origin[np.repeat(is_short_form[order], counts)] = MatchOrigin.ABBREVIATION
        candidates = Candidates(
            start=spans.start,
            stop=spans.stop,
            document=words.text.document[spans.start],
            form=form[order],
            is_capitalised=surfaces.keys.is_capitalised[spans.value],
            offsets=offsets_of(counts),
            concept=pairings.concept[pairing],
            name=self.index.name[pairings.string[pairing]],
            origin=origin,
            pairing=pairing,
        )
        return candidates, {name: values[order] for name, values in features.items()}

    def _with_end_links(self, words: StemmedText, spans: Spans, string: Ints) -> Spans:
        """Widen each span by a link that its name has at either end, as in "U.S.", if the text has it too."""

        text = words.text

        def has(token: Ints, link: Ints) -> Mask:
            inside = token.clip(0, len(text.tokens) - 1)
            in_sentence = (inside == token) & (text.sentence[inside] == text.sentence[spans.start])
            return in_sentence & (text.spelling.key[text.tokens.type[inside]] == link)

        start = spans.start - has(spans.start - 1, self.index.before[string])
        return Spans(start, spans.stop + has(spans.stop, self.index.after[string]), spans.value)
