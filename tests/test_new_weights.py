"""Weights that are put into a network are checked, since the kernels check no bounds."""

import numpy as np
import pytest

import fastbp


def test_a_theta_that_does_not_fit_is_refused_and_any_other_is_taken():
    network = fastbp.Network([[1.0, 1.0]], [0.0], [1.0], 0.0)
    with pytest.raises(ValueError, match="does not fit"):
        network.theta = np.zeros(3)
    assert network.predict([1, 2]) == 3
    network.theta = [1, 2, 0, 2, 1]
    assert network.predict([1, 2]) == 11
