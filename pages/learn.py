"""Learn."""

from voi_ui import widgets

widgets.heading("Learn", "")
