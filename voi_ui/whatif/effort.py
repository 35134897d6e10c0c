"""How much a page or a report attempts without being asked."""

from voi_core.value.question import Question

FEW_SENSORS = 16
_FEW_STAGED_SENSORS, _FEW_STAGED_NODES = 4, 25


def roomy(question: Question) -> bool:
    """Whether the model is small enough for the best set to be sought again and again."""
    if question.problem is not None:
        return len(question.on_offer) <= FEW_SENSORS
    return len(question.on_offer) <= _FEW_STAGED_SENSORS and len(question.model.nodes) <= _FEW_STAGED_NODES
