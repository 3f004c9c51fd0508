"""The largest jobs that fastbp takes. Past them it refuses before any work is done."""

from fastbp.base.resources import free_memory

HIDDEN = 10_000
LAYERS = 100
INPUTS = 10_000
COLUMNS = 20_000
OUTPUTS = 10_000
ROWS = 100_000_000
NETWORKS = 100_000
LM_PARAMETERS = 2_000
TABLE_BYTES = 2_000_000_000
MODEL_BYTES = 500_000_000


def require_at_most(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise ValueError(f"too many {what}: {count:,}, and the limit is {limit:,}")


def require_memory(what: str, size: float) -> None:
    """Refuse a job that needs `size` more bytes than this process can get."""
    if size > 50e6 and size > (free := free_memory()):
        raise ValueError(
            f"{what} needs about {size / 1e9:,.2f} GB of memory, and {free / 1e9:,.2f} GB is free"
        )
