import unicodedata

import numpy as np
import pytest

from marble_line.common.errors import UsageError
from marble_line.common.images import ReadOptions, write_image
from marble_line.grading.data.dataset import load_dataset
from marble_line.grading.data.label_table import TableError


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def listed(data):
    return [(sample.name, sample.grade, sample.group) for sample in load_dataset(data)]


@pytest.fixture
def table(tmp_path):
    touch(tmp_path, "photos/a.jpg", "photos/b.jpg", "photos/Añil.jpg")

    def write(*rows):
        path = tmp_path / "labels.csv"
        path.write_text("\n".join(["file,grade,group", *rows]), encoding="utf-8")
        return path

    return write


def test_subfolders_are_grades(tmp_path):
    touch(tmp_path, "no/x.png", "1/may/y.JPG", "1/Thumbs.db", "logo.png", "docs/notes.txt")
    touch(tmp_path, ".trash/z.jpg", "__MACOSX/no/x.png")
    assert listed(tmp_path) == [("1/may/y.JPG", "1", None), ("no/x.png", "no", None)]


def test_a_grade_folder_may_be_a_link(tmp_path):
    touch(tmp_path, "elsewhere/x.png", "data/B/y.png")
    (tmp_path / "data/A").symlink_to(tmp_path / "elsewhere")
    assert listed(tmp_path / "data") == [("A/x.png", "A", None), ("B/y.png", "B", None)]


def test_folders_that_differ_in_case_or_spacing_are_one_grade(tmp_path):
    touch(tmp_path, "Extra/a.jpg", "Extra/b.jpg", "extra /c.jpg")
    assert [sample.grade for sample in load_dataset(tmp_path)] == ["Extra"] * 3


@pytest.mark.parametrize("spelling", ["EXTRA", "Extra.", "\uff25xtra", "\u200bExtra\xa0"])
def test_a_slip_in_typing_makes_no_new_grade(table, spelling):
    path = table(f"photos/a.jpg,{spelling}", "photos/b.jpg,Extra", "photos/Añil.jpg,Extra")
    assert {sample.grade for sample in load_dataset(path)} == {"Extra"}


def test_the_wrong_path_is_a_usage_error(tmp_path):
    touch(tmp_path, "loose.jpg", "old.xls")
    for name, cause in ("", "subfolder"), ("nowhere", "no such"), ("old.xls", "CSV, xlsx"):
        with pytest.raises(UsageError, match=cause):
            load_dataset(tmp_path / name)


def test_samples_read_mixed_sizes_and_raw(tmp_path):
    wide = np.arange(72, dtype=np.uint8).reshape(4, 6, 3)
    write_image(tmp_path / "A/tall.png", np.rot90(wide))
    (tmp_path / "A/wide.raw").write_bytes(wide.tobytes())
    first, second = load_dataset(tmp_path, ReadOptions((6, 4)))
    np.testing.assert_array_equal(first.read(), np.rot90(wide))
    np.testing.assert_array_equal(second.read(), wide)


def test_grades_and_groups_take_their_commonest_spelling(table):
    path = table(
        "photos/b.jpg,extra ,Block 1", "photos/a.jpg,Extra,", "photos/Añil.jpg,Extra,block 1"
    )
    assert listed(path) == [
        ("photos/Añil.jpg", "Extra", "Block 1"),
        ("photos/a.jpg", "Extra", None),
        ("photos/b.jpg", "Extra", "Block 1"),
    ]


@pytest.mark.parametrize(
    "written",
    [
        r"photos\Añil.jpg",
        r".\photos\Añil.jpg",
        r"PHOTOS\añil.JPG",
        r"C:\Users\Quality\photos\Añil.jpg",
        r'"""C:\Users\Quality\photos\Añil.jpg"""',
        r"\\server\share\photos\Añil.jpg",
        "/Volumes/stick/photos/Añil.jpg",
        "{folder}/photos/Añil.jpg",
        unicodedata.normalize("NFD", "photos/Añil.jpg"),
    ],
)
def test_paths_from_any_computer_find_the_photo(table, tmp_path, written):
    (sample,) = load_dataset(table(written.format(folder=tmp_path) + ",A"))
    assert (sample.path, sample.name) == (tmp_path / "photos/Añil.jpg", "photos/Añil.jpg")


def test_a_name_that_could_be_two_photos_is_not_guessed(table, tmp_path):
    touch(tmp_path, "photos/A.jpg")
    assert listed(table("photos/A.jpg,1")) == [("photos/A.jpg", "1", None)]
    with pytest.raises(TableError, match="row 2: cannot find"):
        load_dataset(table("photos/a.JPG,1"))


def test_two_full_paths_are_not_taken_for_one_photo(table):
    path = table(r"C:\May\photos\a.jpg,A", r"C:\June\photos\a.jpg,A")
    with pytest.raises(TableError, match=r"row 3: .*June.* row 2"):
        load_dataset(path)


def test_a_repeated_row_counts_once(table):
    assert listed(table("photos/a.jpg,A", r"photos\a.jpg,a")) == [("photos/a.jpg", "A", None)]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("photos/gone.jpg,A", "cannot find 'photos/gone.jpg'"),
        ("x" * 300 + ".jpg,A", "cannot find 'xxx"),
        ("photos/a.jpg,B", "'photos/a.jpg' has grade 'B' here, but 'A' in row 2"),
        ("photos/../photos/a.jpg,B", "has grade 'B' here, but 'A' in row 2"),
        ("photos/a.jpg,A,7", "has group '7' here, but '' in row 2"),
        ("photos/b.jpg,", "'photos/b.jpg' has no grade"),
        ("photos/b.jpg,#N/A", "spreadsheet error #N/A"),
        (",B", "grade 'B' has no file"),
    ],
)
def test_a_bad_row_is_named(table, row, problem):
    with pytest.raises(TableError, match=f"labels.csv, row 4: .*{problem}"):
        load_dataset(table("photos/a.jpg,A", "", row))


def test_many_bad_rows_are_cut_short(table):
    with pytest.raises(TableError, match=r"row 11: .*\nand 15 more$"):
        load_dataset(table(*(f"{number}.jpg,A" for number in range(25))))


def test_ddom_has_147_tiles_of_each_grade(real_data):
    grades = [sample.grade for sample in load_dataset(real_data / "ddom")]
    assert grades == ["A"] * 147 + ["B"] * 147 + ["C"] * 147
