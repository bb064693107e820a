"""The papers' methods against the fastest peers found."""

import warnings
from importlib.util import find_spec

import cv2
import numpy as np
from harness import data, race, stone, threads
from skimage.feature import blob_log, graycomatrix
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale

from marble_line.grading.classifiers.mlp import AdaptiveRateMLP
from marble_line.grading.data.dataset import load_dataset
from marble_line.vision.features.blobs import find_blobs, reliefs
from marble_line.vision.features.colour_spaces import SPACES
from marble_line.vision.features.scale_space import SIGMAS, sharpened_image
from marble_line.vision.features.sdh import sdh_features
from marble_line.vision.features.wavelets import fit_to_pyramid, texture_statistics

SMALL, ODD, SLAB, HUGE = (256, 256), (701, 997), (1333, 2000), (4000, 6000)


def rows():
    with threads(1):
        yield from sdh_rows()
        yield from blob_rows()
        yield from wavelet_rows()
        yield network_row()
    yield from scaling_rows()


def named(work, size):
    return f"{work}, {size[1]}x{size[0]}"


def light(size):
    return SPACES["opponent"].finest_scale(stone(*size), 0)


def kl_planes(rgb):
    weights = [[1 / 3, 1 / 3, 1 / 3, 0], [0.5, 0, -0.5, 127.5], [-0.25, 0.5, -0.25, 127.5]]
    return cv2.split(cv2.transform(rgb, np.array(weights)))


def by_calchist(rgb):
    for p in kl_planes(rgb):
        for pair in (
            [p[:, :-1], p[:, 1:]],
            [p[:-1], p[1:]],
            [p[:-1, :-1], p[1:, 1:]],
            [p[:-1, 1:], p[1:, :-1]],
        ):
            cv2.calcHist(pair, [0, 1], None, [256, 256], [0, 256, 0, 256])


def by_graycomatrix(rgb):
    for plane in kl_planes(rgb):
        graycomatrix(plane, [1], np.arange(4) * np.pi / 4)


def sdh_rows():
    for size in SMALL, ODD, SLAB, HUGE:
        rgb = stone(*size)
        for name, peer in ("cv2.calcHist", by_calchist), ("graycomatrix", by_graycomatrix):
            yield race(
                named("SDH features", size),
                lambda rgb=rgb: sdh_features(rgb, "kl"),
                name,
                lambda rgb=rgb, peer=peer: peer(rgb),
                repeats=3 if size == HUGE else 15,
                note="the peer only converts colour and counts pairs",
            )


def scaling_rows():
    def sdh_on(count, rgb):
        cv2.setNumThreads(count)
        sdh_features(rgb, "kl")

    for size in ODD, SLAB, HUGE:
        rgb = stone(*size)
        with threads(2):
            yield race(
                named("SDH features on two threads", size),
                lambda rgb=rgb: sdh_on(2, rgb),
                "ours on one",
                lambda rgb=rgb: sdh_on(1, rgb),
                repeats=15,
            )


def by_blob_log(plane):
    """Dark blobs only, at a threshold that finds about as many as we do."""
    return blob_log(-plane, SIGMAS[0], SIGMAS[-1], len(SIGMAS), threshold=8, log_scale=True)


def both_kinds_of_blob(plane):
    dark, bright, grain = reliefs(plane)
    return find_blobs(dark, grain), find_blobs(bright, grain)


def blob_rows():
    for size in SMALL, ODD, SLAB:
        plane = light(size)
        for work, ours in (
            ("Blob scale space", sharpened_image),
            ("Blobs measured", both_kinds_of_blob),
        ):
            yield race(
                named(work, size),
                lambda plane=plane, ours=ours: ours(plane),
                "blob_log",
                lambda plane=plane: by_blob_log(plane),
                repeats=3,
            )
    plane = light(HUGE)
    yield race(named("Blob scale space", HUGE), lambda: sharpened_image(plane), repeats=1)


def by_plenoptic(plane):
    """Its filters are built, and it is warmed up, before the clock starts."""
    import plenoptic
    import torch

    torch.set_num_threads(1)
    image = torch.as_tensor(fit_to_pyramid(plane))[None, None]
    model = torch.no_grad()(plenoptic.models.PortillaSimoncelli(image.shape[-2:]).forward)
    model(image)
    return lambda: model(image)


def wavelet_rows():
    for size in SMALL, ODD, SLAB, HUGE:
        plane = light(size) / 255
        has_peer = find_spec("plenoptic") and size != HUGE
        yield race(
            named("Wavelet statistics", size),
            lambda plane=plane: texture_statistics(plane),
            *(("plenoptic", by_plenoptic(plane)) if has_peer else ()),
            repeats=1 if size == HUGE else 3,
        )


def network_row(folds_timed=15):
    samples = load_dataset(data() / "ddom")
    samples = [samples[at] for at in np.linspace(0, len(samples) - 1, 75).astype(int)]
    features = [list(sdh_features(sample.read()).values()) for sample in samples]
    slabs, grades = PCA(10).fit_transform(scale(features)), np.array([s.grade for s in samples])

    def leave_one_out(classifier):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            for left_out in range(0, 75, 75 // folds_timed):
                rest = np.arange(75) != left_out
                clone(classifier).fit(slabs[rest], grades[rest]).predict(slabs[~rest])

    peer = MLPClassifier((6,), "tanh", solver="sgd", max_iter=3000, n_iter_no_change=3000)
    peer.set_params(learning_rate_init=0.01, momentum=0, shuffle=False, alpha=0, random_state=0)
    row = race(
        "Leave-one-out, 75 slabs, 10 repeats",
        lambda: leave_one_out(AdaptiveRateMLP(goal=0)),
        "MLPClassifier",
        lambda: leave_one_out(peer),
        repeats=1,
        note=f"{folds_timed} of the 750 fits of 3000 epochs are timed, and scaled up",
    )
    row.ours *= 750 / folds_timed
    row.peer *= 750 / folds_timed
    return row
