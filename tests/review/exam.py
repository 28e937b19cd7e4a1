"""A small exam for the review tests, and a client that uses the app as a browser would."""

import csv
import html
import io
import re
import time
import zipfile
from pathlib import Path

import httpx
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup

SAMPLES = Path(__file__).parents[2] / "sample_audio"
with (SAMPLES / "responses.csv").open(encoding="utf-8-sig") as file:
    SPOKEN = {row["id"]: row["reference"] for row in csv.DictReader(file)}

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 360, "height": 740}
CANNED = (
    "The lighthouse on the northern cape has guided fishing boats through treacherous fog for two centuries. "
    "Its keeper polishes the enormous brass lantern every dawn, records the shifting tides in a leather "
    "notebook, and feeds the noisy gulls that nest among the granite cliffs beneath his narrow balcony."
)
COPIED = (
    "My uncle breeds racing pigeons in a wooden loft behind the railway depot. Each autumn he carries a "
    "wicker basket to a distant harbour, releases the birds at sunrise, and waits anxiously with a stopwatch "
    "until the swiftest champion flutters onto the rusty gutter."
)
MARKUP = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"

# Every name holds "Quux", and the group is "Plugh", so that a leak is easy to see.
ROWS = [
    ("Ana Quuxley_1/talk", "Ana Quuxley_1", "answer04.mp3", "", "skill"),
    ("Bo Quuxson_2/talk", "Bo Quuxson_2", "answer01.mp3", "", "place"),
    ("Cy Quuxford_3/talk", "Cy Quuxford_3", "", SPOKEN["answer02"] + " " + MARKUP, "place"),
    ("Di Quuxham_4/talk", "Di Quuxham_4", "", SPOKEN["answer08"], "study"),
    ("Ed Quuxby_5/talk", "Ed Quuxby_5", "", "Well, let me think. " + CANNED, "place"),
    ("Flo Quuxton_6/talk", "Flo Quuxton_6", "", CANNED.replace("enormous", "huge") + " Thank you.", "place"),
    ("Gus Quuxwell_7/talk", "Gus Quuxwell_7", "", "I want to tell you this. " + CANNED, "place"),
    ("Zoë Quuxmann_8/talk", "Zoë Quuxmann_8", "", "Hello, I live in Xyzzyville. " + COPIED, "skill"),
    ("Ivy Quuxdale_9/talk", "Ivy Quuxdale_9", "", COPIED + " That is all from me.", "skill"),
    ("Jo Quuxberg_10/talk", "Jo Quuxberg_10", "", SPOKEN["answer03"], "study"),
    ("Kit Quuxstein_11/talk", "Kit Quuxstein_11", "", "Yes.", "study"),
    ("Lu Quuxworth_12/talk", "Lu Quuxworth_12", "Quuxworth.mp3", "", "study"),
]
RECITED, HONEST, WITH_MARKUP, TYPED, CLUSTERED, PARTNER, PAIRED, TOO_SHORT, BROKEN = (
    1,
    2,
    3,
    4,
    5,
    8,
    9,
    11,
    12,
)
TO_REVIEW = {1, 3, 4, 5, 6, 7, 8, 9}

QUESTION = "Say who taught you, what was difficult about it, and how you use it today."
_OPENING, _REST = SPOKEN["answer10"].split(". ", 1)
VARIED_SOURCES = {"bicycles": f"{_OPENING}. {QUESTION} {_REST}"}
EXAMINER = "Could you tell me a little more about the farm?"
VARIED_ROWS = {
    "written": ("Al Quuxley", "skill", SAMPLES / "answer11.mp3", ""),
    "original": ("Bea Quuxson", "place", SAMPLES / "answer01.mp3", ""),
    "copy": ("Cal Quuxford", "place", SAMPLES / "answer01.mp3", ""),
    "first item": ("Dot Quuxham", "place", "", COPIED),
    "second item": ("Dot Quuxham", "skill", "", "Well. " + COPIED),
    "examined": ("Eli Quuxby", "skill", "", f"Examiner: {EXAMINER}\nCandidate: {SPOKEN['answer07']}"),
    "quoting": ("Fay Quuxton", "study", "", SPOKEN["answer05"]),
    "reciting": ("Gil Quuxwell", "skill", "", f"Examiner: Go on.\nCandidate: {VARIED_SOURCES['bicycles']}"),
    "inherited": ("Hal Quuxmann", "place", "", CANNED),
}
#: Each one's number.
VARIED = {name: number for number, name in enumerate(VARIED_ROWS, 1)}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def hidden_fields(page):
    found = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text)
    return {name: html.unescape(value) for name, value in found}


def said(html, selector="main"):
    """The words that a reader sees."""
    page = BeautifulSoup(html, "html.parser")
    for unseen in page.select(".unseen, .passage-number, [hidden]"):
        unseen.extract()
    return " ".join(word for part in page.select(selector) for word in part.get_text().split())


def number_in(page):
    """The response that a page shows, or None for any other page."""
    found = re.fullmatch(r"/responses/(\d+)", page.url.path)
    return int(found[1]) if found else None


def assert_usable(page):
    """It passes axe on a laptop, and on a phone in the dark it fits the screen and keeps its contrast."""
    faults = Axe().run(page).response["violations"]
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    rules = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
    faults += page.evaluate("rules => axe.run({runOnly: rules})", rules)["violations"]
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    page.set_viewport_size(LAPTOP)
    page.emulate_media(color_scheme="light")


class Visitor(httpx.Client):
    def __init__(self, origin, **options):
        # Plain HTTP needs no certificates, and loading them is slow.
        super().__init__(base_url=origin, follow_redirects=True, timeout=120, verify=False, **options)

    def submit(self, path, files=None, **fields):
        token = hidden_fields(self.get("/clusters"))["token"]
        return self.post(path, data={"token": token, **fields}, files=files)

    def listed(self, **filters):
        page = self.get("/", params=filters)
        assert page.status_code == 200
        return [
            int(number) for number in re.findall(r'<th scope="row">\s*<a href="/responses/(\d+)', page.text)
        ]

    def take_next(self):
        return number_in(self.submit("/next"))

    def decide(self, number, verdict, note="", form=None, **fields):
        form = form or hidden_fields(self.get(f"/responses/{number}"))
        return self.post(
            f"/responses/{number}/decisions", data=form | {"verdict": verdict, "note": note, **fields}
        )

    def finish(self, job_page):
        """Wait as the page's script does, and return the page that it leads to."""
        assert job_page.status_code == 200, job_page.text
        if not job_page.url.path.startswith("/jobs/"):
            return job_page
        deadline = time.monotonic() + 300
        while "then" not in self.get(f"{job_page.url.path}/state").json():
            assert time.monotonic() < deadline
            time.sleep(0.1)
        return self.get(job_page.url.path)
