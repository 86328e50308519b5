import pytest

from bootstrap.text.prepared import prepare_texts


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("The crane stood by a derrick and a davit.", "crane", "crane%1:06:00::"),
        ("A crane and a whooping crane.", "crane", "crane%1:05:00::"),
        ("A crane, a davit and a whooping crane.", "crane", None),  # the witnesses disagree
        ("I saw a crane. There was a davit too.", "crane", None),  # another sentence
        ("The crane was tall.", "crane", None),
        ("Each bank and credit union lends.", "bank", "bank%1:14:00::"),
    ],
)
def test_votes(tagger, text, word, expected):
    reading = tagger.read(prepare_texts([text]))
    found = tagger.find(reading)
    (vote,) = tagger.rules[0].votes(reading.analysis, found)[found.group == tagger.inventory.groups(word, 0)[0]]
    assert (str(tagger.inventory.sense[vote]) if vote >= 0 else None) == expected


def test_a_vote_is_named_as_the_origin(cli):
    rows = cli("tag", "--text", "Each bank and credit union lends.", "--json").rows()
    assert [row["origin"] for row in rows if row["lemma"] == "bank"] == ["rule:relatives"]
