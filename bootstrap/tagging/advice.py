"""What is said of occurrences before a classifier is asked, and so is the same for every fold."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.arrays import Array
from ..evidence.votes import Boosts, Rule, Votes, failure_message


@dataclass(frozen=True)
class Advice:
    boosts: Sequence[Boosts]  # one for each of `Tagger.all_evidence`
    first_rule: int  # among those
    examples: Boosts  # for the occurrences that a person labelled: their senses, with odds that nothing outweighs
    example_origins: Array  # the `ExampleOrigin` of each of those
    unlisted: Array  # (occurrences,) the summed weights of the rules that say that no listed sense is right

    @property
    def votes(self) -> Sequence[Votes]:
        """The votes of each rule."""
        return self.boosts[self.first_rule :]

    def among(self, chosen: Array) -> "Advice":
        """The advice on the occurrences that these flags choose."""
        boosts = [each.among(chosen) for each in self.boosts]
        origins = self.example_origins[chosen[self.examples.row]]
        return Advice(boosts, self.first_rule, self.examples.among(chosen), origins, self.unlisted[chosen])

    def failures(self, rules: Sequence[Rule]) -> list[str]:
        """A message for each rule that raised."""
        voted = zip(rules, self.votes, strict=True)
        return [failure_message(rule.name, votes.errors, votes.error) for rule, votes in voted if votes.errors]
