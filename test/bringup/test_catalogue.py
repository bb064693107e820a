import pytest

from marble_line.bringup.catalogue import ProductFiles
from marble_line.bringup.settings import Settings
from marble_line.common.errors import MarbleLineError
from marble_line.grading import model_file

LINE = """
inspection: {size: 0.001, shades: [{name: dark, lab: [60, 2, 10]}]}
routing: [{shade: dark, pallet: dark}]
devices: {robot: {backend: sim, lift: least}}
"""


@pytest.fixture
def products(tmp_path):
    (tmp_path / "line.yaml").write_text(LINE)
    (folder := tmp_path / "products").mkdir()
    (folder / "a.marble").write_bytes(model_file.pack({"grades": ["A"]}, {}))
    return folder


@pytest.fixture
def catalogue(products):
    return ProductFiles(Settings.load(products.parent / "line.yaml"))


def test_a_product_has_the_lines_limits_but_not_another_stones_shades(products, catalogue):
    (products / "Gris.yml").write_text("model: a.marble\nslabs: {thickness: 0.03}\ninspection:\n")
    name, product = catalogue.find(" gris")
    assert (name, product.model) == ("Gris", str(products / "a.marble"))
    assert (product.slabs.thickness, product.inspection.size) == (0.03, 0.001)
    assert (product.inspection.shades, product.routing) == ((), ())
    assert list(catalogue.products()) == ["default", "Gris"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stone: grey", "name the file from"),
        ("model: b.marble", "b.marble is missing"),
        ("model: a.marble\nthickness: 0.02", "unknown key 'thickness'"),
        ("model: a.marble\nslabs: {thickness: 20}", "slabs.thickness"),
        ("model: a.marble\nslabs: {formats: [{length: 1.2, width: 0.6}]}", "layout.camera must"),
        ("model: a.marble\nrouting: [{shade: dark}]", "no shade is called 'dark'"),
        ("model: a.marble\nslabs: {thickness: 0.04}", "would hit the waiting gripper"),
        ("version: 2\nnew: 1", "upgrade marble-line"),
    ],
)
def test_a_wrong_file_is_refused_and_leaves_the_others_usable(products, catalogue, text, cause):
    (products / "gris.yaml").write_text(text)
    with pytest.raises(MarbleLineError, match=f"gris.yaml.*{cause}"):
        catalogue.find("gris")
    assert list(catalogue.products()) == ["default"]


def test_two_files_of_one_name_are_refused(products, catalogue):
    for name in ("gris.yaml", "GRIS.yml"):
        (products / name).write_text("model: a.marble")
    with pytest.raises(MarbleLineError, match="has the same name as"):
        catalogue.find("gris")


def test_what_is_saved_is_read_back_and_a_change_is_seen(catalogue):
    for stone in ("no", "Gris: #1 'Pulpis'"):
        catalogue.save("gris 60x40", {"model": "a.marble", "stone": stone})
        assert catalogue.find("gris 60x40")[1].stone == stone


@pytest.mark.parametrize("name", ["../line", "a/b", ".hidden", "Default", "", "x" * 61])
def test_a_name_cannot_lead_out_of_the_folder(products, catalogue, name):
    with pytest.raises(MarbleLineError, match="cannot name a product"):
        catalogue.save(name, {"model": "a.marble"})
    assert [path.name for path in products.iterdir()] == ["a.marble"]
