"""The public surface is what `surface.txt` lists. Add a line for what is new, and never remove or change one."""

import inspect
import re
from pathlib import Path

import typer

import sensegrow
from sensegrow import transforms
from sensegrow.api import growing, labels
from sensegrow.cli import app

ROOT = Path(__file__).parents[2]


def command_lines(name, command):
    for inner, each in getattr(command, "commands", {}).items():
        yield from command_lines(f"{name} {inner}", each)
    arguments = [each for each in command.params if not each.opts[0].startswith("-")]
    for each in command.params:
        flag = f"argument {arguments.index(each)}" if each in arguments else "/".join(each.opts + each.secondary_opts)
        yield f"{name} {flag}: {'required' if each.required else repr(each.default)}"


def parameter_lines(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        where = each.kind.name.lower() if each.kind > each.POSITIONAL_OR_KEYWORD else place
        simple = isinstance(each.default, str | int | float | tuple | None)
        default = "required" if each.default is each.empty else repr(each.default) if simple else "optional"
        yield f"{name}({each.name}): {where}, {default}"


def python_lines(module):
    for name, value in ((f"{module.__name__}.{each}", getattr(module, each)) for each in module.__all__):
        yield name
        if value not in GIVEN and not (inspect.isclass(value) and issubclass(value, Exception)):
            yield from parameter_lines(name, value)


# Users are given these, and do not make them.
GIVEN = {
    sensegrow.Run: ("tag", "labels", "evaluate", "explain", "senses", "weak_spots"),
    sensegrow.SentenceRun: ("predict", "predict_table", "evaluate", "labels", "weak_spots"),
    sensegrow.Index: ("search",),
    labels.TaggedText: ("to_arrow", "to_pandas"),
    labels.TaggedTexts: ("to_arrow", "to_pandas"),
    sensegrow.Label: (),
    sensegrow.Context: [name for name in vars(sensegrow.Context) if not name.startswith("_")],
    transforms.RoundPlan: ("after",),
}
# Each with its command, and the type of its further keywords.
FUNCTIONS = {
    "grow": ("grow", growing.GrowKeywords),
    "induce": ("induce", growing.InduceKeywords),
    "grow_sentences": ("sentences grow", growing.GrowSentencesKeywords),
    "train_sentences": ("sentences train", growing.ReadingKeywords),
    "index_sentences": ("sentences index", growing.ReadingKeywords),
}


def surface():
    yield from command_lines("sensegrow", typer.main.get_command(app))
    yield from python_lines(sensegrow)
    yield from python_lines(transforms)
    for owner, names in GIVEN.items():
        for name in names:
            yield f"{owner.__name__}.{name}"
            if inspect.isfunction(member := getattr(owner, name)):
                yield from parameter_lines(f"{owner.__name__}.{name}", member)
    yield from (f"Label.{name}" for name in sensegrow.Label.__annotations__)
    for name, (_, more) in FUNCTIONS.items():
        yield from (f"sensegrow.{name}({each}): keyword_only" for each in more.__annotations__)


def test_the_surface_is_as_pinned():
    assert set(surface()) == set(Path(__file__).with_name("surface.txt").read_text().splitlines())


def test_every_public_name_and_option_is_in_the_docs():
    words = set(re.findall(r"[\w-]+", "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))))
    flags = {
        flag for line in command_lines("", typer.main.get_command(app)) for flag in re.findall(r" (--[\w-]+)", line)
    }
    assert {*flags, *sensegrow.__all__, *transforms.__all__} - words == set()


def test_every_option_of_audit_has_its_keyword():
    options = {each.name.removeprefix("no_") for each in typer.main.get_command(app).commands["audit"].params}
    of_the_command_only = {"json", "verbose", "port", "browser", "wordnet", "offline"}
    assert options - set(inspect.signature(sensegrow.audit).parameters) == of_the_command_only


def test_every_option_of_a_command_has_its_keyword():
    for name, (words, more) in FUNCTIONS.items():
        command = typer.main.get_command(app)
        for word in words.split():
            command = command.commands[word]
        options = {each.name.removeprefix("no_") for each in command.params} - {"json", "verbose"}
        assert options - {*inspect.signature(getattr(sensegrow, name)).parameters, *more.__annotations__} == set()
