import os
import subprocess
import sys

import numpy as np

import fastbp
from tests import reference


def smooth_data(D, I, seed=0):
    x = np.random.default_rng(seed).normal(size=(D, I))
    return x, 1 + np.sin(x[:, 0]) + 0.3 * x[:, -1] ** 2


def homework_network(theta, I, output="linear"):
    return fastbp.Network(*reference.parts(theta, I), output)


def bits(run):
    """All that a run computed, as bytes, so that even the sign of a zero counts."""
    arrays = [run.epochs, run.train_loss, run.validation_loss]
    arrays += [run.network.theta, run.last.theta]
    return [array.tobytes() for array in arrays]


def python(*arguments, status=0, env=None, **options):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True,
        env=os.environ | (env or {}), timeout=300, **options,
    )  # fmt: skip
    assert done.returncode == status, done.stdout + done.stderr
    return done
