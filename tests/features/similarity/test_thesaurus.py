"""Lin's thesaurus may not be redistributed, so these tests write a small one in its format."""

import nltk
import numpy as np
import pytest
from nltk.corpus.reader.lin import LinThesaurusCorpusReader
from numpy.testing import assert_allclose, assert_array_equal

from speechplag.features.similarity import settings_signature

ENTRIES = {
    "simN.lsp": {"town": {"city": 0.4, "village": 0.3, "park": 0.1}, "work": {"jobs": 0.2, "travel": 0.05}},
    "simV.lsp": {"work": {"travel": 0.25, "live": 0.15}},
    "simA.lsp": {"large": {"big": 0.5}},
}


@pytest.fixture
def nltk_data(tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    return tmp_path


@pytest.fixture
def thesaurus(nltk_data):
    folder = nltk_data / "corpora" / "lin_thesaurus"
    folder.parent.mkdir(mode=0o700)
    folder.mkdir(mode=0o700)
    for name, entries in ENTRIES.items():
        lines = []
        for word, scores in entries.items():
            lines += [f"({word} (desc 100.0) (sims", *(f"{w}\t{score}" for w, score in scores.items()), "))"]
        (folder / name).write_text("\n".join(lines) + "\n")
        (folder / name).chmod(0o600)
    return LinThesaurusCorpusReader(str(folder))


def test_lin_equals_nltks_thesaurus_when_asked_for(bank, sources, thesaurus):
    def by_nltk(response, source):
        return np.mean(
            [max(s for w in source for _, s in thesaurus.similarity(word, w)) for word in response]
        )

    responses = [["large", "town", "work", "hospitals", "qwzx"], ["work"], ["qwzx"]]
    features, plain = bank(sources, thesaurus=True), bank(sources)
    scores = features.measure([["the", *response] for response in responses])
    assert_allclose(scores[:, -1], [max(by_nltk(r, s) for s in sources) for r in responses], atol=1e-6)
    assert_allclose(scores[:, -1], [(0.5 + 0.4 + 0.2 + 1) / 5, 0.25, 0], atol=1e-6)
    assert_allclose(features.measure([["work"]], np.array([[1, -1]]))[0, -1], 0.2, atol=1e-6)
    assert_array_equal(features.measure(responses)[:, :-1], plain.measure(responses)[:, :-1])
    assert features.signature == settings_signature(thesaurus=True)
    assert features.signature.endswith("lin:thesaurus")
    assert plain.signature.endswith("lin:wordnet")


def test_without_the_thesaurus_wordnet_serves_and_the_signature_says_so(bank, sources, responses, nltk_data):
    with pytest.warns(UserWarning, match="lin_thesaurus is not installed"):
        features = bank(sources, thesaurus=True)
    assert features.signature == settings_signature(thesaurus=True) == settings_signature()
    assert_array_equal(features.measure(responses), bank(sources).measure(responses))
