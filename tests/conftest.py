import json
import shlex
import signal

import pytest
from hypothesis import settings

from fastbp.base.resources import usable_cores
from fastbp.cli import main
from fastbp.tables import read_table

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

MOST_WORKERS = 4  # more would mostly compile the same kernels side by side


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """The whole suite is shared among the cores. Chosen files, and so benchmarks, are not."""
    whole_suite = config.args_source is pytest.Config.ArgsSource.TESTPATHS
    if whole_suite and config.option.numprocesses is None and not hasattr(config, "workerinput"):
        config.option.numprocesses, config.option.dist = "auto", "loadfile"


def pytest_xdist_auto_num_workers():
    return min(usable_cores(), MOST_WORKERS)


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
