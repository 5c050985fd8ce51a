"""Material that jobs use up and make."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.looks import Look
from flowmodel.inputs.quantities import Duration, check_quantity


@dataclass(frozen=True, eq=False, repr=False)
class Stock(values.Named):
    """An amount that jobs use up through ``needs={stock: 2}``, and add to through ``makes=``.

    Args:
        name: Unique in the model.
        initial: The amount on hand at the start.
        capacity: The most that it holds. What does not fit waits for room.
        reorder_at: It orders when on hand, plus on order, less waiting demand is at or below this.
        quantity: It orders multiples of this.
        up_to: Or it orders enough to bring that sum up to this.
        lead_time: How long an order takes to come: a number or a distribution.
    """

    name: str
    initial: float = 0
    _: KW_ONLY
    capacity: float | None = None
    reorder_at: float | None = None
    quantity: float | None = None
    up_to: float | None = None
    lead_time: Duration = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        values.text("Stock: name", self.name)
        values.not_negative(f"{self.label}: initial", self.initial)
        for argument in ("capacity", "quantity"):
            if getattr(self, argument) is not None:
                values.positive(f"{self.label}: {argument}", getattr(self, argument))
        if self.capacity is not None and self.initial > self.capacity:
            expected = f"at most the capacity, {self.capacity:g}"
            raise values.refusal(f"{self.label}: initial", expected, self.initial)
        check_quantity(f"{self.label}: lead_time", self.lead_time)
        if isinstance(self.lead_time, By):
            raise ModelError(f"{self.label}: lead_time cannot be a By, since no entity orders.")
        self._check_orders()

    def _check_orders(self) -> None:
        given = [name for name in ("quantity", "up_to") if getattr(self, name) is not None]
        if self.reorder_at is None:
            if given or not values.is_number(self.lead_time) or self.lead_time:
                raise ModelError(
                    f"{self.label}: it would never order, so {(given or ['lead_time'])[0]} has no "
                    "effect. Give reorder_at= too."
                )
            return
        point = values.finite(f"{self.label}: reorder_at", self.reorder_at)
        if len(given) != 1:
            raise ModelError(
                f"{self.label}: with reorder_at, give either quantity= or up_to=; "
                f"got {' and '.join(given) or 'neither'}."
            )
        where = f"{self.label}: up_to"
        if self.up_to is not None and values.not_negative(where, self.up_to) <= point:
            raise values.refusal(where, f"above reorder_at, which is {point:g}", self.up_to)

    @property
    def label(self) -> str:
        return f'Stock "{self.name}"'

    @property
    def look(self) -> Look:
        summary = "Stock" if self.capacity is None else f"Stock of {self.capacity:,g}"
        remark = "" if self.reorder_at is None else f"reorders at {self.reorder_at:,g}"
        return Look("stock", summary, remark)
