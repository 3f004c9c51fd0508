"""Ctrl-C, kills, full disks, memory caps and the compile cache, in real processes."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import fastbp
from fastbp.base import files
from fastbp.training.methods import descent
from fastbp.workflows import problems
from tests.helpers import bits, python, smooth_data

resource = pytest.importorskip("resource")
PACKAGE = Path(fastbp.__file__).parent
ENDLESS = ["--epochs", "1000000000"]
ALL_BUT_FIGURES = ["history.csv", "model.json", "test.csv", "training.csv", "validation.csv"]


def with_hook(hook):
    """Python's arguments for the command line, after running `hook`."""
    return "-c", f"import os, signal, sys, fastbp.cli\n{hook}\nsys.exit(fastbp.cli.program())"


def signal_during(module, function, name="SIGINT", call=1):
    """A hook that signals the process during a given call of a function."""
    return f"""
import functools, itertools, {module} as module
*owners, name = {function!r}.split(".")
owner, calls = functools.reduce(getattr, owners, module), itertools.count(1)
def wrapper(*arguments, original=getattr(owner, name), calls=calls, **options):
    if next(calls) == {call}:
        os.kill(os.getpid(), signal.{name})
    return original(*arguments, **options)
setattr(owner, name, wrapper)
"""


@pytest.mark.parametrize(
    ("hook", "options"),
    [
        (signal_during("fastbp.training.slices", "train_slice", call=30), ENDLESS),
        (
            signal_during("fastbp.training.methods.lm", "descend", call=30),
            [*ENDLESS, "--optimizer", "lm"],
        ),
        (
            signal_during("fastbp.training.slices", "train_slice", "SIGTERM", call=30)
            + signal_during("fastbp.cli.running", "_save_model", "SIGTERM"),
            ENDLESS,
        ),
    ],
    ids=["searching", "lm", "sigterm, sent twice"],
)
def test_ctrl_c_saves_the_best_model_so_far(tmp_path, hook, options):
    done = python(*with_hook(hook), "run", "mul", "--out", tmp_path, *options, status=130)
    assert "Traceback" not in done.stderr
    network = fastbp.load(tmp_path / "model.json")
    assert network.status == "interrupted"
    assert network.loss(*problems.multiplication().validation) < 500**2
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("hook", "files"),
    [
        (signal_during("os", "fsync", call=2), ["model.json"]),
        (signal_during("os", "replace", call=7), ALL_BUT_FIGURES),
        (
            signal_during("fastbp.reporting.figures", "fit"),
            ALL_BUT_FIGURES,
        ),
    ],
    ids=["writing", "moving", "drawing"],
)
def test_ctrl_c_after_training_leaves_a_finished_model(tmp_path, hook, files):
    done = python(*with_hook(hook), "run", "xor", "--out", tmp_path, status=130)
    assert "Traceback" not in done.stderr
    assert sorted(os.listdir(tmp_path)) == files
    assert fastbp.load(tmp_path / "model.json").status == "finished"


SIGNAL_AT_IMPORT = """
import os, runpy, signal, sys
class Finalized:
    def __del__(self):
        os.kill(os.getpid(), signal.SIGINT)
def plainly():
    os.kill(os.getpid(), signal.SIGINT)
def in_a_finalizer():
    Finalized()
def in_a_c_extension():
    try:
        plainly()
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None
sys.addaudithook(lambda event, details: event == "import" and details[0] == {module!r} and {how}())
runpy.run_module("fastbp", run_name="__main__")
"""


@pytest.mark.parametrize(
    ("module", "how"),
    [
        ("argparse", "plainly"),
        ("numpy", "plainly"),
        ("matplotlib.figure", "in_a_finalizer"),
        ("matplotlib.figure", "in_a_c_extension"),
    ],
)
def test_ctrl_c_during_an_import_is_quiet(tmp_path, module, how):
    script = SIGNAL_AT_IMPORT.format(module=module, how=how)
    done = python("-c", script, "run", "xor", cwd=tmp_path, status=130)
    assert "Traceback" not in done.stderr and "error" not in done.stderr


def test_every_public_name_loads_on_first_use():
    python("-c", "from fastbp import *; import fastbp; fastbp.problems.xor(); train, Settings")
    assert set(fastbp.__all__) <= set(dir(fastbp))


def test_ctrl_c_while_compiling(tmp_path):
    hook = signal_during("numba.core.compiler", "compile_extra", call=2)
    env = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = python(*with_hook(hook), "run", "xor", env=env, cwd=tmp_path, status=130)
    assert "compiling" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "plots").exists()


@pytest.mark.parametrize("function", [fastbp.train, fastbp.search])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"engine": "numpy"},
        {"engine": "loops", "batch_size": "full"},
        {"layers": (64, 64), "activation": "tanh", "batch_size": "full", "optimizer": "adam"},
        {"layers": (4, 4), "activation": "tanh", "optimizer": "lm"},
    ],
)
def test_from_python_the_interrupt_carries_the_result_and_ends_the_threads(function, settings):
    data, before = smooth_data(200, 2), threading.active_count()

    def press_ctrl_c(share):
        if share > 0:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt) as caught:
        function(*data, data, epochs=10**9, progress=press_ctrl_c, **settings)
    assert threading.active_count() == before
    run = (
        getattr(caught.value.result, "best", None)
        if function is fastbp.search
        else caught.value.result
    )
    assert run.status == "interrupted"
    assert bits(run) == bits(fastbp.train(*data, data, **run.settings.but(engine="simd")))


@pytest.fixture
def older_results(tmp_path):
    python("-m", "fastbp", "run", "xor", "--no-plots", "--out", tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    yield tmp_path
    assert {file: file.read_bytes() for file in tmp_path.glob("[!.]*")} == before


def test_ctrl_c_in_a_long_first_epoch_leaves_the_start(monkeypatch):
    def endless_epoch(data, group, positions, recorded, pool):
        os.kill(os.getpid(), signal.SIGINT)
        while not pool.stop[0]:
            time.sleep(0.001)
        return positions, np.empty((1, 1, len(positions[0].theta)))

    monkeypatch.setattr(descent, "advance", endless_epoch)
    with pytest.raises(KeyboardInterrupt) as caught:
        fastbp.train(*smooth_data(5000, 2), engine="numpy")
    assert caught.value.result.epochs.tolist() == [0]


def test_a_kill_while_saving_harms_nothing(older_results):
    hook = signal_during("os", "fsync", "SIGKILL", call=2)
    python(*with_hook(hook), "run", "mul", "--epochs", 5, "--out", older_results, status=-9)


def test_a_full_disk_harms_nothing(older_results):
    hook = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    done = python(*with_hook(hook), "run", "mul", "--epochs", 5, "--out", older_results, status=2)
    assert done.stderr.endswith(f"error: {older_results}: File too large\n")
    assert not list(older_results.glob(".*"))


def test_a_failed_save_leaves_the_older_file(tmp_path):
    (tmp_path / "model.json").write_text("older")
    with (
        pytest.raises(OSError, match=r"model\.json"),
        files.replacing(tmp_path / "model.json") as file,
    ):
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]


@pytest.mark.parametrize("out", ["file", "file/below", "/proc"])
def test_an_unwritable_folder_is_reported_before_training(fastbp_command, out):
    Path("file").write_text("")
    assert out in fastbp_command(f"run mul --epochs 1000000000 --out {out}", status=2).err


def test_two_runs_at_once_share_no_folder(fastbp_command):
    command = [sys.executable, "-m", "fastbp", "run", "xor", *ENDLESS, "--threads", "1"]
    with subprocess.Popen(command) as other:
        try:
            while not Path("plots/xor").exists() and other.poll() is None:
                time.sleep(0.02)
            assert fastbp_command("run xor --json --no-plots")["out"] == "plots/xor-2"
            assert "another run" in fastbp_command("run xor --out plots/xor", status=2).err
        finally:
            other.kill()


@pytest.mark.parametrize("options", ["--hidden 10000 --starts 500", "-M 100000 -D 90000000"])
def test_a_job_past_the_memory_cap_is_refused(tmp_path, options):
    hook = "import resource; resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))"
    done = python(*with_hook(hook), "run", "mul", *options.split(), status=2, cwd=tmp_path)
    assert "GB of memory" in done.stderr
    assert not list(tmp_path.iterdir())


TRAIN = """
import logging, fastbp
logging.basicConfig(level="INFO")
run = fastbp.train([[0, 1], [1, 0], [2, 2]], [1, 1, 5], epochs=9, shuffle=False)
print(run.last.theta.tolist())
"""


@pytest.fixture(scope="module")
def expected():
    return python("-c", TRAIN, env={"NUMBA_DISABLE_JIT": "1"}).stdout


def test_two_cold_starts_at_once_and_then_a_damaged_cache(tmp_path, expected):
    env = {"NUMBA_CACHE_DIR": str(tmp_path)}
    both = [
        subprocess.Popen(
            [sys.executable, "-c", TRAIN], env=os.environ | env, stdout=subprocess.PIPE, text=True
        )
        for _ in range(2)
    ]
    assert [process.communicate()[0] for process in both] == [expected] * 2
    python("-c", TRAIN, env=env)
    assert "compiling" not in python("-c", TRAIN, env=env).stderr

    (index, _, _), (_, code, other_code) = (
        sorted(tmp_path.rglob(f"*.{kind}")) for kind in ("nbi", "nbc")
    )
    index.write_bytes(index.read_bytes()[:30])
    code.write_bytes(b"")
    content = other_code.read_bytes()
    other_code.write_bytes(content[:1000] + bytes(500) + content[1500:])
    repaired, later = (python("-c", TRAIN, env=env) for _ in range(2))
    assert (repaired.stdout, later.stdout) == (expected, expected)
    assert "compiling" in repaired.stderr and "compiling" not in later.stderr


@pytest.fixture
def installed_copy(tmp_path):
    return shutil.copytree(
        PACKAGE, tmp_path / "fastbp", ignore=shutil.ignore_patterns("__pycache__")
    )


def test_nowhere_to_keep_a_cache(installed_copy, expected):
    # A file in the way stops even root, whom permissions would not.
    blocked = installed_copy / "engines" / "__pycache__"
    for folder in [path for path in installed_copy.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").write_text("")
    env = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked / "home"))
    assert python("-c", TRAIN, env=env, cwd=installed_copy.parent).stdout == expected
    assert not list(installed_copy.rglob("*.nbi"))


def test_an_edit_to_a_function_that_kernels_call_takes_effect(installed_copy, expected):
    assert python("-c", TRAIN, cwd=installed_copy.parent).stdout == expected
    loops = installed_copy / "engines" / "loops.py"
    loops.write_text(
        loops.read_text().replace("weight - eta * gradient", "weight - 0.5 * eta * gradient")
    )
    edited = python("-c", TRAIN, cwd=installed_copy.parent).stdout
    assert not np.allclose(json.loads(edited), json.loads(expected))
    assert (
        edited
        == python("-c", TRAIN, cwd=installed_copy.parent, env={"NUMBA_DISABLE_JIT": "1"}).stdout
    )


@pytest.mark.parametrize(
    ("module", "code", "extra"),
    [
        (
            "distributed",
            "fastbp.cli.main(['run', 'xor', '--scheduler', 'tcp://127.0.0.1:1'])",
            "dask",
        ),
        ("sklearn", "import fastbp.estimator", "sklearn"),
    ],
)
def test_a_missing_extra_is_named(tmp_path, module, code, extra):
    script = f"import sys, fastbp.cli; sys.modules[{module!r}] = None; {code}; sys.exit(1)"
    assert f'pip install ".[{extra}]"' in python("-c", script, cwd=tmp_path, status=1).stderr
