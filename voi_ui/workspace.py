"""One open model with its undo history and the question being asked of it. Nothing here needs Streamlit."""

import json
import uuid
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from voi_core.model.diagram import Model
from voi_core.value.question import Question, ask

UNDO_STEPS = 200
UNDO_CELLS = 2**25
"""Table entries that the history may hold beyond those of the present model: 256 MB."""

_RECORDED = ("id", "source", "origin", "sensors", "evidence", "before", "forms")


@dataclass(frozen=True, eq=False)
class Version:
    """The work after one edit, which `label` names. `drafts` is what has been typed but is not valid yet, as JSON."""

    model: Model
    drafts: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""
    renamed: Mapping[str, str] = field(default_factory=dict)
    new_cells: int = 0

    @cached_property
    def document(self) -> str:
        return json.dumps({"model": self.model.to_dict(), "drafts": self.drafts})


class Workspace:
    """`sensors` (None until some are chosen), `evidence` and `before` are shared by all pages and can be assigned.

    `source` is the sample or file that the model came from, and `origin` its fingerprint then. `revision` changes with
    every edit, undo and redo, and `id` with every model opened. `forms` holds, as JSON, the answers typed into
    forms that have not been submitted.
    """

    def __init__(self, model: Model, source: str = "", *, saved: bool = True) -> None:
        self.id = uuid.uuid4().hex
        self.source = source
        self.origin = model.fingerprint
        self.revision = 0
        self.sensors: tuple[str, ...] | None = None
        self.evidence: dict[str, str] = {}
        self.before: str | None = None
        self.forms: dict[str, Any] = {}
        self.version = Version(model)
        self._saved = model if saved else None
        self._past: deque[Version] = deque(maxlen=UNDO_STEPS)
        self._future: list[Version] = []
        self._asked: tuple[object, Question] | None = None

    @property
    def model(self) -> Model:
        return self.version.model

    @property
    def drafts(self) -> Mapping[str, Any]:
        return self.version.drafts

    @property
    def question(self) -> Question:
        """Compiled once for each model, moment and evidence."""
        key = id(self.model), self.before, dict(self.evidence)
        if self._asked is None or self._asked[0] != key:
            self._asked = key, ask(self.model, self.before, self.evidence)
        return self._asked[1]

    @property
    def unsaved(self) -> bool:
        """Whether there is work here that is in no file."""
        return self.model is not self._saved or bool(self.drafts)

    def mark_saved(self, model: Model | None = None) -> None:
        """Note that `model` has been downloaded. An edit can come in with the same click, so pass the one offered."""
        self._saved = model or self.model

    def commit(
        self,
        model: Model,
        label: str,
        *,
        drafts: Mapping[str, Any] | None = None,
        renamed: Mapping[str, str] | None = None,
    ) -> None:
        """Make one undoable edit. Drafts stay unless given. With `renamed`, {old: new}, the question follows nodes."""
        old = self.model
        fresh = (node for node in model.nodes if node.name not in old or old[node.name].table is not node.table)
        cells = sum(node.table.size for node in fresh)
        self._past.append(replace(self.version))
        self._future.clear()
        while len(self._past) > 1 and cells + sum(version.new_cells for version in self._past) > UNDO_CELLS:
            self._past.popleft()
        self._show(
            Version(model, self.drafts if drafts is None else drafts, label, renamed or {}, cells), renamed or {}
        )

    @property
    def undo_label(self) -> str | None:
        return self.version.label if self._past else None

    @property
    def redo_label(self) -> str | None:
        return self._future[-1].label if self._future else None

    def undo(self) -> None:
        if self._past:
            self._future.append(replace(self.version))
            self._show(self._past.pop(), {new: old for old, new in self.version.renamed.items()})

    def redo(self) -> None:
        if self._future:
            self._past.append(replace(self.version))
            version = self._future.pop()
            self._show(version, version.renamed)

    def _show(self, version: Version, renamed: Mapping[str, str]) -> None:
        self.version = version
        self.revision += 1
        if self.sensors is not None:
            self.sensors = tuple(renamed.get(name, name) for name in self.sensors)
        evidence = {renamed.get(name, name): state for name, state in self.evidence.items()}
        model = version.model
        self.evidence = {
            name: state for name, state in evidence.items() if name in model and state in model[name].states
        }
        before = self.before and renamed.get(self.before, self.before)
        self.before = before if before in model.decisions else None

    def to_record(self) -> dict[str, Any]:
        """All but the history, as JSON for the browser to keep."""
        return {name: getattr(self, name) for name in (*_RECORDED, "unsaved")} | {"document": self.version.document}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Workspace":
        document = json.loads(record["document"])
        workspace = cls(Model.from_dict(document["model"]), saved=not record["unsaved"])
        for name in _RECORDED:
            setattr(workspace, name, record[name])
        workspace._show(Version(workspace.model, document["drafts"]), {})
        return workspace
