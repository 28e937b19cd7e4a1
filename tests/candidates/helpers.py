import shutil
from pathlib import Path

from bs4 import BeautifulSoup

from speechplag.run import Store
from speechplag.run.store.accounts import Account, Role
from speechplag.run.store.decisions import Verdict, decide
from speechplag.run.store.evidence import evidence_of, number_of
from tests.run.helpers import run

SUPERVISOR, RATER = Account("supervisor", Role.SUPERVISOR), Account("rater", Role.RATER)


def rule_on(folder, id, verdict, account=SUPERVISOR, note=""):
    with Store(folder) as store:
        decide(store, account, evidence_of(store, number_of(store, id)), Verdict(verdict), note)


def version_1_run(folder):
    """As the first release wrote it. A supervisor cleared garden-2, and a rater confirmed bread."""
    shutil.unpack_archive(Path(__file__).parents[1] / "run/version1/run.zip", folder)
    return folder


def parsed(html):
    return BeautifulSoup(html, "html.parser")


def report(out, *arguments):
    assert run("report", *arguments, "--out", out / "report.html") == 0
    return parsed((out / "report.html").read_bytes())


def words(element):
    return " ".join(element.get_text().split())


def table_rows(page, selector):
    """The text of each row's cells, by the row's name."""
    found = {}
    for row in page.select(f"{selector} tbody tr"):
        cells = row.find_all(["th", "td"])
        found[next(cells[0].stripped_strings)] = [words(cell) for cell in cells]
    return found
