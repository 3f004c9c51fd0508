"""Before training: saying that the equations are edited, and which of the edits will run."""

from fastbp.base.errors import warn
from fastbp.engines import edits
from fastbp.engines.architecture import Architecture
from fastbp.training.settings import Settings


def note_edits(architecture: Architecture, settings: Settings, weighted: bool) -> None:
    """Also refuses a run that would mix edited equations with others."""
    for name in edits.changed_since_import():
        warn(f"{name} was edited after Python had read it; restart Python to run the edit")
    if not edits.EDITED:
        return
    from fastbp.model.equation_check import describe, describe_edits, differences

    used = edits.edited(architecture)
    unused = [name for name in edits.EDITED if name not in used]
    if settings.engine == "numpy":
        if settings.optimizer == "lm":  # its Jacobian always comes from the literal loops
            raise ValueError("lm would mix edited equations with the numpy engine; choose another")
        for name in edits.EDITED:
            ignored = ", but the numpy engine runs the twin instead" * (name in edits.LOOPS_FILES)
            warn(describe(name, architecture) + ignored)
        return
    if architecture.is_homework and weighted:  # then layers.py trains it, and loops.py predicts
        if "loops.py" in used or any(map(differences, unused)):
            raise ValueError(
                "with sample weights this network runs both loops.py and layers.py, and an edit "
                "has set them apart; leave the weights out, or use another activation or depth"
            )
        unused = []
    if used:
        how = "; it runs as written, in the slower loops engine" * (settings.engine == "simd")
        warn(f"{describe_edits(architecture)}{how}. `fastbp check` tells more")
    for name in unused:
        own = "loops.py" if architecture.is_homework else "layers.py"
        warn(f"{name} is edited, but a {architecture} network like this one runs {own}")
