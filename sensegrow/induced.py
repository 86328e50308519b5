"""Induced senses, as people and scripts read them."""

import dataclasses
import textwrap
from collections.abc import Sequence
from typing import Any

from rich.text import Text

from sensegrow import terminal
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.tasks.induction.senses import InducedWord

_WORDS = 8
_SENTENCES = 2


def senses_json(words: Sequence[InducedWord]) -> list[dict[str, Any]]:
    return [
        {
            "lemma": word.lemma,
            "pos": word.pos or None,
            "sense": sense.name,
            "rows": sense.rows,
            "share": sense.rows / word.rows,
            "words": sense.words,
            "substitutes": sense.substitutes,
            "typical": [dataclasses.asdict(each) for each in sense.typical],
            "nearest_wordnet": sense.nearest and dataclasses.asdict(sense.nearest),
            "new": sense.nearest is None,
        }
        for word in words
        for sense in (word.senses if word.rows else ())
    ]


def show_senses(words: Sequence[InducedWord], has_dictionary: bool) -> None:
    for word in (each for each in words if each.rows):
        count = f"{len(word.senses)} senses" if len(word.senses) > 1 else "one sense"
        terminal.show(Text(terminal.safe(f"{word.name}: {count} in {amount(word.rows, 'occurrence')}"), "bold"))
        for sense in word.senses:
            near = (
                f"near {sense.nearest.key} {textwrap.shorten(sense.nearest.definition, 70, placeholder=' …')}"
                if sense.nearest
                else "new: near no WordNet sense"
            )
            share = f"  {sense.name}  {sense.rows / word.rows:.0%}"
            terminal.show(terminal.safe(f"{share}  ({near})" if has_dictionary else share))
            if sense.substitutes:
                terminal.show(terminal.safe(f"    in its place: {', '.join(sense.substitutes)}"))
            terminal.show(terminal.safe(f"    {', '.join(sense.words[:_WORDS])}"))
            for each in sense.typical[:_SENTENCES]:
                terminal.show(Text("    > ") + terminal.in_context(each.text, each.start, each.end, 50))
        terminal.show()
