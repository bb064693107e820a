"""Random pictures of slabs on grounds, each with a mask of the faces, to train the network on."""

from dataclasses import dataclass

import cv2
import numpy as np

from marble_line.sim.rendering.textures import random_walk
from tools.segmentation import materials
from tools.segmentation.materials import any_colour, recoloured

DRAWN = 1500  # stones, and as many grounds
SHIFT = 3  # bits below the pixel, in OpenCV's drawing
CORNERS = np.array([[-1.0, -1.0], [1, -1], [1, 1], [-1, 1]])


@dataclass
class Scene:
    rgb: np.ndarray
    empty: np.ndarray | None  # the same view without the slab
    faces: np.ndarray  # 0 to 255


class Scenes:
    def __init__(self, real_stones, rng):
        self.rng = rng
        self.real = real_stones
        self.stones = [materials.drawn_stone(rng) for _ in range(DRAWN)]
        self.grounds = [materials.drawn_ground(rng) for _ in range(DRAWN)]

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, items):
        return items[self.rng.integers(len(items))]

    def scene(self, columns, rows):
        """Drawn at twice the size and then shrunk, as a photo is."""
        size, rng = np.array([2 * columns, 2 * rows]), self.rng
        if self.chance(0.17):
            return self.photograph(self.bare_stone(size), None, self.blank(size, 255), bent=False)
        ground, unmistakable = self.pick(self.grounds)
        if self.chance(0.08):
            ground = np.full_like(ground, rng.uniform(5, 50) * rng.lognormal(0, 0.06, 3))
        on_line = self.chance(0.3)
        view = self.placement(ground, size)
        rgb, faces, empty = self.sample(ground, view, size), self.blank(size, 0), None
        if on_line:  # a belt has moved on since it was seen empty, and rollers have not
            view[0, 2] += rng.uniform(0, 300) * self.chance(0.6)
            empty = self.sample(ground, view, size)
        self.add_fittings([rgb, empty] if on_line else [rgb], size)
        if on_line and self.chance(0.1):  # it was not empty after all, or is of another place
            self.lay(empty, faces.copy(), self.pose(size), size)
            if self.chance(0.5):
                empty = self.bare_stone(size)
        if not self.chance(0.1 if on_line else 0.2 * unmistakable):
            corners = self.pose(size)
            stone = self.stone_unlike(rgb)
            if self.chance(0.14):  # a glazed tile of one colour
                glaze = rng.integers(40, 256, 3) if self.chance(0.6) else any_colour(rng, 0.3)
                stone = np.full((8, 8, 3), glaze, np.uint8)
            elif on_line and self.chance(0.08):  # only the empty belt can show it
                stone = np.rot90(ground, rng.integers(4))
            for neighbour in self.neighbours(corners, size):
                self.lay(rgb, faces, neighbour, size, stone if self.chance(0.7) else None)
            self.lay(rgb, faces, corners, size, stone)
        return self.photograph(rgb, empty, faces, bent=self.chance(0.6))

    @staticmethod
    def blank(size, level):
        return np.full(size[::-1], level, np.uint8)

    def stone(self):
        if self.chance(0.6):
            stone = self.pick(self.stones)
        else:
            stone = self.pick(self.real[self.rng.choice(3, p=[0.55, 0.38, 0.07])])
        return recoloured(self.rng, stone) if self.chance(0.3) else stone

    def stone_unlike(self, ground):
        """Now and then, stone of nearly the ground's colour."""
        stone = self.stone()
        if self.chance(0.12):
            apart = self.rng.choice([-1, 1]) * self.rng.uniform(6, 30) + self.rng.normal(0, 3, 3)
            shift = np.subtract(cv2.mean(ground), cv2.mean(stone))[:3] + apart
            return cv2.transform(stone, np.column_stack([np.eye(3), shift]))
        return stone

    def bare_stone(self, size):
        """Not dark and plain, since that is how an empty belt looks."""
        stone = self.stone()
        while (levels := stone[::9, ::9]).mean() < 55 and np.ptp(levels[..., 1]) < 25:
            stone = self.stone()
        if self.chance(0.6):
            stone = np.rot90(stone[:: self.pick([1, -1])], self.rng.integers(4))
            rgb = cv2.resize(stone, size)
        else:
            rgb = self.sample(stone, self.placement(stone, size), size)
        if self.chance(0.2):
            self.add_cracks(rgb, self.blank(size, 255), size)
        if self.chance(0.08):  # a broad band of another mineral, which no saw has cut
            line = random_walk(self.rng, np.zeros(2), self.rng.uniform(0, 7), 400, 0.12, 0.2)
            line += self.rng.random(2) * size - line[200]
            colour, width = (
                any_colour(self.rng).tolist(),
                int(self.rng.integers(4, size.min() // 4)),
            )
            cv2.polylines(rgb, [np.int32(line)], False, colour, width, cv2.LINE_AA)
        return rgb

    def placement(self, texture, size):
        """A map from the picture to a texture, at any scale and usually square to its axes."""
        turn = self.rng.integers(4) * 90 + self.rng.normal(0, 2 if self.chance(0.7) else 40)
        zoom = len(texture) / size.max() * self.rng.uniform(0.5, 1.5)
        view = cv2.getRotationMatrix2D(size / 2, turn, zoom)
        view[:, 2] += np.array(texture.shape[1::-1]) * self.rng.uniform(0.4, 0.6, 2) - size / 2
        return view

    @staticmethod
    def sample(texture, view, size):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(texture, view, size, flags=flags, borderMode=cv2.BORDER_REFLECT)

    def add_fittings(self, pictures, size):
        """Rails, the floor beside the belt, cables, bolts and patches: none of them is a slab."""
        rng = self.rng
        if self.chance(0.35):
            axis = rng.integers(2)
            for side in (0, 1)[: rng.integers(1, 3)]:
                for depth in np.sort(rng.uniform(0.01, 0.2, rng.integers(1, 4)))[::-1]:
                    band = (CORNERS + 1) / 2
                    band[:, axis] *= depth + rng.normal(0, 0.008, 4)
                    band[:, axis] = 1 - band[:, axis] if side else band[:, axis]
                    colour = any_colour(rng, 0.25).tolist()
                    for picture in pictures:
                        cv2.fillPoly(picture, [np.int32(band * size)], colour, cv2.LINE_AA)
        for _ in range(rng.integers(1, 9) * self.chance(0.45)):
            at, colour = rng.uniform(0, 1, 2) * size, any_colour(rng, 0.4).tolist()
            width = max(int(size.min() * rng.uniform(0.004, 0.03)), 1)
            cable = random_walk(rng, at, rng.uniform(0, 7), rng.integers(2, 70), 0.08, 0)
            box = at + CORNERS * rng.uniform(0.01, 0.07, 2) * size + rng.normal(0, 1, (4, 2))
            is_cable = self.chance(0.5)
            for picture in pictures:
                if is_cable:
                    cv2.polylines(picture, [np.int32(cable)], False, colour, width, cv2.LINE_AA)
                else:
                    cv2.fillPoly(picture, [np.int32(box)], colour, cv2.LINE_AA)

    def pose(self, size):
        """The corners of a slab: tight in the frame, running out of it, or anywhere."""
        rng, kind = self.rng, self.rng.random()
        if kind < 0.4:
            if kind < 0.18:
                margins = rng.uniform(0.005, 0.03) * rng.uniform(0.8, 1.3, 4)
            else:
                margins = rng.uniform(-0.1, 0.2, 4)
                margins[rng.integers(4)] = rng.uniform(0.03, 0.3)
            (left, top), (right, bottom) = margins[:2] * size, (1 - margins[2:]) * size
            corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
            return corners + rng.normal(0, 0.12 * np.abs(margins).mean() * size.min(), (4, 2))
        turn = rng.normal(0, 0.05) if self.chance(0.5) else rng.uniform(0, np.pi)
        half = rng.uniform(0.09, 0.46, 2) * (size if abs(turn) < 0.2 else size.min())
        spin = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
        corners = CORNERS * half @ spin + size * rng.normal(0.5, 0.06, 2)
        return corners + rng.normal(0, 0.06 * half.min() * self.chance(0.4), (4, 2))

    def neighbours(self, corners, size):
        steps = [corners[1] - corners[0], corners[3] - corners[0]]
        for step in steps[: self.rng.choice(3, p=[0.75, 0.2, 0.05])]:
            for side in (-1, 1)[: self.rng.integers(1, 3)]:
                gap = size.max() * self.rng.uniform(0.012, 0.2) / np.hypot(*step)
                yield corners + side * step * (1 + gap)

    def shape(self, corners, size):
        """The mask of a face: sound, chipped, or a piece that has broken off."""
        rng, mask = self.rng, self.blank(size, 0)

        def fill(points, level):
            cv2.fillPoly(mask, [np.int32(points * 2**SHIFT)], level, cv2.LINE_8, SHIFT)

        fill(corners, 255)
        centre, reach = corners.mean(axis=0), np.hypot(*np.ptp(corners, axis=0))
        for _ in range(rng.choice([1, 1, 2, 3]) * self.chance(0.35)):
            towards = self.pick(corners) - centre + rng.normal(0, 0.15 * reach, 2)
            out = towards / np.hypot(*towards)
            along = np.array([-out[1], out[0]])
            rough = np.cumsum(rng.normal(0, rng.uniform(0.001, 0.012), 60))
            rough += rng.normal(0, 0.3) * np.linspace(-1, 1, 60) ** 2 - rough[30]
            line = np.outer(np.linspace(-1, 1, 60), along) + np.outer(rough, out)
            line = centre + towards * rng.uniform(-0.2, 0.9) + reach * line
            fill(np.vstack([line, line[[-1, 0]] + 2 * reach * out]), 0)
        for _ in range(rng.integers(1, 4) * self.chance(0.2)):
            side, share = rng.integers(4), rng.random() * self.chance(0.7)
            at = corners[side] + share * (corners[side - 1] - corners[side])
            bite = at + rng.normal(0, reach * rng.uniform(0.008, 0.05), (9, 2))
            fill(cv2.convexHull(np.float32(bite))[:, 0], 0)
        return mask

    def lay(self, rgb, faces, corners, size, stone=None):
        rng, mask = self.rng, self.shape(corners, size)
        stone = self.stone() if stone is None else stone
        source = np.roll((CORNERS + 1) / 2 * stone.shape[1::-1], rng.integers(4), axis=0)
        view = cv2.getPerspectiveTransform(np.float32(source), np.float32(corners))
        face = cv2.warpPerspective(stone, view, size, borderMode=cv2.BORDER_REFLECT)

        def moved(by):
            return cv2.warpAffine(mask, np.column_stack([np.eye(2), by]), size, flags=0)

        if self.chance(0.55):
            soft = int(rng.uniform(0, 0.05) * size.max()) + 1
            shadow = cv2.blur(moved(rng.normal(0, 0.018 * size.max(), 2)), (soft, soft))
            light = cv2.convertScaleAbs(shadow, None, -rng.uniform(0.15, 0.75), 255)
            cv2.multiply(rgb, cv2.merge([light] * 3), rgb, 1 / 255)
        if self.chance(0.4):
            side = cv2.convertScaleAbs(face, None, self.pick([rng.uniform(0.3, 0.8)] * 5 + [1.25]))
            if self.chance(0.4):
                side = cv2.blur(recoloured(rng, side), (9, 9))
            below = rng.normal(0, 0.011 * size.max(), 2)
            cv2.copyTo(side, moved(below) | moved(below * 0.66) | moved(below * 0.33), rgb)
        if self.chance(0.25):
            self.add_cracks(face, mask, size)
        if self.chance(0.15):  # a bevel that catches the light, or falls into shade
            rim = cv2.subtract(mask, moved(rng.normal(0, 1.5, 2)))
            cv2.copyTo(cv2.convertScaleAbs(face, None, rng.uniform(0.6, 1.6)), rim, face)
        if self.chance(0.3):
            face = cv2.add(face, self.glare(size))
        cv2.copyTo(face, mask, rgb)
        faces |= mask

    def add_cracks(self, face, mask, size):
        """A slab that is cracked right across is still one slab."""
        rng, (left, top, width, height) = self.rng, cv2.boundingRect(mask)
        for _ in range(rng.integers(1, 4)):
            steps, jitter = size.max() // 2, rng.uniform(0, 0.4)
            line = random_walk(rng, np.zeros(2), rng.uniform(0, 7), steps, 0.04, jitter)
            line += rng.random(2) * (width, height) + (left, top) - line[steps // 2]
            colour = (rng.uniform(0, 0.6) * np.array(cv2.mean(face)[:3])).tolist()
            thickness = 1 + int(rng.random() ** 2 * size.max() / 140)
            cv2.polylines(face, [np.int32(line)], False, colour, thickness, cv2.LINE_AA)

    def glare(self, size):
        rng, spot = self.rng, np.zeros((48, 48), np.float32)
        box = (rng.uniform(4, 44, 2), rng.uniform(2, 22, 2), rng.uniform(0, 180))
        spot = cv2.GaussianBlur(cv2.ellipse(spot, box, 1, -1), (0, 0), rng.uniform(0.6, 5))
        spot = np.uint8(spot * rng.uniform(30, 220) / spot.max())
        return cv2.merge([cv2.resize(spot, size)] * 3)

    def photograph(self, rgb, empty, faces, bent):
        """Through a lens, under uneven light, and with noise."""
        rng, (rows, columns) = self.rng, np.array(faces.shape) // 2
        y, x = np.mgrid[-1:1:17j, -1:1:17j].astype(np.float32)
        away = (x**2 * columns**2 + y**2 * rows**2) / (columns**2 + rows**2)
        if bent:
            barrel = rng.uniform(-0.05, 0.3)
            stretch = (1 + barrel * away) / (1 + barrel * rng.uniform(0.3, 0.9))
            knots = np.dstack([(x * stretch + 1) * columns, (y * stretch + 1) * rows]) - 0.5
            spread = np.diag([8 / columns, 8 / rows, 0])[:2]
            places = self.sample(np.float32(knots), spread, (2 * columns, 2 * rows))
        light = 1 - rng.uniform(0, 0.55) * self.chance(0.6) * away
        light *= np.exp(rng.normal(0, 0.1) * x + rng.normal(0, 0.1) * y + rng.normal(0, 0.13))
        if self.chance(0.12):  # the shadow of a person or a machine
            edge = rng.normal(0, 4) * x + rng.normal(0, 4) * y + rng.normal(0, 2)
            light *= 1 - rng.uniform(0.1, 0.45) * np.clip(edge, 0, 1)
        light = cv2.resize(
            np.float32(light[..., None] * rng.lognormal(0, 0.03, 3)), (columns, rows)
        )
        blur, grain = rng.uniform(0.4, 1.3) * self.chance(0.2), rng.exponential(1.0)
        haze = rng.uniform(-12, 25) * self.chance(0.3)
        glare = self.glare((columns, rows)) if self.chance(0.12) else 0

        if self.chance(0.12):  # a perfect camera
            light, grain = np.float32(1), 0

        def shrunk(picture):
            if bent:
                picture = cv2.remap(picture, places, None, 1, borderMode=cv2.BORDER_REPLICATE)
            return cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA)

        def exposed(picture, gain):
            levels = shrunk(picture) * light * np.float32(gain) + glare + np.float32(haze)
            levels = cv2.GaussianBlur(levels, (0, 0), blur) if blur else levels
            noise = (rng.random((rows, columns, 1), np.float32) - 0.5) * np.float32(3.5 * grain)
            return materials.as_levels(levels + noise)

        drift = rng.lognormal(0, self.pick([0.02, 0.02, 0.25]))
        return Scene(
            exposed(rgb, 1), None if empty is None else exposed(empty, drift), shrunk(faces)
        )
