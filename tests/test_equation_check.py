"""`fastbp check` names the equation that a change has broken, and no other."""

import types

import pytest

from fastbp.engines import edits
from fastbp.model import equation_check
from fastbp.model.equation_check import entries, passes

# Where the check finds each file's code.
HOMES = {
    "loops.py": (passes, "loops"), "layers.py": (passes, "layers"),
    "activations.py": (entries, "ACTIVATIONS"), "losses.py": (entries, "LOSSES"),
    "optimizers.py": (entries, "optimizers"),
}  # fmt: skip
CHANGES = {
    "loops.py": [
        ("total = b2[j]", "total = -b2[j]", "(1), (12)"),
        ("if_negative(u, 0.0, u)", "if_negative(u, 0.1 * u, u)", "(1), (8), (9), (10), (11), (12)"),
        ("o2 = b3[0]", "o2 = 0.0", "(2), (9)"),
        ("(y - t) * (y - t)", "0.5 * (y - t) * (y - t)", "(4), (8), (9), (10), (11), (12)"),
        ("for d in range(len(t))", "for d in range(1, len(t))", "(3), (5), (6)"),
        ("weight - eta", "weight + eta", "(7)"),
        ("range(first, last)", "range(first, first + 1)", "(7)"),
        ("lam, last - first)", "lam, B)", "(7)"),
        ("eta * schedule(job, epoch)", "eta", "(7)"),
        ("sample_at(job, epoch, position)", "position", "(7)"),
        ("        record(job, epoch, theta)", "        pass", "(7)"),
        ("delta * h", "delta * o1[j]", "(8)"),
        ("grad.b3[0] += delta", "grad.b3[0] = delta", "(9)"),
        ("delta_j * x[d, i]", "delta_j * x[d, 0]", "(10), (11)"),
        ("grad.b2[j] += delta_j", "grad.b2[j] += delta", "(12)"),
        ("relu(o1[j], delta *", "relu(h, delta *", "(10), (11), (12)"),
        ("relu(o2, delta) if", "relu(t, delta) if", "(8), (9), (10), (11), (12)"),
        ("o2 += w2[j] * h", "o2 = h * w2[j] + o2", ""),
    ],
    "layers.py": [
        ("total = b[j]", "total = 0.0", "(13)"),
        ("f.activation(total)", "f.activation(total) + 0.01", "(14)"),
        ("f.output(o[L], h[L], sizes[L])", "h[L] = o[L]", "(15), (17)"),
        ("weight[d] * errors[k]", "errors[k]", "(16)"),
        ("weight * f.delta", "f.delta", "(17)"),
        ("f.slope(o[l - 1, i], h", "f.slope(h[l - 1, i], h", "(18)"),
        ("if l > 1:", "if l > 2:", "(18)"),
        ("delta[l, j] * h[l - 1, i]", "delta[l, j] * o[l - 1, i]", "(19)"),
        ("grad_b[j] += delta", "grad_b[j] -= delta", "(20)"),
        ("samples * 2.0 * lam", "samples * lam", "(19), (20)"),
        ("weight - eta", "weight + eta", "(7)"),
        ("weight[d], units)", "weight[position], units)", "(7)"),
    ],
    "activations.py": [
        ("LEAK = 0.01", "LEAK = 0.2", "(14)"),
        ("1.0 - h * h", "1.0 - u * u", "(18)"),
        ("u * sigmoid(u)", "u * sigmoid(1.7 * u)", "(14), (18)"),
        ("= {", "= {'sq': Activation(lambda u: u * u, lambda u, h: u),", "(18)"),
        ("= {", "= {'sq': Activation(lambda u: u * u, lambda u, h: 2 * u),", ""),
    ],
    "losses.py": [
        ("y[k] = y[k] / total", "y[k] = y[k] / (total + 0.001)", "(15), (17)"),
        ("y[k] * sigmoid(-o[k])", "y[k]", "(15)"),
        ("errors[k] = (o[k] - t[k]) * (o[k] - t[k])", "errors[k] = (o[k] - t[k]) ** 2 + 1", "(16)"),
        ("return y - t", "return t - y", "(17)"),
        ("if_negative(o, 0.0, 2.0", "if_negative(y, 0.0, 2.0", "(17)"),
    ],
    "optimizers.py": [
        ("MOMENTUM = 0.9", "MOMENTUM = 0.8", "(7)"),
        ("0.9, 1e-8", "0.9, 1e-7", "(7)"),
        ("unbias_mean * mean", "mean", "(7)"),
        ("+ decay * weight", "- decay * weight", "(7)"),
    ],
}  # fmt: skip


@pytest.fixture(autouse=True)
def forget_earlier_findings():
    equation_check.differences.cache_clear()
    yield
    equation_check.differences.cache_clear()


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [(file, *change) for file, changes in CHANGES.items() for change in changes],
)
def test_a_planted_change(monkeypatch, file, old, new, named):
    source, changed = (edits.FOLDER / file).read_text(encoding="utf-8"), types.ModuleType(file)
    assert source.count(old) == 1
    exec(source.replace(old, new), vars(changed))
    home, name = HOMES[file]
    monkeypatch.setattr(home, name, getattr(changed, name, changed))
    assert equation_check.equations(equation_check.differences(file)) == named


def test_the_shipped_files_pass(fastbp_command):
    printed = fastbp_command("check").out
    assert printed.count("(as shipped)") == printed.count("agree with") == 5
