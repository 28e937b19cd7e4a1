import random
from functools import cache
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from speechplag.features.similarity.wordnet.reader import open_wordnet
from speechplag.features.similarity.wordnet.stopwords import STOP_WORDS


@pytest.fixture(scope="module")
def wordnet():
    reader = open_wordnet()
    # nltk reads the version from disk again for each pair of nouns.
    reader.get_version = cache(reader.get_version)
    return reader


@pytest.fixture(scope="module")
def counts(wordnet):
    """ic-semcor-add1, worked out from the top down with nltk's own lemmas and hyponyms."""
    tags = {}
    for line in wordnet.raw("index.sense").splitlines():
        key, _, _, count = line.split()
        tags[key] = int(count)

    @cache
    def total(sense):
        own = sum(tags.get(key, 0) for key in {lemma.key() for lemma in sense.lemmas()})
        return 1 + own + sum(map(total, below.get(sense, ())))

    senses = [*wordnet.all_synsets("n"), *wordnet.all_synsets("v")]
    below = {}
    for sense in senses:
        for parent in sense.hypernyms() + sense.instance_hypernyms() or [sense.pos()]:
            below.setdefault(parent, []).append(sense)
    table = {part: {0: sum(map(total, below[part]))} for part in "nv"}
    for sense in senses:
        table[sense.pos()][sense.offset()] = total(sense)
    return table


@pytest.fixture(scope="module")
def by_nltk(wordnet, counts):
    @cache
    def similarity(word, other):
        scores = [
            (
                a == b,
                a.path_similarity(b),
                a.lch_similarity(b),
                a.wup_similarity(b),
                a.lin_similarity(b, counts),
            )
            for part in "nv"
            for a, b in product(wordnet.synsets(word, part), wordnet.synsets(other, part))
        ]
        return np.max([np.zeros(5), *scores], axis=0)

    def content(words):
        return [w for w in words if w not in STOP_WORDS and wordnet.synsets(w, "n") + wordnet.synsets(w, "v")]

    def measures(response, source):
        best = [
            np.max([similarity(w, other) for other in content(source)], axis=0) for w in content(response)
        ]
        return np.mean(best, axis=0)

    return measures


def assert_pairs_equal_nltk(bank, by_nltk, words, others):
    pairs = list(product(words, range(len(others))))
    scores = bank([[other] for other in others]).measure(
        [[word] for word, _ in pairs], np.array([[other] for _, other in pairs])
    )
    assert_allclose(scores[:, 12:], [by_nltk([word], [others[other]]) for word, other in pairs], atol=1e-5)


def test_counts_are_those_published_as_ic_semcor_add1(counts):
    assert (counts["n"][0], counts["n"][1930]) == (240324, 138003)
    assert (counts["v"][1740], counts["v"][10435]) == (130, 132)


def test_texts_equal_nltk(bank, by_nltk, sources, responses):
    expected = [np.max([by_nltk(response, source) for source in sources], axis=0) for response in responses]
    assert_allclose(bank(sources).measure(responses)[:, 12:], expected, atol=1e-5)


def test_awkward_words_equal_nltk(bank, by_nltk):
    # Several parents, instances, verbs at the top of a tree, irregular forms, and nouns against verbs.
    words = ["person", "teacher", "student", "organism", "wine", "alcohol", "paris", "einstein", "geese"]
    words += ["oxidize", "exist", "breathe", "sang", "inhibit", "restrain", "wolves", "substance", "food"]
    assert_pairs_equal_nltk(bank, by_nltk, words, words)


@pytest.mark.parametrize("part", "nv")
def test_neighbours_of_senses_with_two_parents_equal_nltk(bank, by_nltk, wordnet, part):
    """Here nltk's choice of subsumer is not the best-scoring one."""
    chance = random.Random(0)
    forks = [sense for sense in wordnet.all_synsets(part) if len(sense.hypernyms()) > 1]
    texts = []
    for fork in chance.sample(forks, min(len(forks), 150)):
        near = [fork, *fork.hyponyms(), *fork.closure(lambda sense: sorted(sense.hypernyms()))]
        near += [cousin for parent in fork.hypernyms() for cousin in parent.hyponyms()]
        names = {name.lower() for sense in near for name in sense.lemma_names()} - STOP_WORDS - {"entity"}
        names = sorted(name for name in names if name.isalpha() and len(wordnet.synsets(name)) < 4)
        texts += [(chance.choices(names), chance.choices(names, k=2)) for _ in range(8) if names]
    responses, sources = zip(*texts, strict=True)
    scores = bank(sources).measure(responses, np.arange(len(texts))[:, None])
    assert_allclose(scores[:, 12:], [by_nltk(*pair) for pair in texts], atol=1e-5)


def test_exam_texts_equal_nltk(bank, by_nltk, exam):
    sources, response = [source[:40] for source in exam[0][:2]], exam[1][0][:40]
    expected = np.max([by_nltk(response, source) for source in sources], axis=0)
    assert_allclose(bank(sources).measure([response])[0, 12:], expected, atol=1e-5)


def test_stop_words_and_unknown_words_count_for_nothing(bank):
    scores = bank([["washington", "entity"]]).measure([["it", "was", "qwzx"], ["was", "entity", "qwzx"]])
    assert np.isnan(scores[0, 12:]).all()
    assert_allclose(scores[1, 12:], [1, 1, np.log(2 * 19), 1, 1], atol=1e-6)
