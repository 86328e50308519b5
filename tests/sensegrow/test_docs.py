"""The examples in the docs work as written."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from sensegrow.bootstrap.evidence import registry

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_seeds_and_rules(cli, grow_demo, write, tmp_path):
    seeds, toml, python = (
        write(f"mine.{ending}", examples("knowledge.md", kind)[0])
        for ending, kind in (("csv", "csv"), ("toml", "toml"), ("py", "python"))
    )
    result = grow_demo("--seeds", seeds, "--rules", toml, "--rules", python, "--rounds", 1)
    assert result.status == 0, result.err
    tag = "tag", "--run", tmp_path / "run", "--trust-rules", "--json", "--text"
    texts = "He landed a fine bass.", "She plays bass.", "We grilled the bass with lemon."
    assert [cli(*tag, text).rows()[0]["origin"] for text in texts] == ["rule:angling", "rule:played_bass", "seed"]


def test_the_schedulers_commands_and_the_summarys_keys(demo_run, demo_data, write, tmp_path):
    shutil.copytree(demo_run, tmp_path / "run")
    write("incoming/new.txt", "The crane lifted steel beams at the building site.")
    page = (
        (DOCS / "operations.md")
        .read_text()
        .replace("/opt/sensegrow", sys.prefix)
        .replace("/srv/sensegrow", str(tmp_path))
    )
    patterns = r"\n30 2 \* \* \* (.*)", r"ExecStart=(.*)", r'bash_command="(.*)"'
    cron, systemd, airflow = (
        subprocess.run(re.search(each, page)[1], shell=True, cwd=tmp_path, capture_output=True, text=True, check=True)
        for each in patterns
    )
    assert (cron.stdout, cron.stderr, systemd.stdout) == ("", "", airflow.stdout)
    summary = json.loads(systemd.stdout)
    assert summary["known_files"] == 1
    assert [key for key in summary if f"`{key}`" not in page] == []


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}

    links = [
        (page, page.parent / name if name else page, anchor)
        for page in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]
        for name, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text())
    ]
    assert len(links) > 50
    broken = [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))]
    assert broken == []


def test_every_source_file_that_the_docs_name_is_there():
    pattern = r"`((?:bootstrap|rules|transforms|sensegrow|tests)/[\w/.]*)`"
    named = {path for page in DOCS.glob("*.md") for path in re.findall(pattern, page.read_text())}
    assert len(named) > 25
    assert [path for path in sorted(named) if not (DOCS.parent / path).exists()] == []


def test_the_new_source_of_evidence(cli, write, demo_run, tmp_path, monkeypatch):
    write("my_evidence.py", examples("architecture.md", "python")[0])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "SOURCES", [*registry.SOURCES, "my_evidence:load"])
    explain = "tag", "--run", demo_run, "--explain", "--text"
    assert "questions" in cli(*explain, "Is that a crane?").out
    assert "questions" not in cli(*explain, "That is a crane.").out
