"""Follows docs/tutorial.md in a scratch folder, prints what its commands print, and remakes its pictures."""

import io
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from speechplag import cli

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
NOTE = "The two marked sentences are the model answer's, and we never used it in class."


def follow(folder: Path, pictures: Path) -> list[tuple[str, str]]:
    """Run each command in `folder`. Returns the output that the tutorial shows for each, and the real one."""
    text = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    shutil.copytree(ROOT / "sample_audio", folder / "sample_audio")
    outputs = []
    with chdir(folder):
        for command, shown in re.findall(r"^```console\n\$ (.*?)\n(.*?)^```", text, re.M | re.S):
            program, *arguments = _expand(command)
            if program == "python":
                printed = subprocess.check_output([sys.executable, *arguments], text=True)
            elif arguments[0] == "serve":
                printed = _serve_and_decide(arguments, pictures)
            else:
                with redirect_stdout(io.StringIO()) as out:
                    if cli.main(arguments):
                        raise RuntimeError(f"{command} failed")
                printed = out.getvalue()
            outputs.append((shown, printed))
    with _browser_page() as page:
        page.goto((folder / "appeal.html").as_uri())
        _photograph(page, pictures / "appeal.png", 680)
    return outputs


def _expand(command: str) -> Iterator[str]:
    for word in shlex.split(command):
        yield from sorted(map(str, Path().glob(word))) if "*" in word else [word]


def _serve_and_decide(arguments: list[str], pictures: Path) -> str:
    command = [sys.executable, "-m", "speechplag", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, _browser_page() as page:
        try:
            printed = "".join(server.stdout.readline() for _ in range(5))
            page.goto(re.search(r"http://\S+", printed)[0])
            _photograph(page, pictures / "queue.png", 724)
            page.get_by_role("link", name="answer04").click()
            page.wait_for_load_state()
            _photograph(page, pictures / "response.png", 800)
            page.keyboard.type("1n" + NOTE)
            with page.expect_navigation():
                page.keyboard.press("Enter")
        finally:
            server.send_signal(signal.SIGINT)
    return printed


@contextmanager
def _browser_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM).new_page()


def _photograph(page: Page, path: Path, height: int) -> None:
    page.set_viewport_size({"width": 1280, "height": height})
    picture = Image.open(io.BytesIO(page.screenshot()))
    # A palette makes the file much smaller.
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for _, printed in follow(Path(scratch), ROOT / "docs" / "images"):
            print(printed)
