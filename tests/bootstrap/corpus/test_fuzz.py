"""Mangled files of every format are read or refused, and raise nothing.

The sample is seeded. SENSEGROW_FUZZ=20000 tries that many files of each format; cap it with `ulimit -v` and `timeout`.
"""

import contextlib
import gzip
import os
import random

import numpy as np
import pytest

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.documents import DocumentSet
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.corpus.readers import read_documents
from sensegrow.bootstrap.corpus.tables import read_table

MAIL = (
    "From a@example.org Thu Jan  1 10:00:00 2026\nFrom: a@example.org\n"
    "Subject: =?utf-8?q?Caf=C3=A9?= =?latin1?b?6Q==?=\n"
    'Message-ID: <1@example.org>\nContent-Type: multipart/alternative; boundary="b"\n\n--b\n'
    "Content-Type: text/plain; charset*=utf-8''utf-8\nContent-Transfer-Encoding: base64\n\nQW4gb3R0ZXIu\n--b\n"
    "Content-Type: text/html; charset=latin1\nContent-Transfer-Encoding: quoted-printable\n\n<p>Caf=E9.</p>\n--b--\n\n"
)
RESPONSE = "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nTransfer-Encoding: chunked\r\n\r\n"
RESPONSE += "8\r\n<p>A b.\n\r\n0\r\n\r\n"
WARC = "WARC/1.0\r\nWARC-Type: {}\r\nWARC-Target-URI: http://example.org/\r\nContent-Length: {}\r\n\r\n{}\r\n\r\n"
SAMPLES = {
    "a.html": '<html><meta charset="latin2"><title>A</title><nav><a href="#a">b</a></nav>'
    "<p>An otter<sup>e</sup><br>swam"
    '<span class="note">x y</span>.<pre>An otter swam.</pre><ruby>a<rt>b</rt></ruby><div id="cookie" hidden>c</div>'
    "<script>d</script><table><tr><td><math>e</math></table><!-- f --></html>",
    "a.xml": '<?xml version="1.0" encoding="latin1"?><!DOCTYPE a SYSTEM "a" [<!ENTITY e "f">]><a id="0"><h>&e;</h>'
    '<d id="1" t="An otter swam."><p>An <b>o</b>tter<note>A b.</note><sup>1</sup>&nbsp;<lb/></p></d>&e;'
    "<d><id>2</id><body><w>A</w><![CDATA[b]]></body></d><d id='3'/></a>",
    "a.rss": "<rss><channel><title>A</title><item><guid>1</guid><body>An otter.</body></item></channel></rss>",
    "pubmed.xml": "<PubmedArticleSet><PubmedArticle><PMID>1</PMID><ArticleTitle>A <i>b</i></ArticleTitle>"
    "</PubmedArticle></PubmedArticleSet>",
    "wiki.xml": "<mediawiki><page><title>A</title><id>1</id><text>{{a|b}} '''An''' [[otter|x]] &lt;ref>a&lt;/ref>"
    "\n== B ==\n* &amp;#233; [http://example.org c]\n{|\n|d\n|}</text></page></mediawiki>",
    "a.md": "---\na: b\n---\n<!-- a --> An otter.\n\n```\nb\n```\n\n    Code.\n\n[a]: b\n> <pre>c</pre>\n",
    "a.mbox": MAIL * 2,
    "a.warc": WARC.format("response", len(RESPONSE), RESPONSE) + WARC.format("conversion", 9, "An otter."),
    "a.vtt": "WEBVTT\n\nNOTE a\n\nREGION\nid:a\n\n1\n00:01.000 --> 00:02.000 line:0\n<v A>An otter &amp;\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}An otter\n\n2\n00:00:02,000 --> 00:00:03,000\nswam.\n",
    "tweets.js": 'window.YTD.tweets.part0 = [\n{"tweet": {"id": "1", "full_text": "An otter."}}\n]',
    "list.json": '{\n"a": {"n": 1e3, "b": [{"id": 1, "text": "An otter.", "body": ["\\ud800"]}, {"text": null}]}}',
    "columns.json": '{"id": [1, 2], "text": ["a", "b"], "a": {"b": [{"body": "c"}]}}\n'
    '{"text": {"0": "a"}, "id": {"0": 1}}',
    "lines.txt": "__label__a An otter.\n__label__b __label__c , A mill.\n",
    "a.csv": 'id,text\n1,"An otter,\nswam."\n2,café\n',
    "a.conllu": "# newdoc id = a\n1-2\tAn\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n1\tA\t_\t_\t_\t_\t0\t_\t_\t_\n\n",
    "a.nbib": "PMID- 1\nTI  - An otter\n      swam.\nMH  - a\n      b\n\nPMID- 2\nAB  - A mill.\n",
    "wiki_00": '<doc id="1" title="A">\nAn otter.\n</doc>\n',
}
INSERTS = [
    *(bytes([byte]) for byte in b"<>/&;\"'={}[]:,-#\\ \t\r\n\0\xff\xc39"),
    b"\n\n",
    b"-1",
    b"null",
    b"\xef\xbb\xbf",
]
OPTIONS = [
    CorpusOptions(),
    CorpusOptions(keep=("subject", "title", "a.b"), documents="paragraph"),
    CorpusOptions(text_field="body", id_field="a.b.id"),
    CorpusOptions(text_field="a.b.body", encoding="cp1252"),
]
FILES_OF_A_FORMAT = int(os.environ.get("SENSEGROW_FUZZ", 60))


def mangled(content, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(content))
        other = chance.randint(0, len(content))
        piece = content[other : other + chance.randint(1, 30)]
        insert = chance.choice(
            [b"", chance.choice(INSERTS), chance.randbytes(2), piece, piece * chance.randint(2, 300)]
        )
        content = content[:start] + insert + content[start + chance.choice([0, 0, 1, 5, 40]) :]
    if chance.random() < 0.05:
        content = gzip.compress(content)
    return content[: chance.randint(0, len(content))] if chance.random() < 0.1 else content


@pytest.mark.parametrize("name", SAMPLES)
def test_a_mangled_file_raises_nothing(tmp_path, name):
    path = tmp_path / name
    known = DocumentSet(np.array([1], np.uint64))  # so that the readers of earlier releases are tried too
    for seed in range(FILES_OF_A_FORMAT):
        chance = random.Random(f"{name} {seed}")
        size = path.write_bytes(mangled(SAMPLES[name].encode(), chance))
        problems = []
        documents = read_documents(
            CorpusFile(str(path), name, size), chance.choice(OPTIONS), problems.append, str, known
        )
        for document in documents:
            assert document.text.strip(), seed
            assert f"{document.text}{document.doc_id}".encode() + "".join(filter(None, document.kept)).encode(), seed
        assert all(str(problem).encode().startswith(name.encode()) for problem in problems), seed
        with contextlib.suppress(InputError):
            assert read_table(str(path)), seed
