"""Figures come out the same whatever the user's matplotlib settings, and in any script."""

import io
from pathlib import Path

import matplotlib
import pytest
from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib import font_manager

import fastbp
from fastbp.reporting import figures
from fastbp.reporting.figures import fonts
from tests.helpers import python, smooth_data

HOSTILE = {
    "text.usetex": True, "figure.autolayout": True, "savefig.bbox": "tight", "font.size": 40,
    "savefig.transparent": True, "font.family": "No Such Font", "xtick.color": "white",
    "axes.formatter.use_mathtext": True, "image.origin": "upper", "lines.linewidth": 9,
}  # fmt: skip


def test_a_run_with_a_missing_backend_and_a_hostile_matplotlibrc(fastbp_command):
    fastbp_command("run xor --out plain")
    Path("matplotlibrc").write_text("".join(f"{key}: {value}\n" for key, value in HOSTILE.items()))
    done = python("-m", "fastbp", "run", "xor", "--out", "hostile", env={"MPLBACKEND": "missing"})
    assert "Weights" in done.stdout and not done.stderr
    for name in ("loss.png", "fit.png", "network.png", "search.png"):
        assert Path("hostile", name).read_bytes() == Path("plain", name).read_bytes()


def test_a_callers_backend_still_takes_effect():
    script = (
        "import fastbp.figures, matplotlib, os;"
        "print(os.environ['MPLBACKEND'], matplotlib.get_backend())"
    )
    assert python("-c", script, env={"MPLBACKEND": "svg"}).stdout == "svg svg\n"


def test_a_callers_settings_are_neither_used_nor_changed():
    run = fastbp.train(*smooth_data(30, 2), epochs=3)
    expected = figures.loss(run).png()
    with matplotlib.rc_context(HOSTILE):
        before = dict.copy(matplotlib.rcParams)
        assert figures.loss(run).png() == expected
        figures.loss(run).savefig(io.BytesIO(), format="png", bbox_inches=None)
        assert dict.copy(matplotlib.rcParams) == before


def test_results_are_printed_though_drawing_fails(fastbp_command, monkeypatch):
    monkeypatch.setattr(figures, "fit", lambda *_, **__: 1 / 0)
    printed = fastbp_command("run xor --out xor", status=2)
    assert "Weights" in printed.out
    assert "could not be drawn (ZeroDivisionError" in printed.err
    assert fastbp.load("xor/model.json").status == "finished"


@pytest.fixture
def system_fonts(monkeypatch):
    """The list of this system's font files, which starts empty."""
    paths, bundled = [], matplotlib.get_data_path()
    known = [font for font in font_manager.fontManager.ttflist if font.fname.startswith(bundled)]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", known)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    caches = fonts.family_with, fonts._font, fonts._installed
    for cache in caches:
        cache.cache_clear()
    yield paths
    for cache in caches:
        cache.cache_clear()


def run_on_japanese_names(fastbp_command):
    x, t = smooth_data(30, 1)
    rows = "".join(f"{a},{b}\n" for a, b in zip(x[:, 0], t, strict=True))
    Path("table.csv").write_text("温度 (°C),ねだん\n" + rows, encoding="utf-8")
    notes = fastbp_command("run table.csv --epochs 2 --average 1 --hidden 2 --out out").err
    assert "Glyph" not in notes  # matplotlib's warning that it drew a box
    axes = figures.fit(fastbp.load("out/model.json"), x, t).axes[0]
    return notes, (axes.get_xlabel(), axes.get_ylabel())


def test_a_name_that_no_font_has_gets_a_stand_in(fastbp_command, system_fonts):
    with pytest.warns(fastbp.FastbpWarning, match="no installed font"):
        notes, labels = run_on_japanese_names(fastbp_command)
    assert labels == ("input 1 (°C)", "target")
    assert notes.count("'ねだん', so the figures call it 'target'") == 1


def test_an_installed_font_is_used(fastbp_command, system_fonts):
    font = TTFont(font_manager.findfont("DejaVu Sans"))
    subsetter = subset.Subsetter()
    subsetter.populate(text="A")
    subsetter.subset(font)
    for table in font["cmap"].tables:
        table.cmap = dict.fromkeys(map(ord, "温度ねだん"), "A")
    for record in font["name"].names:
        record.string = "Made Up Gothic"
    font.save("made-up.ttf")
    Path("damaged.ttf").write_text("not a font")
    system_fonts += [str(path.resolve()) for path in Path().glob("*.ttf")]
    notes, labels = run_on_japanese_names(fastbp_command)
    assert labels == ("温度 (°C)", "ねだん") and "font" not in notes
