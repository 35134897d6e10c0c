import pytest

from voi_core.selection.appraisal import Appraiser
from voi_core.selection.climbing import Climber


@pytest.fixture
def search_only(monkeypatch):
    """Small markets go through branch and bound too, with no good set to start from."""
    monkeypatch.setattr(Appraiser, "offer_every_set", lambda *_, **__: False)
    monkeypatch.setattr(Climber, "enter_best", lambda *_: None)
