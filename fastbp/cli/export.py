"""`export`: a saved model as a C header or an ONNX model."""

import argparse

from fastbp.cli import own_files
from fastbp.cli.console import note
from fastbp.cli.folder import refuse_to_overwrite
from fastbp.model import export
from fastbp.model.export.precision import DTYPES
from fastbp.model.loading import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model.json")
    parser.add_argument(
        "--to",
        required=True,
        choices=("c", "onnx"),
        help="a C99 header or an ONNX model (required)",
    )
    parser.add_argument("--out", required=True, metavar="FILE", help="the file to write (required)")
    parser.add_argument(
        "--name", help=f"the C function is called NAME_predict (default: {export.C_NAME})"
    )
    parser.add_argument(
        "--dtype",
        choices=DTYPES,
        default="float64",
        help="the width of the inputs, the weights and all arithmetic (default: float64)",
    )
    parser.add_argument(
        "--ignore-edits",
        action="store_true",
        help="export a model that edited equations trained, with the shipped forward pass "
        "(default: refuse)",
    )


def main(arguments: argparse.Namespace) -> None:
    if arguments.name is not None and arguments.to != "c":
        raise ValueError("--name is for --to c only")
    refuse_to_overwrite(arguments.out, arguments.model)
    if own_files.would_destroy(arguments.out, own_files.EXPORT):
        raise ValueError(
            f"the export would overwrite {arguments.out}, which is not an earlier export of "
            "fastbp's; delete it first, or choose another --out"
        )
    model = load(arguments.model)
    options = {"dtype": arguments.dtype, "ignore_edits": arguments.ignore_edits}
    if arguments.to == "c":
        export.to_c(model, arguments.out, arguments.name or export.C_NAME, **options)
    else:
        export.to_onnx(model, arguments.out, **options)
    note(f"wrote {arguments.out}")
