"""How the runs of `grow`, `induce` and `sentences grow` differ. Code asks for a trait, and not for the kind of run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    origin: str  # of a label that no rule, document or person decided
    has_rounds: bool  # which select some occurrences as rows; else every occurrence is one
    uses_rules: bool  # rules go by what a dictionary says of a sense
    has_named_senses: bool  # which gold can name and a person can review; else they are scored as clusters
    needs_all_text: bool  # so that `--max-prepared` cannot apply
    labels_texts: bool = False  # whole ones, and not words in them. Each intake then grows all the labels anew


GROWN = Traits("classifier", has_rounds=True, uses_rules=True, has_named_senses=True, needs_all_text=False)
INDUCED = Traits("cluster", has_rounds=False, uses_rules=False, has_named_senses=False, needs_all_text=True)
CLASSIFIED = Traits(
    "classifier", has_rounds=True, uses_rules=True, has_named_senses=True, needs_all_text=True, labels_texts=True
)
