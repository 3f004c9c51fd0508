"""Keeping BLAS to one thread while Levenberg-Marquardt runs."""

import functools
import threading
from contextlib import ExitStack

from threadpoolctl import ThreadpoolController


class _OneBlasThread:
    """BLAS's own threads would make the sums depend on their number, and compete with ours.

    The limit is one for the whole process, so it is lifted only when its last user leaves.
    """

    def __init__(self) -> None:
        self.lock, self.users, self.limit = threading.Lock(), 0, ExitStack()

    @functools.cached_property
    def controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit.enter_context(self.controller.limit(limits=1, user_api="blas"))
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit.close()


one_blas_thread = _OneBlasThread()
