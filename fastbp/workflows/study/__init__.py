"""Per-sample or batch? The measurements that answer it on this machine."""

from collections.abc import Callable, Iterable
from typing import Any

from fastbp.base import checks
from fastbp.engines.architecture import Architecture
from fastbp.training.data import PreparedData
from fastbp.training.defaults import resolve, resolve_search
from fastbp.training.preflight import check_job
from fastbp.training.sets import Sets
from fastbp.training.settings import checked
from fastbp.workflows import problems
from fastbp.workflows.problems import Problem
from fastbp.workflows.study import learning, timing
from fastbp.workflows.study.results import Compilation, Study, Timing
from fastbp.workflows.study.subprocesses import compile_seconds, uncompiled_times
from fastbp.workflows.study.timing import IN_PROCESS, Job

__all__ = ["Study", "measure"]

MOST_ROWS = 4096  # of a larger table, so that a study stays short
HIDDEN_SWEEP, ROW_SWEEP = (2, 8, 32, 128, 256), (4, 32, 256, 2048, 16_384, 100_000)
MOST_SWEPT_TERMS = 100_000_000  # rows × weights; a large network's sweep over D ends earlier


def measure(
    problem: Problem | None = None,
    hidden: int | None = None,
    batch_sizes: Iterable[int | str] | None = None,
    seconds: float = 60,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
    **network: Any,
) -> Study:
    """Study `problem`, by default multiplication, for about `seconds` plus compile time.

    `network` may hold the settings `layers`, `activation`, `output` and `dtype`.
    """
    problem = problem or problems.multiplication(seed=seed)
    if unknown := network.keys() - {"layers", "activation", "output", "dtype"}:
        raise ValueError(f"the study takes no setting {unknown.pop()!r}")
    # The problem's preset gives the network. It is trained by plain descent whatever the problem.
    own, _ = resolve_search(network | {"hidden": hidden}, problem.preset)
    kept = {name: own[name] for name in ("layers", "activation", "output", "scale", "dtype")}
    settings = resolve(kept | {"seed": seed})
    effort = checks.positive_number("seconds", seconds) / 60
    training = problem.training.thinned(MOST_ROWS)
    validation = problem.validation.thinned(MOST_ROWS)
    data = PreparedData.prepare(Sets.check(*training, validation, None, settings.output), settings)
    check_job(data, [settings], networks_each=100)
    D, architecture = data.rows, data.architecture(settings)
    if batch_sizes is None:
        batch_sizes = [*(2**power for power in range(D.bit_length())), D]
    sizes = sorted(
        {settings.but(batch_size=checked("batch_size", B)).batch(D) for B in batch_sizes}
    )
    if not sizes:
        raise ValueError("batch_sizes is empty")

    N = max(settings.layers, default=0)
    shapes = [("batch size", N, D, B) for B in sizes]
    shapes += [("N", n, D, B) for n in HIDDEN_SWEEP if N for B in (1, D)]
    shapes += [("D", N, rows, B) for rows in row_sweep(architecture) for B in (1, rows)]
    timings, jobs = [], []
    for done, (sweep, n, rows, B) in enumerate(shapes):
        progress(0.5 * done / len(shapes))
        # The sweep over N scales all hidden layers, so that the widest has n units.
        sized = settings.but(layers=tuple(max(1, width * n // N) for width in settings.layers))
        job = Job.make(data, sized, rows, B, max(timing.SECONDS * effort, timing.SHORTEST))
        jobs += [job] * (sweep == "batch size")
        timings += [Timing(sweep, name, n, rows, B, job.times(name)) for name in IN_PROCESS]
    for job, times in zip(jobs, uncompiled_times(jobs), strict=True):
        timings.append(Timing("batch size", "uncompiled", N, D, job.B, times))
    progress(0.6)
    compilations = [Compilation(name, compile_seconds(jobs[0], name)) for name in ("loops", "simd")]

    modes = sorted({sizes[0], min(sizes, key=lambda B: abs(B - D**0.5)), sizes[-1]})
    curves = []
    for done, B in enumerate(modes):
        progress(0.7 + 0.3 * done / len(modes))
        pace = next(t.median for t in timings if (t.contender, t.B) == ("simd", B))
        curves.append(
            learning.measure(training, validation, settings.but(batch_size=B), pace, effort)
        )
    return Study(problem.name, problem.target, architecture, N, D, timings, curves, compilations)


def row_sweep(architecture: Architecture) -> list[int]:
    """The values of D to time. A full batch cannot be cut short, so it must not take long."""
    most = max(ROW_SWEEP[1], MOST_SWEPT_TERMS // architecture.parameter_count)
    return [rows for rows in ROW_SWEEP if rows <= most]
