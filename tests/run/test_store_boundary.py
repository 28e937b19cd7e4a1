"""The store owns its SQL, and one module in it owns the progress flags."""

import ast
import re
from pathlib import Path

import pytest

import speechplag

PACKAGE = Path(speechplag.__file__).parent
STORE = PACKAGE / "run/store"
SQL = re.compile(r"\b(SELECT|PRAGMA|WHERE|JOIN|VACUUM|ORDER BY|DELETE FROM|INTO \w+|UPDATE \w+ SET)\b")
FLAG_WRITTEN = re.compile(
    r"\bSET\b((?!\bWHERE\b).)*\b(heard_with|scored_with|assessable|twin|compared|in_cohort|settled) *=", re.S
)


def strings(code):
    return [node.value for node in ast.walk(ast.parse(code)) if isinstance(getattr(node, "value", None), str)]


def database_uses(code):
    nodes = list(ast.walk(ast.parse(code)))
    attributes = [ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute)]
    calls = [ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)]
    return [
        *filter(SQL.search, strings(code)),
        *(name for name in attributes if re.search(r"\.(db|execute|executemany|executescript)$", name)),
        # Whisper's attention layers have a `value` too.
        *(name for name in calls if re.search(r"(?<!attention)\.(value|column)$", name)),
    ]


@pytest.mark.parametrize(
    "code", ["s.db", "s.value(q)", "s.column(q)", "s.execute(q)", "f'SELECT {x}'", "'UPDATE jobs SET a = 1'"]
)
def test_the_search_finds_each_way_to_reach_the_database(code):
    assert database_uses(code)


def test_no_sql_sits_outside_the_store():
    outside = [path for path in PACKAGE.rglob("*.py") if not path.is_relative_to(STORE)]
    uses = {path.relative_to(PACKAGE): database_uses(path.read_text("utf-8")) for path in outside}
    assert uses and not {path: found for path, found in uses.items() if found}


def test_one_module_writes_the_progress_flags():
    modules = {path.name: strings(path.read_text("utf-8")) for path in STORE.glob("*.py")}
    assert [name for name, texts in modules.items() if any(map(FLAG_WRITTEN.search, texts))] == ["stages.py"]
