"""The complex steerable pyramid of Portilla and Simoncelli, built in the frequency domain."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import fft

ORIENTATIONS = 4

# Makes the squares of the oriented filters, which go as a cosine cubed, sum to a constant.
_ANGULAR_GAIN = 2 * np.sqrt(0.8)


@dataclass(frozen=True)
class Level:
    """One scale. Values grow fourfold from level to level, as in the reference code."""

    spectrum: np.ndarray  # of the zero-mean image, cropped to this scale, as `fft2` orders it
    lowpass: np.ndarray  # the gain that keeps this scale and all coarser ones
    bandpass: np.ndarray  # the gain that keeps this scale alone

    @classmethod
    def of(cls, spectrum: np.ndarray) -> "Level":
        """Make the level of a picture's spectrum."""
        rows, columns = (fft.fftfreq(n, 0.5).astype(np.float32) ** 2 for n in spectrum.shape)
        octave = np.log2(np.maximum(rows[:, None] + columns, np.float32(1e-6))) / 2  # 0: Nyquist
        quarter_turn = np.float32(np.pi / 2)
        lowpass = np.sin(quarter_turn * np.clip(-octave, 0, 1))
        return cls(spectrum, lowpass, lowpass * np.sin(quarter_turn * np.clip(octave + 2, 0, 1)))

    def coarser(self) -> "Level":
        """The next level, at half the resolution."""
        height, width = self.spectrum.shape
        return Level.of(_resized(self.spectrum, (height // 2, width // 2)))

    def band(self, orientation: int, shape: tuple[int, ...]) -> np.ndarray:
        """The complex response to one orientation, sampled on a grid of `shape`."""
        spectrum = _oriented(self.spectrum, self.bandpass, np.pi * orientation / ORIENTATIONS)
        if shape != spectrum.shape:
            spectrum = _resized(spectrum, shape)
        return fft.ifft2(spectrum, overwrite_x=True)

    def reconstruction(self) -> np.ndarray:
        """The image as rebuilt from this scale and all coarser ones."""
        half = np.s_[:, : self.spectrum.shape[1] // 2 + 1]
        return fft.irfft2(self.spectrum[half] * self.lowpass[half] ** 2, self.spectrum.shape)

    def finer_variance(self) -> float:
        """The variance of what is too fine for this scale."""
        power = (self.spectrum.real**2 + self.spectrum.imag**2) * (1 - self.lowpass**2)
        return float(power.sum()) / power.size**2


def _resized(spectrum: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Drop the highest frequencies, or add empty ones."""
    resized = np.zeros(shape, spectrum.dtype)
    height, width = np.minimum(shape, spectrum.shape)
    for rows in slice((height + 1) // 2), slice(-(height // 2), None):
        for columns in slice((width + 1) // 2), slice(-(width // 2), None):
            resized[rows, columns] = spectrum[rows, columns]
    return resized


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _oriented(spectrum: np.ndarray, bandpass: np.ndarray, angle: float) -> np.ndarray:
    """Keep the half of the band that faces `angle`."""
    height, width = spectrum.shape
    across = (((np.arange(width) + width // 2) % width - width // 2) / width).astype(np.float32)
    zero, tiny, full = np.float32(0), np.float32(1e-12), np.float32(_ANGULAR_GAIN)
    sine, cosine = np.float32(np.sin(angle)), np.float32(np.cos(angle))
    band = np.empty_like(spectrum)
    for y in range(height):
        down = np.float32(((y + height // 2) % height - height // 2) / height)
        for x in range(width):
            radius = np.sqrt(across[x] * across[x] + down * down + tiny)
            facing = max(across[x] * cosine + down * sine, zero) / radius
            gain = full * facing * facing * facing * bandpass[y, x]
            band[y, x] = complex(-gain * spectrum[y, x].imag, gain * spectrum[y, x].real)
    return band
