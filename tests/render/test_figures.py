import io
import itertools
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image
from render.samples import distribution, forest, roc_figure

import rocwise as rw
from rocwise.document import Axis, Figure, Line, Rule
from rocwise.render.figures import draw
from rocwise.render.images import image_bytes

LONG = "Serum neurofilament light chain at admission, second assay (pg/mL) " * 2


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_roc_axes_are_square_and_series_differ_without_colour():
    ax = draw(roc_figure(["a", "b", "c"]))
    ax.figure.canvas.draw()
    assert ax.get_window_extent().width == pytest.approx(ax.get_window_extent().height)
    lines = [line for line in ax.lines if line.get_label()]
    assert len({str(line._unscaled_dash_pattern) for line in lines}) == 3


def test_drawing_twice_takes_the_next_colour_and_extends_the_legend():
    _, ax = pyplot.subplots()
    ax.plot([0, 1], [1, 1], label="mine")
    assert draw(roc_figure(["first"]), ax) is ax
    draw(roc_figure(["second"]), ax)
    assert sorted(legend_texts(ax)) == ["first", "mine", "second"]
    first, second = (line for line in ax.lines if line.get_label() in ("first", "second"))
    assert first.get_color() != second.get_color()
    assert len(pyplot.get_fignums()) == 1


def test_dollars_and_underscores_in_names_are_text():
    name = r"_cost $\bad{$"
    for figure in (roc_figure([name]), distribution(name, {1: name}), forest([name])):
        assert name in image_bytes(figure, "svg").decode()


@pytest.mark.parametrize("power", [0.2, 1, 4])
def test_the_legend_covers_no_curve(power):
    ax = draw(roc_figure([f"marker {i}: AUC 0.750 (0.650 to 0.830)" for i in range(4)], power))
    ax.figure.canvas.draw()
    box = ax.get_legend().get_window_extent()
    for line in ax.lines:
        if line.get_label():
            assert box.count_contains(ax.transData.transform(line.get_xydata())) == 0


@pytest.mark.parametrize(
    "figure",
    [
        roc_figure([LONG, *map(str, range(30))]),
        distribution(LONG, dict.fromkeys(range(1, 6), LONG)),
        forest([f"{LONG}{index}" for index in range(70)]),
    ],
    ids=["legend", "ticks", "forest"],
)
def test_long_and_many_names_are_not_clipped(figure):
    pixels = np.asarray(Image.open(io.BytesIO(image_bytes(figure, "png", 130))).convert("L"))
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    assert border.min() == 255
    assert pixels.min() < 100


def test_category_names_do_not_overlap():
    names = ["definitely normal", "probably normal", "questionable", "probably not", "abnormal"]
    ax = draw(distribution("rating", dict(enumerate(names, 1))))
    ax.figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert not any(left.overlaps(right) for left, right in itertools.pairwise(boxes))


@pytest.mark.parametrize("kind", ["png", "tiff"])
def test_pictures_have_300_dots_to_the_inch(kind):
    image = Image.open(io.BytesIO(image_bytes(roc_figure(), kind)))
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert image.width > 1200
    assert kind == "png" or image.mode == "RGB"


def test_a_pdf_embeds_no_type_3_font():
    content = image_bytes(roc_figure(), "pdf")
    assert content.startswith(b"%PDF")
    assert b"/Type3" not in content


def test_files_ignore_the_users_settings_and_leave_them_alone_on_any_thread():
    expected = image_bytes(roc_figure(), "svg")
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        with ThreadPoolExecutor(3) as pool:
            assert set(pool.map(image_bytes, [roc_figure()] * 3, ["svg"] * 3)) == {expected}
        assert matplotlib.rcParams["font.size"] == 30


def test_files_are_drawn_without_pyplot(pytestconfig):
    code = (
        "import sys; from render.samples import forest; from rocwise.render.images import *;"
        "image_bytes(forest(), 'png'); sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=pytestconfig.rootpath / "tests")


@pytest.mark.parametrize("height", [0.97, 0.985, 1])
def test_the_legend_covers_no_curve_along_the_edge(height):
    x = np.linspace(0, 1, 200)
    line = Line(x, np.full(200, height), "Specificity")
    ax = draw(Figure("a", "", Axis("x", (0, 1)), Axis("y", (0, 1)), [line]))
    ax.figure.canvas.draw()
    box = ax.get_legend().get_window_extent()
    assert box.count_contains(ax.transData.transform(ax.lines[0].get_xydata())) == 0


@pytest.mark.parametrize(("direction", "edge"), [("higher", 0.5), ("lower", 1.5)])
def test_the_cutoff_of_a_graded_score_stands_between_its_bars(direction, edge):
    grades, order = ["neg", "trace", "high"] * 4, ["neg", "trace", "high"]
    study = rw.analyze(
        [0, 1] * 6, {"dipstick": grades}, score_order=order, direction=direction, cutoff="trace"
    )
    figures = {figure.name: figure for figure in study.to_document().figures()}
    assert figures["distribution"].x.ticks[1] == "trace"
    assert figures["distribution"].layers[-1] == Rule(edge, study.curves[0].operating_point.rule)
    assert figures["cutoffs"].layers[-1].x == 1


def test_the_caption_of_a_forest_plot_gives_the_level():
    scores = {"a": [1, 3, 2, 4, 6, 5], "b": [2, 1, 3, 6, 4, 5]}
    _, figure = rw.compare([0, 0, 1, 1, 0, 1], scores, level=0.9).to_document().report_figures()
    assert "90% confidence interval" in figure.caption


def weekly(weeks):
    week = np.repeat(np.arange(weeks), 20)
    truth = np.tile([0, 1], 10 * weeks)
    score = np.random.default_rng(0).normal(truth * np.where(week < 8, 2, 0))
    study = rw.analyze(truth, 1 / (1 + np.exp(-score)), by=week, net_benefit=True)
    return {figure.name: figure for figure in study.to_document().figures()}


def test_twelve_weeks_are_twelve_named_curves():
    figures = weekly(12)
    for name in ("roc", "precision-recall", "net-benefit"):
        names = legend_texts(draw(figures[name]))
        assert sum(not text.startswith("Treat") for text in names) == 12


def test_a_crowd_of_curves_is_drawn_whole():
    figures = weekly(70)
    ax = draw(figures["roc-groups"])
    assert len(ax.collections[0].get_segments()) == 70
    assert legend_texts(ax) == ["Each of 70 curves"]
    assert len(draw(figures["forest"]).collections[0].get_segments()) == 71


def test_a_font_that_matplotlib_has_not_listed_supplies_missing_letters(tmp_path, monkeypatch):
    from fontTools.ttLib import TTFont
    from matplotlib import font_manager

    from rocwise.render import fonts

    # A font of our own, which alone has these code points, stands for one installed lately.
    name = "\U0010ff00\U0010ff01"
    font = TTFont(font_manager.findfont("DejaVu Serif"))
    for table in font["cmap"].tables:
        if table.format == 12:
            table.cmap.update(dict.fromkeys(map(ord, name), "A"))
    for record in font["name"].names:
        record.string = "Latecomer"
    font.save(tmp_path / "late.ttf")
    monkeypatch.setattr(fonts, "_font_files", lambda: [str(tmp_path / "late.ttf")])
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        for figure in (roc_figure([name]), distribution(name, {1: name}), forest([name])):
            draw(figure).figure.canvas.draw()
            assert b"Latecomer" in image_bytes(figure, "pdf")
