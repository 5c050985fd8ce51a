"""What a component or pool tells the pictures about itself."""

from __future__ import annotations

from dataclasses import dataclass

from flowmodel.inputs import values


def check_icon(label: str, icon: object) -> None:
    if icon is not None:
        values.text(f"{label}: icon", icon)


@dataclass(frozen=True)
class Look:
    #: The kind of box or line to draw, such as "queue", "process" or "path".
    shape: str
    #: What it is, such as "Queue of 20", and anything else that a reader should know.
    summary: str
    remark: str = ""
    icon: str | None = None


@dataclass(frozen=True)
class Motion:
    """How a component carries entities."""

    length: float
    speed: float
    spacing: float
    #: The time between moves, if they come in steps.
    step: float = 0.0
    #: Whether all riders stop when one does.
    rigid: bool = False

    @property
    def stepped(self) -> bool:
        return self.step > 0
