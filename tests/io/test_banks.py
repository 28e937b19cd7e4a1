import shutil
from concurrent.futures import ThreadPoolExecutor

import docx
import openpyxl
import pypdf
import pytest

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.bank_editing import add_sources, merge_sources, remove_source
from speechplag.io.banks import read_bank, read_sources
from speechplag.records import Source

REBUILT = Source("c/1: ü", '=One, "two";\n\n三 three', "cluster c1 of June", ("Ruiz; Ana", "007"))


def texts(bank):
    return {source.id: source.text for source in read_sources(bank)}


def test_documents_give_their_words_and_paragraphs(tmp_path):
    (tmp_path / "a.txt").write_bytes("It’s a café.\r\n\r\nSecond one.".encode("cp1252"))
    (tmp_path / "b.md").write_text("# It’s a [ca**fé**](https://example.org/x).\nSecond *one*.", "utf-8")
    (tmp_path / "c.HTML").write_text(
        "<title>No</title><style>p{}</style><p>It&rsquo;s\n a <b>ca</b>f&eacute;.<!-- no -->"
        "<script>no()</script><table><tr><td>Second one.</table>"
    )
    document = docx.Document()
    document.add_paragraph("It’s a ca").add_run("fé.").bold = True
    document.add_table(1, 1).cell(0, 0).text = "Second one."
    document.save(tmp_path / "d.docx")
    assert texts(tmp_path) == dict.fromkeys("abcd", "It’s a café.\n\nSecond one.")
    assert list(texts(tmp_path / "d.docx")) == ["d"]


def test_a_page_saved_with_its_pictures_is_a_bank(tmp_path):
    (tmp_path / "page.html").write_text("<p>An answer.</p>")
    (tmp_path / "page_files").mkdir()
    (tmp_path / "page_files" / "avatar").write_bytes(bytes(range(256)))
    (tmp_path / "page_files" / "frame.html").write_text("<p>Another.</p>")
    assert texts(tmp_path) == {"page": "An answer.", "page_files/frame": "Another."}
    assert [skipped.name for skipped in read_bank(tmp_path).skipped] == ["page_files/avatar"]


def test_a_pdf_has_its_divided_words_joined(tmp_path):
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure()
    figure.text(0.1, 0.5, "A fine exam-\nple of a long-\nforgotten song")
    with matplotlib.rc_context({"pdf.use14corefonts": True}):
        figure.savefig(tmp_path / "a.pdf")
    assert texts(tmp_path) == {"a": "A fine example of a long-forgotten song"}


def test_a_folder_may_hold_tables_and_lists_what_it_skips(tmp_path, caplog):
    bank = tmp_path / "bank"
    bank.mkdir()
    files = {"x.csv": "id,text\n1,a\n2,b\n3,", "y.jsonl": '{"id": 1, "text": "c"}', "2.txt": "d"}
    for name, text in (files | {"grades.csv": "id,mark\n1,5", "logo.png": "", ".DS_Store": ""}).items():
        (bank / name).write_text(text)
    assert texts(bank) == {"x.csv/1": "a", "2": "b", "y.jsonl/1": "c", "2.txt": "d"}
    assert "grades.csv" in caplog.text and "logo.png" in caplog.text and "DS_Store" not in caplog.text
    assert texts(shutil.make_archive(tmp_path / "packed", "zip", bank)) == texts(bank)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docx", "cut", "a.docx cannot be read"),
        ("a.pdf", "cut", "a.pdf cannot be read"),
        ("a.doc", "old", "save it as .docx"),
        ("a.csv", "id,text\n1,a\n1,b", "rows 2, 3"),
        ("a.txt", "a " * (limits.SOURCE_WORDS + 1), "500,000 words"),
        ("a.txt", "", "has no sources"),
    ],
    ids=range(6),
)
def test_a_source_is_never_silently_missing(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_sources(tmp_path)


def test_a_scan_is_refused(tmp_path):
    writer = pypdf.PdfWriter()
    writer.add_blank_page(100, 100)
    writer.write(tmp_path / "scan.pdf")
    with pytest.raises(InputError, match="OCR"):
        read_sources(tmp_path)


@pytest.mark.parametrize("name", ["bank", "bank.csv", "bank.tsv", "bank.xlsx", "bank.jsonl"])
def test_sources_survive_a_round_trip_through_a_new_bank(tmp_path, name):
    bank, plain = tmp_path / "new" / name, Source("007", "plain")
    add_sources(bank, [plain])
    add_sources(bank, [REBUILT])
    assert read_sources(bank) == [plain, REBUILT]
    with pytest.raises(InputError, match="already has"):
        add_sources(bank, [Source(REBUILT.id, "other")])
    add_sources(bank, [Source(REBUILT.id, "other")], replace=True)
    remove_source(bank, "007")
    assert read_sources(bank) == [Source(REBUILT.id, "other")]
    with pytest.raises(InputError, match="no source '007'"):
        remove_source(bank, "007")
    remove_source(bank, REBUILT.id)
    assert read_bank(bank).sources == []
    add_sources(bank, [plain])
    assert read_sources(bank) == [plain]


@pytest.mark.parametrize(("before", "after"), [("cp1252", "utf-8-sig"), ("utf-16",) * 2, ("utf-8",) * 2])
def test_a_users_table_keeps_its_form(tmp_path, before, after):
    bank = tmp_path / "bank.csv"
    bank.write_bytes('My bank\r\nNote;ID;Text\r\n=A1;007;" café\nbar"\r\n\r\nx;8;b'.encode(before))
    add_sources(bank, [REBUILT])
    assert read_sources(bank)[-1] == REBUILT
    remove_source(bank, REBUILT.id)
    add_sources(bank, [Source("8", "new")], replace=True)
    expected = 'My bank\r\nNote;ID;Text;origin;from_speakers\r\n=A1;007;" café\nbar";;\r\n\r\nx;8;new;;\r\n'
    assert bank.read_bytes() == expected.encode(after)


def test_a_workbook_keeps_its_other_sheets_or_is_left_alone(tmp_path):
    bank, book = tmp_path / "bank.xlsx", openpyxl.Workbook()
    for row in (["id", "text", "mark"], [1, "a", 4.5]):
        book.active.append(row)
    book.create_sheet("Notes").append(["keep"])
    book.save(bank)
    add_sources(bank, [REBUILT])
    book = openpyxl.load_workbook(bank)
    assert (book.active["C2"].value, book["Notes"]["A1"].value, read_sources(bank)[1]) == (
        4.5,
        "keep",
        REBUILT,
    )
    book["Notes"]["B1"] = "=1+1"
    book.save(bank)
    before = bank.read_bytes()
    with pytest.raises(InputError, match="formulas"):
        remove_source(bank, "1")
    assert bank.read_bytes() == before


def test_a_users_document_is_set_aside_and_never_destroyed(tmp_path):
    for text in ("first", "second"):
        (tmp_path / "a.txt").write_text(text)
        with pytest.raises(InputError, match="cannot take more"):
            add_sources(tmp_path / "a.txt", [REBUILT])
        add_sources(tmp_path, [Source("a", "new")], replace=True)
        assert texts(tmp_path) == {"a": "new"}
        remove_source(tmp_path, "a")
    assert {path.read_text() for path in (tmp_path / ".removed").iterdir()} == {"first", "second"}


def test_additions_at_the_same_time_are_all_kept(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: add_sources(tmp_path / "bank.csv", [Source(str(n), "text")]), range(8)))
    assert len(texts(tmp_path / "bank.csv")) == 8


def test_adding_fills_a_row_that_has_the_id_and_no_text(tmp_path):
    (tmp_path / "bank.csv").write_text("id,text,note\n1,,to do\n")
    add_sources(tmp_path / "bank.csv", [Source("1", "found")])
    assert (tmp_path / "bank.csv").read_text() == "id,text,note\n1,found,to do\n"


@pytest.mark.parametrize("name", ["bank", "bank.csv", "bank.xlsx", "bank.jsonl"])
def test_many_sources_are_added_all_or_none(tmp_path, name):
    bank = tmp_path / name
    add_sources(bank, [Source("1", "a"), Source("2", "b")])
    more = [Source("3", "c"), Source("1", "d"), Source("4", "e")]
    with pytest.raises(InputError, match="already has a source '1'"):
        add_sources(bank, more)
    assert texts(bank) == {"1": "a", "2": "b"}
    add_sources(bank, more, replace=True)
    assert texts(bank) == {"1": "d", "2": "b", "3": "c", "4": "e"}


def test_merging_keeps_every_text_once(tmp_path):
    add_sources(tmp_path, [Source("1", "a")])
    upload = [Source("1", "b"), Source("2", "a"), Source("1", "c")]
    assert [source.id for source in merge_sources(tmp_path, upload)] == ["1 (2)", "1 (3)"]
    assert merge_sources(tmp_path, upload) == []
    assert texts(tmp_path) == {"1": "a", "1 (2)": "b", "1 (3)": "c"}
