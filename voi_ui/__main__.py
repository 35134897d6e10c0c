"""`python -m voi_ui` is the `voi` command."""

from voi_ui.cli import main

main(prog_name="voi")
