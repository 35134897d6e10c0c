"""Links that open a sample at a page and sensor set: `/compare?sample=stress&sensors=A,B&evidence=C=high`."""

from urllib.parse import urlencode, urljoin

import streamlit as st

from voi_core.errors import VoiError
from voi_ui import samples, state
from voi_ui.commands.common import parse_evidence, parse_sensors
from voi_ui.workspace import Workspace

_PARAMETERS = ("sample", "sensors", "evidence", "before")


def follow() -> None:
    """Act on the address once, then clear it, so that a refresh keeps what the visitor has done since."""
    given = {name: st.query_params.get_all(name) for name in _PARAMETERS if name in st.query_params}
    if not given:
        return
    try:
        name = given.get("sample", [""])[0]
        workspace = Workspace(samples.sample(name), name) if name else state.workspace()
        model = workspace.model
        if "sensors" in given:
            workspace.sensors = tuple(model[sensor].name for sensor in parse_sensors(model, given["sensors"]))
        if "evidence" in given:
            evidence = parse_evidence(model, given["evidence"])
            for node, finding in evidence.items():
                model[node].index(finding)
            workspace.evidence = evidence
        if "before" in given and model[given["before"][0]].kind == "decision":
            workspace.before = given["before"][0]
        if name:
            state.desk().switch_to(workspace)
    except VoiError as error:
        state.complain(f"The link cannot be followed. {error}")
    for name in given:
        del st.query_params[name]


def link(page: str) -> str | None:
    """The address of this view, if the open model is a sample as it ships."""
    workspace = state.workspace()
    if (
        workspace.source not in samples.names()
        or workspace.model.fingerprint != samples.sample(workspace.source).fingerprint
    ):
        return None
    query = [("sample", workspace.source)]
    if workspace.sensors is not None:
        query.append(("sensors", ",".join(workspace.sensors)))
    query += [("evidence", f"{node}={finding}") for node, finding in workspace.evidence.items()]
    if workspace.before:
        query.append(("before", workspace.before))
    return urljoin(st.context.url or "", f"./{page}?{urlencode(query, safe=',=')}")
