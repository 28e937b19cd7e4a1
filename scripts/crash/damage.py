"""What a power cut, a full disk or a cleaning program does to a file."""

from pathlib import Path
from random import Random

KINDS = ("zeroed", "zeroed after its header", "cut short", "one bit flipped", "deleted")


def damage(path: Path, kind: str, chance: Random) -> None:
    """Its size and its name stay, unless the kind says otherwise."""
    data = bytearray(path.read_bytes())
    if kind == "deleted" or not data:
        path.unlink()
        return
    place = chance.randrange(len(data))
    if kind == "cut short":
        del data[place:]
    elif kind == "one bit flipped":
        data[place] ^= 1 << chance.randrange(8)
    else:
        start = 0 if kind == "zeroed" else min(128, len(data) // 2)
        data[start:] = bytes(len(data) - start)
    path.write_bytes(data)


def damage_one_of(folders: list[Path], chance: Random) -> bool:
    """Damage one file under these folders, and say whether there was one."""
    files = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())
    if files := [path for path in files if path.suffix != ".lock"]:
        damage(chance.choice(files), chance.choice(KINDS), chance)
    return bool(files)
