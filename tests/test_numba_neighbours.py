"""fastbp teaches Numba a type of its own. Other code in the process must not notice."""

from tests.helpers import python

NEIGHBOUR = """
import numba, numpy as np, fastbp
from numba.core import config

def settings():
    return {name: repr(value) for name, value in vars(config).items() if name.isupper()}

before = settings()
for more in ({}, {"layers": (3, 3), "activation": "tanh"}):
    fastbp.train(np.eye(2), [0, 1], epochs=1, **more)
assert settings() == before

@numba.njit
def theirs(a, b):
    table = {((1, 2), 3): 4.0}
    b += 1
    return a[()] + table[((1, 2), 3)] + abs(-b[0]) + float(2), np.float32(1) * 2.0, 7 / 2, 2 + 3

result = theirs(np.array(1.5), np.ones(2))
assert result == (9.5, 2.0, 3.5, 5) and type(result[3]) is int, result
"""


def test_other_numba_code_compiles_as_it_did_before():
    python("-c", NEIGHBOUR)
