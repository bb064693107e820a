"""Which pallet a graded slab belongs on."""

from marble_line.common.schema import closest
from marble_line.line.jobs import Product
from marble_line.line.messages import SlabGrade, Status
from marble_line.line.settings import REVIEW, Format, RoutingRule
from marble_line.line.slab import Decision, Slab
from marble_line.vision.findings import Size
from marble_line.vision.inspection.shade import delta_e

#: A slab further than this from every format is of no known size.
FORMAT_WINDOW = 0.02

#: A slab with a chip deeper than this is broken.
BROKEN = 0.02


def _error(size: Size | Format, nominal: Format) -> float:
    return max(abs(size.length - nominal.length), abs(size.width - nominal.width))


def format_of(size: Size, product: Product) -> Format | None:
    """The format that a measured size belongs to.

    Returns None if it fits none, or is known too poorly to tell two formats apart.
    """
    nearest, *others = sorted(product.slabs.formats, key=lambda nominal: _error(size, nominal))
    if any(
        _error(size, other) <= size.uncertainty and _error(nearest, other) > FORMAT_WINDOW
        for other in others
    ):
        return None
    return nearest if _error(size, nearest) <= FORMAT_WINDOW + size.uncertainty else None


def defects_of(grade: SlabGrade, nominal: Format, product: Product) -> list[str]:
    """The kinds of defect by which a slab is beyond the limits: `crack`, `chip` or `size`.

    A size is faulted only when it is out by more than the measurement could be.
    """
    limits, size = product.inspection, grade.size
    found = {
        "crack": any(crack.length >= limits.crack for crack in grade.cracks),
        "chip": any(chip.depth >= limits.chip for chip in grade.chips),
        "size": _error(size, nominal) > limits.size + size.uncertainty
        or size.squareness > limits.squareness + size.uncertainty,
    }
    return [defect for defect, present in found.items() if present]


def shade_of(lab: tuple[float, ...], product: Product) -> str:
    """The name of the nearest named shade to a CIELAB colour, or "" if none is near enough."""
    shades = product.inspection.shades if lab else ()
    distance, name = min(
        ((delta_e(lab, shade.lab), shade.name) for shade in shades), default=(0.0, "")
    )
    return name if distance <= product.inspection.shade_tolerance else ""


def route(grade: SlabGrade, product: Product) -> Decision:
    """Decide a slab's pallet by the first rule that fits, or else by its grade.

    A defect that no rule names goes to review, as does all doubt.
    """
    graded = grade.status == Status.GRADED and bool(grade.grade)
    doubt = "" if graded else grade.reason or grade.status.name.lower()
    nominal = format_of(grade.size, product)
    if nominal is None:
        measured = f"{grade.size.length * 100:.1f} x {grade.size.width * 100:.1f} cm"
        if grade.size.uncertainty > FORMAT_WINDOW:
            measured += f", within {grade.size.uncertainty * 100:.1f},"
        broken = "defect: chip; " if any(chip.depth > BROKEN for chip in grade.chips) else ""
        return Decision(REVIEW, broken + (doubt or f"{measured} is not one of the formats"))
    for misspelt, meant in unknown_grades(product, grade.grades).items():
        if meant and meant == grade.grade:
            return Decision(REVIEW, f"a routing rule names '{misspelt}'; did you mean '{meant}'?")
    defects = defects_of(grade, nominal, product)
    shade = shade_of(grade.lab, product)
    damage = f"defect: {', '.join(defects)}" if defects else ""
    reason = "; ".join(filter(None, [damage, doubt]))

    def fits(rule: RoutingRule) -> bool:
        return (
            (bool(defects) if rule.defect == "any" else defects == rule.defect.split())
            and (graded or _needs_no_grade(rule, grade))
            and _fits(rule, grade.grade, shade, nominal.name)
        )

    rule = next(filter(fits, product.routing), None)
    if rule is None:
        return Decision(REVIEW if reason else grade.grade, reason, shade)
    pallet = rule.pallet or grade.grade
    if pallet == REVIEW:
        return Decision(REVIEW, reason or "sent by a routing rule", shade)
    return Decision(pallet, reason, shade, rule.uniform)


def route_by_hand(slab: Slab) -> Decision:
    """Decide the pallet of a stacked slab, by the grade and the format that it has now.

    A person's grade outranks the machine's, and any defect that the machine found.
    """
    before, product = slab.decision or Decision(REVIEW), slab.job.product
    if not slab.verdict and (before.pallet == REVIEW or before.reason or not slab.grade):
        return before
    grade = slab.verdict or (slab.grade.grade if slab.grade else "")
    size = slab.format.name if slab.format else ""
    rules = (rule for rule in product.routing if not rule.defect and rule.pallet != REVIEW)
    rule = next((each for each in rules if _fits(each, grade, before.shade, size)), RoutingRule())
    return Decision(rule.pallet or grade, "", before.shade, rule.uniform)


def _fits(rule: RoutingRule, grade: str, shade: str, size: str) -> bool:
    return (
        rule.grade.casefold() in ("", grade.casefold())
        and rule.shade in ("", shade)
        and rule.size in ("", size)
    )


def unknown_grades(product: Product, grades: tuple[str, ...]) -> dict[str, str]:
    """The grades that routing rules name, but that a model of these `grades` never gives.

    Each maps to the grade that it is probably a misspelling of, or to "" if it is like none.
    """
    known = {"", *map(str.casefold, grades)}
    named = (rule.grade for rule in product.routing if rule.grade.casefold() not in known)
    return {name: closest(name, grades, cutoff=0.7) for name in named}


def _needs_no_grade(rule: RoutingRule, grade: SlabGrade) -> bool:
    """A defect often puts the grade in doubt too, which a pallet for that defect does not mind."""
    seen_well = grade.status in (Status.UNSURE, Status.UNKNOWN_STONE)
    return seen_well and bool(rule.defect) and not rule.grade and rule.pallet not in grade.grades
