import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.paths import list_corpus
from sensegrow.bootstrap.corpus.readers import read_documents

PAGE = """<!DOCTYPE html>
<html><head><title>River news</title><style>p { color: red }</style><script>if (a < b) bank()</script></head>
<body><nav>Home</nav><h1>The <b>ba</b>nk</h1><!-- a note --><p>Caf&eacute; &amp; bar<sup>2</sup> on the
4<sup>th</sup>.<br>Next line</p><pre>x = 1</pre><table><tr><td>One</td><td>Two</td></tr></table></body></html>
"""
FEED = """<?xml version="1.0" encoding="ISO-8859-1"?>
<rss><channel><title>A feed</title>
<item><id>a</id><title>Rates</title><link>x</link><description>The <b>bank</b> café.</description></item>
<item id="b"><description><![CDATA[A crane & a bass.]]></description></item>
</channel></rss>
"""
PUBMED = """<?xml version="1.0"?>
<!DOCTYPE PubmedArticleSet SYSTEM "absent.dtd">
<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article><Journal><Title>Heart</Title></Journal>
<ArticleTitle>Cold&nbsp;water.</ArticleTitle><Abstract><AbstractText>The pulse <i>fell</i>.</AbstractText></Abstract>
</Article></MedlineCitation></PubmedArticle></PubmedArticleSet>
"""
WORDS = "1\tCranes\tcrane\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
WORDS += "2\tdo\tdo\tAUX\t_\t_\t0\troot\t_\t_\n3\tn't\tnot\tPART\t_\t_\t2\tadvmod\t_\t_\n"
WORDS += "4\t.\t.\tPUNCT\t_\t_\t2\tpunct\t_\t_\n\n"
TREEBANK = f"# newdoc id = a\n# text = Cranes nest.\n{WORDS}{WORDS}# newdoc id = b\n{WORDS}"
MEDLINE = (
    "PMID- 1\nOWN - NLM\nTI  - Cold water.\nAB  - The pulse\n      fell.\nPT  - Letter\n\nPMID- 2\nTI  - Warm air.\n"
)
MARKDOWN = (
    "---\ntitle: x\n---\n# Rates\n\nThe *bank* rose.\n\n```\nbank = 1\n```\n\n    code\n\n[a]: docs/bank\n\nThe end.\n"
)
FILES = {
    "page.html": (PAGE, [(None, "River news\n\nThe bank\n\nCafé & bar on the 4th.\n\nNext line\n\nOne\n\nTwo")]),
    "feed.xml": (FEED, [("a", "Rates\n\nThe bank café."), ("b", "A crane & a bass."), (None, "A feed")]),
    "pubmed.xml": (PUBMED, [("7", "Cold water.\n\nThe pulse fell.")]),
    "book.xml": ("<?xml version='1.0'?><book><h>One</h><p>A <em>bank</em>.</p></book>", [(None, "One\n\nA bank.")]),
    "a.conllu": (TREEBANK, [("a", "Cranes nest.\n\nCranes don't."), ("b", "Cranes don't.")]),
    "b.conllu": (f"# sent_id = s1\n{WORDS}", [("s1", "Cranes don't.")]),
    "a.nbib": (MEDLINE, [("1", "Cold water.\n\nThe pulse fell."), ("2", "Warm air.")]),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        problems, (file,) = [], list_corpus([str(tmp_path / name)]).files
        documents = list(read_documents(file, CorpusOptions(**options), problems.append))
        return [(each.doc_id, each.text, *each.kept) for each in documents], " ".join(map(str, problems))

    return read


@pytest.mark.parametrize("name", FILES)
def test_only_the_prose_is_read_however_the_file_is_named_and_saved(read, name):
    content, expected = FILES[name]
    assert read(name, content) == (expected, "")
    assert read("a.txt", content.replace("\n", "\r\n").encode("utf-16")) == (expected, "")
    assert read(f"{name}.gz", gzip.compress(content.encode("utf-8-sig"))) == (expected, "")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_offsets_in_markdown_are_the_files_own(read, line_end):
    ((_, text),), _ = read("a.md", content := MARKDOWN.replace("\n", line_end))
    assert text.split() == ["#", "Rates", "The", "*bank*", "rose.", "The", "end."]
    assert all(read in (" ", written) for read, written in zip(text, content, strict=True))


def test_fields_of_marked_up_records(read):
    assert read("a.xml", FEED, text_field="item.description", keep=("title",))[0][0] == ("a", "The bank café.", "Rates")
    assert read("a.nbib", MEDLINE, text_field="TI", keep=("OWN",))[0][0] == ("1", "Cold water.", "NLM")
    assert "choose among" in read("a.xml", FEED, text_field="body")[1]


def test_prose_with_angle_brackets_is_plain_text(read):
    text = "<name> goes at the head of the page, if a < b."
    assert read("a.txt", text) == ([(None, text)], "")


@pytest.mark.parametrize(
    ("name", "content", "documents", "said"),
    [
        ("a.xml", FEED[: FEED.index("A crane")], 2, "broken XML"),
        ("a.conllu", f"{WORDS}1\tx\n2 y\nz\n\n{WORDS}", 2, "line 7: a sentence that is not CoNLL-U"),
        ("a.nbib", MEDLINE.replace("      fell", "fell"), 1, "line 1: a record that is not MEDLINE"),
    ],
)
def test_a_fault_is_named_and_the_rest_is_read(read, name, content, documents, said):
    found, problems = read(name, content)
    assert len(found) == documents
    assert said in problems


def test_entities_neither_expand_nor_open_files(read, tmp_path):
    (tmp_path / "secret.txt").write_text("hidden")
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    outside = f'<!ENTITY out SYSTEM "{(tmp_path / "secret.txt").as_uri()}">'
    for used in ("&e12;", "&out;"):
        found, said = read("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "hidden">{entities}{outside}]><a>Text {used}</a>')
        assert found or "broken XML" in said
        assert "hidden" not in str(found)


RECORD = {"meta": {"key": "k", "Body": "The bank."}, "parts": [{"text": "One"}, {"text": "Two."}], "lines": ["A", "B"]}


@pytest.mark.parametrize(
    ("field", "text"), [("meta.body", "The bank."), ("parts.text", "One\n\nTwo."), ("lines", "A\n\nB")]
)
def test_nested_fields_and_lists_of_paragraphs(read, write, tmp_path, field, text):
    write("a.jsonl", [RECORD])
    pq.write_table(pa.Table.from_pylist([RECORD]), tmp_path / "a.parquet")
    for name in ("a.jsonl", "a.parquet"):
        assert read(name, text_field=field, id_field="meta.key") == ([("k", text)], "")
    assert "choose among meta.key, meta.Body, parts.text, lines" in read("a.jsonl", text_field="meta")[1]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([*FILES, "a.md"]),
    st.integers(0, 400),
    st.integers(0, 30),
    st.text('<>&#\t\n\r -=1a\0"', max_size=6),
)
def test_a_damaged_file_raises_nothing(read, name, at, removed, added):
    content = FILES.get(name, [MARKDOWN])[0]
    found, _ = read(name, content[:at] + added + content[at + removed :])
    assert all(text.strip() for _, text in found)
