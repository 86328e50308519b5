"""`grow` and `tag` say what share of a file they left out on purpose."""

PAGE = "<html><body><nav>{}</nav><p>The bank lends money.</p></body></html>"  # 18 characters of prose


def test_grow_names_the_greatest_shares_and_keeps_the_counts(grow_demo, demo_data, write, manifest):
    pages = [write(f"pages/{at}.html", PAGE.format("x" * 9 * at)) for at in range(1, 8)]
    result = grow_demo("--strict", "--rounds", 1, corpus=(demo_data / "corpus.jsonl", pages[0].parent))
    shown = " ".join(result.out.split())
    assert "Left out as no prose: 78% of the text of" in shown
    assert "no greater a share of 2 more files: 252 characters in all" in shown
    assert "warning" not in result.err
    read = manifest()["read"]
    assert (read["left_out_files"], read["left_out_characters"]) == (7, 252)
    assert read["left_out"][0] == {"source": str(pages[-1]), "read": 18, "reasons": {"navigation and boilerplate": 63}}


def test_tag_says_so_too(cli, write, tmp_path):
    result = cli("tag", write("a.html", PAGE.format("x" * 18)), "--out", tmp_path / "out", "--workers", 1)
    assert "50% of the text of" in result.out


def test_many_skipped_pictures_are_not_called_a_loss(cli, write, tmp_path):
    write("site/a.txt", "The crane lifted the beam.")
    for number in range(25):
        (tmp_path / "site" / f"{number}.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(64))
    said = cli("tag", tmp_path / "site", "--out", tmp_path / "out").err
    assert "only the first 20 warnings are shown" in said
    assert "could not be read" not in said
