import shutil
from pathlib import Path

import pocketsphinx

from speechplag.lm import prior


def test_the_model_opens_under_a_path_that_is_not_ascii(tmp_path, monkeypatch):
    model, here = Path(pocketsphinx.get_model_path("en-us/en-us.lm.bin")), Path.cwd()
    (folder := tmp_path / "José 李").mkdir()
    monkeypatch.setattr(pocketsphinx, "get_model_path", lambda _: shutil.copy(model, folder))
    assert prior._model.__wrapped__().prob(["you", "thank"]) == prior._model().prob(["you", "thank"])
    assert Path.cwd() == here
