import json
import shlex

import pytest
from hypothesis import settings

from fastbp.cli import main
from fastbp.tables import read_table

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture
def fastbp_command(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder. Returns what it printed, parsed if it is JSON."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        returned = main(shlex.split(line))
        printed = capsys.readouterr()
        assert returned == status, printed
        return json.loads(printed.out) if "--json" in line and not status else printed

    return run


@pytest.fixture
def read(tmp_path):
    """Saves some text or bytes as table.csv, and reads that as a table."""

    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read
