"""report.html of the built-in problems: as a student defends it, and as a browser shows it."""

import base64
import io
import re
import shutil
from html import unescape
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import fastbp
from fastbp import problems
from fastbp.cli import main
from fastbp.reporting import film
from fastbp.reporting.figures import columns, plane
from fastbp.tables.columns import Column
from fastbp.training.replay import milestone_weights, replay
from fastbp.workflows.fitting.effects import Effect
from tests.helpers import smooth_data

PHONE, DESKTOP = {"width": 340, "height": 700}, {"width": 1200, "height": 900}


def table_after(page, words):
    table = re.search(r"<tbody>(.*?)</tbody>", page[page.index(words) :], re.DOTALL)[1]
    return [re.findall("<td>(.*?)</td>", unescape(row)) for row in table.split("</tr>")[:-1]]


def test_a_student_can_work_out_every_loss_from_the_page_and_the_sets(fastbp_command):
    fastbp_command("run mul -M 20 -D 90 -V 30 -G 40 --eta 0.003 --lam 0.01 --epochs 60 --out .")
    page = Path("report.html").read_text(encoding="utf-8")
    rows = np.array(table_after(page, "<h2>Weights"), float)
    w1, b2, w2, b3 = rows[:, 1:3], rows[:, 3], rows[:, 4], float(re.search("b3 = (.*?)<", page)[1])

    def mean_error(name):
        rows = np.loadtxt(name, delimiter=",", skiprows=1)
        return np.mean((np.maximum(0, rows[:, :2] @ w1.T + b2) @ w2 + b3 - rows[:, 2]) ** 2)

    shift, scale = np.array([row[1:] for row in table_after(page, "<th>shift")], float).T
    standardized = [w1 * scale[:2], b2 + w1 @ shift[:2], w2 / scale[2], (b3 - shift[2]) / scale[2]]
    squares = sum(np.sum(part**2) for part in standardized)
    told = [float(row[1]) for row in table_after(page, "<h2>Losses")]
    penalty = 0.01 * squares * scale[2] ** 2
    errors = [mean_error(f"{name}.csv") for name in ("training", "validation", "test")]
    assert told == pytest.approx([errors[0] + penalty, *errors[1:]], rel=1e-9)
    assert penalty > 0.1 * told[0]
    terms = [float(row[1]) for row in table_after(page, "Working out loss (3)")]
    assert terms == pytest.approx([errors[0], 0.01, squares, scale[2] ** 2, told[0]], rel=1e-9)
    listed = np.array(table_after(page, "as training saw them"), float)
    np.testing.assert_allclose(listed[:, 1:], np.column_stack(standardized[:3]), atol=1e-12)
    assert "It uses a linear output.</strong> An output relu cannot be negative" in page


@pytest.mark.parametrize(
    "command", ["mul --epochs 30", "xor --activation tanh --layers 3,3 --optimizer adam --starts 2"]
)
def test_the_options_that_a_run_names_turn_every_departure_off(fastbp_command, command):
    options = re.search("To do without, give (.*)", fastbp_command(f"run {command} --no-plots").out)
    problem = command.split()[0]
    assert "Departs" not in fastbp_command(f"run {problem} --epochs 30 {options[1]} --no-plots").out


@pytest.mark.parametrize(
    "command",
    [
        "xor --layers none --output softmax --starts 2",
        "moons --layers 4,3,2 --dtype float32 --epochs 9 --animate",
        "circles --output linear --hidden 3 --average 2 --epochs 4",
    ],
)
def test_every_network_is_told_whole_and_its_outputs_can_be_repeated(fastbp_command, command):
    printed = fastbp_command(f"run {command} --out .").out
    page, network = Path("report.html").read_text(encoding="utf-8"), fastbp.load("model.json")
    for weight in map(repr, network.theta.tolist()):
        assert weight in printed and weight in page
    again = fastbp_command("predict model.json test.csv --json")
    assert again["outputs"] == np.loadtxt("test.csv", delimiter=",", skiprows=1)[:, -1].tolist()


def test_kept_milestones_are_the_networks_that_training_passes_through():
    x, t = smooth_data(50, 2)
    found = fastbp.search(x, t, hidden=3, eta=0.01, lam=0, starts=3, epochs=700)
    kept = milestone_weights(found.best, None, None)  # with no samples, it cannot train again
    alone = fastbp.train(*found.training, found.validation, **found.best.settings)
    replayed = milestone_weights(alone, *found.training)
    assert {0, 1, 96, 640, found.best.best_epoch, 700} <= kept.keys() == replayed.keys()
    assert all(np.array_equal(kept[epoch], replayed[epoch]) for epoch in kept)
    _, first = next(replay(alone, *found.training))
    assert np.array_equal(alone.network_at(kept[0]).theta, first.theta)


def test_the_sliders_frames_show_the_network_and_its_units_the_right_way_up():
    x, t = smooth_data(80, 2)
    run = fastbp.train(x, t, hidden=3, epochs=40)
    made, box = film.of(run, x, t), plane.box_round(x)

    def last_frame(strip):
        shades = np.asarray(Image.open(io.BytesIO(base64.b64decode(strip))), float)
        side = shades.shape[1]
        across, up = np.meshgrid(np.linspace(*box[0], side), np.linspace(*box[1][::-1], side))
        return shades[-side:].ravel(), np.column_stack([across.ravel(), up.ravel()])

    shades, points = last_frame(made.fit)
    assert np.corrcoef(shades, run.last.forward(points).clip(t.min(), t.max()))[0, 1] > 0.99
    for strip, w, b in zip(made.layers[0].strips, run.last.w1, run.last.b2, strict=True):
        shades, points = last_frame(strip)
        assert np.corrcoef(shades, np.maximum(0, points @ w + b))[0, 1] > 0.98
    assert film.of(fastbp.train(*smooth_data(9, 3), epochs=1), *smooth_data(9, 3)) is None
    sine = problems.sine().training
    assert film.of(fastbp.train(*sine, epochs=1), *sine).frames[-1].epoch == 1


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def report_of(command, folder):
    assert main(["run", *command.split(), "--out", str(folder)]) == 0
    return folder / "report.html"


def views(page):
    """Pictures of the fit, of one hidden unit and of the loss curve."""
    parts = (".panels .square", ".units .square", ".loss")
    return [page.locator(f"#film {part}").first.screenshot() for part in parts]


@pytest.mark.parametrize(
    ("command", "viewport"),
    [("sine --epochs 1000", DESKTOP), ("spirals --epochs 150", PHONE)],
    ids=["one input on a desktop", "two inputs on a phone"],
)
def test_the_slider_in_a_browser(browser, tmp_path, command, viewport):
    report = report_of(command, tmp_path)
    page, faults, requests = browser.new_page(viewport=viewport, offline=True), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    T = fastbp.load(report.with_name("model.json")).settings["best_epoch"]
    assert page.inner_text("output") == f"Epoch {T:,}, which is T"
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    at_T = views(page)
    page.get_by_role("slider").press("Home")
    assert page.inner_text("output") == "Epoch 0"
    assert all(early != late for early, late in zip(views(page), at_T, strict=True))
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("document.querySelector('input').valueAsNumber >= 2")
    assert (faults, requests) == ([], [report.as_uri()])
    assert report.stat().st_size < 800_000


def test_the_page_reads_and_prints_without_scripts(browser, tmp_path):
    report = report_of("xor --starts 16", tmp_path)
    scripted, plain = (browser.new_page(java_script_enabled=on) for on in (True, False))
    for page in (scripted, plain):
        page.emulate_media(media="print")
        page.goto(report.as_uri())
        assert not page.locator("input").is_visible()
    assert plain.inner_text("body") == scripted.inner_text("body")
    assert plain.screenshot() == scripted.screenshot()
    plain.emulate_media(media="screen")
    assert not plain.locator("input").is_visible() and plain.locator("#film img").first.is_visible()


def test_each_of_several_targets_gets_the_columns_that_move_it():
    fields, values = tuple(Column(f"x{c}") for c in range(4)), np.arange(3.0)
    model = SimpleNamespace(columns=fields, targets=("u", "v"), classes=None, outputs=2)
    curves = [Effect(c, values, np.outer(values, [c, 3 - c]), values) for c in range(4)]
    panels = [
        (a.get_ylabel()[-1], a.get_title("left")) for a in columns.effects(model, curves).axes
    ]
    assert panels == [("u", f"x{c}") for c in (1, 2, 3)] + [("v", f"x{c}") for c in (0, 1, 2)]
