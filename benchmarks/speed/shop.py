"""A large Shop beside the blocking line, in steps a second."""

import random
from functools import partial

import flowmodel as fm
from benchmarks.speed.lines import BLOCKING, line_model
from benchmarks.speed.timing import Table, in_turn, ratio, seconds

STATIONS, PRODUCTS, STEPS, ORDERS, ROUNDS = 100, 10, 300, 400, 5


def shop_model(order: str) -> fm.Model:
    rng, time = random.Random(1), fm.Exponential(1)
    steps = {
        product: [(f"station {rng.randrange(STATIONS)}", time) for _ in range(STEPS)]
        for product in range(PRODUCTS)
    }
    gaps = fm.Every(fm.Exponential(STEPS / STATIONS / 0.7), count=ORDERS)
    mix = {"product": fm.Pick(dict.fromkeys(steps, 1 / PRODUCTS))}
    shop = fm.Shop(fm.Routing("product", steps), order=order)
    return fm.Model(fm.Arrivals("orders", gaps, attributes=mix) >> shop >> fm.Exit("done"))


def cells(order: str) -> list[str]:
    def per_step(model: fm.Model, steps: int, seed: int) -> float:
        return seconds(lambda: model.run(seed=seed).system) / steps

    in_shop = partial(per_step, shop_model(order), ORDERS * STEPS)
    in_line = partial(per_step, line_model(BLOCKING), BLOCKING.stations * BLOCKING.customers)
    shop, line = in_turn([in_shop, in_line], ROUNDS)
    return [f"{1 / sorted(times)[ROUNDS // 2]:,.0f}" for times in (shop, line)] + [
        ratio(line, shop)
    ]


TABLE = Table(
    ["Order", "Steps a second in the Shop", "In the blocking line", "The Shop's speed"],
    {f'`"{order}"`': partial(cells, order) for order in ("fifo", "spt")},
)
