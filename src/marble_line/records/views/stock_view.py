"""The stock, a delivery's packing list, and a label to print, as people read them."""

from collections.abc import Sequence
from dataclasses import astuple

from marble_line.common.tables import Cell, Table
from marble_line.records.period import local
from marble_line.records.stock import StockLine
from marble_line.records.trace import Entry
from marble_line.records.views.document import SIMULATED, Document, Id, marked_if_simulated


def stock_table(lines: Sequence[StockLine]) -> Table:
    """One row for each product, grade, format and shade."""
    header = ["Product", "Grade", "Format", "Shade", "Pallets", "Pieces", "m²"]
    header += ["Closed, m²", "Open, m²"]
    return Table("By product, grade, format and shade", header, [astuple(each) for each in lines])


def stock_document(lines: Sequence[StockLine], simulated: bool) -> Document:
    """Lay out the stock, beside what is on pallets that are not in stock yet."""
    facts: dict[str, Cell] = {
        "Pieces": sum(line.pieces for line in lines),
        "Square metres": float(sum(line.square_metres for line in lines)),
    }
    notices = [SIMULATED] * simulated + ["Nothing is in stock."] * (not facts["Pieces"])
    if any(line.closed_square_metres for line in lines):
        notices.append(
            "Some closed pallets do not count as stock: their labels are not printed yet, "
            "or they were closed before this version kept stock."
        )
    return Document("Stock", notices, facts=facts, tables=[stock_table(lines)])


def pallet_table(title: str, pallets: Sequence[Entry], whereabouts: bool = False) -> Table:
    """One row for each listed pallet. With `whereabouts`, also its state and its delivery."""
    columns = {
        "Product": "product",
        "Order": "order",
        "Block": "blocks",
        "Grade": "grade",
        "Format": "format",
        "Shade": "shade",
        "Pieces": "pieces",
        "m²": "square_metres",
    }
    rows = [
        [
            Id(each["pallet_id"]),
            *(each[key] for key in columns.values()),
            round(each["mass"]),
            *([each["state"], each["delivery"] and Id(each["delivery"])] * whereabouts),
        ]
        for each in pallets
    ]
    return Table(title, ["Pallet", *columns, "kg", *["State", "Delivery"] * whereabouts], rows)


def lot_rows(lots: Sequence[Entry]) -> Table:
    """The pallets of deliveries, orders or blocks, each once, for a spreadsheet."""
    pallets = {each["pallet_id"]: each for lot in lots for each in lot["pallets"]}
    table = pallet_table("Pallets", list(pallets.values()), whereabouts=True)
    return marked_if_simulated(table, lots[0]["simulated"])


def lot_document(lot: Entry) -> Document:
    """Lay out a delivery as its packing list, or an order or a block with where its pallets are."""
    pallets, shipped = lot["pallets"], lot["kind"] == "delivery"
    facts: dict[str, Cell] = {
        "Customer": lot.get("customer"),
        "Shipped": local(lot.get("shipped"), seconds=False),
        "Pallets": len(pallets),
        "Pieces": lot["pieces"],
        "Square metres": float(lot["square_metres"]),
        "Stone, worked out": f"{lot['mass']:,.0f} kg" if shipped else "",
    }
    deliveries = [
        [Id(each["name"]), each["customer"], local(each["shipped"], seconds=False)]
        for each in lot.get("deliveries", ())
    ]
    tables = [
        Table("Deliveries", ["Delivery", "Customer", "Shipped"], deliveries),
        pallet_table("Pallets", pallets, whereabouts=not shipped),
    ]
    title = f"Packing list of {lot['name']}" if shipped else f"{lot['kind'].title()} {lot['name']}"
    known: dict[str, Cell] = {
        name: value for name, value in facts.items() if value not in ("", None)
    }
    return Document(title, [SIMULATED] * lot["simulated"], facts=known, tables=tables)
