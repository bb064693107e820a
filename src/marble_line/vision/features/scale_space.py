"""Lindeberg's scale space, and the sharpened image that Dislaire et al. make from it."""

from collections.abc import Iterator

import cv2
import numpy as np

SIGMAS = (1, 2, 4, 8, 16)

_WIDEST_FILTER = 2  # a wider sigma is applied to a halved image instead


def responses(plane: np.ndarray) -> Iterator[np.ndarray]:
    """The scale-normalised Laplacian of Gaussian of a `float32` plane, at each of `SIGMAS`.

    Light blobs come out positive and dark ones negative. A disc of radius r answers most
    strongly at sigma = r / sqrt(2).
    """
    pyramid = [plane]
    for sigma in SIGMAS:
        while sigma / (step := 2 ** (len(pyramid) - 1)) > _WIDEST_FILTER:
            pyramid.append(cv2.pyrDown(pyramid[-1]))
        blur_of_resampling = 2 * (step**2 - 1) / 3  # as a variance, down and up again
        smooth, bend = _kernels((sigma**2 - blur_of_resampling) / step**2)
        bend *= -((sigma / step) ** 2)
        response: np.ndarray = cv2.sepFilter2D(pyramid[-1], -1, bend, smooth)
        response += cv2.sepFilter2D(pyramid[-1], -1, smooth, bend)
        for finer in reversed(pyramid[:-1]):
            response = cv2.pyrUp(response, dstsize=finer.shape[::-1])
        yield response


def covers(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The top and bottom covers: at each pixel, the greatest and least response of any scale."""
    scales = responses(plane)
    top = next(scales)
    bottom = top.copy()
    for response in scales:
        np.maximum(top, response, out=top)
        np.minimum(bottom, response, out=bottom)
    return top, bottom


def sharpened_image(plane: np.ndarray) -> np.ndarray:
    """How far the top cover rises above zero, less how far the bottom one falls below it.

    The background is flat at zero, whatever the lighting, and blobs of every size stand out.
    """
    top, bottom = covers(plane)
    np.maximum(top, 0, out=top)
    top += np.minimum(bottom, 0, out=bottom)
    return top


def _kernels(variance: float) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian, and its second derivative, which gives exactly nothing on an even surface."""
    reach = round(4 * variance**0.5)
    squares = np.arange(-reach, reach + 1) ** 2
    smooth = np.exp(-squares / (2 * variance))
    smooth /= smooth.sum()
    return smooth, smooth * (squares - smooth @ squares) / variance**2
