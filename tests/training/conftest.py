import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from wordfreq import top_n_list, word_frequency


@dataclass
class Exam:
    rows: list[dict]
    sources: Path
    folder: Path

    def table(self, rows=None, name="labelled.csv"):
        return write_csv(self.folder / name, self.rows if rows is None else rows)


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture(scope="session")
def exam(tmp_path_factory):
    """Words drawn at their English frequencies, in four forms. One response in five recites a source.

    Two labels are wrong on purpose: r000 recites and is labelled honest, and r001 is the reverse.
    """
    random = np.random.default_rng(0)
    words = [word for word in top_n_list("en", 3000) if word.isalpha()]
    shares = np.array([word_frequency(word, "en") for word in words])

    def say(count):
        return random.choice(words, count, p=shares / shares.sum()).tolist()

    sources = {f"s{number}": say(60) for number in range(8)}
    rows = []
    for number in range(200):
        recites, said, kind = number % 5 == 0, say(60), ("whole", "partial")[number // 20 % 2]
        # Only form f3 recites s7.
        source = "s7" if number % 40 == 15 else f"s{number % 7}"
        if recites:
            length = 60 if kind == "whole" else 35
            said[:length] = [word if random.random() > 0.1 else "thing" for word in sources[source][:length]]
        label = recites != (number < 2)
        rows.append(
            {
                "id": f"r{number:03}",
                "speaker": f"p{number % 100}",
                "form": f"f{number % 4}",
                "item": f"i{number // 7 % 3}",
                "group": ("low", "<b>high</b>")[number // 4 % 2],
                "transcript": " ".join(said) + (" <i>tag</i>" if number == 0 else ""),
                "label": int(label),
                "true_source": source if label and recites else "",
                "kind": kind if label and recites else "",
            }
        )
    folder = tmp_path_factory.mktemp("exam")
    bank = [{"id": id, "text": " ".join(text)} for id, text in sources.items()]
    return Exam(rows, write_csv(folder / "sources.csv", bank), folder)
