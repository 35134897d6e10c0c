import pytest

from voi_ui import text


@pytest.mark.parametrize(
    ("value", "shown"),
    [(22.5, "22.5"), (-0.0, "0"), (0.031249, "0.03125"), (999.96, "1,000"), (1250000.4, "1,250,000"), (3e-9, "3e-09")],
)
def test_numbers(value, shown):
    assert text.number(value) == shown


def test_amounts_carry_their_unit():
    assert [text.amount(-70, unit) for unit in ("", "k$", "€")] == ["-70", "-70 k$", "-€70"]


@pytest.mark.parametrize(
    ("seconds", "shown"), [(0.0123, "12 ms"), (0.9, "900 ms"), (2.54, "2.5 s"), (600, "10 min"), (864_000, "10 days")]
)
def test_durations(seconds, shown):
    assert text.duration(seconds) == shown


def test_names_in_a_sentence():
    assert [text.names("ABCDE"[:n], most=3) for n in (0, 1, 3, 5)] == ["none", "A", "A, B and C", "A, B and 3 more"]


def test_plotly_text_has_no_tags_templates_or_formulas():
    assert text.plot("<b>%{x} $a$") == "&lt;b&gt;&#37;{x} &#36;a&#36;"


def test_file_names_stay_in_their_folder():
    assert [text.file_stem(name) for name in ("../Öl: wet?", "///")] == ["öl-wet", "model"]
