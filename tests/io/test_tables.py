import csv
import io
import json
import subprocess
import sys

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.banks import read_items
from speechplag.io.columns import Columns
from speechplag.io.responses import read_responses
from speechplag.io.tables import read_table
from speechplag.io.writing import write_table
from speechplag.records import Item

COLUMNS = Columns((("id",), ("text",)))
cells = st.text("ab 09é’€ñ,;|\t\"'\n=", max_size=20).map(lambda text: f"x{text}".strip())
any_cells = st.text(
    st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufffe\uffff")
    | st.sampled_from("=+-@\n\",'"),
    max_size=20,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_responses([tmp_path / name], **options).responses

    return read


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return book


@given(
    texts=st.lists(st.tuples(cells, cells), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    ending=st.sampled_from(["\r\n", "\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from([[], [["Orals, June; room 4"], []], [["id"], ["", ""]], [["sep=;"]]]),
    spelling=st.sampled_from([str.lower, str.upper, " {} ".format]),
    order=st.permutations(range(3)),
    margin=st.sampled_from([[], [""]]),
)
def test_every_way_of_saving_gives_the_same_rows(
    folder, texts, delimiter, encoding, ending, quoting, title, spelling, order, margin
):
    rows = [[f"00{number}", *pair] for number, pair in enumerate(texts)]
    grid = [[spelling("id"), spelling("text"), "Note"], [""] * 3, *rows]
    lines = []
    for row in title + [margin + [row[i] for i in order] + margin for row in grid]:
        csv.writer(line := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(row)
        lines.append(line.getvalue()[:-2])
    (folder / "saved.csv").write_bytes(ending.join(lines).encode(encoding))
    table = read_table(folder / "saved.csv", COLUMNS)
    assert [row.cells for row in table.rows] == [
        dict(zip(["id", "text", "Note"], row, strict=True)) for row in rows
    ]
    assert table.rows[0].number == len(title) + 3


@given(st.binary(max_size=60) | st.text(',;"\n\r{}[]:a1', max_size=40).map(str.encode), st.data())
def test_any_bytes_give_rows_or_one_line(folder, tail, data):
    path = folder / data.draw(st.sampled_from(["any.csv", "any.jsonl", "any.xlsx"]))
    path.write_bytes(data.draw(st.sampled_from([b"", b"id,text\n", b"PK\3\4", b"\xff\xfe"])) + tail)
    try:
        table = read_table(path, COLUMNS)
        assert not table.rows or {"id", "text"} <= set(table.columns)
    except InputError as error:
        assert str(path) in str(error) and "\n" not in str(error)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@given(texts=st.lists(any_cells.map(lambda text: text.strip().lstrip("' ").strip()), max_size=6))
def test_what_is_written_is_read_back(folder, suffix, texts):
    path = folder / f"written{suffix}"
    write_table(path, ["id", "text"], ((f"0{number}", text) for number, text in enumerate(texts)))
    assert [(row.cells["id"], row.cells["text"]) for row in read_table(path, COLUMNS).rows] == [
        (f"0{number}", text) for number, text in enumerate(texts)
    ]


def test_only_text_that_starts_like_a_formula_is_changed(tmp_path):
    row = ["=1+1", "+a", "-a", "@a", "a=b", "007", "Zoë", -1.5, None, float("nan"), True]
    write_table(tmp_path / "out.csv", ["h"], [row])
    assert (
        tmp_path / "out.csv"
    ).read_bytes() == "\ufeffh\r\n'=1+1,'+a,'-a,'@a,a=b,007,Zoë,-1.5,,,1\r\n".encode()


def test_workbook_cells_stay_text(tmp_path):
    write_table(tmp_path / "out.xlsx", ["h"], [["=1+1", "007", "#N/A", "a\x07b", 0.5, "x" * 40_000]])
    *row, long = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in row] == [
        ("=1+1", "s"), ("007", "s"), ("#N/A", "s"), ("a b", "s"), (0.5, "n")
    ]  # fmt: skip
    assert long.value.endswith("x…")


def test_an_interrupted_write_leaves_the_old_table(tmp_path):
    def rows():
        yield ["new"]
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(tmp_path / "out.csv", ["h"], rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with pytest.raises(InputError, match="cannot be written"):
        write_table(tmp_path / "out.csv" / "below.csv", ["h"], [])


def test_a_speaker_typed_in_two_ways_is_one_speaker(read):
    responses = read("id,speaker,transcript\n1,Ana Ruiz,a\n2,ana  RUIZ,b\n3,NA,c\n4,Na,d")
    assert [response.speaker for response in responses] == ["Ana Ruiz", "Ana Ruiz", "", "Na"]


def test_a_merged_speaker_cell_names_all_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["id", "speaker", "transcript"], [1, "Ana", "a"], [2, None, "b"], [3, None, "c"]]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "t.xlsx")
    assert [r.speaker for r in read_responses(tmp_path / "t.xlsx").responses] == ["Ana", "Ana", ""]


def test_speakers_that_a_spreadsheet_rounded_are_refused(read):
    with pytest.raises(InputError, match="rounded the speaker in rows 2, 3"):
        read("id,speaker,transcript\n1,1.23457E+11,a\n2,1.23457E+11,b")


def test_whole_numbers_in_json_are_the_same_with_a_decimal_point(tmp_path):
    lines = ['{"id": 1.0, "speaker": 2.0, "transcript": "a"}', '{"id": 1.5, "speaker": 2, "transcript": "b"}']
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    responses = read_responses(tmp_path / "t.jsonl").responses
    assert [(r.id, r.speaker) for r in responses] == [("1", "2"), ("1.5", "2")]


def test_columns_become_fields_and_the_rest_pass_through(read):
    first, second = read(
        "ID,Speaker,Form,Item,Group,Transcript,Label,Room,Room\n"
        "007,Ana\u00a0Ruiz,f1,q1,low,hello,yes,4,5\n008,#N/A,,,,,maybe\nTotal,,,,,,1"
    )
    assert (first.id, first.speaker, first.form, first.item, first.group) == (
        "007",
        "Ana Ruiz",
        "f1",
        "q1",
        "low",
    )
    assert (first.transcript, first.label, first.extra) == ("hello", 1, {"Room": "4", "Room (9)": "5"})
    assert (second.transcript, second.label, second.person, second.error) == ("", None, "008", "")


def test_labels_as_people_type_them(read):
    labels = ["1", "1.0", "1,0", "TRUE", "Yes", "WAHR", "0", "0.00", "false", "no", "N"]
    text = "id;transcript;label\n" + "".join(f"{i};a;{label}\n" for i, label in enumerate(labels))
    assert [response.label for response in read(text, labelled=True)] == [1] * 6 + [0] * 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,transcript,label\na,x,1\nb,x,1\n\na,y,0", "duplicate id: 'a' in rows 2, 5"),
        ("id,transcript,label\n,x,1", "no id in row 2"),
        (
            "Title\nid;answer;label\na;x;1",
            "no 'audio' or 'transcript' column; its columns are 'id', 'answer'",
        ),
        ("id,transcript\na,x", "no 'label' column"),
        ("id,transcript,label\na,x,2", r"label cannot be read in row 2 \('2'\)"),
        ("id,label,transcript\na,1,well, yes", "row 2: there are more cells"),
        ('id,label,transcript\na,1,"well\nb,0,yes\n', "row 2: a quotation mark is never closed"),
        ("id,ID,transcript,label\na,b,c,1", "two columns named 'id'"),
        ("", "is empty"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, labelled=True)


def test_tab_separated_text_needs_no_quoting(read):
    text = 'id\ttranscript\na\t"Go" she said\nb\t"Never closed\nc\tit is 5" long\nd\tend\n'
    assert [(r.id, r.text.replace('"', "")) for r in read(text, "t.tsv")] == [
        ("a", "Go she said"), ("b", "Never closed"), ("c", "it is 5 long"), ("d", "end")
    ]  # fmt: skip


def test_excels_unicode_text_is_a_table(read):
    assert [r.id for r in read("id\ttranscript\r\n1\ta\r\n2\tb".encode("utf-16"), "export.txt")] == ["1", "2"]


def test_a_workbook_is_read_as_excel_shows_it(tmp_path):
    book = workbook(
        [["Notes"]], [["Orals"], [], ["ID", "Transcript", "Label"], [7, "a", True], [8.0, "b", 0]]
    )
    book.worksheets[2]["A4"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    assert [(r.id, r.label) for r in read_responses(tmp_path / "t.xlsx").responses] == [("007", 1), ("8", 0)]


def test_no_sheet_is_silently_left_out(tmp_path):
    workbook(*[[["id", "transcript"], [1, "a"]]] * 2).save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="'Sheet1' and 'Sheet2'"):
        read_responses(tmp_path / "t.xlsx")


def test_json_lines(read):
    records = [
        {"ID": 7, "transcript": "a\u2028b", "label": True},
        {"id": "007", "transcript": None, "n": [1]},
    ]
    first, second = read("\n\n".join(json.dumps(r, ensure_ascii=False) for r in records), "t.jsonl")
    assert (first.id, first.text, first.label) == ("7", "a\u2028b", 1)
    assert (second.id, second.text, second.extra) == ("007", "", {"n": "[1]"})
    with pytest.raises(InputError, match="line 1"):
        read("[" * 100_000, "t.jsonl")


def test_audio_paths_from_other_computers(read, tmp_path):
    (tmp_path / "audio").mkdir()
    for name in "abcd":
        (tmp_path / "audio" / f"{name}.wav").touch()
    rows = [
        r"audio\a.wav",
        r"C:\Exam\audio\b.wav",
        "Audio/C.WAV",
        r"C:\x\audio\d.wav",
        r"C:\y\audio\d.wav",
        "e.wav",
        "",
    ]
    responses = read("id,audio\n" + "".join(f"{i},{row}\n" for i, row in enumerate(rows)))
    assert [r.audio for r in responses] == [tmp_path / "audio" / f"{n}.wav" for n in "abc"] + [None] * 4
    assert [bool(r.error) for r in responses] == [False] * 3 + [True] * 4
    assert "'e.wav' was not found" in responses[5].error


def test_with_audio_and_transcript_the_transcript_gives_the_words(read, tmp_path):
    (tmp_path / "a.wav").touch()
    responses = read("id,audio,transcript\n1,a.wav,hello\n2,a.wav,\n3,,hello")
    assert [(bool(r.audio), r.transcript) for r in responses] == [
        (True, "hello"),
        (True, None),
        (False, "hello"),
    ]


def test_a_table_can_be_kept_to_one_folder(read, tmp_path):
    (tmp_path / "upload").mkdir()
    (tmp_path / "other.wav").touch()
    (response,) = read("id,audio\n1,../other.wav", "upload/t.csv", within=tmp_path / "upload")
    assert response.audio is None and "not found" in response.error


def test_limits(read, tmp_path, monkeypatch):
    fits, long = read(f"id,transcript\n1,{'word ' * 20_000}\n2,{'word ' * 20_001}")
    assert not fits.error and "more than 20,000 words" in long.error and not long.text
    monkeypatch.setattr(limits, "ROWS", 10)
    with pytest.raises(InputError, match="more than 10 rows"):
        read("id,transcript\n" + "".join(f"{i},a\n" for i in range(11)))
    monkeypatch.setattr(limits, "TABLE_BYTES", 5)
    with pytest.raises(InputError, match="over the limit"):
        read("id,transcript\n1,a")


def test_an_item_may_have_several_rows(tmp_path):
    (tmp_path / "items.csv").write_text("Item;Text\n01;Read this.\n01;Now answer.\n02;Talk.")
    assert read_items(tmp_path / "items.csv") == {
        "01": Item("Read this.\n\nNow answer."),
        "02": Item("Talk."),
    }


def test_a_plain_table_loads_no_heavy_library(tmp_path):
    (tmp_path / "t.csv").write_text("id,transcript\n1,a")
    code = (
        "import sys; from speechplag.io.responses import read_responses; read_responses(sys.argv[1]);"
        "assert not {'openpyxl', 'docx', 'pypdf', 'numpy', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "t.csv"], check=True)
