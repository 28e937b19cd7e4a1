"""Time the paper's features beside a plain sacrebleu loop, and the delivery features, on one core.

    python -m scripts.benchmarks.features [--quick]

Times are processor time. The large bank is simulated: stretches of exam texts with rare words mixed in.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import wordfreq
from threadpoolctl import threadpool_limits

from scripts.data.simulated_exam import DATA, exam_or_stand_in
from speechplag.audio import SAMPLE_RATE, load_audio
from speechplag.features import delivery
from speechplag.features.similarity import SimilarityFeatures, bleu
from speechplag.io.banks import read_sources
from speechplag.io.responses import read_responses
from speechplag.records import Word
from speechplag.text import tokenize

SAMPLES = Path(__file__).parents[2] / "sample_audio"
CHUNK = 500
SHORTLIST = 32
FIRST_RESPONSE = """
import sys, time
start = time.process_time()
import numba, numpy
ready = time.process_time()
from speechplag.features.similarity import SimilarityFeatures
SimilarityFeatures(sys.argv[1]).measure([sys.argv[2:]], numpy.arange(32)[None])
print(f"{time.process_time() - ready:.2f} s, after {ready - start:.2f} s to import numpy and numba")
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def simulated_bank(texts: list[list[str]], size: int) -> list[list[str]]:
    chance = np.random.default_rng(0)
    words = [word for text in texts for word in text]
    rare = wordfreq.top_n_list("en", 200_000)
    return [
        [word for start in chance.integers(len(words), size=12) for word in words[start : start + 10]]
        + [rare[rank] for rank in np.exp(chance.uniform(6, np.log(len(rare)), 10)).astype(int)]
        for _ in range(size)
    ]


def time_bank(sources: list[list[str]], responses: list[list[str]], *, shortlisted: bool) -> float:
    """Print the costs, and return the seconds per response."""
    lists = np.random.default_rng(0).integers(len(sources), size=(len(responses), SHORTLIST))
    print(f"{len(sources):,} sources, {f'shortlists of {SHORTLIST}' if shortlisted else 'exact maxima'}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        print(f"  build: {seconds(lambda: SimilarityFeatures.build(sources, folder)):.1f} s")
        print(f"  size: {sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6:.0f} MB")
        features = SimilarityFeatures(folder)
        features.measure(responses[:1], lists[:1])

        def measure_all() -> None:
            for start in range(0, len(responses), CHUNK):
                part = slice(start, start + CHUNK)
                features.measure(responses[part], lists[part] if shortlisted else None)

        each = seconds(measure_all) / len(responses)
        print(f"  17 features: {1000 * each:.2f} ms per response")
        print("  load and one response: ", end="", flush=True)
        subprocess.run([sys.executable, "-c", FIRST_RESPONSE, folder, *responses[0]], check=True)
    return each


def time_sacrebleu(sources: list[list[str]], responses: list[list[str]]) -> float:
    metrics = [bleu.definition(order) for order in range(1, bleu.ORDERS + 1)]
    pairs = [(" ".join(response), [" ".join(source)]) for response in responses for source in sources]
    return seconds(lambda: [m.sentence_score(*pair) for pair in pairs for m in metrics]) / len(responses)


def time_delivery() -> None:
    print(f"delivery\n  loading librosa: {seconds(delivery.warm_up):.1f} s")
    paths = sorted((DATA / "learner_audio").glob("*.flac")) or sorted(SAMPLES.glob("*.mp3"))
    recordings = [load_audio(path) for path in paths]
    words = [Word("word", 0, 3600, 1)] * 100
    total = seconds(lambda: [delivery.measure_delivery(samples, words) for samples in recordings])
    print(f"  {1000 * total * 45 * SAMPLE_RATE / sum(map(len, recordings)):.0f} ms per 45 s")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the paper's features and the delivery features.")
    parser.add_argument("--quick", action="store_true", help="a large bank of 10,000 sources, not 100,000")
    quick = parser.parse_args().quick
    time_delivery()
    with tempfile.TemporaryDirectory() as scratch:
        exam = exam_or_stand_in(DATA / "exam", Path(scratch))
        sources = [tokenize(source.text).words for source in read_sources(exam / "sources.csv")]
        batch = read_responses([exam / "responses.csv"], unpack_to=None)
    responses = [tokenize(response.text).words for response in batch.responses]
    with threadpool_limits(1):
        ours = time_bank(sources, responses, shortlisted=False)
        theirs = time_sacrebleu(sources, responses[:: 2000 if quick else 500])
        print(
            f"  sacrebleu loop, BLEU alone: {1000 * theirs:.0f} ms per response, {theirs / ours:,.0f} times"
        )
        large = simulated_bank(sources + responses, 10_000 if quick else 100_000)
        print(f"  {time_bank(large, responses, shortlisted=True) / ours:.1f} times the small bank's cost")


if __name__ == "__main__":
    main()
