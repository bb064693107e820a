"""From an open pallet to a delivery, on a running line and from the terminal."""

import csv
import io
import json
from collections import Counter

import pytest
import zxingcpp
from support.shifts import held_at_the_end, query, step_until, with_jobs
from typer.testing import CliRunner

from marble_line.cli.main import app
from marble_line.common.errors import MarbleLineError
from marble_line.devices.printers.zpl import label_format
from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import DeskPrinterSettings

ORDER = "=1+1 <b>'^XZ"
JOBS = (1, "crema", ORDER, "B1"), (7, "crema", ORDER, "B2"), (11, "gris", "", "B1x")


class Plant:
    def __init__(self, folder, printer="sim"):
        settings = {"devices": {"desk_printer": {"backend": printer}}}
        faults = [{"kind": "no_read", "slab": 2}]
        self.line = with_jobs(folder, 14, *JOBS, settings=settings, faults=faults)
        self.ask, self.folder = held_at_the_end(self.line), folder
        self.pile, *self.pallets = self.line.shift.line.pallets
        self.labels = self.line.shift.world.storage.labels

    def state_of(self, pallet):
        return self.json("trace", pallet.pallet_id)["pallet"]["state"]

    def close(self, *pallets):
        for pallet in pallets:
            assert self.ask("pallet_swapped", pallet.pallet_id).success
        due = "SELECT 1 FROM pallets WHERE closed AND stocked IS NULL AND destination != 'review'"
        step_until(self.line, lambda: not query(self.folder, due))

    def shut_down(self):
        self.line.runners["conveyor"].close()

    def run(self, *words):
        words = [*map(str, words), "--record", str(self.folder / "record")]
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    def json(self, *words):
        return json.loads(self.run(*words, "--json"))


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path)


def test_a_closed_pallet_is_in_stock_once_its_label_is_printed(plant, monkeypatch):
    def out_of_labels(*_):
        raise DeviceError("out of labels")

    pallet = plant.pallets[0]
    with monkeypatch.context() as patch:
        patch.setattr(plant.line.shift.devices["desk_printer"], "apply", out_of_labels)
        plant.ask("pallet_swapped", pallet.pallet_id)
        for _ in range(40):
            plant.line.step()
        assert plant.state_of(pallet) == "closed"
        conveyor = plant.line.runners["conveyor"]
        conveyor.station.close()
        conveyor.station = conveyor.build(plant.line.shift.world.now)
    plant.close()
    assert plant.state_of(pallet) == "in stock"
    label, count = plant.labels[pallet.pallet_id], pallet.count
    assert label.lines == (
        f"{pallet.pallet_id}  crema",
        f"{pallet.destination}  40x30x2 cm",
        f"{count} pcs  {0.12 * count:.2f} m2  {6.48 * count:.0f} kg",
        f"order {ORDER}  block B1",
    )
    assert label_format(label, DeskPrinterSettings()).count(b"^XZ") == 1


def test_without_a_desk_printer_it_is_in_stock_at_once_and_its_label_is_a_page(tmp_path):
    plant = Plant(tmp_path, printer="none")
    plant.close(pallet := plant.pallets[0])
    assert plant.state_of(pallet) == "in stock"
    plant.run("trace", pallet.pallet_id, "--label", tmp_path / "label.html")
    page = (tmp_path / "label.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page
    bars = zxingcpp.create_barcode(pallet.pallet_id, zxingcpp.BarcodeFormat.Code128).to_svg()
    assert bars[bars.index("<path") :].strip() in page


def test_a_pallet_is_set_aside_and_put_back_by_its_label(plant):
    pallet, other = plant.pallets[:2]
    assert plant.ask("pallet_swapped", pallet.pallet_id, "aside").success
    step_until(plant.line, lambda: pallet.pallet_id in plant.labels)
    code = plant.labels[pallet.pallet_id].barcode
    assert plant.state_of(pallet) == "set aside"
    assert f"holds {other.pallet_id}" in plant.ask("pallet_put_back", code, str(other.bay)).message
    assert "from 1 to 16" in plant.ask("pallet_put_back", code, "").message
    assert "not set aside" in plant.ask("pallet_put_back", other.pallet_id, "16").message
    assert plant.ask("pallet_put_back", code, "16").success
    plant.line.step()
    back = plant.line.shift.line.pallets[-1]
    assert (back.bay, back.count, back.capacity) == (16, pallet.count, pallet.capacity)


def test_stock_counts_what_the_world_has_on_closed_pallets(plant):
    stacks, expected = plant.line.shift.world.gantry.stacks, Counter()
    for pallet in plant.pallets[1:]:
        for slab in stacks[pallet.bay]:
            expected[slab.job.lot[0], slab.truth, "40x30"] += slab.length * slab.width
    plant.close(plant.pile, *plant.pallets[1:])
    lines = plant.json("stock")
    found = {
        (r["product"], r["grade"], r["format"]): r["square_metres"] for r in lines if r["pieces"]
    }
    assert found == pytest.approx(expected)
    assert sum(r["open_square_metres"] for r in lines) == pytest.approx(
        0.12 * plant.pallets[0].count
    )
    assert {row["product"] for row in plant.json("stock", "--product", "GRIS")} == {"gris"}
    with pytest.raises(MarbleLineError, match="did you mean 'gris'"):
        plant.run("stock", "--product", "griss")


def test_shipping_is_all_or_nothing_and_never_twice(plant):
    first, second, still_open = (pallet.pallet_id for pallet in plant.pallets[:3])
    plant.close(plant.pile, *plant.pallets[:2])
    assert plant.ask("ship", "D1", "Stone Ltd", "Q", items=(first, first.lower())).success
    before = query(plant.folder, "SELECT * FROM pallets")
    for name, customer, pallet, cause in [
        ("D2", "", first, "shipped already, with D1"),
        ("D2", "", still_open, "still open"),
        ("D2", "", plant.pile.pallet_id, "review pallet"),
        ("D2", "", "P9", "no pallet 'P9'"),
        ("d1", "Other", second, "is for Stone Ltd"),
        (" ", "", second, "name the delivery"),
    ]:
        reply = plant.ask("ship", name, customer, "Q", items=(second, pallet))
        assert not reply.success and cause in reply.message
    assert query(plant.folder, "SELECT * FROM pallets") == before
    assert query(plant.folder, "SELECT name FROM deliveries") == [("D1",)]
    slab = plant.json("trace", first)["pallet"]["slabs"][0]["id"]
    assert "has been shipped" in plant.ask("scrap", slab).message
    assert plant.ask("pallet_returned", first).success
    assert plant.state_of(plant.pallets[0]) == "in stock"


def test_a_pallet_with_a_regraded_slab_is_not_shipped_until_that_is_moved(plant):
    pallet = max(plant.pallets, key=lambda each: each.count)
    plant.close(pallet)
    slab = plant.json("trace", pallet.pallet_id)["pallet"]["slabs"][0]["id"]
    plant.ask("review", slab, "low" if pallet.destination != "low" else "extra", "Q")
    assert f"first move {slab}" in plant.ask("ship", "D1", items=(pallet.pallet_id,)).message
    assert plant.ask("move", slab, "new").success
    step_until(
        plant.line, lambda: f"{pallet.count - 1} pcs" in plant.labels[pallet.pallet_id].lines[2]
    )
    assert plant.ask("ship", "D1", items=(pallet.pallet_id,)).success


def test_with_the_line_off_ship_writes_the_record_and_trace_goes_both_ways(plant, tmp_path):
    plant.close(*plant.pallets)
    plant.shut_down()
    first, *others = (each for each in plant.pallets if each.block == "B1")
    files = ("--csv", tmp_path / "list.csv", "--html", tmp_path / "list.html")
    listed = plant.json("ship", "D 1", first.pallet_id, "--customer", "Stone Ltd", *files)
    assert (listed["pieces"], listed["customer"]) == (first.count, "Stone Ltd")
    (row,) = csv.DictReader(io.StringIO((tmp_path / "list.csv").read_text("utf-8-sig")))
    assert row["Order"] == f"'{ORDER}"
    assert "<b>'" not in (tmp_path / "list.html").read_text()
    plant.run("ship", "D2", *(each.pallet_id for each in others))
    with pytest.raises(MarbleLineError, match="shipped already"):
        plant.run("ship", "D3", first.pallet_id)
    assert "Packing list of D 1" in plant.run("ship", "d 1")

    slab = plant.json("trace", plant.json("trace", first.pallet_id)["pallet"]["slabs"][0]["id"])[
        "slab"
    ]
    assert [slab[key] for key in ("order", "block", "delivery", "in_stock")] == [
        ORDER,
        "B1",
        "D 1",
        False,
    ]
    (block,) = plant.json("trace", "b1")["lots"]
    assert (block["pieces"], [each["name"] for each in block["deliveries"]]) == (6, ["D 1", "D2"])
    assert plant.json("trace", ORDER)["lots"][0]["pieces"] == 10


def test_reports_are_split_and_kept_to_a_lot(plant):
    graded = plant.json("trace", plant.pallets[0].pallet_id)["pallet"]["slabs"][0]["id"]
    plant.ask("scrap", graded, "", "Q")
    days = ("--from", "2020-01-01", "--to", "2029-12-31")
    split = {each["name"]: each for each in plant.json("report", *days, "--by", "block")["split"]}
    assert {name: (each["pieces"], each["yield"]) for name, each in split.items()} == {
        "B1": (6, pytest.approx(4 / 6, abs=1e-4)),  # one is scrapped, and one is undecided
        "B2": (4, 1),
        "B1x": (4, 1),
    }
    assert plant.json("report", *days, "--product", "crema", "--block", "b2")["pieces"] == 4
    assert "Yield by order" in plant.run("report", *days, "--by", "order")
    with pytest.raises(MarbleLineError, match="no block is called 'B9'"):
        plant.run("report", "--block", "B9")
