"""Where a slab belongs, by the manual's rules, from the world's truth and its own picture."""

from marble_line.bringup.settings import Settings
from marble_line.line.messages import SlabGrade, Status
from marble_line.line.settings import REVIEW, Format, RoutingRule
from marble_line.sim.world.slab import SimSlab
from marble_line.vision.inspection.shade import delta_e


def correct_pallet(slab: SimSlab) -> tuple[str, float]:
    """The pallet's name, and how far the slab's shade may be from that pallet's first, if set."""
    verdict, settings = slab.verdict, slab.job.settings
    size = Format(length=slab.length, width=slab.width)
    if grade := slab.reviewed_as:
        shade = _shade(verdict, settings) if verdict else ""
        rules = (each for each in settings.routing if each.pallet != REVIEW)
        rule = next(
            (each for each in rules if _fits(each, grade, set(), shade, size)), RoutingRule()
        )
        return rule.pallet or grade, rule.uniform
    if verdict is None or verdict.status in (Status.UNKNOWN, Status.BAD_IMAGE):
        return REVIEW, 0.0
    # Plain stone shows its grade, so nothing that the line made of it is needed.
    grade = (
        slab.truth if verdict.grade and verdict.model_digest.startswith("plain") else verdict.grade
    )
    defects, shade = _defects(verdict, size, settings), _shade(verdict, settings)
    for rule in settings.routing:
        if _fits(rule, grade, defects, shade, size) and (
            grade or rule.pallet not in verdict.grades
        ):
            return rule.pallet or grade, rule.uniform
    return grade if grade and not defects else REVIEW, 0.0


def _fits(rule: RoutingRule, grade: str, defects: set[str], shade: str, size: Format) -> bool:
    if rule.defect != "any" and defects != {rule.defect} - {""}:
        return False
    if (rule.defect == "any" and not defects) or not (grade or rule.defect):
        return False
    wanted = [
        (rule.grade.casefold(), grade.casefold()),
        (rule.shade, shade),
        (rule.size, size.name),
    ]
    return all(condition == fact for condition, fact in wanted if condition)


def _defects(verdict: SlabGrade, size: Format, settings: Settings) -> set[str]:
    limits, seen, defects = settings.inspection, verdict.size, set()
    if max((crack.length for crack in verdict.cracks), default=-1) >= limits.crack:
        defects.add("crack")
    if max((chip.depth for chip in verdict.chips), default=-1) >= limits.chip:
        defects.add("chip")
    errors = (
        abs(seen.length - size.length) - limits.size,
        abs(seen.width - size.width) - limits.size,
        seen.squareness - limits.squareness,
    )
    if max(errors) > seen.uncertainty:
        defects.add("size")
    return defects


def _shade(verdict: SlabGrade, settings: Settings) -> str:
    name, nearest = "", settings.inspection.shade_tolerance
    for shade in settings.inspection.shades if verdict.lab else ():
        if (apart := delta_e(verdict.lab, shade.lab)) <= nearest:
            name, nearest = shade.name, apart
    return name
