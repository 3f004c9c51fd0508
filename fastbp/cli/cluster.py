"""`--scheduler`: connecting to a Dask cluster, and saying so if it cannot run fastbp."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from fastbp import __version__
from fastbp.base.errors import import_extra
from fastbp.cli.console import note

CONNECTING_SECONDS = 10
ADVICE = f"install fastbp {__version__} on the scheduler and on every worker"


@contextmanager
def executor(address: str) -> Iterator[Executor]:
    dask = import_extra("distributed", "dask")
    with dask.Client(address, timeout=CONNECTING_SECONDS) as client:
        if not _checked_workers(client):
            note(f"waiting for a worker to join {address}")
            client.wait_for_workers(1)
            _checked_workers(client)
        try:
            yield client.get_executor(pure=False)
        except Exception:
            _checked_workers(client)  # the cause may be a worker that has joined since
            raise


def _checked_workers(client: Any) -> list[str]:
    """The workers' addresses, once it is clear that they and the scheduler have our fastbp."""

    # Dask sends a local function as code, so this one runs even where fastbp is missing.
    def fault_there(version: str) -> str | None:
        try:
            import fastbp.training
        except Exception as error:
            return f"cannot import fastbp ({error})"
        return None if fastbp.__version__ == version else f"has fastbp {fastbp.__version__}"

    if fault := client.run_on_scheduler(fault_there, __version__):
        raise ValueError(f"the scheduler at {client.scheduler.address} {fault}; {ADVICE}")
    faults = client.run(fault_there, __version__)
    for worker, fault in faults.items():
        if fault:
            raise ValueError(f"the worker at {worker} {fault}; {ADVICE}")
    return list(faults)
