"""`load`: the model in a file, which is one network or the model of a table."""

from fastbp.base.files import StrPath
from fastbp.model import model_file
from fastbp.model.ensemble.table_model import TableModel
from fastbp.model.network import Network

Model = Network | TableModel


def load(path: StrPath) -> Model:
    """Read a model.json. The file is only ever data: nothing in it is run."""
    try:
        content = model_file.read(path)
        return (TableModel if "parts" in content else Network).from_content(content)
    except ValueError as error:
        raise ValueError(f"cannot load the model {path}: {error}") from None


def load_network(path: StrPath, needed_by: str) -> Network:
    """Like `load`, for what works on a single network only."""
    if isinstance(model := load(path), Network):
        return model
    raise ValueError(
        f"{needed_by} needs one plain network, and {path} holds {model.network_count} with a "
        "table's encodings; train on columns without gaps or dates, with --hidden N --average 1"
    )
