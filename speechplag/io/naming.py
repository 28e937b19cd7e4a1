"""Gives each file an id: its path inside the input, made longer only where two would collide."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from speechplag.io.files import File, plain_name


def file_ids(files: Sequence[File], taken: Container[str] = ()) -> list[str]:
    ids = [file.stem for file in files]
    longer: dict[int, Iterator[str]] = {}
    steps = [0] * len(files)
    while True:
        holders = defaultdict(list)
        for place, id in enumerate(ids):
            holders[id].append(place)
        collisions = [places for id, places in holders.items() if len(places) > 1 or id in taken]
        if not collisions:
            return ids
        for places in collisions:
            fewest = min(steps[place] for place in places)
            for place in [place for place in places if steps[place] == fewest]:
                ids[place] = next(longer.setdefault(place, _longer_ids(files[place], place)))
                steps[place] += 1


def _longer_ids(file: File, place: int) -> Iterator[str]:
    yield file.name
    prefix = ""
    for folder in reversed(file.root.parts[1:]):
        prefix = f"{plain_name(folder)}/{prefix}"
        yield prefix + file.stem
        yield prefix + file.name
    # Only a ZIP that holds one name twice gets this far.
    name = file.name
    while True:
        name += f" ({place + 1})"
        yield name
