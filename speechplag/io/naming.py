"""Gives each file an id: its path inside the input, made longer only where two would collide."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import count

from speechplag.io.files import File, plain_name


def file_ids(files: Sequence[File], taken: Container[str] = ()) -> list[str]:
    """A distinct id for each file, in order, and none of them in `taken`."""
    ids = [file.stem for file in files]
    longer = [_longer_ids(file, number) for number, file in enumerate(files, 1)]
    steps = [0] * len(files)
    while True:
        uses = Counter(ids)
        clashing = [(index, id) for index, id in enumerate(ids) if uses[id] > 1 or id in taken]
        if not clashing:
            return ids
        # Of the files that want one id, those lengthened least give way.
        fewest = {id: steps[index] for index, id in sorted(clashing, key=lambda pair: -steps[pair[0]])}
        for index, id in clashing:
            if steps[index] == fewest[id]:
                ids[index] = next(longer[index])
                steps[index] += 1


def numbered(name: str) -> Iterator[str]:
    """The name, then "name (2)" and so on, for taking the first that is free."""
    yield name
    yield from (f"{name} ({number})" for number in count(2))


def _longer_ids(file: File, number: int) -> Iterator[str]:
    yield file.name
    prefix = ""
    for folder in reversed(file.root.parts[1:]):
        prefix = f"{plain_name(folder)}/{prefix}"
        yield prefix + file.stem
        yield prefix + file.name
    # Only a ZIP that holds one name twice gets this far.
    name = file.name
    while True:
        name += f" ({number})"
        yield name
