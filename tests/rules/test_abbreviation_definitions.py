"""The ways in which texts define abbreviations, and what only looks like one. All the texts are model-written."""

import pytest

import sensegrow

SENSES = """lemma,sense,definition
PD,Parkinson's disease,a disorder of the brain that causes tremor
PD,peritoneal dialysis,"cleaning the blood through the belly, also called peritoneum drainage"
PD,other,
HB,hemoglobin,the red protein of the blood
HB,hepatitis B,a viral infection of the liver
TM,tumor marker,a substance that shows cancer
TM,trade mark,a sign that a firm owns
EP,oestrogen patch,a plaster that gives off a hormone
EP,emergency physician,a doctor who gives urgent care
AR,annual report,a company's yearly accounts
AR,augmented reality,pictures laid over the view of the world
CC,call center,an office that answers the telephone
CC,color correction,mending the hues of a picture
CT,computed tomography,a scan by X-rays
CT,cognitive therapy,treatment by talk
OOM,out of memory,a program has used all the storage
OOM,order of magnitude,a factor of ten
BP,blood pressure,the force in the arteries
BP,firm,a British company that sells oil
"""
UNLISTED = "unlisted"


@pytest.fixture(scope="module")
def grow(tmp_path_factory):
    def grow(**options):
        folder = tmp_path_factory.mktemp("abbreviations")
        (folder / "senses.csv").write_text(SENSES)
        lines = [line.replace(",", ": ", 1) for line in SENSES.splitlines()[1:]]
        lines += [f"The transport minister (TM) spoke on day {day}. The TM left." for day in range(30)]
        (folder / "corpus.txt").write_text("\n\n".join(f"The {line}" for line in lines))
        options = {"inventory": folder / "senses.csv", "rounds": 1, "workers": 1, **options}
        return sensegrow.grow(folder / "corpus.txt", folder / "run", **options)

    return grow


@pytest.fixture(scope="module")
def run(grow):
    return grow()


def defined(run, text):
    """What the text's last abbreviation is defined as: a sense, `UNLISTED` or None."""
    label = run.tag(text)[-1]
    if label.sense in (None, "other"):
        return UNLISTED
    return label.sense if label.origin == "rule:abbreviations" else None


@pytest.mark.parametrize(
    ("text", "sense"),
    [
        ("We studied Parkinson disease (PD).", "Parkinson's disease"),
        ("We studied Parkinson’s Disease (PD).", "Parkinson's disease"),
        ("We studied Parkinsons disease (PD).", "Parkinson's disease"),
        ("We studied the disease of Parkinson (PD).", "Parkinson's disease"),
        ("We studied Parkinson's dementia (PD).", "Parkinson's disease"),
        ("We studied PD (Parkinson disease).", "Parkinson's disease"),
        ("They had peritoneal dialyses (PD).", "peritoneal dialysis"),
        ("They had dialysis, peritoneal (PD).", "peritoneal dialysis"),
        ("They had peritoneum drainage (PD).", "peritoneal dialysis"),
        ("We measured haemoglobin (HB).", "hemoglobin"),
        ("We measured haemo-globin (HB).", "hemoglobin"),
        ("We measured the pigment (haemoglobin, HB).", "hemoglobin"),
        ("They had hepatitis-B (HB).", "hepatitis B"),
        ("We measured tumour markers (TM).", "tumor marker"),
        ("It owns two trademarks (TM).", "trade mark"),
        ("She wore an estrogen patch (EP).", "oestrogen patch"),
        ("She wore patches of estrogen (EP).", "oestrogen patch"),
        ("She had estrogen patch therapy (EP).", "oestrogen patch"),
        ("She rang the call centre (CC).", "call center"),
        ("She rang two call centres [CC].", "call center"),
        ("It needs colour-correction (CC).", "color correction"),
        ("He had computerised tomography (CT).", "computed tomography"),
        ("He had a computed tomographic (CT) scan.", "computed tomography"),
        ("He had cognitive therapies (CT).", "cognitive therapy"),
        ("It fails with OOM (out of memory).", "out of memory"),
        ("It is two orders of magnitude (OOM) more.", "order of magnitude"),
        ("Parkinson disease was ruled out, and she began peritoneal dialysis (PD).", "peritoneal dialysis"),
    ],
)
def test_a_variant_of_the_long_form(run, text, sense):
    assert defined(run, text) == sense


LINKS = [
    '{long} ("{short}")',
    "{long} (“{short}”)",
    "{long} ('{short}')",
    "{long} (« {short} »)",
    "{long} (**{short}**)",
    '"{long}" ({short})',
    '{long} (the "{short}")',
    '{long} (collectively, the "{short}")',
    "{long} ({short}; see below)",
    "{long} ({short}, n = 12)",
    "{long} ({short} for short)",
    "{long} (hereinafter {short})",
    "{long} (hereafter: {short})",
    '{long} (hereinafter referred to as the "{short}")',
    "{long} (referred to in this paper as {short})",
    "{long} (abbreviated as {short})",
    "{long} (abbr. {short})",
    "{long} (a.k.a. {short})",
    "{long} (or {short})",
    "{long} (in short, {short})",
    "{long} (from now on {short})",
    "{long}, henceforth {short},",
    "{long}, denoted by {short},",
    "{long}, also known as {short},",
    "{long}, or {short} for short,",
    "{long}, which we abbreviate to {short},",
    "{long} is abbreviated {short} and",
    "{short} ({long})",
    '"{short}" ({long})',
    '{short} ("{long}")',
    "{short} (short for {long})",
    "{short} (i.e., {long})",
    "{short} stands for {long} and",
    "{short}, which is short for {long},",
    '"{short}" means the {long} and',
    "key: {short}, {long}; x,",
    "key: {short} = {long},",
]


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize(("long", "sense"), [("annual report", "annual report"), ("aortic regurgitation", UNLISTED)])
def test_the_links_between_the_two_forms(run, link, long, sense):
    definition = link.format(long=long, short="AR")
    assert defined(run, f"Our {definition} matters. The AR lays pictures over the view of the world.") == sense


@pytest.mark.parametrize(
    "text",
    [
        "The transport minister (TM) spoke.",
        "The Treaty of Maastricht (TM) was signed.",
        "Transcendental deep meditation (TM) calms.",
        "They chose telemedicine (TM).",
        "The European Parliament (EP) voted on a hormone.",
        "The emergency plan (EP) was slow.",
        "The TM spoke first. Then the transport minister (TM) left. The TM came back.",
        "A tumor marker (TM) rose. The transport minister (TM) spoke. The TM left.",
    ],
)
def test_an_unlisted_meaning_gets_no_sense(run, text):
    assert defined(run, text) == UNLISTED


@pytest.mark.parametrize(
    "text",
    [
        "It is a substance that shows cancer (TM).",
        "It is the most telling (TM).",
        "They read the message (TM).",
        "It is a troubling symptom (TM).",
        "We took tissue measurements (TM levels only).",
        "We took tissue measurements (TM, CEA).",
        "We took tissue measurements (e.g., TM).",
        "We took tissue measurements (as in TM).",
        "We took tissue measurements (see TM).",
        "We took tissue measurements or TM.",
        "We took tissue measurements. In short, TM.",
        "It is a tiny molecule called TM.",
        "We tested TM (total mass, 30 g).",
        "We tested TM (test methods are below).",
        "A high TM means tougher medicine.",
        "TM: tangled messages",
        "We tested the TM (not a trade mark).",
        "We tested the TM (without trade marks).",
        "We tested the TM (excluding trade marks).",
        "It is a trade mark (see below). The TM rose.",
        "We took tumorous marks, TM and more.",
        "They sell British petroleum (BP).",  # that sense has no long form to compare with
        "It takes ten telemeters (tm). The TM rose.",
        "(TM)",
        "A stray \u0301 \xad mark (TM).",
        'TM ("")',
    ],
)
def test_what_defines_nothing(run, text):
    assert defined(run, text) is None


def test_an_unlisted_meaning_is_other_where_that_is_listed(run):
    labels = run.tag("A PD causes tremor of the brain. The police department (PD) came. The PD has a brain disorder.")
    assert [label.sense for label in labels] == ["other"] * 3
    assert min(label.confidence for label in labels) > 0.8


def test_a_definition_reaches_back_and_may_be_replaced(run):
    labels = run.tag("The TM shows cancer. The transport minister (TM) spoke.")
    assert [label.sense for label in labels] == [None, None]
    labels = run.tag("The transport minister (TM) spoke. A tumour marker (TM) rose. The TM fell.")
    assert [label.sense for label in labels] == [None, "tumor marker", "tumor marker"]


def test_unlisted_uses_get_no_rows(run):
    assert not [text for text in run.labels().column("text").to_pylist() if "minister" in text or "left" in text]


def test_a_closed_run_has_no_unlisted_meaning(grow):
    run = grow(closed=True)
    assert defined(run, "The transport minister (TM) spoke. The TM left.") is None
    assert run.tag("The police department (PD) came.")[0].sense == "other"  # which the user has listed
