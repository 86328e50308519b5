from sensegrow.bootstrap.core.reporter import amount, amount_is


def test_a_noun_and_its_verb_agree_with_the_count():
    assert [amount_is(count, "row") for count in (0, 1, 1200)] == ["0 rows are", "1 row is", "1,200 rows are"]
    assert [amount(1, "query"), amount(2, "query"), amount(2, "key")] == ["1 query", "2 queries", "2 keys"]
