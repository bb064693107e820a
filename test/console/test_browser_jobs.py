"""A quality manager's day on a touch screen: products, jobs, moves, stock and shipping."""

import re

import pytest
from support.consoles import Floor, assert_finishes_soundly, go, start, state_is, tap
from support.graphs import wait_until
from support.shifts import ONE_FORMAT, TWO_STONES, planned, query

from marble_line.bringup.catalogue import ProductFiles

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "<img src=x onerror=boom()>"


def confirm(page, name):
    tap(page, name)
    tap(page, "Confirm")


def test_a_product_is_made_changed_and_run_for_an_order(page, tmp_path):
    floor = Floor(*planned(tmp_path, 3, products=TWO_STONES, settings={"slabs": ONE_FORMAT}))
    with floor.serving() as address:
        page.goto(f"{address}jobs")
        page.get_by_label("New product like crema").tap()
        page.get_by_label("Name", exact=True).fill("gris")
        tap(page, "Save the product")
        expect(page.locator("#toast")).to_contain_text("a product is called 'gris' already")
        page.get_by_label("Name", exact=True).fill("crema honed")
        page.get_by_label("Length", exact=True).nth(1).fill("150")
        page.get_by_label("Width", exact=True).nth(1).fill("40")
        tap(page, "Save the product")
        expect(page.locator("#toast")).to_contain_text("layout.camera must be at least")
        page.get_by_label("Length", exact=True).nth(1).fill("60")
        page.get_by_label("Thickness", exact=True).fill("30")
        tap(page, "Save the product")
        page.get_by_label("Change crema honed").tap()
        page.get_by_label("To pallet").first.fill("all")
        page.get_by_label("Depth of a chip").fill("3.5")
        tap(page, "Save the product")
        expect(page.locator("#toast")).to_contain_text("crema honed is saved")
        product = ProductFiles(floor.settings).find("crema honed")[1]
        assert [size.name for size in product.slabs.formats] == ["40x30", "60x40"]
        assert (product.inspection.chip, product.routing[0].pallet) == (0.0035, "all")

        page.get_by_label("Product", exact=False).first.select_option("crema honed")
        page.get_by_label("Order").fill(MARKUP)
        page.get_by_label("Grade 1").fill("best")
        page.get_by_label("Amount 1").fill("0.3")
        confirm(page, "Start this job")
        expect(page.locator("#toast")).to_contain_text("no grade is called 'best'")
        page.get_by_label("Grade 1").fill("")
        confirm(page, "Start this job")
        expect(page.locator("[data-page=line] .job")).to_contain_text(
            f"crema honed, order {MARKUP}"
        )
        expect(page.locator(".progress")).to_contain_text("0 of 0.3 m²")
        start(page)
        expect(page.locator(".progress")).to_contain_text("of 0.3 m² · met")
        expect(page.locator(".alarm.warning")).to_contain_text(f"order {MARKUP} is met")
        expect(page.locator(".pallet", has_text="Bay 5 · all")).to_be_visible()  # the nearest
        assert_finishes_soundly(floor)


def test_a_reviewed_slab_is_moved_and_its_pallet_is_stocked_shipped_and_traced(page, tmp_path):
    crema = {"crema": {"slabs": ONE_FORMAT, "routing": [{"pallet": "all"}]}}
    jobs = [{"slab": 1, "product": "crema", "order": MARKUP, "block": "B7"}]
    faults = [{"kind": "no_read", "slab": slab} for slab in (1, 2, 4)]
    floor = Floor(*planned(tmp_path, 5, products=crema, jobs=jobs, faults=faults))
    with floor.serving() as address:
        page.goto(address)
        page.get_by_label("Your name").fill("Q")
        start(page)
        wait_until(lambda: floor.shift.complete)
        pallet = floor.shift.line.pallets[1].pallet_id
        go(page, "Review")
        tap(page, "low")
        expect(page.locator(".advice")).to_contain_text(f"on {pallet} (bay 5) as number 3")
        tap(page, "It is moved")
        expect(page.locator("#toast")).to_contain_text("hold the line first")
        tap(page, "Hold the line")
        expect(page.locator("#toast")).to_contain_text("the line is held")
        tap(page, "It is moved")
        expect(page.locator("#toast")).to_contain_text(f"is number 3 on {pallet}")
        tap(page, "extra")
        expect(page.get_by_label("Pallet", exact=True)).to_be_focused()
        page.keyboard.type(f"{pallet}\n")  # as a scanner does
        expect(page.locator("#toast")).to_contain_text("is number 4")
        page.get_by_role("link", name="Scrap or correct").tap()
        confirm(page, "Scrap")
        expect(page.locator("h1").first).to_have_text("Nothing is waiting for review")

        go(page, "Line")
        state_is(page, "Held")
        expect(page.locator(".pallet").first).to_contain_text("0 of")
        page.get_by_role("button", name="Set aside").last.tap()
        tap(page, "Confirm")
        expect(page.locator(".pallet")).to_have_count(1)
        go(page, "Stock")
        page.get_by_label("Pallet to put back").fill(pallet)
        page.get_by_label("Bay", exact=True).select_option("3")
        tap(page, "Put back")
        expect(page.locator("#toast")).to_contain_text("is in bay 3, with 4 slabs")
        go(page, "Line")
        expect(page.locator(".pallet")).to_have_count(2)
        page.get_by_role("button", name="Swap").last.tap()
        tap(page, "Confirm")
        expect(page.locator(".pallet")).to_have_count(1)
        go(page, "Stock")
        expect(page.locator(".document dl")).to_contain_text(re.compile(r"Square metres\s*0\.48"))
        page.get_by_label("Delivery").fill("D&1")
        page.get_by_label(pallet, exact=True).check()
        confirm(page, "Ship, and show the packing list")
        expect(page.locator("h1").first).to_have_text("Packing list of D&1")
        expect(page.locator(".document")).to_contain_text(MARKUP)
        page.get_by_role("link", name=pallet).tap()
        page.get_by_role("link", name="B7").tap()
        expect(page.locator("h1").first).to_have_text("Block B7")
        expect(page.get_by_role("link", name="D&1")).to_have_count(2)
        go(page, "Report")
        page.get_by_label("Split").select_option("block")
        tap(page, "Show")
        expect(page.locator(".table").first).to_contain_text(re.compile(r"B7\s*5\s*0\.60\s*80%"))
        assert_finishes_soundly(floor)
    assert query(tmp_path, "SELECT DISTINCT operator FROM moves") == [("Q",)]
