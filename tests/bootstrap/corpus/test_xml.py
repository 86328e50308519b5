import pytest

from sensegrow.bootstrap.corpus import limits

OTTER = "An otter swam by the pier."
MILL = "The mill stood idle."


@pytest.mark.parametrize(
    ("content", "records"),
    [
        (
            f"<wiki><page><title>Otters</title><body>{OTTER}</body></page><page><body>{MILL}</body></page></wiki>",
            [(None, f"Otters\n\n{OTTER}"), (None, MILL)],
        ),
        (
            f"<faq><item><question>Who swam?</question><answer>{OTTER}</answer></item></faq>",
            [(None, f"Who swam?\n\n{OTTER}")],
        ),
        (f"<notes><note>{OTTER}</note><note>{MILL}</note></notes>", [(None, OTTER), (None, MILL)]),
        (f"<book><p>{OTTER}</p><p>{MILL}</p></book>", [(None, f"{OTTER}\n\n{MILL}")]),
        (f'<texts><t id="a">{OTTER}</t><t id="b">{MILL}</t></texts>', [("a", OTTER), ("b", MILL)]),
        (
            f"<export><name>May</name><all><case><ID>1</ID><x>{OTTER}</x></case><case><x>{MILL}</x><ID>2</ID></case>"
            "</all></export>",
            [("1", OTTER), ("2", MILL), (None, "May")],
        ),
        (
            f'<all><day><n id="1">{OTTER}</n><n id="2">Rain.</n></day><day><n id="3">{MILL}</n><n id="4"/></day></all>',
            [("1", OTTER), ("2", "Rain."), ("3", MILL)],
        ),
        (f'<story id="s"><part><p>{OTTER}</p></part><part><p>{MILL}</p></part></story>', [("s", f"{OTTER}\n\n{MILL}")]),
        (
            '<p>An <name id="a">otter</name> saw a <name id="b">mill</name>.</p>',
            [(None, "An otter saw a mill.")],
        ),
        (
            '<corpus><text id="d"><s><wf>Otters</wf><instance id="t">swim</instance></s></text></corpus>',
            [("d", "Otters swim")],
        ),
        (
            f'<feed xmlns="urn:a"><id>f</id><entry><id>e</id><updated>May</updated><s>{OTTER}</s></entry></feed>',
            [("e", OTTER)],
        ),
        (
            "<rss><channel><item><guid>g</guid><link>x</link><p>An <link>otter</link> swam.</p></item></channel></rss>",
            [("g", "An otter swam.")],
        ),
    ],
)
def test_records_are_the_elements_that_repeat_and_all_their_text_is_read(reading, content, records):
    assert reading("a.xml", content).records == records


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("own", ["<id>7</id>", ""])
def test_an_id_is_the_records_own(reading, count, own):
    post = f"<post><author><id>99</id><name>Ann</name></author>{own}<body>{OTTER}</body></post>"
    found = reading("a.xml", f"<posts>{post * count}</posts>")
    assert [doc_id for doc_id, _ in found.records] == ["7" if own else None] * count
    assert reading("a.xml", f"<posts>{post * count}</posts>", id_field="author.id").records[0][0] == "99"


def test_attributes_that_are_prose_are_read_and_the_others_counted(reading):
    rows = f'<r><row Id="1" State="on hold" Body="&lt;p&gt;{OTTER}&lt;/p&gt;"/><row Id="2" Text="Thanks"/></r>'
    found = reading("a.xml", rows)
    assert found.records == [("1", f"<p>{OTTER}</p>"), ("2", "Thanks")]
    assert found.left_out == {"attributes": len("on hold")}
    assert reading("a.xml", rows, text_field="state", lossy=True).records == [("1", "on hold")]


def test_a_file_with_no_prose_says_so(reading):
    found = reading("a.xml", '<r><row word="otter"/><row word="mill"/></r>')
    assert "no text but attributes" in str(found.problems[0])


@pytest.mark.parametrize(
    ("content", "paragraphs"),
    [
        ("The pier<note>A jetty in one copy.</note> fell.", ["The pier fell.", "A jetty in one copy."]),
        ("The pier<fn><p>See above.</p></fn>, too.", ["The pier, too.", "See above."]),
        ('The mil<xref rid="n">d</xref> and the bar<hi rend="sup">k</hi> fell.', ["The mil and the bar fell."]),
        ("The pier<gloss>A jetty</gloss> fell.", ["The pier A jetty fell."]),
        ("<hi>O</hi>tters swam on the 2<sup>nd</sup> in H<sub>2</sub>O.", ["Otters swam on the 2nd in H2O."]),
        ('One<lb/>ot<lb break="no"/>ter<!-- sic --> swam.', ["One otter swam."]),
        ("<b>Otters</b> <i>swim</i>", ["Otters swim"]),
    ],
)
def test_notes_and_their_marks_do_not_join_a_word(reading, content, paragraphs):
    assert reading("a.xml", f"<TEI><text><p>{content}</p></text></TEI>").paragraphs == paragraphs


def test_the_metadata_of_a_standard_is_counted(reading):
    found = reading("a.tei", f"<TEI><teiHeader><title>Two words</title></teiHeader><text>{OTTER}</text></TEI>")
    assert (found.paragraphs, found.left_out) == ([OTTER], {"metadata": 8})


def test_a_record_of_over_ten_million_characters_is_read_and_so_is_the_next(reading):
    long = "otters swim. " * 900_000
    found = reading("a.xml", f"<all><doc><body>{long}</body><id>1</id></doc><doc><id>2</id><b>{MILL}</b></doc></all>")
    assert "".join(text for doc_id, text in found.records if doc_id == "1") == long.strip()
    assert found.records[-1] == ("2", MILL)


@pytest.mark.parametrize("wrapper", ["", "<body>"])
def test_a_large_file_is_read_as_it_comes(reading, monkeypatch, wrapper):
    monkeypatch.setattr(limits, "RECORD", 2_500_000)
    cases = "".join(f"<case><id>{at}</id><a>{OTTER * 9}</a></case>\n" for at in range(20_000))
    found = reading("a.xml", f"<all><h>Head</h>{wrapper}{cases}<f>Foot</f>{wrapper.replace('<', '</')}</all>")
    assert [doc_id for doc_id, _ in found.records] == [*map(str, range(20_000)), None]
    assert found.records[-1] == (None, "Head\n\nFoot")


def test_limits(reading, monkeypatch):
    assert "nested more than 256" in reading("a.xml", "<a>" * 300 + "x" + "</a>" * 300, lossy=True).losses
    monkeypatch.setattr(limits, "RECORD", 100_000)
    assert "longer than 100,000" in reading("a.xml", "<a><b>" + "ab " * 900_000, lossy=True).losses


def test_a_mediawiki_dump_gives_the_prose_of_its_articles(reading):
    wikitext = (
        "{{Infobox|size=2}}\nThe '''otter''' eats [[Fish|fish]]es.&lt;ref&gt;{{cite|page=1}}&lt;/ref&gt;\n"
        "[[Datei:a.jpg|thumb|A den]]\n== Diet ==\n* Crabs\n* Eels\n{|\n| cell\n|}\n[[Category:Mammals]]"
    )
    dump = f"""<mediawiki xmlns="urn:export"><siteinfo><namespace key="6">Datei</namespace></siteinfo>
    <page><title>Otter</title><ns>0</ns><id>3</id><revision><id>1</id><text>Stub</text></revision>
    <revision><id>2</id><text>{wikitext}</text></revision></page>
    <page><title>Talk:Otter</title><ns>1</ns><id>4</id><revision><text>Hello</text></revision></page>
    <page><title>Lutra</title><id>5</id><redirect/><revision><text>#REDIRECT</text></revision></page></mediawiki>"""
    found = reading("dump.xml", dump)
    assert found.records == [("3", "Otter\n\nThe otter eats fishes.\n\nDiet\n\nCrabs\n\nEels")]
    assert {"templates", "references", "tables", "older revisions"} < found.left_out.keys()
