import pytest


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
def test_monosemous_relatives(voter, text, word, expected):
    assert voter()(text, word).get("relatives") == expected


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("We saw cranes and other birds.", "crane", "crane%1:05:00::"),
        ("The crane, a tall wading bird, stood still.", "crane", "crane%1:05:00::"),
        ("They use devices such as cranes.", "crane", "crane%1:06:00::"),
        ("A crane is a kind of bird.", "crane", "crane%1:05:00::"),
        ("We saw cranes and other surprises.", "crane", None),  # no sense is of that kind
        ("The bird saw a crane.", "crane", None),
    ],
)
def test_definitional_patterns(voter, text, word, expected):
    assert voter()(text, word).get("definitions") == expected


def test_definitional_patterns_read_a_users_definitions(voter, demo_data):
    assert (
        voter(inventory=demo_data / "inventory.csv")("He sold bass and other fish.", "bass")["definitions"]
        == "bass_fish"
    )


def test_cues_vote_when_only_one_sense_has_any(voter, write):
    votes = voter(
        inventory=write("senses.csv", "lemma,sense,cues\njava,code,compiler|virtual machine\njava,isle,volcano\n")
    )
    assert votes("Two Java virtual machines ran.", "java")["cues"] == "code"
    assert votes("Java has volcanoes.", "java")["cues"] == "isle"
    assert "cues" not in votes("A Java compiler fell into a volcano.", "java")
    assert "cues" not in votes("I like Java. It has a compiler.", "java")


def test_names_go_to_other_unless_a_listed_sense_may_be_that_name(voter, write):
    rows = "crane,bird,,crane%1:05:00::\napple,firm,a technology company,\nfrost,poet,an American poet,\n"
    votes = voter(inventory=write("senses.csv", "lemma,sense,definition,wordnet\n" + rows))
    assert votes("We met Mr. Crane there.", "crane")["names"] == "other"
    assert votes("We sailed to Crane by boat.", "crane")["names"] == "other"
    assert votes("We met Dr Apple there.", "apple")["names"] == "other"
    assert votes("We bought shares in Apple today.", "apple") == {}
    assert votes("We met Mr Frost there.", "frost") == {}
    assert votes("Cranes fly.", "crane") == {}


def test_a_vote_is_named_as_the_origin(cli):
    rows = cli("tag", "--text", "Each bank and credit union lends.", "--json").rows()
    assert [row["origin"] for row in rows if row["lemma"] == "bank"] == ["rule:relatives"]
