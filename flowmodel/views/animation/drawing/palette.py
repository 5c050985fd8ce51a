"""The colours of the pictures, by name, in a light and a dark theme."""

from __future__ import annotations

from flowmodel.views.plots.style import BLUE, GREEN, ORANGE, PINK, SKY, VERMILION

_WHITE, _NIGHT, _INK = "#FFFFFF", "#161C24", "#1C2733"

#: The colours of entities, by the value of an attribute.
KINDS = [f"kind {n}" for n in range(7)]

_COLORS = {
    "paper": (_WHITE, _NIGHT),
    "ground": ("#F1F4F7", "#0D1117"),
    "ink": (_INK, "#E8EDF2"),
    "muted": ("#525E6B", "#A3AFBC"),
    "faint": ("#AEB8C2", "#55616E"),
    "link": ("#8793A0", "#6E7B89"),
    "road": ("#DFE4EA", "#303A46"),
    "accent": (BLUE, "#62B8F0"),
    "tint": ("#D3E8F7", "#1B3F5A"),
    "waiting": ("#FFE09A", "#4F3B0C"),
    "amber": ("#EDA712", "#F2B53A"),
    "waiting ink": ("#8A5300", "#F7C55C"),
    "alarm": ("#C42B1C", "#FF8173"),
    "alarm tint": ("#FBD9D5", "#5A211C"),
    "blocked": (VERMILION, "#F08A3E"),
    "trouble": ("#F25C0533", "#FF8A3D38"),
    "late": ("#6F42C1", "#BFA0FA"),
    "ring": ("#D4007F", "#FF66C2"),
    "staff": ("#34495E", "#C5D2DF"),
    # The inside and the border of boxes.
    "green fill": ("#EDF8F2", "#152B25"),
    "green": ("#6DB89C", "#34705B"),
    "blue fill": ("#F0F6FC", "#172636"),
    "blue": ("#86B5D6", "#37648A"),
    "grey fill": ("#F7F8FA", "#1D252F"),
    "grey": ("#B4BEC8", "#485463"),
    "pink fill": ("#FBF2F7", "#2C1F2B"),
    "pink": ("#D3A0BE", "#7D4F6C"),
    "violet fill": ("#F5F2FB", "#232138"),
    "violet": ("#AFA0D4", "#5E548F"),
    "kind 0": (BLUE, "#4DABEA"),
    "kind 1": (VERMILION, "#FF9147"),
    "kind 2": (GREEN, "#2FCB9F"),
    "kind 3": (PINK, "#E89AC6"),
    "kind 4": (_INK, "#E8EDF2"),
    "kind 5": (SKY, "#B3E2FF"),
    "kind 6": (ORANGE, "#F0E442"),
    "no kind": ("#6B7683", "#8E9AA7"),
}

LIGHT = {name: light for name, (light, _) in _COLORS.items()}
DARK = {name: dark for name, (_, dark) in _COLORS.items()}
