"""Which pallet a graded slab belongs on."""

from difflib import get_close_matches

from marble_line.line.messages import SlabGrade, Status
from marble_line.line.settings import REVIEW, Format, LineSettings, Rule
from marble_line.line.slab import Decision
from marble_line.vision.findings import Size
from marble_line.vision.shade import difference

#: A slab further than this from every format is of no known size.
FORMAT_WINDOW = 0.02

#: A slab with a chip deeper than this is broken.
BROKEN = 0.02


def _error(size: Size | Format, nominal: Format) -> float:
    return max(abs(size.length - nominal.length), abs(size.width - nominal.width))


def format_of(size: Size, settings: LineSettings) -> Format | None:
    """None also if the size is known too poorly to tell two formats apart."""
    nearest, *others = sorted(settings.slabs.formats, key=lambda nominal: _error(size, nominal))
    if any(
        _error(size, other) <= size.uncertainty and _error(nearest, other) > FORMAT_WINDOW
        for other in others
    ):
        return None
    return nearest if _error(size, nearest) <= FORMAT_WINDOW + size.uncertainty else None


def defects_of(grade: SlabGrade, nominal: Format, settings: LineSettings) -> list[str]:
    """A size is faulted only when it is out by more than the measurement could be."""
    limits, size = settings.inspection, grade.size
    found = {
        "crack": any(crack.length >= limits.crack for crack in grade.cracks),
        "chip": any(chip.depth >= limits.chip for chip in grade.chips),
        "size": _error(size, nominal) > limits.size + size.uncertainty
        or size.squareness > limits.squareness + size.uncertainty,
    }
    return [defect for defect, present in found.items() if present]


def shade_of(lab: tuple[float, ...], settings: LineSettings) -> str:
    shades = settings.inspection.shades if lab else ()
    distance, name = min(
        ((difference(lab, shade.lab), shade.name) for shade in shades), default=(0.0, "")
    )
    return name if distance <= settings.inspection.shade_tolerance else ""


def route(grade: SlabGrade, settings: LineSettings) -> Decision:
    """The first rule that fits. A defect that no rule names goes to review, as does all doubt."""
    graded = grade.status == Status.GRADED and bool(grade.grade)
    doubt = "" if graded else grade.reason or grade.status.name.lower()
    nominal = format_of(grade.size, settings)
    if nominal is None:
        measured = f"{grade.size.length * 100:.1f} x {grade.size.width * 100:.1f} cm"
        if grade.size.uncertainty > FORMAT_WINDOW:
            measured += f", within {grade.size.uncertainty * 100:.1f},"
        broken = "defect: chip; " if any(chip.depth > BROKEN for chip in grade.chips) else ""
        return Decision(REVIEW, broken + (doubt or f"{measured} is not one of the formats"))
    if misspelt := _misspelling(grade, settings):
        return Decision(REVIEW, f"a routing rule names '{misspelt}'; did you mean '{grade.grade}'?")
    defects = defects_of(grade, nominal, settings)
    shade = shade_of(grade.lab, settings)
    damage = f"defect: {', '.join(defects)}" if defects else ""
    reason = "; ".join(filter(None, [damage, doubt]))

    def fits(rule: Rule) -> bool:
        return (
            (bool(defects) if rule.defect == "any" else defects == rule.defect.split())
            and (graded or _needs_no_grade(rule, grade))
            and rule.grade.casefold() in ("", grade.grade.casefold())
            and rule.shade in ("", shade)
            and rule.size in ("", nominal.name)
        )

    rule = next(filter(fits, settings.routing), None)
    if rule is None:
        return Decision(REVIEW if reason else grade.grade, reason, shade)
    pallet = rule.pallet or grade.grade
    if pallet == REVIEW:
        return Decision(REVIEW, reason or "sent by a routing rule", shade)
    return Decision(pallet, reason, shade, rule.uniform)


def _misspelling(grade: SlabGrade, settings: LineSettings) -> str:
    """A rule's grade that is nearly this slab's. One unlike any may be for another model."""
    known = [name.casefold() for name in grade.grades]
    for named in unknown_grades(settings, grade.grades):
        if get_close_matches(named.casefold(), known, n=1, cutoff=0.7) == [grade.grade.casefold()]:
            return named
    return ""


def unknown_grades(settings: LineSettings, grades: tuple[str, ...]) -> list[str]:
    """The grades that routing rules name, and that a model of these `grades` never gives."""
    known = {"", *map(str.casefold, grades)}
    return [rule.grade for rule in settings.routing if rule.grade.casefold() not in known]


def _needs_no_grade(rule: Rule, grade: SlabGrade) -> bool:
    """A defect often puts the grade in doubt too, which a pallet for that defect does not mind."""
    seen_well = grade.status in (Status.UNSURE, Status.UNKNOWN_STONE)
    return seen_well and bool(rule.defect) and not rule.grade and rule.pallet not in grade.grades
