import csv
import io
import random

import openpyxl
import pytest

from marble_line.grading.data import label_table
from marble_line.grading.data.label_table import Label, TableError, read_labels

WESTERN = ["Extra", "1ª", "no", "1", "NA", "0012", "Crème", "a,b", "c;d", 'the "best"', "Größe 2"]
WORLDWIDE = [*WESTERN, "Πρώτη", "一级", "Высший", "İyi", "درجة"]


def write_csv(path, rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    path.write_bytes(text.getvalue().encode(encoding))
    return path


def write_xlsx(path, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def untidy_table(chance, words):
    """Rows as a person might lay them out, and the labels that they mean."""
    columns = chance.sample(["file", "grade", "group", "notes"], 4)
    margin = [""] * chance.randrange(2)
    rows = [chance.choice([[], ["Grades, May; line 2"]]) for _ in range(chance.randrange(4))]
    rows.append(margin + [chance.choice([c, c.upper(), f" {c.title()} "]) for c in columns])
    labels = []
    for number in range(chance.randrange(1, 12)):
        rows += chance.choice([[], [], [[]], [[""] * 4]])
        cells = {column: chance.choice(words) for column in columns}
        cells["file"] += f" {number}.jpg"
        padded = {key: text + chance.choice(["", " ", "\xa0"]) for key, text in cells.items()}
        padded["notes"] += chance.choice(["", "\nsecond line"])
        rows.append(margin + [padded[column] for column in columns])
        labels.append(Label(f"row {len(rows)}", cells["file"], cells["grade"], cells["group"]))
    return rows, labels


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_saved_csv_gives_back_its_labels(tmp_path, encoding):
    for seed in range(150):
        chance = random.Random(seed)
        rows, labels = untidy_table(chance, WESTERN if encoding == "cp1252" else WORLDWIDE)
        dialect = {
            "delimiter": chance.choice(",;\t|"),
            "quoting": chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        }
        path = write_csv(tmp_path / "labels.CSV", rows, encoding, **dialect)
        assert read_labels(path) == labels, f"seed {seed}"


def test_any_saved_workbook_gives_back_its_labels(tmp_path):
    for seed in range(25):
        rows, labels = untidy_table(random.Random(seed), WORLDWIDE)
        assert read_labels(write_xlsx(tmp_path / "labels.xlsx", May=rows)) == labels, f"seed {seed}"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_damaged_table_is_read_or_refused_but_never_crashes(tmp_path, suffix):
    rows, _ = untidy_table(random.Random(3), WORLDWIDE)
    path = tmp_path / f"labels{suffix}"
    whole = (write_csv(path, rows) if suffix == ".csv" else write_xlsx(path, May=rows)).read_bytes()
    refused = 0
    for seed in range(100):
        chance = random.Random(seed)
        start, end = sorted(chance.sample(range(len(whole)), 2))
        path.write_bytes(whole[:start] + chance.randbytes(chance.randrange(9)) + whole[end:])
        try:
            assert read_labels(path)
        except TableError as error:
            assert path.name in str(error)
            refused += 1
    assert refused


def test_numbers_in_a_workbook_read_as_they_look(tmp_path):
    rows = [["File name", "Class", "Group"], ["a.jpg", 1, 2.0], ["b.jpg", 1.5, None]]
    assert read_labels(write_xlsx(tmp_path / "t.xlsx", May=rows)) == [
        Label("row 2", "a.jpg", "1", "2"),
        Label("row 3", "b.jpg", "1.5", ""),
    ]


def test_every_visible_sheet_with_headings_is_read(tmp_path):
    sheets = {name: [["file", "grade"], [f"{name}.jpg", "A"]] for name in ("Old", "May", "June")}
    path = write_xlsx(tmp_path / "t.xlsx", hidden=["Old"], Notes=[["Read me"]], **sheets)
    assert [label.row for label in read_labels(path)] == ["sheet May, row 2", "sheet June, row 2"]


def test_the_plainest_heading_wins_and_repeated_headings_are_skipped(tmp_path):
    headings = ["label", "file", "grade"]
    path = write_csv(tmp_path / "t.csv", [headings, ["X1", "a.jpg", "A"], headings])
    assert read_labels(path) == [Label("row 2", "a.jpg", "A", "")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "headings 'file' and 'grade'"),
        ("a.jpg,A\n", "headings 'file' and 'grade'"),
        ("file,grade\n", "no rows"),
        ("file,grade,Grade\na.jpg,A,B\n", "row 1: two columns are headed 'grade'"),
        ('file,grade\na.jpg,"A\nb.jpg,B\n', "row 2: .*quot"),
        ('file,grade,notes\na.jpg,A,"chipped\nb.jpg,B,\n', "row 2: .*quot"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(TableError, match=cause):
        read_labels(tmp_path / "t.csv")


def test_the_size_limit_counts_a_workbook_unpacked(tmp_path, monkeypatch):
    path = write_xlsx(tmp_path / "t.xlsx", May=[["file", "grade"], *[["a.jpg", "A"]] * 500])
    monkeypatch.setattr(label_table, "MAX_BYTES", path.stat().st_size)
    with pytest.raises(TableError, match="limit"):
        read_labels(path)
