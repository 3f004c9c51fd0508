"""Ways to move the weights. Each is a module that owns its defaults and its state."""

import functools
import importlib
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

from fastbp.base.samples import Floats

if TYPE_CHECKING:
    import numpy as np

    from fastbp.base.blockwise import Blockwise
    from fastbp.engines.architecture import Architecture
    from fastbp.training.data import PreparedData
    from fastbp.training.settings import Settings

MODULES = {"gd": "descent", "momentum": "descent", "adam": "descent", "lm": "lm"}
NAMES = tuple(MODULES)


class Position(NamedTuple):
    """Where one network stands. Nothing changes its arrays in place."""

    epoch: int
    theta: Floats
    state: Any  # the method's own


class Method(Protocol):
    DEFAULTS: dict[str, Any]
    FIXED: dict[str, Any]  # settings that it has no use for, and overrides
    USES_ETA: bool
    SURVIVORS_IN: int  # a search keeps networks in whole groups of this many
    NEGLIGIBLE: float  # a fall in the loss by this share of the typical loss does not matter
    BRIEF_TERMS: int  # samples × weights that it gets through in a fraction of a millisecond

    def check(self, architecture: "Architecture", settings: "Settings") -> None:
        """Refuse a network that the method cannot train."""

    def safe_eta(self, data: "PreparedData", settings: "Settings") -> float | None:
        """An η that learns without diverging. A search centres its grid on it."""

    def new_state(self, theta: Floats, settings: "Settings") -> Any: ...

    def working_bytes(self, architecture: "Architecture", settings: "Settings") -> int:
        """What one network needs while it takes a step, besides the engine's memory."""

    def group_size(self, data: "PreparedData", settings: "Settings") -> int:
        """The most networks that `advance` takes at once."""

    def slice_length(
        self, data: "PreparedData", settings: "Settings", done: int, wanted: int | None
    ) -> int:
        """How many epochs to take next. `wanted` is None until the pace is known."""

    def advance(
        self, data: "PreparedData", group: "list[Settings]", positions: list[Position],
        recorded: "np.ndarray", pool: "Blockwise",
    ) -> tuple[list[Position], Floats]:  # fmt: skip
        """Train for an epoch for each entry of `recorded`, which says whether to keep its θ.

        Returns the new positions, and those θs: epochs × networks × weights.
        """


@functools.cache
def get(optimizer: str) -> Method:
    return cast(Method, importlib.import_module(f"{__name__}.{MODULES[optimizer]}"))
