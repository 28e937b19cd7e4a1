"""Cross-validates `speechplag code train` and `attribute` on a folder laid out as <author>/**/*.java."""

import argparse
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold

from speechplag.classifier.metrics import wilson_interval
from speechplag.code import CodeFile, attribute, compare, read_code, train_authors
from speechplag.code.authorship import author_of
from speechplag.code.network_style import NetworkStyle, metric_table

FOLDS = 10
Folds = list[tuple[np.ndarray, np.ndarray]]


def accuracy(right: np.ndarray) -> str:
    low, high = wilson_interval(int(right.sum()), len(right))
    return f"{right.mean():.2%} ({right.sum()} of {len(right)}; 95% interval {low:.1%} to {high:.1%})"


def near_duplicate_groups(files: list[CodeFile]) -> np.ndarray:
    """Files are in one group when a chain of pairs that `compare` marks as re-used joins them."""
    numbers = {file.id: number for number, file in enumerate(files)}
    links = sparse.dok_array((len(files), len(files)), dtype=bool)
    for pair in compare(files):
        if pair.reused:
            links[numbers[pair.a], numbers[pair.b]] = True
    return connected_components(links, directed=False)[1]


def held_out(files: list[CodeFile], folds: Folds) -> Iterator[tuple[int, bool, bool, float]]:
    """Each test file's number, whether its author was named, whether it fits, and the training time."""
    for train, test in folds:
        start = time.process_time()
        model = train_authors([files[i] for i in train])
        seconds = time.process_time() - start
        for i, found in zip(test, attribute([files[i] for i in test], model), strict=True):
            yield i, found.author == author_of(files[i]), found.fits, seconds


def default_model(title: str, files: list[CodeFile], authors: np.ndarray, folds: Folds) -> None:
    numbers, right, fits, seconds = map(np.array, zip(*held_out(files, folds), strict=True))
    # The settings were chosen on the files whose names have an even checksum.
    unseen = np.array([zlib.crc32(files[i].id.encode()) % 2 == 1 for i in numbers])
    by_author = np.mean([right[authors[numbers] == author].mean() for author in np.unique(authors[numbers])])
    print(f"ngrams, {title}: {accuracy(right)}; {seconds.mean():.1f} s to train")
    print(f"  files that played no part in choosing settings: {accuracy(right[unseen])}")
    print(
        f"  mean over authors {by_author:.1%}; {fits.mean():.1%} fit, of which {right[fits].mean():.2%} right"
    )


def strangers(files: list[CodeFile], authors: np.ndarray, count: int) -> None:
    folds = list(GroupKFold(5, shuffle=True, random_state=0).split(files, groups=authors))[:count]
    numbers, _, fits, _ = map(np.array, zip(*held_out(files, folds), strict=True))
    by_author = np.mean([fits[authors[numbers] == author].mean() for author in np.unique(authors[numbers])])
    print(f"ngrams, authors left out of training: {fits.mean():.1%} fit; mean over authors {by_author:.1%}")


def networks(files: list[CodeFile], authors: np.ndarray, folds: Folds) -> None:
    metrics = metric_table(files)
    for name in ("psobp", "bp", "random forest"):
        tested, trained, start = [], [], time.process_time()
        for train, test in folds:
            if name == "random forest":
                named = (
                    RandomForestClassifier(random_state=0)
                    .fit(metrics[train], authors[train])
                    .predict(metrics)
                )
            else:
                model = NetworkStyle.fit(metrics[train], authors[train], swarm=name == "psobp")
                named = model.score_metrics(metrics).argmax(axis=1)
            tested.extend(named[test] == authors[test])
            trained.extend(named[train] == authors[train])
        seconds = (time.process_time() - start) / len(folds)
        print(
            f"{name}: {accuracy(np.array(tested))}; {np.mean(trained):.1%} on training files; {seconds:.1f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="such as 40authors")
    parser.add_argument("--quick", action="store_true", help="test only the first fold")
    args = parser.parse_args()
    files, count = read_code(args.folder).java().files, 1 if args.quick else FOLDS
    authors = np.unique([author_of(file) for file in files], return_inverse=True)[1]
    print(f"{len(files):,} files by {authors.max() + 1} authors; times are processor seconds a fold")
    folds = list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(files, authors))[:count]
    default_model("random folds", files, authors, folds)
    groups = near_duplicate_groups(files)
    grouped = list(StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0).split(files, authors, groups))
    default_model(
        f"near-duplicates in one fold ({groups.max() + 1:,} groups)", files, authors, grouped[:count]
    )
    strangers(files, authors, count)
    networks(files, authors, folds)


if __name__ == "__main__":
    main()
