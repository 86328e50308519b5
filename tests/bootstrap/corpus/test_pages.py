"""HTML and Markdown."""

import pytest

OTTER = "An otter swam by the pier."
MILL = "The mill stood idle."
MENU = '<a href="/">Home</a> <a href="/b">Contact</a>'


@pytest.mark.parametrize(
    "page",
    [
        f"<html><body><main><p>{OTTER}</p></main></body></html><p>{MILL}</p>",
        f"<html><body><p>{OTTER}</p></body></html>\n<html><body>{MILL}</body></html><!-- a --><script>a()</script>",
        f"<body><p>{OTTER}</p><nav>{MENU}<p>{MILL}</p></body>",
        f"<body><NAV>{MENU}<div>{OTTER}</div><nav>Up</nav><div>{MILL}</div></body>",
        f"<body><p>{OTTER}</p><footer>{MENU}<p>{MILL}</p></body>",
        f"<body><p>{OTTER}</p><ul><li>{MILL}</li></ul></body>",
        f'<body><p>{OTTER}</p><aside class="sidebar"><p>{MILL}</p></aside></body>',
        f'<html><head><script src="a.js"/></head><body><p>{OTTER}</p><iframe src="b"><p>{MILL}</p></body></html>',
        f"<body><p>{OTTER}</p><noscript><p>{MILL}</p></body>",
        f"<body><pre>An otter swam\nby the pier.\n\n{MILL}</pre></body>",
        f'<body class="no-cookies"><div id="cookie-wall"><main>{OTTER}<br>{MILL}</main></div></body>',
        f"<body><form><table><tr><td>An otter<br>swam by the pier.<td>{MILL}</table></form></body>",
    ],
)
def test_no_prose_is_dropped(reading, page):
    assert reading("a.html", page).paragraphs == [OTTER, MILL]


def test_what_surrounds_the_main_text_is_left_out_and_counted(reading):
    page = f"""<html><head><title>Otters</title><style>p {{}}</style></head><body><nav>{MENU}</nav>
    <div class="cookie-bar">We use cookies here.</div><article><p>{OTTER}</p><pre>f(x)</pre></article>
    <div class="sidebar"><a href="/c">More news</a></div><footer>All rights reserved.</footer></body></html>"""
    found = reading("a.html", page)
    assert found.paragraphs == ["Otters", OTTER]
    boilerplate = len("HomeContactWeusecookieshere.MorenewsAllrightsreserved.")
    assert found.left_out == {"scripts and styles": 3, "code": 4, "navigation and boilerplate": boilerplate}


@pytest.mark.parametrize("opening", ["<script>", "<style>", "<!--"])
def test_what_hides_the_rest_of_a_page_is_a_loss(reading, opening):
    found = reading("a.html", f"<body><p>{OTTER}</p>{opening}<p>{MILL}</p></body>", lossy=True)
    assert found.paragraphs == [OTTER]
    assert "never closed" in found.losses


def test_a_script_that_writes_a_tag_is_no_loss(reading):
    page = f"<body><p>{OTTER}</p><script>write('<style>', '<!--')</script></body>"
    assert reading("a.html", page).paragraphs == [OTTER]


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("The bar<sup>k</sup> fell.", "The bar fell."),
        ('The bar<a href="#n1">n</a> fell.', "The bar fell."),
        ('The bar<sup><a href="#n1">[note 1]</a></sup> fell.', "The bar fell."),
        ('The bar<span class="sidenote">a pub</span> fell.', "The bar a pub fell."),
        ('See <a href="#n1">it</a> on the 3<sup>rd</sup>, M<sup>me</sup>.', "See it on the 3rd, Mme."),
        ('A mill (<a href="#n">in</a> use), 在<a href="#n">河</a>边.', "A mill (in use), 在河边."),
        ("The bar<sup>citation needed</sup> fell.", "The bar citation needed fell."),
        ("<b>O</b>tters swim.", "Otters swim."),
        ("<ruby>川<rt>かわ</rt></ruby>を見た。", "川を見た。"),
    ],
)
def test_marks_of_notes_do_not_join_a_word(reading, written, text):
    assert reading("a.html", f"<body><p>{written}</p></body>").paragraphs == [text]


def test_a_page_that_is_nested_too_deep_is_refused(reading):
    assert "more than 512 levels" in reading("a.html", "<div>" * 100_000 + OTTER, lossy=True).losses


@pytest.mark.parametrize(
    ("content", "reasons"),
    [
        (f"<!-- draft --> {OTTER}\n", {"comments"}),
        (f"<!-- a\nb -->{OTTER}<!-- c -->\n", {"comments"}),
        (f"<script>a()</script> {OTTER}\n", {"code"}),
        (f"<div>\n<style>p {{}}</style>{OTTER}\n\n```\nx\n```\n", {"code"}),
        (f"    {OTTER}\n\n[a]: b/c\n", {"addresses of links"}),
        (f"---\ntitle: x\n---\n{OTTER}\n\n    x = f(y)\n", {"metadata", "code"}),
    ],
)
def test_markdown_keeps_the_prose_beside_what_it_leaves_out(reading, content, reasons):
    found = reading("a.md", content)
    (document,) = found.documents
    assert document.text.replace("<div>", "     ").strip() == OTTER
    assert document.text.index(OTTER) == content.index(OTTER)
    assert found.left_out.keys() == reasons


def test_an_endless_comment_in_markdown_is_a_loss(reading):
    assert "line 3: a comment is never closed" in reading("a.md", f"{OTTER}\n\n<!-- {MILL}\n", lossy=True).losses
