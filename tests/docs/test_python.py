import doctest
import re
import shutil
from pathlib import Path

from tests.training.conftest import exam  # noqa: F401

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "python.md").read_text("utf-8")


def test_the_examples_print_what_they_show(tmp_path, monkeypatch):
    for folder in ("sample_audio", "scripts/data/code_pairs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    # A blank line ends an example's output, where a fence would be taken for more of it.
    text = PAGE.replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert outcome.attempted and not outcome.failed


def test_the_training_example_runs_on_a_labelled_table(exam, tmp_path, monkeypatch):  # noqa: F811
    shutil.copy(exam.table(), tmp_path / "labelled.csv")
    shutil.copy(exam.sources, tmp_path / "bank.csv")
    monkeypatch.chdir(tmp_path)
    [example] = re.findall(r"```python\n(.*?)```", PAGE, re.S)
    exec(example, names := {})
    assert names["result"].f1 > 0.8 and (tmp_path / "model.json").is_file()
