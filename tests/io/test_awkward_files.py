"""Files that are small but could take long, and columns as people type them."""

import openpyxl
import pypdf
import pytest
from matplotlib.figure import Figure

from speechplag.errors import InputError
from speechplag.io.bank_editing import add_sources
from speechplag.io.banks import read_items, read_sources
from speechplag.io.columns import cell_under, yes_or_no
from speechplag.io.documents import document_text
from speechplag.io.item_editing import item_rows
from speechplag.io.responses import read_responses
from speechplag.records import ItemKind, Source


@pytest.fixture
def bank(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "text"])
    book.active.append(["a", "Some words."])
    return book, tmp_path / "bank.xlsx"


def test_formatted_cells_far_from_a_table_cost_nothing(bank):
    book, path = bank
    for row in (*range(3, 3000), 1_048_576):
        book.active.cell(row, 16_384).number_format = "0.00"
    book.save(path)
    add_sources(path, [Source("b", "More words.")])
    assert [source.id for source in read_sources(path)] == ["a", "b"]


def test_a_value_far_from_a_table_is_refused_by_its_row(bank):
    book, path = bank
    book.active["XFD900000"] = "stray"
    book.save(path)
    with pytest.raises(InputError, match="row 900000"):
        read_sources(path)


def test_a_workbook_with_a_vast_merged_area_is_read_but_not_edited(bank):
    book, path = bank
    book.active.merged_cells.add("D5:Z1000000")
    book.save(path)
    assert len(read_sources(path)) == 1
    with pytest.raises(InputError, match="merged"):
        add_sources(path, [Source("b", "More words.")])


@pytest.mark.parametrize("tag", ["<a ", "<font>", "<div>", "</", "<?"])
def test_a_page_keeps_its_words_around_tags_that_are_never_closed(tag):
    assert document_text(f"first {tag * 100_000}<i> last".encode(), ".html", "page").split() == [
        "first",
        "last",
    ]


def test_a_page_that_no_parser_reads_in_linear_time_is_refused(monkeypatch):
    monkeypatch.setattr("speechplag.io.limits.OPEN_TIMES_CLOSING_TAGS", 1_000_000)
    assert document_text(b"<b>x</b>" * 2000, ".html", "page") == "x" * 2000
    with pytest.raises(InputError, match="never closed"):
        document_text(b"<b>x</i>" * 2000, ".html", "page")


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-128", "AES-256"])
def test_a_pdf_is_read_unless_opening_it_needs_a_password(tmp_path, algorithm):
    figure, path = Figure(), tmp_path / "a.pdf"
    figure.text(0.1, 0.5, "Some words")
    figure.savefig(tmp_path / "plain.pdf")

    def locked(to_open):
        writer = pypdf.PdfWriter(clone_from=tmp_path / "plain.pdf")
        writer.encrypt(to_open, "to edit", algorithm=algorithm)
        writer.write(path)
        return path

    assert read_sources(locked(""))[0].text == "Some words"
    with pytest.raises(InputError, match="password"):
        read_sources(locked("to open"))


@pytest.mark.parametrize("heading", ["From Speakers", "from-speakers", " FROM_SPEAKERS "])
def test_a_known_column_is_found_however_its_words_are_joined(tmp_path, heading):
    (tmp_path / "bank.csv").write_text(f'ID,Text,{heading}\na,Words.,"[""p1""]"\n')
    assert read_sources(tmp_path / "bank.csv")[0].speakers == ("p1",)


def test_values_that_differ_in_case_or_by_a_decimal_point_are_one(tmp_path):
    table = (
        "Id,Transcript,Form,ITEM,Group,True Source,Simulated\na,x,2,Q1,Female,s1,1.0\nb,y,2.0,q1,female,,No\n"
    )
    (tmp_path / "r.csv").write_text(table)
    responses = read_responses(tmp_path / "r.csv").responses
    assert {(each.form, each.item, each.group) for each in responses} == {("2", "Q1", "Female")}
    assert [cell_under(each.extra, "true_source") for each in responses] == ["s1", ""]
    assert [yes_or_no(cell_under(each.extra, "simulated")) for each in responses] == [1, 0]
    (tmp_path / "items.csv").write_text("Item,KIND\n1,Read Aloud\n1.0, read\n")
    assert [item.kind for item in read_items(tmp_path / "items.csv").values()] == [ItemKind.READ]


def test_a_skipped_file_keeps_its_student(tmp_path):
    for name in ("Ana Ruiz_11_assignsubmission_file/a.txt", "Li Wei_12_assignsubmission_file/b.png"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("Some words.")
    batch = read_responses(tmp_path)
    assert [each.speaker for each in (*batch.responses, *batch.skipped)] == ["Ana Ruiz", "Li Wei"]
    assert batch.skipped[0].extra["student_id"] == "12"


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NV", "#¡VALOR!", "#Н/Д", "<NA>"])
def test_a_failed_lookup_does_not_make_many_speakers_one(tmp_path, error):
    (tmp_path / "r.csv").write_text(f"id,speaker,transcript\na,{error},x\nb,{error},y\nc,#12,z\n", "utf-8")
    assert [each.person for each in read_responses(tmp_path / "r.csv").responses] == ["a", "b", "#12"]


def test_prompts_under_another_heading_are_not_passed_over(tmp_path):
    (path := tmp_path / "items.csv").write_text("item,kind,prompt\n1,open,Describe your town.\n")
    for read in (read_items, item_rows):
        with pytest.raises(InputError, match="'prompt'"):
            read(path)
    path.write_text("item,kind,seconds\n1,read,45\n")
    assert read_items(path)["1"].kind is ItemKind.READ


def test_a_kind_for_every_item_is_refused_and_not_passed_over(tmp_path):
    (path := tmp_path / "items.csv").write_text("item,text,kind\n*,In my opinion,Open\nq1,,Read aloud\n")
    assert read_items(path) == {"*": ("In my opinion", "open"), "q1": ("", "read")}
    path.write_text("item,text,kind\nq1,Describe a place.,\n*,,prepared\n")
    with pytest.raises(InputError, match=r"row 3: the item \* takes text only"):
        read_items(path)


def test_an_item_that_is_merged_over_its_rows_has_all_their_texts(tmp_path):
    book = openpyxl.Workbook()
    for cells in (["item", "text"], ["q1", "A passage."], [None, "A question?"], ["*", "Thank you."]):
        book.active.append(cells)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "items.xlsx")
    texts = {name: item.text for name, item in read_items(tmp_path / "items.xlsx").items()}
    assert texts == {"q1": "A passage.\n\nA question?", "*": "Thank you."}
