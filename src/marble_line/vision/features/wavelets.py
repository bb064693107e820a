"""The 710 texture statistics of Portilla and Simoncelli: 4 scales, 4 orientations, width 7."""

from collections.abc import Iterator
from itertools import combinations, product

import numba
import numpy as np
from scipy import fft

from marble_line.vision.features.colour_spaces import SPACES
from marble_line.vision.features.steerable_pyramid import ORIENTATIONS, Level

SCALES = 4
REACH = 3  # of the 7x7 autocorrelations
STEP = 2**SCALES
SMALLEST = (2 * REACH + 1) * STEP

#: Half of the (down, right) offsets; the other half mirrors them.
_LAGS = np.array(
    [lag for lag in product(range(REACH + 1), range(-REACH, REACH + 1)) if lag > (0, 0)]
)
_NO_VARIANCE = 1e-14  # below this, on a scale of 0 to 1, there is only rounding

Statistics = Iterator[tuple[str, float]]


def wavelet_features(rgb: np.ndarray, colour_space: str = "opponent") -> dict[str, float]:
    """`texture_statistics` of each channel, named like `light_dark_s0_o2_magnitude_std`."""
    return SPACES[colour_space].measure(
        rgb, lambda plane: texture_statistics(without_seams(fit_to_pyramid(plane / 255)))
    )


def texture_statistics(plane: np.ndarray) -> dict[str, float]:
    """The statistics of a grey picture with values from 0 to 1.

    In the names, `s0` is the finest scale and `s4` the low-pass residual, `o` is an orientation,
    and `lag_1_-2` is an autocorrelation one pixel down and two to the left.
    """
    plane = fit_to_pyramid(plane).astype(np.float32, copy=False)
    mean = float(plane.mean(dtype=np.float64))
    centred = plane - np.float32(mean)
    variance = _mean_product(centred, centred) * plane.size / (plane.size - 1)
    level = Level.of(fft.fft2(centred))
    statistics = {"mean": mean, "variance": variance, "min": plane.min(), "max": plane.max()}
    statistics.update(_shape(centred, variance), highpass_variance=level.finer_variance())
    for scale in range(SCALES + 1):
        found = dict(_of_reconstruction(level.reconstruction(), variance))
        if scale < SCALES:
            coarser = level.coarser()
            found.update(_of_bands(level, coarser if scale + 1 < SCALES else None))
            level = coarser
        statistics.update((f"s{scale}_{name}", value) for name, value in found.items())
    return {name: float(value) for name, value in statistics.items()}


def fit_to_pyramid(plane: np.ndarray) -> np.ndarray:
    """Trim each side evenly to a multiple of `STEP`, or mirror it up to `SMALLEST`."""
    for axis, size in enumerate(plane.shape):
        if size < SMALLEST:
            padding = [(0, SMALLEST - size) if other == axis else (0, 0) for other in range(2)]
            plane = np.pad(plane, padding, "symmetric")
    (height, top), (width, left) = ((size - size % STEP, size % STEP // 2) for size in plane.shape)
    return np.ascontiguousarray(plane[top : top + height, left : left + width])


def without_seams(plane: np.ndarray) -> np.ndarray:
    """Moisan's periodic component: `plane`, less the smoothest image with the same edge jumps.

    The pyramid wraps round, so it would take uneven light for a strong vein along the edges.
    """
    height, width = plane.shape
    down, across = fft.fftfreq(height)[:, None], fft.rfftfreq(width)
    turn_down, turn_across = (
        (1 - np.exp(2j * np.pi * frequency)).astype(np.complex64) for frequency in (down, across)
    )
    jumps = turn_down * fft.rfft(plane[-1] - plane[0])
    jumps += turn_across * fft.fft(plane[:, -1] - plane[:, 0])[:, None]
    laplacian = -2 * (turn_down.real + turn_across.real)
    laplacian[0, 0] = 1
    return plane - fft.irfft2(jumps / laplacian, plane.shape)


def _shape(centred: np.ndarray, variance: float, least: float = 0.0) -> Statistics:
    """Skew and kurtosis; those of a normal distribution where the variance is too small to say."""
    squares = centred * centred
    steady = variance > max(least, _NO_VARIANCE)
    yield "skew", _mean_product(squares, centred) / variance**1.5 if steady else 0.0
    yield "kurtosis", _mean_product(squares, squares) / variance**2 if steady else 3.0


def _of_reconstruction(image: np.ndarray, pixel_variance: float) -> Statistics:
    variance = _mean_product(image, image)
    yield from _spread_and_lags(image, variance, "")
    yield from _shape(image, variance, least=1e-6 * pixel_variance)


def _spread_and_lags(centred: np.ndarray, variance: float, prefix: str) -> Statistics:
    yield f"{prefix}std", variance**0.5
    for (down, right), covariance in zip(_LAGS.tolist(), _autocovariances(centred), strict=True):
        yield f"{prefix}lag_{down}_{right}", covariance / max(variance, _NO_VARIANCE)


class _Signal:
    """A plane, ready to be correlated with others."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = np.ascontiguousarray(values)
        self.variance = _mean_product(self.values, self.values)

    def correlation(self, other: "_Signal") -> float:
        scale = max((self.variance * other.variance) ** 0.5, _NO_VARIANCE)
        return _mean_product(self.values, other.values) / scale


def _of_bands(level: Level, parent: Level | None) -> Statistics:
    shape = level.spectrum.shape
    magnitudes, reals = [], []
    for o in range(ORIENTATIONS):
        band = level.band(o, shape)
        magnitude = _centred_magnitude(band)
        yield from _spread_and_lags(magnitude.values, magnitude.variance, f"o{o}_magnitude_")
        magnitudes.append(magnitude)
        reals.append(_Signal(band.real))
    for o, other in combinations(range(ORIENTATIONS), 2):
        yield f"o{o}_magnitude_with_o{other}", magnitudes[o].correlation(magnitudes[other])
    if parent is None:
        return
    for other in range(ORIENTATIONS):
        band = parent.band(other, shape)
        magnitude = _centred_magnitude(band)
        real, imaginary = map(_Signal, _doubled_phase(band))
        for o in range(ORIENTATIONS):
            yield f"o{o}_magnitude_with_parent_o{other}", magnitudes[o].correlation(magnitude)
            yield f"o{o}_real_with_parent_o{other}_real", reals[o].correlation(real)
            yield f"o{o}_real_with_parent_o{other}_imaginary", reals[o].correlation(imaginary)


def _centred_magnitude(band: np.ndarray) -> _Signal:
    magnitude = np.abs(band)
    magnitude -= magnitude.mean()
    return _Signal(magnitude)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _doubled_phase(band: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Real and imaginary parts of `band` with its phase turning as fast as the next finer one's."""
    real, imaginary = np.empty(band.shape, np.float32), np.empty(band.shape, np.float32)
    for y in range(band.shape[0]):
        for x in range(band.shape[1]):
            a, b = band[y, x].real, band[y, x].imag
            magnitude = np.sqrt(a * a + b * b + np.float32(1e-30))
            real[y, x], imaginary[y, x] = (a * a - b * b) / magnitude, (a + a) * b / magnitude
    return real, imaginary


@numba.njit(cache=True, nogil=True, fastmath=True)
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for at in range(first.size):
        total += first[at] * second[at]
    return float(total)


@numba.njit(cache=True, nogil=True)
def _mean_product(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0  # rows are added in double precision
    for y in range(len(first)):
        total += _dot(first[y], second[y])
    return total / first.size


@numba.njit(cache=True, nogil=True)
def _autocovariances(centred: np.ndarray) -> np.ndarray:
    """At each of `_LAGS`, wrapping round the edges. For so few lags this beats two transforms."""
    height, width = centred.shape
    totals = np.zeros(len(_LAGS))
    wrapped = np.empty(width + 2 * REACH, np.float32)
    for y in range(height):
        for x in range(width):
            wrapped[REACH + x] = centred[y, x]
        for x in range(REACH):
            wrapped[x], wrapped[REACH + width + x] = centred[y, x - REACH], centred[y, x]
        for lag in range(len(_LAGS)):
            down, right = _LAGS[lag]
            totals[lag] += _dot(centred[y - down], wrapped[REACH + right :])
    return totals / centred.size
