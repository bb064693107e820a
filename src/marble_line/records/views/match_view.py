"""A slab's matches, side by side."""

from collections.abc import Callable

from marble_line.records.match import Candidate, Matches
from marble_line.records.views.document import Document, Figure, Id
from marble_line.records.views.trace_view import whereabouts
from marble_line.vision.inspection.similarity import CLOSE


def match_notices(matches: Matches) -> list[str]:
    """What to tell the user about a search, including that nothing close was found."""
    if not matches.candidates:
        return [*matches.notices, "There is no slab to compare it with."]
    if matches.candidates[0].close:
        return matches.notices
    nearest = matches.candidates[0].distance
    far = f"Nothing is close: the nearest is {nearest:.2f} away, and close is {CLOSE:g} or less."
    return [*matches.notices, far]


def _verdict(candidate: Candidate) -> str:
    if candidate.keypoints:
        return f"The same stone: {candidate.keypoints} markings agree"
    return f"{'Close' if candidate.close else 'Not close'}: {candidate.distance:.2f}"


def match_document(
    wanted: Figure, matches: Matches, source: Callable[[Candidate], str]
) -> Document:
    """Lay out the wanted slab and its matches. `source` gives the address of each one's picture."""
    figures = [wanted]
    for candidate in matches.candidates:
        lines = [_verdict(candidate)]
        if slab := candidate.slab:
            grade = slab["verdict"] or slab["grade"] or "no grade"
            lines.append(f"{slab['product']}, {grade}, {slab['format'] or 'no known format'}")
            lines += [Id(slab["pallet"])] if slab["pallet"] else []
            lines.append(whereabouts(slab))
        title = Id(slab["id"]) if slab else str(candidate.file)
        figures.append(Figure(source(candidate), title, lines, faint=not candidate.close))
    return Document(f"Slabs like {wanted.title}", match_notices(matches), figures=figures)
