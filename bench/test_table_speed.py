"""Loading a million rows of 10 columns, against pandas.read_csv on the same file."""

import numpy as np
import pytest

from fastbp.tables import read_table, training_data

pandas = pytest.importorskip("pandas")

ROWS, COLUMNS, REPEATS = 1_000_000, 10, 50  # a block of rows is repeated, since writing is slow
KINDS = ["numbers", "a text column", "missing cells", "decimal commas", "every digit"]


def dialect(kind):
    return {"sep": ";", "decimal": ","} if kind == "decimal commas" else {}


@pytest.fixture(scope="module", params=KINDS)
def table(request, tmp_path_factory):
    kind, rng = request.param, np.random.default_rng(0)
    values = rng.normal(0, 100, (ROWS // REPEATS, COLUMNS))
    if kind != "every digit":
        values = values.round(4)
    if kind == "missing cells":
        values[rng.random(values.shape) < 0.01] = np.nan
    frame = pandas.DataFrame(values).add_prefix("c")
    if kind == "a text column":
        frame["c0"] = rng.choice(["diesel", "electric", "petrol"], len(frame))
    header, rows = frame.to_csv(index=False, **dialect(kind)).split("\n", 1)
    path = tmp_path_factory.mktemp("tables") / "table.csv"
    path.write_text(header + "\n" + rows * REPEATS)
    yield kind, path, np.tile(frame.dropna()["c9"], REPEATS)
    path.unlink()


@pytest.mark.parametrize("reader", ["fastbp", "pandas"])
def test_load_a_million_rows(race, table, reader):
    kind, path, targets = table
    title = "Loading a million rows of 10 columns (ms)"
    if reader == "fastbp":
        data = race(title, kind, reader, lambda: training_data(read_table(path)))
        assert np.array_equal(data.samples.t, targets)
    else:
        frame = race(title, kind, reader, lambda: pandas.read_csv(path, **dialect(kind)))
        assert np.allclose(frame.dropna()["c9"], targets)
