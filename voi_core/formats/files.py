"""Models to and from files. The extension picks the format.

A format's module has `read(data, name) -> Model` and, if it can be written, `write(model) -> (bytes, losses)`, where
the losses are sentences saying what the file does not hold. A format of several files takes the others as a third
argument of `read`, keyed by extension. Modules are imported on first use.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePath
from types import ModuleType

import numpy as np

from voi_core.errors import FormatError, TooLargeError, VoiError
from voi_core.model.diagram import Model

MAX_BYTES = 64 * 2**20

FilePath = str | os.PathLike[str]
Source = FilePath | tuple[str, bytes]
"""A file to read: its path, or its name and contents."""


@dataclass(frozen=True)
class Format:
    """A file format. The first extension is the one written; `siblings` are those of files that belong with it."""

    title: str
    module: str
    extensions: tuple[str, ...]
    writable: bool = False
    siblings: tuple[str, ...] = ()

    def implementation(self) -> ModuleType:
        return import_module(f"voi_core.formats.{self.module}")


FORMATS = (
    Format("VOI Studio", "native", (".json",), writable=True),
    Format("Excel workbook", "workbook", (".xlsx",), writable=True),
    Format("GeNIe", "xdsl", (".xdsl",), writable=True),
    Format("Hugin", "net", (".net",), writable=True),
    Format("XMLBIF", "xmlbif", (".bifxml", ".xmlbif", ".xml"), writable=True),
    Format("Netica", "dne", (".dne", ".dnet")),
    Format("OpenMarkov", "pgmx", (".pgmx",)),
    Format("aGrUM", "jgum", (".jgum",)),
    Format("BIF", "bif", (".bif",)),
    Format("UAI", "uai", (".uai",), siblings=(".id", ".pvo")),
    Format("Sensor list", "sensor_list", (".csv", ".tsv")),
)

_SAVE_INSTEAD = {
    ".neta": "Netica's binary format. In Netica, save it as .dne",
    ".bgum": "aGrUM's binary format. Save it as .jgum or .bifxml",
    ".hkb": "Hugin's binary format. In Hugin, save it as .net",
    ".oobn": "a Hugin class file. In Hugin, save the unfolded network as .net",
    ".dsl": "GeNIe's old format. In GeNIe, save it as .xdsl",
    ".xls": "Excel's old format. Save it as .xlsx",
    ".ods": "an OpenDocument spreadsheet. Save it as .xlsx",
}


def load(path: FilePath) -> Model:
    """Read a model file. `model.notices` says what was changed or assumed on the way in."""
    file = _path(path)
    beside = [file.with_suffix(extension) for extension in format_of(file.name).siblings]
    return from_bytes(read_file(file), file.name, {other.name: read_file(other) for other in beside if other.is_file()})


def save(model: Model, path: FilePath) -> tuple[str, ...]:
    """Write a model file, all or nothing, and return sentences saying what its format could not hold."""
    data, losses = to_bytes(model, _path(path).name)
    write_file(path, data)
    return losses


def from_bytes(data: bytes, filename: str, siblings: Mapping[str, bytes] | None = None) -> Model:
    """Read a model from a file's contents. `siblings` is {file name: contents} for a format of several files."""
    kind = format_of(filename)
    others = {PurePath(name).suffix.lower(): contents for name, contents in (siblings or {}).items()}
    with reading(filename, data):
        return kind.implementation().read(data, PurePath(filename).stem, *([others] if kind.siblings else []))


def from_files(files: Mapping[str, bytes]) -> Model:
    """Read one model from {file name: contents}: a single file, or one with its siblings."""
    extras = {extension for kind in FORMATS for extension in kind.siblings}
    main = [name for name in files if PurePath(name).suffix.lower() not in extras]
    if len(main) != 1:
        raise FormatError("Choose one model file, or a .uai file together with its .id and .pvo files.")
    return from_bytes(files[main[0]], main[0], files)


def to_bytes(model: Model, filename: str) -> tuple[bytes, tuple[str, ...]]:
    """The contents of a model file, and sentences saying what its format could not hold."""
    if not isinstance(model, Model):
        raise FormatError(f"Only a model can be saved, not {model!r:.40}.")
    kind = format_of(filename)
    if not kind.writable:
        choices = ", ".join(other.extensions[0] for other in FORMATS if other.writable)
        raise FormatError(f"{filename}: this format can be read but not written. Choose one of {choices}.")
    data, losses = kind.implementation().write(model)
    if len(data) > MAX_BYTES:
        losses = [*losses, f"The file is over {MAX_BYTES // 2**20} MB, so VOI Studio cannot open it again."]
    return data, tuple(losses)


def format_of(filename: str) -> Format:
    extension = PurePath(filename).suffix.lower()
    for kind in FORMATS:
        if extension in kind.extensions:
            return kind
    if extension in _SAVE_INSTEAD:
        raise FormatError(f"{filename} is {_SAVE_INSTEAD[extension]}.")
    known = ", ".join(extension for kind in FORMATS for extension in kind.extensions)
    raise FormatError(f"{filename}: the extension tells the format, and must be one of {known}.")


@contextmanager
def reading(filename: str, data: bytes) -> Iterator[None]:
    """Refuse an empty or oversized file, and put its name in front of any fault found inside the block."""
    try:
        if len(data) > MAX_BYTES:
            raise TooLargeError(f"The file is larger than the limit of {MAX_BYTES // 2**20} MB.")
        if not data.strip():
            raise FormatError("The file is empty.")
        with np.errstate(all="ignore"):
            yield
    except RecursionError:
        raise FormatError(f"{filename}: The contents are nested too deeply.") from None
    except MemoryError:
        raise TooLargeError(f"{filename}: There is not enough memory to read this file.") from None
    except VoiError as error:
        raise type(error)(f"{filename}: {error}") from None


@contextmanager
def opened(source: Source) -> Iterator[tuple[str, bytes]]:
    """The name and contents of a file given by path or as such a pair, to be read inside the block."""
    filename, data = source if isinstance(source, tuple) else (_path(source).name, read_file(source))
    with reading(filename, data):
        yield filename, data


def read_file(path: FilePath) -> bytes:
    """A file's contents, stopping just past the size limit."""
    try:
        with _path(path).open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}.") from None


def write_file(path: FilePath, data: bytes) -> None:
    """Replace a file in one step, so that a failure leaves the old contents whole."""
    target = Path(os.path.realpath(_path(path)))
    temporary = target.parent / f".voi-{os.urandom(6).hex()}.tmp"
    try:
        with temporary.open("xb") as file:
            try:
                if target.exists():
                    os.chmod(temporary, target.stat().st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
                file.close()
                temporary.replace(target)
            finally:
                temporary.unlink(missing_ok=True)
    except OSError as error:
        raise FormatError(f"Cannot write {path}: {error.strerror}.") from None


def _path(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise FormatError(f"Expected the path of a file, not {path!r:.40}.")
    return Path(os.path.expanduser(path))
