"""`--llm`, through the commands, against a mock server. All texts here are model-written."""

import csv
import importlib.util
import itertools
import json
import re
import signal
import threading

import pytest

import sensegrow
from benchmarks.mock_llm import MockLlm, Raw, completion, error, first_option
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.run.quotations import read_answers
from sensegrow.bootstrap.tasks.classes.given import GIVEN_TEXTS
from sensegrow.rules.llm import client

KEY = "sk-test-0123456789abcdef"
CRANES = """lemma,pos,sense,definition
crane,n,bird,a large wading bird with long legs that lives near water
crane,n,machine,a machine that lifts heavy loads at a building site or a port
"""
EXAMPLES = {
    "bird": [f"A crane {deed}." for deed in ("spread its wings", "laid an egg", "has grey feathers", "pecked a frog")],
    "machine": [f"A crane {deed}." for deed in ("hoisted cargo", "has a motor", "needs diesel fuel", "raised a truck")],
}


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def no_retries(monkeypatch):
    """An outage is then known at once, and not after a quarter of a minute."""
    monkeypatch.setattr(client, "_RETRIES", 0)


@pytest.fixture
def grow_with(grow_demo):
    def grow(server, *options, budget=20, rounds=1, **keywords):
        asking = "--llm", "m", "--llm-url", server.url, "--teacher-budget", budget, "--rounds", rounds
        return grow_demo(*asking, *options, **keywords)

    return grow


@pytest.fixture(scope="module")
def demo_senses(demo_run):
    return {row["text"]: row["sense"] for row in sensegrow.load(demo_run).labels().to_pylist()}


@pytest.fixture
def knowing(demo_senses):
    """Answers as the demo's run labels."""

    def answer(call):
        sense = demo_senses.get(call.text) if call.is_question else None
        return sense if sense in call.options else "do not know"

    return answer


def writing(examples):
    def answer(call):
        if call.is_question:
            return "do not know"
        return json.dumps({"examples": examples[re.search(r"in this sense:\n(\w+): ", call.prompt)[1]]})

    return answer


def prompts(calls):
    return [call.prompt for call in calls]


def test_it_says_what_goes_where_and_faults_change_nothing(grow_with, knowing, labels, tmp_path):
    with MockLlm(knowing, delay=0.05) as calm:
        result = grow_with(calm, "--llm-concurrency", 8, budget=40, rounds=2, out="calm")
    lines = result.out.splitlines()
    assert lines[0] == f"LLM: text is sent to {calm.url} for the model m."
    assert lines[1] == "LLM: at most 50 calls, 8 at once: 10 requests for examples, and 40 questions."
    assert any(all(line in result.out for line in call.prompt.splitlines()) for call in calm.answered)
    assert "LLM: 50 calls; 5,000 tokens in, 250 out." in lines
    assert (len(calm.calls), calm.most_at_once) == (50, 8)

    with MockLlm(knowing, faults=0.05, retry_after=0.2) as faulty:
        assert grow_with(faulty, budget=40, rounds=2, out="faulty").status == 0
    assert {call.status for call in faulty.calls} == {200, 429, 500, 0}
    assert sorted(prompts(faulty.answered)) == sorted(prompts(calm.answered))
    assert len(read_answers(str(tmp_path / "faulty"))) == 40
    assert labels("faulty") == labels("calm")
    assert "rule:teacher" in {row["origin"] for row in labels("calm")}


def test_a_kill_loses_no_stored_answer_and_pays_for_none_twice(background, cli, demo_data, until, tmp_path):
    run = tmp_path / "run"
    count = itertools.count()
    killed = threading.Event()

    def answer(call):
        if call.is_question and next(count) >= 7:
            killed.wait(60)
        return first_option(call)

    with MockLlm(answer) as server:
        grow = "grow", demo_data / "corpus.jsonl", "--inventory", demo_data / "inventory.csv", "--out", run
        grow += "--rounds", 1, "--teacher-budget", 30, "--llm", "m", "--llm-url", server.url
        job = background(*grow)
        until(lambda: job.alive() and len(read_answers(str(run))) == 7)
        stored = set(prompts(server.answered))
        job.stop(signal.SIGKILL)
        killed.set()
    with MockLlm() as second:
        assert cli(*grow[:-1], second.url, "--json").rows()[0]["teacher"]["asked"] == 30
        assert cli(*grow[:-1], second.url, "--json").rows()[0]["changed"] is False
    assert len(second.calls) == len(second.answered) == 23
    assert not stored & set(prompts(second.calls))


def test_after_an_outage_the_same_command_asks_what_is_left(grow_with, knowing, labels, no_retries):
    count = itertools.count()
    with MockLlm(lambda call: knowing(call) if next(count) < 35 else error(503, "down for repairs")) as server:
        result = grow_with(server, budget=40, rounds=2)
        assert result.status == 1
        assert "down for repairs. No answer is lost" in result.err
        server.answer = knowing
        assert grow_with(server, budget=40, rounds=2).status == 0
        assert len(server.answered) == len(set(prompts(server.answered))) == 40
        assert grow_with(server, budget=40, rounds=2, out="unbroken").status == 0
    assert labels() == labels("unbroken")


def test_no_reply_uses_no_budget_but_a_garbled_or_refused_one_does(grow_with, no_retries):
    bad = [error(500, "not this text"), Raw(0), "Well, hm.", completion(None, refusal="No."), completion("", "length")]

    def answer(call):
        return bad.pop() if call.is_question and bad else first_option(call)

    with MockLlm(answer) as server:
        taught = grow_with(server, "--json").rows()[0]["teacher"]
    assert (taught["asked"], sum(call.is_question for call in server.calls)) == (20, 22)
    assert taught["causes"] == {"a garbled reply": 1, "a refusal": 1, "a reply that was cut off": 1}


def test_a_model_that_only_garbles_is_named_and_is_not_paid_again(grow_with):
    with MockLlm(lambda call: "Once upon a time") as server:
        assert "m is weak" in grow_with(server, budget=10).err
        assert "Nothing new" in grow_with(server, budget=10).out
        assert grow_with(server, budget=11).status == 0
    assert len(server.calls) == len(set(prompts(server.calls))) == 10 + 21


def test_a_wrong_address_key_or_model_stops_at_once_and_the_key_shows_nowhere(
    grow_demo, grow_with, monkeypatch, tmp_path
):
    with MockLlm() as gone:
        pass
    results = [grow_with(gone)]
    assert "Connection refused; check the address" in results[-1].err

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with MockLlm(lambda call: error(404, f"The model `m` does not exist for {KEY[:14]}***"), key="other") as server:
        results.append(grow_with(server, "--verbose"))
        assert "HTTP 401, Incorrect API key provided: Bearer [hidden]; set $OPENAI_API_KEY" in results[-1].err
        assert server.calls == []
        server.key = KEY
        results.append(grow_with(server, "--verbose", "--llm-concurrency", 2))
        assert "The model `m` does not exist" in results[-1].err
        assert len(server.calls) == 2
        assert [result.status for result in results] == [2, 2, 2]

        echo = {"examples": [f"The bank, bass, crane, mouse and python have the key {KEY}."]}
        server.answer = lambda call: f"Your key is {KEY}" if call.is_question else json.dumps(echo)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/?token=query-secret")
        results.append(grow_demo("--llm", "m", "--rounds", 1, "--teacher-budget", 3, "--verbose"))
        assert "Your key is [hidden]" in results[-1].err
    everything = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    everything += [(result.out + result.err).encode() for result in results]
    assert not any(secret in content for content in everything for secret in (b"sk-test", b"query-secret"))


def test_only_a_command_that_names_it_calls_it(grow_demo, grow_with, write, stream_until, monkeypatch, tmp_path):
    with MockLlm(lambda call: error(404, "gone") if call.is_question else first_option(call)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert grow_with(server).status == 2  # it leaves an unfinished intake
        server.answer = first_option
        before = len(server.calls)
        assert "m (LLM) is not asked" in grow_demo("--trust-rules").err
        assert grow_demo("--trust-rules", corpus=[write("new.txt", "A crane was seen.")]).status == 0
        assert "give --llm in the command" in grow_demo("--config", write("a.toml", 'llm = "m"')).refusal()

        run = tmp_path / "run"
        inbox = write("inbox/late.txt", "A crane flew over the marsh.").parent

        def has_learned():
            manifest = json.loads((run / "manifest.json").read_text())
            return len(manifest["inputs"]) == 3 and manifest["stopped"]

        stream_until(has_learned, "--watch", inbox, "--run", run, "--trust-rules", "--learn-every", 0.1)
        assert len(server.calls) == before


def test_mistakes_are_refused_before_anything_is_sent(grow_demo, write, monkeypatch, tmp_path):
    url = "--llm-url", "http://127.0.0.1/v1"
    assert "has no default; give --llm-url" in grow_demo("--llm", "m").refusal()
    assert "starts with http://" in grow_demo("--llm", "m", "--llm-url", "localhost:8000").refusal()
    assert "go with --llm" in grow_demo(*url).refusal()
    assert "from 1 to" in grow_demo("--llm", "m", *url, "--llm-concurrency", 0).refusal()
    assert "give one" in grow_demo("--llm", "m", *url, "--teacher", write("a.py", ""), "--json").refusal()
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert "sensegrow[llm]" in grow_demo("--llm", "m", *url).refusal()
    assert not (tmp_path / "run").exists()


def test_examples_teach_are_paid_for_once_and_can_be_edited(grow_demo, grow_with, write, labels, text_in, tmp_path):
    run = tmp_path / "run"
    inventory = write("cranes.csv", CRANES)
    with MockLlm(writing(EXAMPLES)) as server:
        assert "left out" not in grow_with(server, budget=1, inventory=inventory).err
        with (run / "examples.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert {row["example"] for row in rows} == {*EXAMPLES["bird"], *EXAMPLES["machine"]}
        assert {(row["word"], row["written_by"]) for row in rows} == {("crane.n", "m (LLM)")}
        assert any("needs diesel" in text for name, text in text_in(run).items() if "inventory" in name)
        assert not {row["text"] for row in labels()} & {row["example"] for row in rows}

        def sense_of(text):
            return sensegrow.load(run).tag(text)[0].sense

        odd = "The crane of the chess club played the violin."
        wanted = "bird" if sense_of(odd) == "machine" else "machine"
        # As a spreadsheet saves it. The other sense's rows are deleted, and these fit no definition.
        edited = [f"crane.n;{wanted};A crane {deed};m (LLM);mine" for deed in ("plays chess", "has a violin in a club")]
        write("run/examples.csv", "\r\n".join(["Word;Sense;Example;written_by;note", *edited]).encode("utf-16"))
        assert "Edited: examples; words that changed: 1" in grow_demo(inventory=inventory).out
        assert sense_of(odd) == wanted
        assert not any("needs diesel" in text for text in text_in(run).values())

        write("cranes.csv", CRANES + "crane,n,paper,a figure folded from paper\n")
        server.answer = writing({"paper": ["She folded a paper crane."]})
        assert grow_with(server, budget=1, inventory=inventory).status == 0
    assert sum(not call.is_question for call in server.calls) == 3
    assert (run / "examples.csv").read_text().count(",mine") == 2
    assert "crane.n,paper,She folded a paper crane.,m (LLM)," in (run / "examples.csv").read_text()


def test_wrong_examples_and_a_teacher_that_rejects_everything_do_no_harm(grow_demo, grow_with, write, labels):
    inventory = write("cranes.csv", CRANES)
    swapped = writing({"bird": EXAMPLES["machine"], "machine": EXAMPLES["bird"]})
    with MockLlm(lambda call: "none of them" if call.is_question else swapped(call)) as server:
        result = grow_with(server, budget=30, inventory=inventory)
    assert "8 of 8 model-written examples are left out" in result.err
    assert "it is weak" in result.err
    assert grow_demo("--rounds", 1, inventory=inventory, out="untaught").status == 0
    assert labels() == labels("untaught")


def test_examples_that_quote_the_corpus_are_not_stored(cli, grow_with, write, text_in, tmp_path):
    secret = write("secret.txt", "Zebulon Quark owes 4711 dollars for the crane on the wet green roof.")
    corpus = [secret]
    quoting = ["Zebulon has a crane.", "Crane 4711 sang.", "My crane is on the wet green roof.", "A green crane sang."]
    with MockLlm(writing({"bird": quoting, "machine": ["It has not the word."]})) as server:
        assert grow_with(server, budget=1, corpus=corpus, inventory=write("cranes.csv", CRANES)).status == 0
    assert sum("Zebulon" in call.prompt for call in server.calls if not call.is_question) == 1
    assert (tmp_path / "run/examples.csv").read_text().splitlines()[1:] == ["crane.n,bird,A green crane sang.,m (LLM)"]
    assert cli("forget", tmp_path / "run", secret).status == 0
    assert not any("Zebulon" in text for text in text_in(tmp_path / "run").values())


def test_none_of_them_teaches_that_a_use_is_unlisted(demo_data, demo_senses, write, tmp_path, capsys):
    inventory = write("cranes.csv", CRANES)
    colours = itertools.product(("red", "blue", "green", "gold"), ("fold", "crease", "craft"))
    folded = [f"Children {verb} a crane from {colour} sheets by the lake." for colour, verb in colours]
    corpus = [demo_data / "corpus.jsonl", write("folded.jsonl", [{"text": text} for text in folded])]

    def answer(call):
        if not call.is_question or call.text in folded:
            return "none of them"
        return demo_senses.get(call.text, "unknown").removeprefix("crane_")

    unseen = "Children fold a crane from white sheets by the lake."
    options = {"inventory": inventory, "rounds": 2}
    assert sensegrow.grow(corpus, tmp_path / "untaught", **options).tag(unseen)[0].sense is not None
    with MockLlm(answer) as server:
        run = sensegrow.grow(corpus, tmp_path / "run", llm="m", llm_url=server.url, teacher_budget=40, **options)
    assert capsys.readouterr().err.startswith(f"LLM: text is sent to {server.url}")
    assert run.tag(unseen)[0].sense is None
    assert run.tag("The crane lifted steel beams at the building site.")[0].sense == "machine"
    assert not set(run.labels()["text"].to_pylist()) & set(folded)


ANIMALS = re.findall(
    r"\w+", "ant bear bee camel cat cow crab deer dog duck eel fox frog goat horse lion mole owl pig rat seal yak elk"
)


def test_many_classes_are_cut_to_a_short_list_whose_rejection_proves_nothing(cli, write, tmp_path, no_retries):
    classes = write("classes.csv", "label,description\n" + "".join(f"{name},about a {name}\n" for name in ANIMALS))
    texts = [{"text": f"The {name} {deed}."} for name in ANIMALS for deed in ("sleeps", "eats", "runs")]

    def answer(call):
        if not call.is_question:
            return "[]"
        return "none of them" if "runs" in call.text else call.text.split()[1]

    count = itertools.count()
    with MockLlm(lambda call: answer(call) if not call.is_question or next(count) < 12 else Raw(0)) as server:
        grow = (
            "sentences",
            "grow",
            "--no-encoder",
            write("a.jsonl", texts),
            "--classes",
            classes,
            "--out",
            tmp_path / "run",
        )
        grow += "--rounds", 1, "--llm", "m", "--llm-url", server.url, "--teacher-budget", 30, "--json"
        assert cli(*grow).status == 1
        server.answer = answer
        taught = cli(*grow).rows()[0]["teacher"]
    assert len(server.answered) == taught["asked"] == 30
    assert {len(call.options) for call in server.answered} == {22}
    assert (taught["failed"], taught["none_of_them"]) == (0, 0)
    assert taught["unknown"] == sum("runs" in call.text for call in server.answered) > 0


TOPICS = {
    "billing": ("invoice", "payment", "refund", "bill", "fee"),
    "delivery": ("parcel", "shipment", "courier", "package", "cargo"),
    "": ("violin", "piano", "guitar", "trumpet", "flute"),  # of no class
}


def test_classes_get_examples_and_learn_from_none_of_them(write, tmp_path):
    classes = {"billing": "payments, invoices and refunds of money", "delivery": "shipping of a parcel by a courier"}
    examples = {
        "billing": ["Overcharged in euros", "Repay that debt", "Credit this cash", "Too much tax"],
        "delivery": ["Ship by freight", "Send the postman", "Mail that box", "A truck should deliver it"],
    }
    complaints = "is wrong", "failed again", "is a mess", "gave me trouble", "has a problem", "is late", "looks odd"
    labels = {f"My {thing} {said}.": label for label in TOPICS for thing in TOPICS[label] for said in complaints}

    def answer(call):
        if call.is_question:
            return labels[call.text] or "none of them"
        return json.dumps({"examples": examples[re.search(r"this class:\n(\w+): ", call.prompt)[1]]})

    corpus = write("a.jsonl", [{"text": text} for text in labels])
    options = {"classes": classes, "rounds": 2, "encoder": False, "quiet": True}
    with MockLlm(answer) as server:
        run = sensegrow.grow_sentences(corpus, tmp_path / "run", llm="m", llm_url=server.url, **options)
    untaught = sensegrow.grow_sentences(corpus, tmp_path / "untaught", **options)
    unlisted = {text for text, label in labels.items() if not label}
    assert set(untaught.labels()["text"].to_pylist()) & unlisted
    assert set(run.labels()["text"].to_pylist()) <= labels.keys() - unlisted

    def given_texts():
        return open_run(str(tmp_path / "run")).model().load(GIVEN_TEXTS).text.to_pylist()

    assert "Repay that debt" in given_texts()
    (tmp_path / "run/examples.csv").write_text("word,sense,example\n,billing,Where is my dough\n")
    sensegrow.grow_sentences([], tmp_path / "run")
    assert {"Repay that debt", "Where is my dough"} & set(given_texts()) == {"Where is my dough"}
