"""Opens the shipped WordNet with nltk. This is slow, and needed only to build the tables."""

import tarfile
import warnings
from pathlib import Path

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from speechplag.io.cache import built_once, cache_folder

ARCHIVE = Path(__file__).with_name("wordnet-3.0.tar.xz")


class _EnglishReader(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """nltk would look for a downloaded WordNet, to link other languages to this one."""


def open_wordnet() -> WordNetCorpusReader:
    folder = str(built_once(cache_folder("wordnet") / "3.0", _unpack))
    # nltk reads corpora only from folders on its path.
    if folder not in nltk.data.path:
        nltk.data.path.append(folder)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return _EnglishReader(folder, None)


def _unpack(folder: Path) -> None:
    # nltk refuses files that others may write to, whatever the user's umask.
    folder.chmod(0o700)
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                path = folder / Path(member.name).name
                path.write_bytes(file.read())
                path.chmod(0o600)
