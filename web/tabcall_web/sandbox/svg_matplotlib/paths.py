"""Stands in for the C module `matplotlib._path`, with what drawing to SVG needs.

Paths are not clipped, snapped or simplified: an SVG viewer does without.
"""

from collections.abc import Iterator
from itertools import cycle, islice
from math import comb, isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Segment = tuple[int, list[list[float]]]

STOP, MOVE, LINE, QUADRATIC, CUBIC, CLOSE = 0, 1, 2, 3, 4, 79
POINTS = {MOVE: 1, LINE: 1, QUADRATIC: 2, CUBIC: 3, CLOSE: 1}
CURVE_STEPS = np.linspace(0, 1, 9)[1:, None]


def __getattr__(name: str) -> Any:
    raise AttributeError(f"{name} is not available in this SVG-only matplotlib.")


def _matrix(transform: Any) -> Points:
    return np.eye(3) if transform is None else np.asarray(transform, dtype=float)


def affine_transform(points: Any, transform: Any) -> Points:
    matrix = _matrix(transform)
    with np.errstate(invalid="ignore"):
        moved: Points = np.asarray(points, dtype=float) @ matrix[:2, :2].T + matrix[:2, 2]
    return moved


def _segments(path: Any, transform: Any) -> Iterator[Segment]:
    """Each drawing command with its points. The pen is lifted over points that are not finite."""
    vertices = affine_transform(path.vertices, transform).tolist()
    codes = [MOVE] + [LINE] * len(vertices) if path.codes is None else path.codes.tolist()
    index, lifted, broken = 0, True, False
    while index < len(vertices) and (code := codes[index]) != STOP:
        points = vertices[index : index + POINTS[code]]
        index += POINTS[code]
        if code == CLOSE:
            if not (broken or lifted):
                yield code, points
        elif not all(isfinite(x) and isfinite(y) for x, y in points):
            lifted = broken = True
        else:
            yield (MOVE, points[-1:]) if lifted else (code, points)
            lifted, broken = False, broken and code != MOVE


def _polylines(path: Any, transform: Any) -> list[Points]:
    lines: list[list[list[float]]] = []
    for code, points in _segments(path, transform):
        if code == MOVE:
            lines.append(points)
        elif code == CLOSE:
            lines[-1].append(lines[-1][0])
        elif code == LINE:
            lines[-1] += points
        else:
            controls, n, t = np.array([lines[-1][-1], *points]), len(points), CURVE_STEPS
            weights = np.hstack([comb(n, k) * t**k * (1 - t) ** (n - k) for k in range(n + 1)])
            lines[-1] += (weights @ controls).tolist()
    return [np.array(line) for line in lines]


def cleanup_path(path: Any, transform: Any, *options: Any) -> tuple[Points, NDArray[np.uint8]]:
    *_, keep_curves, _sketch = options
    if keep_curves:
        steps = [(code, point) for code, points in _segments(path, transform) for point in points]
    else:
        lines = _polylines(path, transform)
        steps = [(LINE if index else MOVE, point) for line in lines for index, point in enumerate(line)]
    codes, vertices = zip(*steps, (STOP, [0.0, 0.0]), strict=True)
    return np.array(vertices), np.array(codes, dtype=np.uint8)


def convert_to_string(path: Any, transform: Any, *options: Any) -> bytes:
    *_, precision, letters, _postfix = options
    words = dict(zip(POINTS, (letter.decode() for letter in letters), strict=True))
    lines = []
    for code, points in _segments(path, transform):
        numbers = [] if code == CLOSE else [f"{n:.{precision}f}" for point in points for n in point]
        lines.append(" ".join([words[code], *numbers]) + "\n")
    return "".join(lines).encode()


def convert_path_to_polygons(
    path: Any, transform: Any, _w: float, _h: float, closed_only: bool
) -> list[Points]:
    lines = _polylines(path, transform)
    if not closed_only:
        return lines
    return [
        line if (line[0] == line[-1]).all() else np.vstack([line, line[:1]])
        for line in lines
        if len(line) > 2
    ]


def get_path_collection_extents(
    master: Any, paths: list[Any], transforms: Any, offsets: Any, offset_transform: Any
) -> tuple[Points, Points]:
    """The corners of the box around all the paths, and their least positive x and y."""
    outlines = [
        np.reshape([p for code, points in _segments(path, None) if code != CLOSE for p in points], (-1, 2))
        for path in paths
    ]
    matrices = transforms if np.size(transforms) else [master]
    shifts = affine_transform(offsets, offset_transform) if np.size(offsets) else np.zeros((1, 2))
    placed = islice(zip(cycle(outlines), cycle(matrices), cycle(shifts)), max(len(paths), len(shifts)))
    points = np.vstack([affine_transform(outline, matrix) + shift for outline, matrix, shift in placed])
    points = points[np.isfinite(points).all(axis=1)]
    corners = np.array([points.min(axis=0, initial=np.inf), points.max(axis=0, initial=-np.inf)])
    return corners, points.min(axis=0, initial=np.inf, where=points > 0)


def points_in_path(points: Any, _radius: float, path: Any, transform: Any) -> NDArray[np.bool_]:
    x, y = np.asarray(points, dtype=float).T
    inside = np.zeros(len(x), dtype=bool)
    for line in _polylines(path, transform):
        odd = np.zeros_like(inside)
        for (x0, y0), (x1, y1) in zip(line, np.roll(line, 1, axis=0), strict=True):
            if y0 != y1:
                odd ^= ((y0 >= y) != (y1 >= y)) & (x <= x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        inside |= odd
    return inside


def point_in_path(x: float, y: float, radius: float, path: Any, transform: Any) -> bool:
    return bool(points_in_path([(x, y)], radius, path, transform)[0])


def path_intersects_rectangle(path: Any, x0: float, y0: float, x1: float, y1: float, filled: bool) -> bool:
    centre, half = np.array([x0 + x1, y0 + y1]) / 2, np.abs([x1 - x0, y1 - y0]) / 2
    for line in _polylines(path, None):
        # A segment meets the rectangle unless one of three axes separates them: x, y, or its own normal.
        reach = np.diff(line, axis=0) / 2
        middle = line[:-1] + reach - centre
        overlaps = (np.abs(middle) <= half + np.abs(reach)).all(axis=1)
        across = np.abs(middle[:, 0] * reach[:, 1] - middle[:, 1] * reach[:, 0])
        if (overlaps & (across <= np.abs(reach) @ half[::-1])).any():
            return True
    return filled and point_in_path(centre[0], centre[1], 0, path, None)


def count_bboxes_overlapping_bbox(bbox: Any, bboxes: Any) -> int:
    low, high = np.sort(np.asarray(bbox), axis=0)
    others = np.sort(np.reshape(bboxes, (-1, 2, 2)), axis=1)
    return int(((others[:, 0] < high) & (others[:, 1] > low)).all(axis=1).sum())


def is_sorted_and_has_non_nan(values: Points) -> bool:
    numbers = values[~np.isnan(values)]
    return bool(len(numbers) and (numbers[1:] >= numbers[:-1]).all())
