import pytest

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.inventory.occurrences import OccurrenceCounts, find_occurrences
from sensegrow.bootstrap.tagging.targets import choose_inventory
from sensegrow.bootstrap.text.prepared import prepare_texts


@pytest.fixture
def inventory(write, model):
    return lambda content, name="senses.csv", words=(): choose_inventory(model, words, str(write(name, content)))


@pytest.fixture
def found(tagger):
    def found(inventory, sentence):
        text = prepare_texts([sentence])
        each = find_occurrences(tagger.read(text).analysis, inventory)
        spans = zip(text.tokens.start[each.start], text.tokens.end[each.stop - 1], each.group, each.pos, strict=True)
        return [
            (sentence.encode()[start:end].decode(), f"{inventory.lemma[group]}.{POS[pos]}")
            for start, end, group, pos in spans
        ]

    return found


def test_forms_are_found_as_written(inventory, found, tagger):
    table = inventory(
        "lemma,sense,definition,forms\nMS,disease,multiple sclerosis,MS\nPT,therapy,physical therapy,PT|P.T.\n"
        "General Motors,company,a car maker,GM|General Motors\ngpt,model,a language model,GPT-4\n"
    )
    text = "MS needs PT or P.T. but 5 ms, a pt, an m, general motors and GPT 4 are not General Motors's GPT-4."
    assert [written for written, _ in found(table, text)] == ["MS", "PT", "P.T.", "General Motors", "GPT-4"]
    assert OccurrenceCounts.of(tagger.read(prepare_texts([text])).analysis, table).missing(table) == ['the form "GM"']


def test_lemmas_inflect_whether_or_not_wordnet_has_them(inventory, found):
    table = inventory(
        "lemma,sense,definition\nMouse,pet,an animal\nfrobnitz,tool,a tool\nhot key,shortcut,a shortcut\n"
    )
    assert found(table, "Two mice, the Frobnitzes and some hot-keys.") == [
        ("mice", "mouse.n"),
        ("Frobnitzes", "frobnitz.n"),
        ("hot-keys", "hot_key.n"),
    ]


def test_part_of_speech_limits_a_word_only_where_it_is_given(inventory, found):
    text = "They will spring at us in the spring."
    assert len(found(inventory("lemma,pos,sense,definition\nspring,Noun,season,a season\n"), text)) == 1
    assert [word for _, word in found(inventory("lemma,sense,definition\nspring,season,a season\n"), text)] == [
        "spring.v",
        "spring.n",
    ]


def test_a_users_word_counts_inside_a_wordnet_expression(inventory, found, model):
    assert found(inventory("lemma,sense,wordnet\nbass,a,bass%1:06:02::\n"), "a double bass") == [("bass", "bass.n")]
    assert found(choose_inventory(model, ["bass"], None), "a double bass") == []


def test_senses_merge_keys_and_synset_names_and_a_lone_one_gets_other(inventory, wordnet):
    table = inventory("lemma,sense,wordnet\nbank,money,bank%1:06:00:: depository_financial_institution.n.01\n")
    assert table.sense.to_pylist() == ["money", "other"]
    assert wordnet.key.take(table.member[:2]).to_pylist() == ["bank%1:06:00::", "bank%1:14:00::"]
    assert table.member_offsets.tolist() == [0, 2, 10]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "lemma\tsense\tcues\nbank\ta\tx|y\n"),
        ("a.csv", "\ufeffLemma ;Sense;cues\r\n\r\nBank;a;x | y\r\n;;\r\n"),
        ("a.jsonl", [{"lemma": "bank", "sense": "a", "cues": ["x", "y"]}]),
    ],
)
def test_table_formats(inventory, name, content):
    table = inventory(content, name)
    assert (table.lemma.to_pylist(), table.description[0].as_py().split()) == (["bank"], ["x", "y"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "lemma,sense,wordnet\nneed,a,need%2:37:00::\n",
            r'row 2: WordNet 3.0 has no sense "need%2:37:00::"; see "sensegrow senses need"',
        ),
        ("lemma,sense,definition\nbank,a,x\nbank,a,y\n", "row 3: .* in row 2 too"),
        ("word,sense,definition\nbank,a,x\n", 'no column "lemma"'),
        ("lemma,sense,definition\nbank,a,\n", "row 2: nothing says"),
        ("lemma,sense,definition\nbank,a,one, two\n", "row 2: more cells than columns"),
        ("lemma,pos,sense,definition\nbank,q,a,x\n", "row 2: .* no part of speech"),
        ("lemma,sense,definition\n", "no rows"),
        ('lemma,sense,definition\nbank,a,"money\nbank,b,river\n', "row 2: .* close each quote"),
        ("lemma,sense,wordnet\nbank,a,bank%1:17:01::\nbank,b,bank.n.01\n", "row 3: row 2 has the WordNet sense"),
        ("lemma,sense,definition\nit,a,information technology\n", "row 2: .* forms"),
    ],
)
def test_bad_tables_name_the_row(inventory, content, message):
    with pytest.raises(InputError, match=message):
        inventory(content)


def test_words_choose_among_wordnet_or_the_table(inventory, model):
    chosen = choose_inventory(model, ["bank.v", "Bass", "take off"], None)
    assert [chosen.name(group) for group in range(len(chosen.lemma))] == ["bank.v", "bass.n", "take_off.v"]
    table = "lemma,sense,definition\nbank,a,x\nbass,b,y\n"
    assert inventory(table, words=["bass"]).lemma.to_pylist() == ["bass"]
    with pytest.raises(InputError, match="near spellings: bass"):
        inventory(table, words=["basss"])
    with pytest.raises(InputError, match=r"no adverb .* write bank\.n or bank\.v"):
        choose_inventory(model, ["bank.r"], None)
    with pytest.raises(InputError, match='read as "bank"'):
        choose_inventory(model, ["banks"], None)


def test_other_leaves_out_the_wordnet_sense_that_a_definition_means(inventory, wordnet):
    table = inventory(
        "lemma,pos,sense,definition\nmouse,n,device,a computer pointing device\napple,n,firm,a maker of phones\n"
    )
    keys = set(wordnet.key.take(table.member).to_pylist())
    assert {"mouse%1:05:00::", "apple%1:13:00::", "apple%1:20:00::"} <= keys
    assert "mouse%1:06:00::" not in keys


def test_an_abbreviation_that_spells_a_grammatical_word_is_found_by_its_capitals(inventory, found):
    table = inventory("lemma,sense,definition\nIT,a,computing\nALL,b,leukaemia\nha,c,a gel\nWILL,d,a testament\n")
    text = "Ha, it is all wrong: the IT desk lost the ALL files, the HA doses and my last will."
    assert [word for word, _ in found(table, text)] == ["IT", "ALL", "HA", "will"]


def test_a_word_inside_a_compound_is_a_noun(inventory, found):
    table = inventory("lemma,pos,sense,definition\nlead,n,metal,a metal\nrun,v,go,to go fast\n")
    assert found(table, "Lead poisoning is bad. A home run") == [("Lead", "lead.n")]


def test_tsv_keeps_quotes_that_quote_no_cell(inventory):
    assert str(inventory('lemma\tsense\tdefinition\nbank\ta\t"Hi" he said\n', "a.tsv").description[0]) == '"Hi" he said'
