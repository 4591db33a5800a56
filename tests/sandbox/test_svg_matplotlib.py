"""The SVG-only matplotlib, run natively beside the real one."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pytest
from matplotlib import _path as real
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D, Bbox

from support.plots import SVG, texts
from tabcall_web.sandbox import add_sandbox, page
from tabcall_web.sandbox.svg_matplotlib import paths

LOCK = Path(__file__).parents[2] / "web/node_modules/pyodide/pyodide-lock.json"

PLOTS = {
    "bar": "plt.bar_label(plt.bar(['a', 'b'], [3, 7], yerr=1, hatch='/')); plt.title('Fruit', weight='bold')",
    "barh": "plt.barh(['long name', 'b'], [3, -7]); plt.xticks(rotation=45)",
    "line": "plt.plot(x, np.sin(x), 'o--', [1, 2, np.nan, 4, 5]); plt.legend(['a', 'b']); plt.grid()",
    "scatter": "plt.scatter(x, x**2, c=x, s=x * 9); plt.colorbar()",
    "histogram": "plt.hist(np.sin(x))",
    "pie": "plt.pie([1, 2, 3], labels=list('abc'), autopct='%1.1f%%', shadow=True)",
    "box": "plt.boxplot([x, x**2])",
    "fill": "plt.fill_between(x, x, x**2); plt.axhline(3)",
    "powers": "plt.semilogy(x, 10**x)",
    "log": "plt.loglog(x, x**3); plt.xlabel(r'$\\sqrt{\\alpha^2} + \\frac{1}{2}$')",
    "contour": "plt.clabel(plt.contour(np.outer(x, x)))",
    "mesh": "plt.pcolormesh(np.outer(x, x))",
    "polar": "plt.polar(x, x)",
    "dates": "plt.plot(np.arange('2020-01', '2020-06', dtype='datetime64[M]'), range(5))",
    "arrow": "plt.plot(x); plt.annotate('here', (5, 2), (9, 1), arrowprops={'arrowstyle': '->'})",
    "subplots": "plt.subplots(2, 2)[1][0, 0].step(x, x); plt.tight_layout()",
    "surface": "plt.axes(projection='3d').plot_surface(*np.meshgrid(x, x), np.outer(x, x))",
    "agg": "matplotlib.use('Agg'); plt.stem(x); plt.tight_layout(); plt.show()",
}
MISSING = {
    "imshow": "plt.imshow(np.eye(3))",
    "PNG": "plt.plot(x); plt.savefig('plot.png')",
    "PDF": "plt.plot(x); plt.savefig('plot.pdf')",
    "Constrained layout": "plt.subplots(layout='constrained')",
    "Triangulation": "plt.triplot(x, np.sin(x))",
    "Pillow": "from PIL import Image; Image.new('L', (1, 1))",
}
OUTLINES = "plt.title('Größe 8%'); plt.savefig('title.svg'); plt.close(); print(open('title.svg').read())"
SCRIPT = """
import json, runpy, sys
runner = runpy.run_path(sys.argv[1])["Runner"]()
setup = runner.run("import matplotlib, matplotlib.pyplot as plt, numpy as np; x = np.linspace(1, 6, 12)", 100)
assert not setup["error"], setup["error"]
print(json.dumps({name: runner.run(code, 10**6) for name, code in json.load(sys.stdin).items()}))
"""


def draw(snippets, folder):
    """Run each snippet with whatever packages `folder` holds in front of the installed ones."""
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", SCRIPT, Path(page.__file__).with_name("runner.py")],
        input=json.dumps(snippets).encode(),
        cwd=folder,
        env=os.environ | {"MPLCONFIGDIR": str(folder), "MPL_IGNORE_SYSTEM_FONTS": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("svg-only")
    add_sandbox(folder, lock=LOCK, version="unused")
    ZipFile(next(folder.glob("*svg-only.zip"))).extractall(folder)
    return draw({"outlines": OUTLINES} | MISSING | PLOTS, folder)


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    return draw({"outlines": OUTLINES} | PLOTS, tmp_path_factory.mktemp("real"))


def size(svg):
    return [float(number) for number in ElementTree.fromstring(svg).get("viewBox").split()]


@pytest.mark.parametrize("kind", PLOTS)
def test_a_plot_has_the_words_and_size_of_the_real_one(ours, theirs, kind):
    assert (ours[kind]["error"], ours[kind]["output"]) == (None, theirs[kind]["output"])
    [figure], [expected] = ours[kind]["figures"], theirs[kind]["figures"]
    assert texts(figure) == texts(expected)
    assert size(figure) == pytest.approx(size(expected), abs=3)


def test_a_saved_file_has_the_real_letter_shapes(ours, theirs):
    def extents(result):
        letters = [
            p for p in ElementTree.fromstring(result["output"]).iter(f"{SVG}path") if p.get("transform")
        ]
        numbers = {p.get("id"): np.array(re.findall(r"-?[\d.]+", p.get("d", "")), float) for p in letters}
        return {name: np.ptp(n.reshape(-1, 2), axis=0).tolist() for name, n in numbers.items() if n.size}

    expected = extents(theirs["outlines"])
    assert len(expected) > 10
    assert extents(ours["outlines"]) == {name: pytest.approx(box, abs=3) for name, box in expected.items()}


@pytest.mark.parametrize("feature", MISSING)
def test_what_is_missing_is_named(ours, feature):
    assert re.search(rf"{feature}.* is not available", ours[feature]["error"])


@pytest.mark.parametrize("seed", range(20))
def test_geometry_agrees_with_the_compiled_module(seed):
    rng = np.random.default_rng(seed)
    outline, points = Outline(rng.normal(size=(5, 2))), rng.normal(size=(50, 2))
    boxes, move = rng.normal(size=(9, 2, 2)), Affine2D().rotate(rng.random()).translate(*rng.random(2))
    for name, arguments in [
        ("affine_transform", (points, move.get_matrix())),
        ("points_in_path", (points, 0, outline, move)),
        ("count_bboxes_overlapping_bbox", (Bbox(boxes[0]), boxes[1:])),
        *(("path_intersects_rectangle", (outline, *box.ravel(), bool(seed % 2))) for box in boxes),
    ]:
        np.testing.assert_allclose(
            getattr(paths, name)(*arguments), getattr(real, name)(*arguments), err_msg=name
        )
    collection = (move, [outline], np.array([move.get_matrix()]), points, move)
    np.testing.assert_allclose(
        np.vstack(paths.get_path_collection_extents(*collection)),
        np.vstack(real.get_path_collection_extents(*collection)),
    )
    points[rng.random(50) < 0.2] = np.nan
    line = (Outline(points), move, None, False, None, 6, [b"M", b"L", b"Q", b"C", b"z"], False)
    assert strokes(paths.convert_to_string(*line)) == strokes(real.convert_to_string(*line))


def strokes(path_data):
    return [word if word.isalpha() else float(word) for word in path_data.split()]
