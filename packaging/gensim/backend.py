"""A build backend (PEP 517) that compiles gensim's own source release for Python 3.14 and later.

gensim 4.4.0 has wheels up to Python 3.13, and its source release carries C files, made by Cython 0.29, that
Python 3.12 and later cannot compile. This fetches that release, and has a current Cython make them again.
When gensim publishes newer wheels, delete this folder and depend on gensim by name.
"""

import os
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

VERSION = "4.4.0"

# The release lacks fastss.pyx, so that one C file is kept, and told to leave CPython's internals alone.
_INTERNALS = ("USE_PYLONG_INTERNALS", "USE_UNICODE_INTERNALS", "USE_DICT_VERSIONS", "USE_EXC_INFO_STACK")
_SHORTCUTS = ("FAST_THREAD_STATE", "FAST_PYCALL")
_EDITS = {
    "#if CYTHON_COMPILING_IN_PYPY\n        PyObject *tmp_type": "#if 1\n        PyObject *tmp_type",
    "  is_little, !is_unsigned);": "  is_little, !is_unsigned, 1);",
}


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        _pip("download", "--no-binary", "gensim", "--dest", folder, f"gensim=={VERSION}")
        with tarfile.open(folder / f"gensim-{VERSION}.tar.gz") as archive:
            archive.extractall(folder)
        source = folder / f"gensim-{VERSION}"
        _update(source)
        _pip("wheel", "--wheel-dir", folder, source)
        (wheel,) = folder.glob("gensim-*.whl")
        return wheel.move_into(wheel_directory).name


def _update(source: Path) -> None:
    extensions = sorted(source.glob("gensim/**/*.pyx"))
    # Each is translated to the language of the file that it replaces.
    for suffix, options in ((".c", []), (".cpp", ["--cplus"])):
        chosen = [path for path in extensions if path.with_suffix(suffix).exists()]
        subprocess.run(
            [sys.executable, "-m", "cython", "-3", "-f", *options, *chosen], check=True, cwd=source
        )

    fastss = source / "gensim/similarities/fastss.c"
    text = fastss.read_text(encoding="utf-8")
    for old, new in _EDITS.items():
        text = text.replace(old, new)
    switches = "".join(f"#define CYTHON_{name} 0\n" for name in _INTERNALS + _SHORTCUTS)
    fastss.write_text(switches + text, encoding="utf-8")

    with (source / "setup.cfg").open("a", encoding="utf-8") as settings:
        settings.write(f"\n[build_ext]\nparallel = {os.process_cpu_count()}\n")


def _pip(command: str, *arguments: str | Path) -> None:
    options = ["--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", command, *options, *arguments], check=True)
