import http.client
import json
import os
import shutil
from collections import Counter
from urllib.parse import urlsplit

import pytest

from sensegrow.api.auditing import start_audit
from sensegrow.bootstrap.audit.audit import AuditOptions, Judge
from sensegrow.bootstrap.core.reporter import Silent
from sensegrow.bootstrap.review.session import Session
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.rules import load_tagger


@pytest.fixture
def run(demo_run, tmp_path):
    return shutil.copytree(demo_run, tmp_path / "run", copy_function=os.link)


def session(run, words=(), auditing=False):
    opened = open_run(str(run))
    options = AuditOptions(labels=True, words=words)
    audit = start_audit(opened, opened.model(), options, Judge(), Silent()) if auditing else None
    return Session(opened, load_tagger(opened.model()), words, audit)


def decide(sitting, choose):
    view = sitting.view()
    sitting.decide(view.item.id, sense := choose(view))
    return view.item, sense


def rival(view):
    return next(each.sense for each in view.choices if each.sense != view.item.sense)


def test_decisions_become_rows_and_undone_ones_go_again(cli, run, labels, demo_data, tmp_path):
    before, sitting = {row["id"]: row for row in labels()}, session(run, auditing=True)
    (kept, _), (changed, sense), (rejected, _) = (
        decide(sitting, choose) for choose in (lambda view: view.item.sense, rival, lambda _: None)
    )
    assert cli("grow", "--out", run, "--json").rows()[0]["changed"]
    rows = {row["id"]: row for row in labels()}
    assert (len(rows), rejected.id in rows) == (len(labels()), False)
    for item, wanted in ((kept, kept.sense), (changed, sense)):
        assert rows[item.id] == before[item.id] | {"sense": wanted, "origin": "review", "confidence": 1, "round": 0}
    assert cli("tag", demo_data / "corpus.jsonl", "--run", run, "--out", tmp_path / "tags").status == 0
    tagged = {row["id"]: (row["sense"], row["origin"]) for row in labels("tags")}
    assert (tagged[changed.id], tagged[rejected.id]) == ((sense, "review"), (None, "review"))
    assert not cli("grow", "--out", run, "--json").rows()[0]["changed"]
    for _ in range(3):
        sitting.undo()
    assert cli("grow", "--out", run).status == 0
    assert "review" not in {row["origin"] for row in labels()}


def test_a_decision_overrules_a_seed_and_goes_with_its_file(cli, run, labels, write, demo_data):
    item, sense = decide(session(run), rival)
    seeds = write("seeds.jsonl", [{"text": item.text, "start": item.start, "end": item.end, "sense": item.sense}])
    assert cli("grow", "--out", run, "--seeds", seeds).status == 0
    assert [(row["sense"], row["origin"]) for row in labels() if row["confidence"] == 1] == [(sense, "review")]
    assert cli("forget", run, demo_data / "corpus.jsonl").status == 0
    assert (list(run.glob("review/*")), [row["origin"] for row in labels()]) == ([], ["seed"])


def test_doubtful_occurrences_come_first_and_none_twice(run, labels):
    sitting = session(run, words=["crane", "bass"])
    first = [decide(sitting, rival)[0] for _ in range(2)]
    assert {each.lemma for each in first} == {"crane", "bass"}
    assert max(each.confidence for each in first) < sorted(row["confidence"] for row in labels())[len(labels()) // 2]
    assert session(run, words=["crane", "bass"]).view().left == sitting.view().left


def test_only_its_own_page_is_answered(review, run):
    job, address = review(run)

    def ask(method, path, body=None, **headers):
        connection = http.client.HTTPConnection(urlsplit(address).netloc)
        path += f"{'&' if '?' in path else '?'}{urlsplit(address).query}"
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return response.status, response.read()

    assert {each.laddr.ip for each in job.process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    item = json.loads(ask("GET", "/state")[1])["item"]
    body, as_json = (
        json.dumps({"action": "decide", "id": item["id"], "sense": item["sense"]}),
        {"Content_Type": "application/json"},
    )
    for foreign in (
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
    ):
        assert [ask("GET", "/state", **foreign)[0], ask("POST", "/state", body, **as_json, **foreign)[0]] == [403, 403]
        assert {
            ask("GET", path, **foreign)[0] for path in ("/report", "/lines?word=crane.n", "/decisions", "/growth")
        } == {403}
        assert ask("POST", "/state", '{"action": "grow"}', **as_json, **foreign)[0] == 403
    assert [ask("GET", f"/lines?{each}")[0] for each in ("word=crane.n", "word=no", "word=crane.n&first=-1")] == [
        200,
        409,
        409,
    ]
    assert ask("POST", "/state", body, Content_Type="text/plain")[0] == ask("POST", "/state", "{", **as_json)[0] == 400
    assert ask("POST", "/state", body.replace(item["sense"], "absent"), **as_json)[0] == 409
    assert ask("GET", "/../manifest.json")[0] == 404
    assert list(run.glob("review/*")) == []
    assert [ask("POST", "/state", body, **as_json, Origin=address.split("/?")[0])[0] for _ in range(2)] == [200, 409]
    result = job.stop()
    assert (result.status, "Saved: 1 decision." in result.out) == (0, True)


def test_mistakes(cli, run, write):
    assert "near spellings: crane" in cli("review", run, "--words", "crame").refusal()
    assert "ends in .html" in cli("report", run, "--out", run / "manifest.json").refusal()
    write(f"run/review/{0:016}.json", "{")
    assert "0.json is damaged" in cli("grow", "--out", run).refusal()


def test_decisions_carry_over_to_contexts_like_theirs(cli, run):
    def chance_of_bird():
        (row,) = cli("tag", "--run", run, "--text", "The crane lifted steel beams.", "--json").rows()
        return row["confidence"] if row["sense"] == "crane_bird" else 1 - row["confidence"]

    before, sitting = chance_of_bird(), session(run, words=["crane"])
    while sitting.view().item:
        decide(sitting, lambda _: "crane_bird")
    assert cli("grow", "--out", run).status == 0
    assert before < 0.1 < 0.5 < chance_of_bird()


def confidence_in(cli, run, text):
    return cli("tag", "--run", run, "--text", text, "--json").rows()[0]["confidence"]


def test_an_audit_that_finds_mistakes_lowers_the_confidence(cli, run):
    before = confidence_in(cli, run, text := "A python swallowed its prey.")
    sitting = session(run, auditing=True)
    for _ in range(40):
        decide(sitting, lambda view: view.item.sense if view.item.lemma == "python" else rival(view))
    assert cli("grow", "--out", run).status == 0
    assert confidence_in(cli, run, text) < before - 0.1
    decide(sitting := session(run, words=["python"]), rival)
    (verdict,) = (each for each in sitting.verdicts.values() if each.drawn == "question")
    assert verdict.estimated > verdict.item.confidence  # so that a correction is not made twice


def test_an_audit_of_a_bad_word_lowers_its_own_confidence_alone(cli, run):
    before = confidence_in(cli, run, text := "A python swallowed its prey.")
    sitting = session(run, words=["bank"], auditing=True)
    for _ in range(8):
        decide(sitting, rival)
    assert cli("grow", "--out", run).status == 0
    assert confidence_in(cli, run, text) == pytest.approx(before, abs=0.01)
    decide(sitting := session(run, words=["bank"]), rival)
    (verdict,) = (each for each in sitting.verdicts.values() if each.drawn == "question")
    assert verdict.estimated > verdict.item.confidence


def test_each_audit_keeps_its_result_beside_another_and_after_a_grow(cli, run):
    def judge(count, **options):
        sitting = session(run, auditing=True, **options)
        for _ in range(count or sitting.view().left):
            decide(sitting, lambda view: view.item.sense)
        return sitting.view().audit.judged

    def audits():
        shown = cli("status", run, "--json").rows()[0]["reviewed"]["audits"]
        return [
            (each["words"], each["current"], each["precision"]["judged"], each["precision"]["right"]) for each in shown
        ]

    judge(30)
    of_word = judge(None, words=["crane"])
    assert audits() == [([], True, 30, 30), (["crane"], True, of_word, of_word)]
    number = cli("status", run, "--json").rows()[0]["reviewed"]["audits"][0]["round"]
    assert number == open_run(str(run)).published.round
    assert cli("grow", "--out", run).status == 0
    assert audits() == [([], False, 30, 30), (["crane"], False, of_word, of_word)]
    assert f"crane: {of_word} of {of_word} random rows are right" in (shown := cli("status", run).out)
    assert f"of the earlier labels of round {number}" in shown


def test_nothing_is_served_without_the_token(review, run):
    addresses = [urlsplit(review(run)[1]) for _ in range(2)]
    own, other = (address.query for address in addresses)
    assert own.startswith("token=")
    assert len(own) > 32

    def ask(method, path, query):
        connection = http.client.HTTPConnection(addresses[0].netloc)
        connection.request(method, f"{path}{query}", '{"action": "undo"}', {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, response.read().decode()

    paths = "/?", "/report?", "/state?", "/lines?word=crane.n&", "/decisions?", "/growth?", "/forgetting?"
    for method, path in [*(("GET", path) for path in paths), ("POST", "/state?")]:
        assert ask(method, path, own)[0] == 200
        for query in ("", "token=", other, own[:-1], "token=%C3%A9"):
            status, body = ask(method, path, query)
            assert (status, own[6:-1] in body) == (403, False)


def test_lines_that_a_person_picks_for_being_wrong_do_not_lower_the_confidence(cli, serve, run):
    def confidence():
        return cli("tag", "--run", run, "--text", "A python swallowed its prey.", "--json").rows()[0]["confidence"]

    before, server = confidence(), serve(run, "--words", "bank,bass")
    for line in server.get("/lines?word=bank.n&sense=money_bank")["items"]:
        server.act("correct", word="bank.n", id=line["id"], sense="river_bank")
    for _ in range(5):
        server.decide(
            lambda view: next(own["sense"] for own in view["choices"] if own["sense"] != view["item"]["sense"])
        )
    assert cli("grow", "--out", run).status == 0
    assert confidence() == before
    assert {json.loads(path.read_text())["drawn"] for path in run.glob("review/*")} == {"picked", "question"}


def test_an_audit_notes_the_probability_of_its_draws(serve, run, labels):
    serve(run, "--audit").decide()
    (stored,) = (json.loads(path.read_text()) for path in run.glob("review/*"))
    sizes = Counter(row["sense"] for row in labels())
    by_halves = (1 / len(labels()) + 1 / len(sizes) / sizes[stored["item"]["sense"]]) / 2
    assert (stored["drawn"], stored["probability"]) == ("audit", pytest.approx(by_halves))


def test_the_server_follows_a_grow_in_a_terminal(cli, serve, run, write):
    server = serve(run)
    first, _ = server.decide()
    before, asked = server.get("/lines?word=crane.n")["total"], server.get("/state")["item"]
    assert cli("grow", write("new.txt", "The crane lifted steel beams in Zanzibar."), "--out", run).status == 0
    assert server.get("/lines?word=crane.n")["total"] > before
    assert server.get("/lines?word=crane.n&text=Zanzibar")["total"] == 1
    assert server.get("/lines?word=bank.n")["total"] > 0
    assert server.act("decide", id=asked["id"], sense=asked["sense"])["decided"] == 2
    assert [server.act("undo")["item"]["id"] for _ in range(2)] == [asked["id"], first["id"]]


def test_two_servers_see_each_others_decisions(serve, run):
    one, other = serve(run), serve(run)
    view = other.get("/state")
    item, sense = one.decide()
    assert item == view["item"]
    rival = next(own["sense"] for own in view["choices"] if own["sense"] != sense)
    status, refusal = other.ask("/state", {"action": "decide", "id": item["id"], "sense": rival})
    assert (status, f'as "{sense}"' in refusal["error"]) == (409, True)
    assert (other.get("/state")["decided"], other.get("/state")["item"] == item) == (1, False)

    line = one.get("/lines?word=crane.n&sense=crane_bird")["items"][-1]
    correction = {"action": "correct", "word": "crane.n", "id": line["id"]}
    assert one.ask("/state", correction | {"sense": "crane_bird"})[0] == 200
    assert [other.ask("/state", correction | {"sense": "crane_machine"})[0] for _ in range(2)] == [409, 200]
    assert one.ask("/state", {"action": "undo"})[0] == 409
    assert one.get("/decisions") == {item["id"]: sense, line["id"]: "crane_machine"}
    assert one.act("undo")["decided"] == 1


def test_an_audit_compares_an_answer_with_the_label_that_it_shows(cli, serve, run):
    server = serve(run, "--audit", "--words", "crane")
    view = server.get("/state")
    shown = view["item"]["sense"]
    rival = next(own["sense"] for own in view["choices"] if own["sense"] != shown)
    # The row was decided once before, when the model gave it the other sense.
    earlier = {"item": view["item"] | {"sense": rival}, "sense": shown, "time": "2020-01-01T00:00:00"}
    (run / "review").mkdir()
    (run / f"review/{view['item']['id']}.json").write_text(json.dumps(earlier))
    server = serve(run, "--audit", "--words", "crane")
    server.decide(lambda _: rival)
    audit = server.get("/state")["audit"]
    assert (audit["judged"], audit["right"]) == (1, 0)


def test_a_new_audit_does_not_hide_the_finished_one(cli, serve, run):
    server = serve(run, "--audit")
    for _ in range(12):
        server.decide()
    assert cli("grow", "--out", run).status == 0
    server.decide()
    shown = cli("status", run).out
    assert shown.index("1 of 1 random rows") < shown.index("12 of 12 random rows")
