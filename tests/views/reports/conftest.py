import pytest

from flowmodel.views.reports import pictures


@pytest.fixture
def drawn(tmp_path):
    """Writes a report, and gives its HTML."""

    def write(subject, **options):
        subject.report(tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


@pytest.fixture
def report(drawn, monkeypatch):
    """As ``drawn``, with only its caption for each plot, since drawing takes most of the time."""
    monkeypatch.setattr(pictures, "plot", lambda draw, caption, *_, **__: f"<p>{caption}</p>")
    monkeypatch.setattr(pictures, "diagram", lambda model: "")
    return drawn
