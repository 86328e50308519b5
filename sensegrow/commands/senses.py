from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from sensegrow import terminal
from sensegrow.commands import options

if TYPE_CHECKING:
    from sensegrow.bootstrap.knowledge.database import KnowledgeBase


def _describe(wordnet: "KnowledgeBase", sense: int) -> dict[str, Any]:
    from sensegrow.bootstrap.core.parts_of_speech import POS

    entry = wordnet.sense_entry[sense]
    synset = wordnet.synset[sense]
    return {
        "lemma": str(wordnet.lemma[entry]),
        "pos": POS[wordnet.pos[entry]],
        "sense": str(wordnet.key[sense]),
        "synset": str(wordnet.name[synset]),
        "count": int(wordnet.count[sense]),
        "definition": str(wordnet.definition[synset]),
        "examples": wordnet.examples[synset].as_py(),
    }


def senses(
    word: Annotated[str, Argument(metavar="WORD", help='Such as bank, bank.n or "take off".')],
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """List a word's WordNet senses and their keys."""
    from sensegrow.bootstrap.evidence.model_parts import LEXICON, WORDNET
    from sensegrow.bootstrap.tagging.targets import lemma_entries

    model = options.open_model(None, wordnet, offline)
    database = model.load(WORDNET)
    rows = [
        _describe(database, sense)
        for entry in lemma_entries(database, model.load(LEXICON), word)
        for sense in database.senses(entry)
    ]
    if json:
        for row in rows:
            terminal.show_json(row)
        return
    for row in rows:
        terminal.show(f"{row['sense']}  {row['synset']}  count {row['count']}")
        terminal.show("    " + row["definition"] + "".join(f'; "{example}"' for example in row["examples"][:2]))
