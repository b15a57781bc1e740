"""Whole processes on millions of Spaceship-like rows."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks import tables
from benchmarks.measure import Row, peer, pipeline, process, processes_in_turns, scratch, seconds, speed_row

CONFIG = """
data: {train: train.csv, test: test.csv, id: PassengerId, target: Transported}
prepare:
  - fill: {columns: [RoomService, FoodCourt, ShoppingMall, Spa, VRDeck], with: 0}
  - derive:
      Deck: split(Cabin, '/', 0)
      Number: number(split(Cabin, '/', 1))
      Side: split(Cabin, '/', 2)
      Spent: log1p(sum(RoomService, FoodCourt, ShoppingMall, Spa, VRDeck))
      LogRoom: log1p(RoomService)
      LogFood: log1p(FoodCourt)
      LogMall: log1p(ShoppingMall)
      LogSpa: log1p(Spa)
      LogVR: log1p(VRDeck)
features: [Age, Number, Spent, LogRoom, LogFood, LogMall, LogSpa, LogVR, CryoSleep,
           HomePlanet, Destination, Deck, Side]
validation: {folds: 5, metric: log_loss}
"""


def rows() -> Iterator[Row]:
    with scratch():
        Path("large.yaml").write_text(CONFIG)
        tables.spaceship("train.csv", 2_000_000, seed=11)
        tables.spaceship("test.csv", 100_000, seed=12)
        ours, theirs = processes_in_turns(
            pipeline("run", "large.yaml", "--json"),
            peer("spaceship", "run", "train.csv", "test.csv"),
            turns=3,
        )
        assert abs(json.loads(ours.output)["validation"]["mean"] - float(theirs.output)) < 1e-4
        yield speed_row(
            "`run`, 2,000,000 rows, 5 folds", ours.seconds, theirs.seconds, "pandas and scikit-learn", 4
        )
        share = ours.peak / theirs.peak
        yield Row(
            "Its peak memory",
            f"{ours.peak:.2f} GiB",
            f"{theirs.peak:.2f} GiB",
            f"{share:.2f} of it",
            "below 1",
            share < 1,
        )
        predict = pipeline("predict", "latest", "train.csv", "--out", "ours.csv")
        ours, theirs = processes_in_turns(predict, peer("spaceship", "predict", "train.csv"), turns=3)
        lines = zip(Path("ours.csv").read_text().split(), Path("peer.csv").read_text().split(), strict=True)
        assert sum(a != b for a, b in lines) < 2_000  # rows within a hair of the threshold
        yield speed_row(
            "`predict`, 2,000,000 rows", ours.seconds, theirs.seconds, "pandas and scikit-learn", 2
        )

        tables.spaceship("train.csv", 10_000_000, seed=13, extra=6)
        tables.spaceship("test.csv", 100_000, seed=14, extra=6)
        readings = f"features+=[VIP, {', '.join(f'Reading{number}' for number in range(6))}]"
        for name, command in (
            ("run", pipeline("run", "large.yaml", "--set", readings)),
            ("predict", predict),
        ):
            usage = process(*command)
            yield Row(
                f"`{name}`, 10,000,000 rows of 20 columns",
                seconds(usage.seconds),
                "",
                f"{usage.peak:.1f} GiB",
                "8 GiB",
                usage.peak <= 8,
            )
