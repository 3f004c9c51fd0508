"""No command loses or damages a file, whether it is the user's own or a new result."""

import errno
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import fastbp
from fastbp.cli import console, running, study

XOR = "run xor --eta 0.05 --lam 0 --starts 8"


def contents(folder="."):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}


def write_users_files():
    """Files with the names of results, which look as much like them as a user's might."""
    for name in (*running.RESULTS, *study.RESULTS):
        if name.endswith((".png", ".gif")):
            Image.new("RGB", (640, 480)).save(name)
        else:
            Path(name).write_text("mine\n")
    Path("model.json").write_text('{"format": 1, "layers": []}')
    Path("test.csv").write_text("a,b,output\n1,2,3\n")
    Path("history.csv").write_text("epoch,train_loss,validation_loss\n1,2,3\n")
    return contents()


def test_a_run_moves_its_own_earlier_results_and_nothing_else(fastbp_command):
    users = write_users_files()
    printed = fastbp_command(f"{XOR} --epochs 2 --batch-size 1,2 --animate --out .")
    first = {name: data for name, data in contents().items() if name not in users}
    of_other_runs = {
        "gradients.png",
        "columns.png",
        "effects.png",
        "test-known.csv",
        "test-new.csv",
    }
    assert set(first) == {f"fastbp-{name}" for name in set(running.RESULTS) - of_other_runs}
    assert printed.out.endswith("predict fastbp-model.json fastbp-test.csv\n")
    assert "the new one is fastbp-test.csv" in printed.err and not Path("earlier").exists()
    fastbp_command(f"{XOR} --no-plots --out .")
    assert contents("earlier") == first
    assert users.items() <= contents().items()


def test_a_result_that_the_user_has_replaced_stays(fastbp_command):
    fastbp_command(f"{XOR} --no-plots --out .")
    Path("test.csv").write_text("a,b,output\n1,2,3\n")
    fastbp_command(f"{XOR} --no-plots --out .")
    assert sorted(contents("earlier")) == [
        "history.csv",
        "model.json",
        "training.csv",
        "validation.csv",
    ]
    assert Path("test.csv").read_text() == "a,b,output\n1,2,3\n"


def test_a_link_to_a_result_is_the_users(fastbp_command):
    fastbp_command(f"{XOR} --no-plots --out best")
    Path("model.json").symlink_to("best/model.json")
    fastbp_command(f"{XOR} --no-plots --out .")
    assert Path("model.json").is_symlink() and not Path("earlier").exists()


def test_pictures_of_the_first_release_move_too(fastbp_command):
    Image.new("RGB", (864, 612)).save("loss.png")
    fastbp_command(f"{XOR} --no-plots --out .")
    assert list(contents("earlier")) == ["loss.png"]


def test_a_study_moves_its_own_earlier_results_and_nothing_else(fastbp_command, monkeypatch):
    monkeypatch.setattr(study.study, "compile_seconds", lambda *_: 1.0)  # the slow part
    measured = fastbp.study.measure(fastbp.problems.xor(), seconds=0.2)
    monkeypatch.setattr(study.study, "measure", lambda *_, **__: measured)
    users = write_users_files()
    fastbp_command("study xor --out .")
    fastbp_command("study xor --out . --no-plots")
    assert set(contents("earlier")) == {f"fastbp-{name}" for name in study.RESULTS}
    assert users.items() <= contents().items()


@pytest.mark.parametrize("kind", ["c", "onnx"])
def test_an_export_replaces_only_an_export_or_an_empty_file(fastbp_command, kind):
    if kind == "onnx":
        pytest.importorskip("onnx")
    fastbp_command(f"{XOR} --no-plots --out .")
    Path("main.c").write_text("/* uses a header exported by fastbp */\n")
    Path("copy.json").write_bytes(Path("model.json").read_bytes())
    Path("link").symlink_to("main.c")
    before, export = contents(), f"export model.json --to {kind} --out"
    for name in ("main.c", "copy.json", "link"):
        assert "not an earlier export" in fastbp_command(f"{export} {name}", status=2).err
    assert contents() == before
    Path("empty").touch()
    for _ in range(2):
        fastbp_command(f"{export} empty")
        assert b"fastbp" in Path("empty").read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no /dev/stdout")
@pytest.mark.parametrize(
    "command",
    ["export model.json --to c --out /dev/fd/1", "predict model.json test.csv --out /dev/stdout"],
)
def test_output_to_an_open_stream_is_appended(fastbp_command, command):
    fastbp_command(f"{XOR} --no-plots --out .")
    fastbp_command(command.rpartition(" ")[0] + " expected")
    Path("log.txt").write_text("before\n")
    with open("log.txt", "a") as log:
        subprocess.run([sys.executable, "-m", "fastbp", *command.split()], stdout=log, check=True)
    assert Path("log.txt").read_text().startswith("before\n" + Path("expected").read_text())


@pytest.mark.parametrize(
    ("terminal", "written"), [(False, "é η".encode()), (True, b"\xe9 \\u03b7")]
)
def test_output_is_utf_8_unless_it_goes_to_a_terminal(monkeypatch, terminal, written):
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "stderr", None)
    console.choose_encodings()
    console.say("é η")
    assert stream.buffer.getvalue().rstrip() == written


def hold_open(monkeypatch, held):
    """As on Windows, where a file that Excel has open can be neither moved nor replaced."""

    def replace(source, destination, original=os.replace):
        if Path(held).resolve() in (Path(source).resolve(), Path(destination).resolve()):
            raise PermissionError(errno.EACCES, "It is in use", os.fspath(source))
        original(source, destination)

    monkeypatch.setattr(os, "replace", replace)


def test_a_failed_rename_keeps_both_the_older_and_the_new_results(fastbp_command, monkeypatch):
    fastbp_command(f"{XOR} --no-plots --out out")
    older = contents("out")
    hold_open(monkeypatch, "out/test.csv")
    error = fastbp_command(f"{XOR} --no-plots --out out --seed 7", status=2).err
    assert contents("out") == older
    (kept,) = re.findall(r"out.new-\w+.model\.json", error)
    assert fastbp.load(kept).settings["seed"] == 7 and "test.csv" in error


def test_a_failed_rename_keeps_a_model_saved_from_python(tmp_path, monkeypatch):
    network = fastbp.train([[0.0], [1.0]], [0.0, 1.0], epochs=1).network
    hold_open(monkeypatch, tmp_path / "model.json")
    with pytest.raises(OSError, match="kept in") as caught:
        network.save(tmp_path / "model.json")
    assert fastbp.load(caught.value.strerror.partition("kept in ")[2]).b3 == network.b3


def test_a_folder_that_denies_writing_is_tried_once(fastbp_command, monkeypatch):
    """On Windows `tempfile` would try 2³¹ names, and it is the only maker of owner-only folders."""
    modes = []

    def mkdir(path, mode=0o777):
        modes.append(mode)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", mkdir)
    assert "cannot write there" in fastbp_command("run xor --out .", status=2).err
    assert modes == [0o777]


def test_commands_are_quoted_for_cmd_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = ["predict", r"plots\xor\model.json", r"C:\My Data\a.csv", "R&D.csv", "a b\\"]
    assert console.shell_line(words) == (
        r'predict plots\xor\model.json "C:\My Data\a.csv" "R&D.csv" "a b\\"'
    )
