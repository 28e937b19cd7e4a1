import doctest
import html

import pytest

from scripts.data import make_tutorial


@pytest.mark.skipif(not make_tutorial.CHROMIUM, reason="no chromium on PATH")
def test_the_tutorial_prints_what_it_shows_and_ends_in_a_decided_case(tmp_path):
    outputs = make_tutorial.follow(tmp_path, tmp_path)
    assert len(outputs) == 5
    for shown, printed in outputs:
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed
    appeal = html.unescape((tmp_path / "appeal.html").read_text("utf-8"))
    assert make_tutorial.NOTE in appeal and "baking-bread" in appeal
