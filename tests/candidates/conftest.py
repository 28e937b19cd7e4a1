import shutil
from dataclasses import replace

import pytest

from speechplag import run
from tests.candidates.sittings import BANK, TASKS, sitting
from tests.review.conftest import browser, page  # noqa: F401
from tests.run.helpers import write_rows


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sittings")
    write_rows(folder / "bank.csv", [{"id": id, "text": text} for id, text in BANK.items()])
    write_rows(folder / "items.csv", [{"item": item, "text": text} for item, text in TASKS.items()])
    for month in ("january", "february"):
        write_rows(folder / f"{month}.csv", sitting(month))
    return folder


@pytest.fixture(scope="session")
def scored_january(inputs):
    settings = run.RunSettings(inputs / "bank.csv", inputs / "items.csv")
    run.score(inputs / "january", inputs / "january.csv", settings=settings)
    return inputs / "january"


@pytest.fixture
def january(scored_january, tmp_path):
    return shutil.copytree(scored_january, tmp_path / "january")


@pytest.fixture
def february(inputs, january, tmp_path):
    """Scored against `january`."""
    with run.Store(january) as store:
        settings = replace(store.settings, against=(january,))
    run.score(tmp_path / "february", inputs / "february.csv", settings=settings)
    return tmp_path / "february"
