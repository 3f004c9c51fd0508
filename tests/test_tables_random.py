"""Random tables in random surroundings give their own numbers or a question, never others."""

import csv
import io
import random
from contextlib import suppress

import numpy as np
import pytest

from fastbp.tables import training_data
from fastbp.tables.columns import Column
from fastbp.tables.dataset import matching

TEXTS = [
    "north",
    "Plot 12",
    "a, b",
    "5 in",
    "x;y",
    "it's",
    "A-1",
    'the "big" one',
    "7B",
    "#4",
    "é|è",
]
ABOVE = ["", "", "Pump tests\n", "# gain 2\n# by Ann, 3 May\n", "Site: 12\nRun: 4 of 5\n\n"]
BELOW = ["", "", "\nSource: our own count\n", "\nEnd of file\n", "\n* 2020 is an estimate\n"]
OTHER_COLUMNS = {
    "label": lambda rng, k: rng.choice(TEXTS),
    "day": lambda rng, k: f"2021-03-{k % 28 + 1:02}" + rng.choice(["", " 12:30"]),
    "code": lambda rng, k: rng.choice([str(k), f"B{k}", f"{k}x", ""]),
}


def random_file(seed):
    """A text, and the values of its columns a, b and y, with NaN for gaps."""
    rng = random.Random(seed)
    separator, decimal = rng.choice([",.", ",.", ";,", ";.", "\t.", "\t,", "|.", " ."])
    gap = rng.choice(["NA", "-", "***", "NaN", "?"] + [""] * 3 * (separator != " "))
    header = ["a", "b", "y", *rng.sample(sorted(OTHER_COLUMNS), rng.randrange(3))]
    rng.shuffle(header)
    digits, gap_share = [rng.choice([0, 1, 2]) for _ in range(3)], rng.choice([0, 0, 0.2])
    values, rows = [], []
    for k in range(rng.choice([3, 12, 40, 400])):
        texts = [f"{rng.uniform(-20, 900):.{count}f}" for count in digits]
        texts = [gap if k != 1 and rng.random() < gap_share else text for text in texts]
        texts[0] = texts[0] or "NA"  # a row that is all empty is blank
        values.append([float(text) if text[-1:].isdigit() else np.nan for text in texts])
        cells = dict(zip("aby", (text.replace(".", decimal) for text in texts), strict=True))
        cells |= {name: make(rng, k) or gap for name, make in OTHER_COLUMNS.items()}
        rows.append([cells[name] for name in header])
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([header, *rows])
    return rng.choice(ABOVE) + text.getvalue() + rng.choice(BELOW), np.array(values)


def for_training(read, text):
    return np.column_stack(training_data(read(text), "y", ["a", "b"]).samples)


def for_predicting(read, text):
    table = read(text, expected=["a", "b", "y"], every_row=True)
    rows = matching(table, [Column("a"), Column("b")], ["y"])
    return np.column_stack([rows.x, rows.t])


@pytest.mark.parametrize("use", [for_training, for_predicting])
def test_random_tables(read, use):
    refused = 0
    for seed in range(300):
        text, values = random_file(seed)
        if use is for_training:
            values = values[~np.isnan(values).any(axis=1)]
        try:
            found = use(read, text)
        except ValueError:
            refused += 1
        else:
            np.testing.assert_array_equal(found, values, f"seed {seed}")
    assert refused <= 3


@pytest.mark.parametrize("use", [for_training, for_predicting])
def test_damaged_tables_are_read_or_refused_but_never_crash(read, use):
    for seed in range(300):
        rng, characters = random.Random(seed), list(random_file(seed)[0][:150])
        for _ in range(rng.randrange(8)):
            start = rng.randrange(len(characters) + 1)
            characters[start : start + rng.choice([0, 1, 30])] = rng.choice('\n\n",; \t#%$-@')
        with suppress(ValueError):
            assert not np.isinf(use(read, "".join(characters))).any()
