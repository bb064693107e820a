"""The plots of the evaluation report, as PNG bytes."""

import io
from itertools import cycle

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from marble_line.grading.data.feature_set import FeatureSet
from marble_line.grading.preprocessing import prepare

_MARKERS = "x+so^vD"
_SCALES = (1, 2, 4, 8, 16, 32)
_SLABS_PER_GRADE = 12  # read again for the contrast plot
_LONGEST_LEGEND = 12


def component_plot(measured: FeatureSet, scores: np.ndarray, shares: np.ndarray) -> bytes:
    """Every slab on the first two principal components."""
    axes, truth = Figure((5.6, 4), layout="constrained").subplots(), measured.truth
    second = min(1, len(shares) - 1)
    for index, marker in zip(range(len(measured.grades)), cycle(_MARKERS)):
        points = scores[truth == index]
        axes.plot(points[:, 0], points[:, second], marker, markersize=5, markerfacecolor="none")
    axes.set(xlabel=f"PC 1 ({shares[0]:.0%})", ylabel=f"PC {second + 1} ({shares[second]:.0%})")
    return _png(axes, measured.grades)


def contrast_plot(measured: FeatureSet) -> bytes:
    """Each grade's median and quartiles of contrast, the mean squared step between neighbours."""
    axes = Figure((5.6, 4), layout="constrained").subplots()
    for grade in measured.grades:
        samples = [slab.sample for slab in measured.slabs if slab.sample.grade == grade]
        some = samples[:: -(-len(samples) // _SLABS_PER_GRADE)]
        curves = [_contrast_over_scales(prepare(sample.read())) for sample in some]
        low, median, high = np.percentile(curves, [25, 50, 75], axis=0)
        (line,) = axes.plot(_SCALES, median, "o-")
        axes.fill_between(_SCALES, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set_xscale("log", base=2)
    axes.set_xticks(_SCALES, [str(scale) for scale in _SCALES])
    axes.set(xlabel="scale (pixels)", ylabel="contrast (grey levels squared)")
    return _png(axes, measured.grades)


def _contrast_over_scales(rgb: np.ndarray) -> list[float]:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    contrasts = []
    for scale in _SCALES:
        size = [max(2, side // scale) for side in grey.shape[::-1]]
        small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        contrasts.append(float(np.mean([(np.diff(small, axis=way) ** 2).mean() for way in (0, 1)])))
    return contrasts


def _png(axes: Axes, grades: tuple[str, ...]) -> bytes:
    if len(grades) <= _LONGEST_LEGEND:
        for label in axes.legend(list(axes.lines), grades).get_texts():
            label.set_parse_math(False)
    axes.spines[["top", "right"]].set_visible(False)
    content = io.BytesIO()
    axes.figure.figure.savefig(content, format="png", dpi=130)
    return content.getvalue()
