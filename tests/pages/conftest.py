import csv
import itertools
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
NO_LOOK_UPS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("SENSEGROW_TEST_ALL") else pytest.skip)(
            "the pages are tested in chromium; install it"
        )
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=chromium, args=[*QUIET, NO_LOOK_UPS]))
        browser.close()


@pytest.fixture(params=[1280, 375], ids=["desktop", "phone"])
def page(browser, request):
    """No script may fail, nothing may be fetched from elsewhere, and nothing may stick out sideways."""
    page, faults = browser.new_page(viewport={"width": request.param, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda each: each.url.startswith(("file:", "blob:", "http://127.0.0.1:")) or faults.append(each.url)
    )
    yield page
    assert faults == []
    assert page.evaluate("document.documentElement.scrollWidth") <= request.param
    assert page.evaluate("window.attacked") is None
    page.close()


@pytest.fixture
def open_report(cli, page, tmp_path):
    def open_report(run, *options):
        result = cli("report", run, "--out", tmp_path / "report.html", *options)
        assert result.status == 0, result.err
        page.goto((tmp_path / "report.html").as_uri())

    return open_report


@pytest.fixture(scope="session")
def grow_classes(cli, tmp_path_factory):
    """Grow a run of classes in a new folder, from a description of each class and some texts."""

    def grow(descriptions, texts, *options):
        folder = tmp_path_factory.mktemp("classes")
        with (folder / "classes.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("label", "description"), *descriptions.items()])
        (folder / "a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        inputs = folder / "a.jsonl", "--classes", folder / "classes.csv"
        result = cli("sentences", "grow", *inputs, "--out", folder / "run", "--no-encoder", *options)
        assert result.status == 0, result.err
        return folder / "run"

    return grow


@dataclass(frozen=True)
class Tickets:
    run: Path
    descriptions: dict
    truth: dict  # the class of each text; None for one that has none


@pytest.fixture(scope="session")
def tickets(grow_classes):
    """Shared. Model-written tickets of eleven classes, two of them nearly alike, and texts about the weather."""
    attack = "</script><img src=x onerror='window.attacked=1'>"
    subjects = {
        "bank_card_fee": ["card fee", "card charge"],
        "card": ["plastic card", "debit card"],
        "card_limit": ["card limit", "card maximum"],
        "delivery": ["parcel", "courier"],
        "hotel": ["hotel room", "hotel booking"],
        "login": ["password", "login"],
        "phone": ["telephone", "phone call"],
        "printer": ["printer", "printer ink"],
        "refund": ["refund", "repayment"],
        "refund_late": ["late refund", "late repayment"],
        f"<b>{attack}": ["insurance", "insurance policy"],
    }
    complaints = ["is wrong", "failed again", "needs your help", "is a mess", "gave me trouble", "has a problem"]
    truth = {
        f"My {subject} {complaint} {when}.": label
        for label, own in subjects.items()
        for subject, complaint, when in itertools.product(own, complaints, ["today", "since Monday"])
    }
    truth[f"My insurance policy {attack}"] = f"<b>{attack}"
    weather = itertools.product(["Thunder", "Snow", "Fog", "Hail"], ["hills", "coast", "valley", "lake"], range(4))
    truth |= {f"{sky} and cold wind swept over the {land} for {hours + 2} hours.": None for sky, land, hours in weather}
    descriptions = {label: " or ".join(own) for label, own in subjects.items()}
    return Tickets(grow_classes(descriptions, truth, "--rounds", 1), descriptions, truth)


@pytest.fixture
def ticket_run(tickets, tmp_path):
    """A copy of the tickets' run that a test may change."""
    return shutil.copytree(tickets.run, tmp_path / "run", copy_function=os.link)
