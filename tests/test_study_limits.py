"""The study stays short on a large network, and ends cleanly on Ctrl-C."""

import pytest

from fastbp.base.blockwise import Blockwise
from fastbp.engines.architecture import Architecture
from fastbp.workflows.study import row_sweep


def test_only_a_large_network_has_its_sweep_over_the_rows_cut_short():
    assert row_sweep(Architecture((2, 20, 1)))[-1] == 100_000
    assert row_sweep(Architecture((784, 50, 1))) == [4, 32, 256, 2048]
    assert row_sweep(Architecture((10_000, 10_000, 1))) == [4, 32]


def test_an_interrupt_passes_through_a_pool_that_was_given_no_stop_flag():
    def interrupted(thread):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Blockwise(1) as pool:
        pool.together(interrupted, 1)
    assert pool.stop[0]
    assert not Blockwise(1).stop[0]
