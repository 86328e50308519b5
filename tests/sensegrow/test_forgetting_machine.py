"""Whatever a user does to a run, `forget` removes its files' text from everywhere, and nothing else.

A state machine works a run through the command line and a review server that stays open, beside a plain model of
what must be there. SENSEGROW_MACHINE_RUNS=200 tries many more histories than CI does. The texts are model-written.
"""

import csv
import itertools
import json
import os
import runpy
import shutil
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from sensegrow.bootstrap.streaming.arrivals import Arrivals

SENSES = ["firm", "shore"]
TEXTS = ["The bank lends money to {}.", "The bank is by {}.", "The muddy bank is near {}.", "We saw the bank at {}."]
TABLES = {
    "senses": (
        "--inventory",
        "lemma,pos,sense,definition\nbank,n,firm,money cash firm\nbank,n,shore,river water muddy\n",
    ),
    "classes": ("--classes", "label,description\nfirm,money cash firm\nshore,river water muddy\n"),
}
TEACHER = """from sensegrow import teacher
@teacher
def ask(questions):
    return ["firm" if "money" in question.text else "shore" for question in questions]
"""
NAMES = st.sampled_from(["a.jsonl", "b.jsonl", "c.jsonl"])
PICK = st.integers(0, 999)


class Record(NamedTuple):
    id: str | None
    text: str


def one_of(values, pick):
    return sorted(values, key=repr)[pick % len(values)]


def mark_of(text):
    """The word that only this text has."""
    return text.split()[-1].rstrip(".")


class Machine(RuleBasedStateMachine):
    def __init__(self, kind, folder, tools):
        super().__init__()
        self.kind = kind
        self.folder = folder
        self.run = folder / "run"
        self.tools = tools
        self.server = None
        self.numbers = itertools.count()
        # The model.
        self.files = {}  # the records that each file has now
        self.versions = {}  # every content that the run has read under each name
        self.forgotten = set()
        self.held = set()
        self.streamed = set()
        self.waiting = set()  # streamed, and not learned from
        self.decided = {}  # by text: the record, and the sense
        self.answered = {}  # by text: the record

    def cli(self, *arguments):
        result = self.tools["cli"](*arguments)
        assert result.status == 0, result.err
        return result

    def new_text(self):
        number = next(self.numbers)
        return TEXTS[number % len(TEXTS)].format(f"zq{number}x")

    def save(self, name, records, day=0):
        self.files[name] = tuple(records)
        lines = (json.dumps(record._asdict() | {"day": day}) + "\n" for record in records)
        (self.folder / "in" / name).write_text("".join(lines))

    def note_read(self):
        for name, records in self.files.items():
            self.versions.setdefault(name, {})[(self.folder / "in" / name).read_text()] = records

    def present(self):
        return {record for records in self.files.values() for record in records} - self.forgotten

    def prepared(self):
        rows = (row for path in self.run.glob("prepared/*") for row in pq.read_table(path).to_pylist())
        return {Record(row["doc_id"], row["text"].strip()) for row in rows}

    def tagged(self):
        rows = (row for path in self.run.glob("tagged/*.parquet") for row in pq.read_table(path).to_pylist())
        return {Record(row["doc_id"], row["text"]) for row in rows}

    def stored(self, folder):
        files = [json.loads(path.read_text()) for path in self.run.glob(f"{folder}/*.json")]
        return [own for content in files for own in (content if isinstance(content, list) else [content])]

    def took_in(self, records):
        """Under --replace-by-id, other tests say which version stands."""
        assert self.prepared() <= self.held | records
        self.held = self.prepared() if self.replaces else self.held | records
        assert self.prepared() == self.held
        self.check_decisions()
        rows = pq.read_table(self.run / "labels").to_pylist()
        reviewed = {row["text"]: row.get("sense") or row["label"] for row in rows if row["origin"] == "review"}
        assert reviewed == {text: sense for text, (_, sense) in self.decided.items()}
        self.check_nothing_forgotten_is_left()

    def check_decisions(self):
        decisions = {own["item"]["text"]: (own["item"]["doc_id"], own["sense"]) for own in self.stored("review")}
        assert decisions.keys() == self.decided.keys()
        for text, (doc_id, sense) in decisions.items():
            assert sense == self.decided[text][1]
            self.decided[text] = Record(doc_id, text), sense
            assert Record(doc_id, text) not in self.forgotten

    def check_nothing_forgotten_is_left(self):
        others = {
            record.text
            for contents in self.versions.values()
            for own in contents.values()
            for record in set(own) - self.forgotten
        }
        marks = {mark_of(record.text) for record in self.forgotten if record.text not in others}
        if not marks:
            return
        word = "bank.n" if self.kind == "senses" else "classes"
        places = self.tools["text_in"](self.run)
        places |= {path: str(self.server.get(path)) for path in ("/state", "/report", f"/lines?word={word}")}
        assert {place: mark for place, content in places.items() for mark in marks if mark in content} == {}

    @initialize(replaces=st.booleans(), pick=PICK)
    def begin(self, replaces, pick):
        """Start with files that share documents and texts, and with something of every kind stored about them."""
        self.replaces = replaces
        (self.folder / "in").mkdir(parents=True)
        option, table = TABLES[self.kind]
        (self.folder / "table.csv").write_text(table)
        (self.folder / "teacher.py").write_text(TEACHER)
        self.save("a.jsonl", [Record(str(number), self.new_text()) for number in range(4)])
        self.save("b.jsonl", [*self.files["a.jsonl"][:2], Record(None, self.new_text())])
        twins = [Record(f"twin{record.id}", record.text) for record in self.files["a.jsonl"][1:3]]
        self.save("stays.jsonl", [Record(f"s{number}", self.new_text()) for number in range(2)] + twins)
        command = ["grow"] if self.kind == "senses" else ["sentences", "grow", "--no-encoder"]
        options = [option, self.folder / "table.csv", "--wordnet", self.tools["wordnet"], "--keep", "day"]
        options += ["--rounds", 1, "--min-confidence", 0.6 if self.kind == "senses" else 1]
        self.cli(*command, self.folder / "in", "--out", self.run, *options, *["--replace-by-id"] * replaces)
        self.note_read()
        self.took_in(self.present())
        self.server = self.tools["serve"](self.run)
        self.intake([], teacher=True)
        self.review(["firm", "shore", "firm"])
        if self.kind == "classes":
            self.sheet([pick, pick + 1, pick + 2], "shore", moves_it_away=False)
        assert self.answered
        assert self.decided
        self.save("c.jsonl", [*self.files["a.jsonl"][::3], Record("c", self.new_text())], day=1)
        self.stream([], learns=False)

    def change_files(self, name, how, pick):
        old = self.files.get(name, ())
        other = self.files[one_of(self.files, pick)]
        record = one_of(other, pick)
        if how == "overwrite":  # as a nightly export that numbers its records from 0
            self.save(name, [Record(str(number), self.new_text()) for number in range(2)])
        elif how == "copy" and name != (source := one_of(self.files, pick)):
            shutil.copy(self.folder / "in" / source, self.folder / "in" / name)
            self.files[name] = other
        elif how == "edit" and old:
            self.save(name, [own._replace(text=self.new_text()) if own == one_of(old, pick) else own for own in old])
        elif how == "export with other fields":
            self.save(name, [record, Record(None, self.new_text())], day=pick)
        elif how == "append":
            self.save(name, [*old, Record(f"n{pick}", record.text), Record(None, self.new_text())])
        elif how == "delete" and old:
            (self.folder / "in" / name).unlink()
            del self.files[name]

    CHANGES = st.lists(
        st.tuples(
            NAMES, st.sampled_from(["overwrite", "copy", "edit", "export with other fields", "append", "delete"]), PICK
        ),
        min_size=1,
        max_size=3,
    )

    @rule(changes=CHANGES, teacher=st.booleans())
    def intake(self, changes, teacher):
        for change in changes:
            self.change_files(*change)
        self.grow(*["--teacher", self.folder / "teacher.py", "--teacher-budget", 6] * teacher)
        assert self.answered.keys() <= {own["item"]["text"] for own in self.stored("answers")}
        self.note_answers()

    def note_answers(self):
        items = [own["item"] for own in self.stored("answers")]
        self.answered = {item["text"]: Record(item["doc_id"], item["text"]) for item in items}
        assert not set(self.answered.values()) & self.forgotten

    def grow(self, *options):
        (summary,) = self.cli("grow", self.folder / "in", "--out", self.run, "--json", *options).rows()
        if summary["changed"]:  # or else it has not noted the new names of known files
            self.note_read()
        self.took_in(self.present())

    @rule(senses=st.lists(st.sampled_from(SENSES), min_size=1, max_size=3))
    def review(self, senses):
        for sense in senses:
            item = self.server.get("/state")["item"]
            if item and item["text"] not in self.decided:
                self.server.act("decide", id=item["id"], sense=sense)
                self.decided[item["text"]] = Record(item["doc_id"], item["text"]), sense
        self.check_decisions()

    @precondition(lambda self: self.kind == "classes")
    @rule(picks=st.lists(PICK, min_size=2, max_size=3), sense=st.sampled_from(SENSES), moves_it_away=st.booleans())
    def sheet(self, picks, sense, moves_it_away):
        path = self.run / "review.csv"
        header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines()) if path.exists() else [[]]
        if not (rows := [row for row in rows if row[3] not in self.decided]):
            return
        rows[picks[0] % len(rows)][5:] = ["a note under no heading"]
        for pick in picks[1:]:
            row = rows[pick % len(rows)]
            row[0] = sense
            self.decided[row[3]] = None, sense
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        self.grow()
        if moves_it_away:
            path.unlink()
            self.grow()

    @rule(changes=CHANGES, learns=st.sampled_from([False, False, True]))
    def stream(self, changes, learns):
        for change in changes:
            self.change_files(*change)

        def is_done():
            arrivals = Arrivals(str(self.run))
            has_all = all(
                arrivals.stamps.get(str(path), "").split(":")[1:2] == [str(path.stat().st_mtime_ns)]
                for path in (self.folder / "in").iterdir()
            )
            is_labelled = all(own.rows is not None or own.replaced for own in arrivals.by_digest.values())
            return has_all and is_labelled and not (learns and list(self.run.glob("stream/waiting/*")))

        intakes = self.intakes()
        options = ["--learn-every", "0.1s"] * learns
        self.tools["stream_until"](is_done, "--watch", self.folder / "in", "--run", self.run, *options)
        self.note_read()
        self.streamed |= self.present()
        self.waiting |= self.present()
        assert self.tagged() == self.streamed
        if learns:
            if self.intakes() > intakes:
                self.took_in(self.waiting)
            assert self.replaces or self.waiting <= self.held
            self.waiting = set()

    def intakes(self):
        return len(json.loads((self.run / "manifest.json").read_text())["intakes"])

    @precondition(lambda self: self.versions.keys() - {"stays.jsonl"})
    @rule(pick=PICK, by_backup=st.booleans())
    def forget(self, pick, by_backup):
        name = one_of(self.versions.keys() - {"stays.jsonl"}, pick)
        contents = self.versions[name]
        path = self.folder / "in" / name
        if by_backup:
            content = one_of(contents, pick)
            contents = {content: contents[content]}
            (path := self.folder / "backup.jsonl").write_text(content)
        elif name in self.files:
            if not any(path.read_text() in own for own in self.versions.values()):
                return
            contents = contents | {path.read_text(): self.files[name]}
        on_screen = self.server.get("/state")["item"]
        result = self.tools["cli"]("forget", self.run, path)
        if result.status and not (by_backup or name in self.files):
            assert "has read no file" in result.refusal()  # it was only ever a copy, and is gone
            return
        assert result.status == 0, result.err
        self.forgotten |= {record for records in contents.values() for record in records}
        self.held -= self.forgotten
        self.streamed -= self.forgotten
        self.waiting -= self.forgotten

        def stays(record):
            return record not in self.forgotten or record.text in {own.text for own in self.held}

        self.decided = {text: own for text, own in self.decided.items() if stays(own[0])}
        answered = {text for text, record in self.answered.items() if stays(record)}
        self.note_answers()
        assert self.answered.keys() == answered
        assert self.prepared() == self.held
        assert self.tagged() == self.streamed
        if on_screen and Record(on_screen["doc_id"], on_screen["text"]) in self.forgotten:
            assert self.server.ask("/state", {"action": "decide", "id": on_screen["id"], "sense": "firm"})[0] == 409
        self.check_decisions()
        self.check_nothing_forgotten_is_left()

    def teardown(self):
        """Whatever the history, end by forgetting the first file and growing on."""
        if self.server:
            try:
                self.forget(0, by_backup=False)
                self.grow()
            finally:
                self.server.job.stop()


@pytest.mark.parametrize("kind", ["senses", "classes"])
def test_forget_removes_its_text_and_nothing_else(kind, cli, serve, text_in, stream_until, tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEGROW_CACHE", str(tmp_path / "cache"))
    wordnet = runpy.run_path(Path(__file__).parents[1] / "formats/make_fixture.py")["write_wordnet"](tmp_path / "wn")
    tools = {"cli": cli, "serve": serve, "text_in": text_in, "stream_until": stream_until, "wordnet": wordnet}
    folders = (tmp_path / str(number) for number in itertools.count())
    quick = settings(
        max_examples=int(os.environ.get("SENSEGROW_MACHINE_RUNS", 4)),
        stateful_step_count=10,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Machine(kind, next(folders), tools), settings=quick)
