"""The commands that are killed, what each starts from, and what must hold afterwards.

Each works in the current folder. Its texts are the sample sources, and shuffles of their words.
"""

import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from random import Random

import openpyxl

from speechplag.cli import main
from speechplag.io.banks import read_sources
from speechplag.io.cache import cache_folder
from speechplag.io.retention import clear_cache
from speechplag.io.writing import write_table
from speechplag.run import Store, tasks

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "sample_audio"
TEXTS = {source.id: source.text for source in read_sources(SAMPLES / "sources.csv")}
#: Some speakers recite it, and it is not in the bank.
CANNED = TEXTS.pop("botanical-garden")
#: Only the person who is erased has these in her words, her name and the notes about her.
TRACES = ("zugzwang", "quillon")


class Broken(Exception):
    """A promise did not hold."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Broken(otherwise)


def honest(seed: str) -> str:
    words = " ".join([CANNED, *TEXTS.values()]).split()
    return " ".join(Random(seed).sample(words, 60))


def write_answers(name: str, answers: dict[str, str]) -> None:
    """An id is a speaker's name, then a hyphen and anything."""
    rows = [(id, id.partition("-")[0], text) for id, text in answers.items()]
    write_table(name, ("id", "speaker", "transcript"), rows)


def write_exam() -> None:
    answers = {f"h{number}-1": honest(f"h{number}") for number in range(24)}
    answers |= {f"r{number}-1": text for number, text in enumerate(list(TEXTS.values())[:2])}
    answers |= {"ann-1": CANNED, "bo-1": CANNED}
    write_answers(
        "exam.csv", answers | {"Quillon-1": CANNED.replace("covers about", "covers zugzwang about")}
    )
    write_answers("retake.csv", {"quillon-2": f"{honest('again')} zugzwang", "h0-2": honest("h0 again")})
    write_table("bank.csv", ("id", "text"), TEXTS.items())


def run(*command: str) -> None:
    require(main(command) == 0, f"`speechplag {' '.join(command)}` failed")


def canned_cluster() -> str:
    with Store("run") as store:
        return store.entry("ann-1").cluster


def select(query: str, folder: str = "run") -> list[tuple]:
    with closing(sqlite3.connect(f"{folder}/run.sqlite")) as db:
        return db.execute(query).fetchall()


class Scenario:
    #: Repeated until it ends by itself.
    command: tuple[str, ...]

    def prepare(self) -> None:
        """Fill the current folder, which each round then starts from."""

    def begin_round(self) -> None:
        pass

    def check_after_kill(self) -> None:
        pass

    def check_finished(self, output: str) -> None:
        """`output` is that of all the round's attempts."""

    def outcome(self) -> dict[str, object]:
        """What must equal an undisturbed round's: every table, and the health of every store."""
        found: dict[str, object] = {str(path): path.read_bytes() for path in Path().rglob("*.csv")}
        for path in Path().rglob("*.xlsx"):
            found[str(path)] = list(openpyxl.load_workbook(path).active.values)
        for path in Path().glob("*/run.sqlite"):
            found[str(path)] = select("PRAGMA integrity_check", str(path.parent))
        return found | {"kept audio": sorted(path.name for path in Path().glob("*/kept_audio/*"))}


class Score(Scenario):
    command = ("score", "exam.csv", "retake.csv", "--sources", "bank.csv", "--out", "run", "--xlsx")

    def prepare(self) -> None:
        write_exam()


class Recordings(Scenario):
    command = ("score", "class.zip", "--sources", "bank.csv", "--out", "run", "--asr-model", "tiny.en")

    def prepare(self) -> None:
        shutil.copy(SAMPLES / "sources.csv", "bank.csv")
        with zipfile.ZipFile("class.zip", "w") as archive:
            for name in ("answer01.mp3", "answer02.mp3"):
                archive.writestr(name, (SAMPLES / name).read_bytes()[:60_000])

    def begin_round(self) -> None:
        clear_cache()


class Forget(Scenario):
    """She is in two tables, a cluster, a source made from it, allowed text, a later run and raters' notes."""

    command = ("forget", "run", "--speaker", "QUILLON")

    def prepare(self) -> None:
        write_exam()
        run(*Score.command)
        run("sources", "add", "bank.csv", "--run", "run", "--cluster", canned_cluster())
        with Store("run") as store:
            tasks.allow(store, "*", "covers zugzwang about")
        run("score", "--out", "run")
        require(select("SELECT 1 FROM cohort_index"), "the run has no stored index to erase her from")
        write_answers("later.csv", {"cy-1": CANNED, "di-1": honest("di")})
        run("score", "later.csv", "--out", "later", "--against", "run")
        with Store("run") as store:
            for id, note in {"Quillon-1": "zugzwang", "ann-1": "no zugzwang", "h1-1": "by Quillon"}.items():
                store.execute(
                    """INSERT INTO decisions (response, account, final, verdict, note, status, signature,
                                              subject, evidence)
                       SELECT number, 'rater', 0, 'unsure', ?, status, '', '', ''
                       FROM responses WHERE id = ?""",
                    note,
                    id,
                )

    def check_finished(self, output: str) -> None:
        require("exam.csv" in output and "retake.csv" in output, "her two tables were not both listed")
        cached = [*cache_folder("banks").rglob("*"), *cache_folder("transcripts").rglob("*")]
        for path in filter(Path.is_file, [*Path().rglob("*"), *cached]):
            if path.name not in ("exam.csv", "retake.csv"):
                data = _unpacked(path).lower()
                require(not any(trace.encode() in data for trace in TRACES), f"{path} still has her")

    def outcome(self) -> dict[str, object]:
        return super().outcome() | {"decisions": select("SELECT response, verdict, note FROM decisions")}


class AddCluster(Scenario):
    bank = "bank.csv"

    def prepare(self) -> None:
        write_exam()
        run(*Score.command)
        write_table(self.bank, ("id", "text"), TEXTS.items())
        self.command = (
            "sources",
            "add",
            self.bank,
            "--run",
            "run",
            "--cluster",
            canned_cluster(),
            "--replace",
        )

    def check_after_kill(self) -> None:
        kept = {source.id: source.text for source in read_sources(self.bank)}
        require(TEXTS.items() <= kept.items(), "the bank lost a source")
        recorded = {source for (source,) in select("SELECT source FROM banked_clusters")}
        require(kept.keys() - TEXTS.keys() <= recorded, "the bank has a source that erasure would not find")


class AddClusterToWorkbook(AddCluster):
    bank = "bank.xlsx"


class Migration(Scenario):
    command = ("report", "run", "--out", "report.html")

    def prepare(self) -> None:
        shutil.unpack_archive(ROOT / "tests/run/version1/run.zip", "run")

    def outcome(self) -> dict[str, object]:
        tables = select("SELECT name FROM sqlite_master WHERE type = 'table'")
        rows = {name: select(f'SELECT * FROM "{name}"') for (name,) in tables}
        return super().outcome() | rows | {"version": select("PRAGMA user_version")}


def _unpacked(path: Path) -> bytes:
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return path.read_bytes() + b"".join(map(archive.read, archive.namelist()))
