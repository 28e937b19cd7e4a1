"""The texts that the style model learns from, cut into pieces as long as an answer.

Three kinds are read: `styles/texts.csv` of the evaluation data, the model-written answers in
`scripts/data/scripted_answers`, and public corpora. For the last, clone these GitHub repositories into
one folder. `models/style_card.md` credits their makers.

    NathanDuran/Switchboard-Corpus
    lucyskidmore/nict-jle
    Riddle95/NLP_Detect-the-ideal-candidate-for-HR-Analytics
    ChatPRD/lennys-podcast-transcripts
    tatsu-lab/alpaca_eval
    tejpshah/human-machine-generation
    google/imageinwords
"""

import csv
import io
import json
import random
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ANSWERS = Path(__file__).parents[1] / "data" / "scripted_answers"
CHATBOTS = (
    "gpt-3.5-turbo-0613", "gpt-3.5-turbo-1106", "gpt4_0613", "gpt4_1106_preview", "gpt-4-turbo-2024-04-09",
    "gpt-4o-2024-05-13", "gpt-4o-mini-2024-07-18", "claude-3-opus-20240229", "claude-3-5-sonnet-20240620",
    "llama-2-70b-chat-hf", "Meta-Llama-3-70B-Instruct", "Meta-Llama-3.1-70B-Instruct-Turbo", "gemini-pro",
    "gemma-2-9b-it-SimPO", "mistral-large-2402", "Qwen2-72B-Instruct",
)  # fmt: skip
#: In the three large corpora, every fourth call, episode or request gives pieces. The rest give word counts.
EVERY = 4
SHORTEST, LONGEST = 60, 150
MOST_PIECES = 1500


@dataclass(frozen=True)
class Piece:
    corpus: str
    #: Pieces of one speaker, or written for one prompt, never stand on both sides of a split.
    speaker: str
    scripted: bool
    text: str


def read_pieces(shared: Path, public: Path) -> list[Piece]:
    """Every piece. `shared` is the evaluation data's folder, and `public` holds the clones."""
    pieces = [*_shared(shared / "styles" / "texts.csv"), *model_written()]
    for corpus, scripted, passages in (
        ("telephone_calls", False, _switchboard(public / "Switchboard-Corpus")),
        ("learner_pictures", False, _nict_pictures(public / "nict-jle")),
        ("job_interviews", False, _mit(public / "NLP_Detect-the-ideal-candidate-for-HR-Analytics")),
        ("podcast_guests", False, _podcast(public / "lennys-podcast-transcripts")),
        ("chatbot_replies", True, _alpaca(public / "alpaca_eval")),
        ("chatbot_stories", True, _stories(public / "human-machine-generation")),
        ("machine_descriptions", True, _image_in_words(public / "imageinwords")),
    ):
        chance = random.Random(corpus)
        found = [
            Piece(corpus, f"{corpus}-{speaker}", scripted, text)
            for speaker, passage in passages
            for text in _cut(passage, chance)
        ]
        if not found:
            raise SystemExit(f"no text of {corpus} in {public}: see {__file__}")
        pieces += chance.sample(found, min(len(found), MOST_PIECES))
    return pieces


def read_counted_texts(public: Path) -> tuple[list[str], list[list[str]]]:
    """Written texts, and the texts of each spoken corpus, that share no speaker or request with a piece."""
    calls = [
        " ".join(line.split("|")[1] for line in path.read_text(encoding="utf-8").splitlines())
        for path in _part(_calls(public / "Switchboard-Corpus"), counted=True)
    ]
    guests = [text for _, text in _podcast(public / "lennys-podcast-transcripts", counted=True)]
    return [text for _, text in _replies(public / "alpaca_eval", counted=True)], [calls, guests]


def _part[Item](items: Sequence[Item], counted: bool) -> list[Item]:
    return [item for number, item in enumerate(items) if bool(number % EVERY) == counted]


def model_written() -> Iterator[Piece]:
    """Each line is an answer to the prompt that stands above it after a `#`."""
    for path in sorted(ANSWERS.glob("*.txt")):
        scripted = path.name.startswith("written")
        prompt = ""
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("#"):
                prompt = line
            else:
                yield Piece("model_written", prompt, scripted, line)


def _shared(path: Path) -> Iterator[Piece]:
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            yield Piece(row["corpus"], row["speaker"], row["style"] == "scripted", row["transcript"])


def _cut(passage: str, chance: random.Random) -> Iterator[str]:
    words = passage.split()
    while len(words) >= SHORTEST:
        length = chance.randint(SHORTEST, LONGEST)
        yield " ".join(words[:length])
        words = words[length:]


def _calls(folder: Path) -> list[Path]:
    return sorted(folder.glob("swda_data/*/[0-9]*.txt"))


def _switchboard(folder: Path) -> Iterator[tuple[str, str]]:
    """What one side says until the other says more than a few words."""
    for path in _part(_calls(folder), counted=False):
        holder, turn = "", []
        for line in path.read_text(encoding="utf-8").splitlines():
            side, text, _ = line.split("|")
            if side != holder and len(text.split()) > 3:
                yield path.stem + holder, " ".join(turn)
                holder, turn = side, []
            if side == holder:
                turn.append(text)


def _nict_pictures(folder: Path) -> Iterable[tuple[str, str]]:
    """The picture tasks of the abler learners, without the false starts that a recognizer would drop."""
    said = defaultdict(list)
    with zipfile.ZipFile(folder / "train.zip") as archive, archive.open("train.csv") as file:
        speaker = ""
        for row in csv.DictReader(io.TextIOWrapper(file, "utf-8"), delimiter="\t", quoting=csv.QUOTE_NONE):
            speaker = row["fileno"].partition(":")[0] or speaker
            if row["picture"] != "0" and row["BIOES"] == "O" and int(row["level"]) >= 5:
                said[speaker].append(row["word"])
    return ((speaker, " ".join(words)) for speaker, words in said.items())


def _mit(folder: Path) -> Iterator[tuple[str, str]]:
    path = folder / "interview_transcripts_by_turkers.csv"
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        for row in csv.DictReader(file):
            # A student's second interview is "pp1" where the first is "p1".
            for turn in re.findall(r"Interviewee:([^|]*)", row["Details"]):
                yield row["Code"].lstrip("p"), turn


def _podcast(folder: Path, counted: bool = False) -> Iterator[tuple[str, str]]:
    """Guests only, since the host reads introductions and advertisements."""
    for path in _part(sorted(folder.glob("episodes/*/transcript.md")), counted):
        turns = re.findall(r"(?m)^(\w[^\n(]*) \([\d:]+\):\n(.+)", path.read_text(encoding="utf-8"))
        guests = [text for name, text in turns if not name.startswith("Lenny")]
        yield from ((path.parent.name, text) for text in guests)


def _replies(folder: Path, counted: bool) -> Iterator[tuple[str, str]]:
    """Each chatbot's replies to the same requests, but for those with code."""
    replies = defaultdict(list)
    for chatbot in CHATBOTS:
        for reply in json.loads((folder / "results" / chatbot / "model_outputs.json").read_bytes()):
            if "```" not in reply["output"]:
                replies[reply["instruction"][:80]].append(reply["output"])
    return ((request, text) for request in _part(sorted(replies), counted) for text in replies[request])


def _alpaca(folder: Path) -> Iterator[tuple[str, str]]:
    """Paragraphs of prose: no lists or headings."""
    for request, text in _replies(folder, counted=False):
        lines = text.splitlines()
        yield (
            request,
            " ".join(line for line in lines if re.fullmatch(r"[A-Z][^*#=:|\\\d]{150,}[.!?]\s*", line)),
        )


def _stories(folder: Path) -> Iterator[tuple[str, str]]:
    """Only the stories that a chatbot wrote. Both files tell of the same events, row by row."""
    for path in sorted(folder.glob("datasets/experiment3/story-label-pairs*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            for number, row in enumerate(csv.DictReader(file)):
                if row["label"] == "1":
                    yield str(number), row["story_content"]


def _image_in_words(folder: Path) -> Iterator[tuple[str, str]]:
    lines = (folder / "datasets" / "LocNar_Eval" / "data.jsonl").read_text(encoding="utf-8").splitlines()
    for number, line in enumerate(lines):
        yield str(number), json.loads(line)["IIW-P5B"]
