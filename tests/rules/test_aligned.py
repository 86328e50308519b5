import numpy as np
import pytest

from sensegrow.bootstrap.evidence.model_parts import INVENTORY, LEXICON
from sensegrow.bootstrap.knowledge.offsets import match_offsets

PAIRS = [
    ("We stood at the bank", "Nous étions sur la rive"),
    ("They looked at the banks", "Ils regardaient les rives"),
    ("She went to the bank", "Elle est allée à la banque"),
    ("He liked the bank", "Il l'aimait"),
    *((f"It rained {days} days", f"Il a plu {days} jours") for days in range(30)),
]
MONEY, RIVER = "bank%1:14:00::", "bank%1:17:01::"


@pytest.fixture
def aligned(write):
    return "--aligned", *(
        write(name, "".join(pair[side] + "\n" for pair in PAIRS)) for side, name in enumerate(["a.en", "a.fr"])
    )


@pytest.mark.parametrize(
    "lexicon",
    [
        "09213565-n\tfra:lemma\trive\n08420278-n\tfra:lemma\tbanque\n",
        f"sense\ttranslation\n{RIVER}\trive|berge\n{MONEY}\tbanque\n",
    ],
)
def test_the_translation_picks_the_sense(grow_demo, labels, write, aligned, lexicon):
    options = "--words", "bank.n", "--rounds", 1, "--min-confidence", 0, "--lexicon", write("lexicon.tab", lexicon)
    result = grow_demo(*aligned, *options, corpus=[aligned[1]], inventory=None)
    assert result.status == 0, result.err
    picked = {row["doc_id"]: row["sense"] for row in labels() if row["origin"] == "rule:aligned"}
    assert picked == {"1": RIVER, "2": RIVER, "3": MONEY}
    assert len(labels()) == 4


def test_files_that_do_not_match_are_refused(grow_demo, write, aligned):
    lexicon = "--lexicon", write("lexicon.csv", f"sense,translation\n{RIVER},rive\n")
    assert "go together" in grow_demo(*aligned).refusal()
    write("a.fr", "la rive\n")
    assert "a.fr ends after 1 lines" in grow_demo(*aligned, *lexicon, inventory=None).refusal()


def test_offsets_are_matched_across_a_shift():
    princeton = np.cumsum(np.random.default_rng(0).integers(80, 400, 300))
    debian = princeton + 18 * (np.arange(300) > 100) - 7 * (np.arange(300) > 220)
    place, changes = match_offsets(debian, princeton[::3])
    assert (place.tolist(), changes) == (list(range(0, 300, 3)), 2)


def test_princeton_offsets_of_verbs_and_adjectives_find_their_synsets(model, wordnet, benchmark_data):
    from sensegrow.rules.aligned import read_lexicon
    from sensegrow.rules.scope import Scope

    inventory = model.load(INVENTORY)
    pairs = read_lexicon(
        str(benchmark_data / "aligned/wn-data-fra.tab"), Scope(wordnet, model.load(LEXICON), inventory)
    )
    named = {(word, str(inventory.sense[sense])) for word, sense in pairs if word in ("acheter", "vendre", "riche")}
    assert {("acheter", "buy%2:40:00::"), ("vendre", "sell%2:40:00::"), ("riche", "rich%3:00:00::")} <= named
