"""The sample models, and the folder that holds them with the dashboard's own files."""

from functools import cache
from pathlib import Path

from voi_core.errors import FormatError, listing
from voi_core.formats.files import load
from voi_core.model.diagram import Model

_PACKAGE = Path(__file__).resolve().parent
SITE = _PACKAGE / "_site" if (_PACKAGE / "_site").is_dir() else _PACKAGE.parent
"""Where `app.py`, `pages/` and `sample_models/` are: inside the package in a wheel, beside it in a checkout."""

DEFAULT = "oil-wildcatter"


def names() -> list[str]:
    """The samples' names, the default first."""
    found = (path.stem for path in (SITE / "sample_models").glob("*.json"))
    return sorted(found, key=lambda name: (name != DEFAULT, name))


@cache
def sample(name: str) -> Model:
    """A sample by name. Models are immutable, so all visitors share one copy."""
    if name not in names():
        raise FormatError(f"There is no sample {name!r:.60}. The samples are {listing(names(), 30)}.")
    return load(SITE / "sample_models" / f"{name}.json")


def file_or_sample(source: str) -> Model:
    """The model in the file `source` or, if there is no such file, the sample of that name."""
    path = Path(source)
    if path.suffix or path.is_file() or source != path.name:
        return load(path)
    return sample(source)
