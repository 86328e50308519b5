"""The habits of plain code that ruff has no rule for."""

import ast
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def sources():
    paths = {
        path.resolve()
        for top in ("bootstrap", "rules", "transforms", "sensegrow")
        for path in ROOT.glob(f"{top}/**/*.py")
    }
    return [path.read_text() for path in paths]


@pytest.fixture(scope="module")
def nodes(sources):
    return [node for source in sources for node in ast.walk(ast.parse(source))]


def test_packed_assignments_and_assignment_expressions_are_rare(sources, nodes):
    thousands = sum(source.count("\n") for source in sources) / 1000
    assignments = [node for node in nodes if isinstance(node, ast.Assign)]
    packed = [
        node for node in assignments if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple)
    ]
    assert thousands > 10
    assert len(packed) <= 5 * thousands
    assert sum(isinstance(node, ast.NamedExpr) for node in nodes) <= 3 * thousands


def test_no_two_classes_share_a_name(nodes):
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
