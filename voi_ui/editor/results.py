"""What the model is worth, shown beside the edit."""


from voi_core.value.valuing import value_of
from voi_ui import jobs, widgets


def results() -> None:
    question = widgets.question()
    sensors = widgets.chosen_sensors(question.on_offer)
    if value := jobs.run("Valuing the sensors", value_of, question, sensors):
        widgets.metrics({"VOI": value.value, "EVPI": value.evpi})
