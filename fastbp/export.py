"""The public name of model/export/."""

from fastbp.model.export import to_c, to_onnx

__all__ = ["to_c", "to_onnx"]
