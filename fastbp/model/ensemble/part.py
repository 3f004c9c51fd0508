"""One kind of network in a table's model: members that share an encoding and a shape."""

from dataclasses import dataclass

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines import elementary
from fastbp.model import evaluation
from fastbp.model.ensemble.encoding import Encoding
from fastbp.model.network import Network


@dataclass(frozen=True, eq=False)
class TargetScale:
    """How the outputs o of a network become values of the targets, with an entry for each target.

    u = shift + scale × o is the value itself. With a `ceiling`, u is a logarithm instead, and the
    value is exp(min(u, ceiling)) − offset.
    """

    shift: Floats
    scale: Floats
    ceiling: Floats | None = None
    offset: Floats | None = None

    def to_targets(self, o: Floats) -> Floats:
        u = self.shift + self.scale * o
        if self.ceiling is None or self.offset is None:
            return u
        return elementary.exp(np.minimum(u, self.ceiling)) - self.offset


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    encoding: Encoding
    members: tuple[Network, ...]
    target_scale: TargetScale | None = None  # without one, the outputs are used as they are
    share: float = 1.0  # of the model's prediction

    def predict(self, x: Floats) -> Floats:
        """Rows × outputs: the members' mean output, in the targets' units."""
        inputs = self.encoding.apply(x)
        y = evaluation.outputs(self.members[0], inputs)
        for member in self.members[1:]:
            y += evaluation.outputs(member, inputs)
        y /= len(self.members)
        return self.target_scale.to_targets(y) if self.target_scale else y
