"""The data that the benchmarks run on."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy import sparse

from benchmarks.measure import DATA, ROOT

ADULT = (
    "age workclass fnlwgt education education_num marital_status occupation relationship race sex "
    "capital_gain capital_loss hours_per_week native_country income"
)
BILLS = ["RoomService", "FoodCourt", "ShoppingMall", "Spa", "VRDeck"]


def titanic() -> pd.DataFrame:
    return pd.read_csv(ROOT / "data/raw/titanic/train.csv")


def real(name: str) -> pd.DataFrame:
    assert DATA
    if name == "adult":
        return pd.read_csv(DATA / "adult/adult.data", names=ADULT.split(), skipinitialspace=True)
    return pd.read_csv(DATA / name / "train.csv")


def dense(
    rows: int, columns: int, seed: int, kind: str = "independent", classes: int = 2
) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, columns))
    if kind == "correlated":  # each column with the one before it, by 0.9
        for part in np.array_split(X, rows // 1000):
            for column in range(1, columns):
                part[:, column] = 0.9 * part[:, column - 1] + 0.19**0.5 * part[:, column]
    if kind == "rare binary columns":
        X[:, columns // 2 :] = random.random((rows, columns - columns // 2)) < np.geomspace(
            2e-5, 1e-2, columns - columns // 2
        )
    logits = X @ random.standard_normal((columns, 1 if classes == 2 else classes))
    logits *= 2 / logits.std()
    if classes > 2:
        return X, (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    noisy = logits[:, 0] + random.logistic(size=rows)
    y = (noisy > (np.quantile(noisy, 0.99) if kind == "1% positives" else 0.3)).astype(int)
    if kind == "sorted by label":
        return X[np.argsort(y, kind="stable")], np.sort(y)
    if kind == "wildly different units":
        X = (X + random.uniform(-20, 20, columns)) * np.geomspace(1e-6, 1e6, columns)
    return X, y


def one_hot(rows: int, categories: int, levels: int, seed: int) -> tuple[sparse.csr_matrix, np.ndarray]:
    """A few levels are common and most are rare, and each category often repeats the one before it."""
    random, odds = np.random.default_rng(seed), np.arange(1, levels + 1) ** -1.2
    codes = random.choice(levels, (categories, rows), p=odds / odds.sum())
    for at in range(1, categories):
        codes[at] = np.where(random.random(rows) < 0.4, codes[at - 1], codes[at])
    X = sparse.csr_matrix(sparse.hstack([sparse.identity(levels, format="csr")[own] for own in codes]))
    logits = X @ random.standard_normal(X.shape[1])
    return X, (2 * (logits - logits.mean()) / logits.std() + random.logistic(size=rows) > 1).astype(int)


def spaceship(path: str | Path, rows: int, seed: int, extra: int = 0) -> None:
    """A table shaped like Spaceship Titanic's, of any length; it has 14 columns, and `extra` more."""
    writer = None
    for start in range(0, rows, 500_000):
        table = _spaceship(start, min(500_000, rows - start), np.random.default_rng([seed, start]), extra)
        writer = writer or pyarrow.csv.CSVWriter(
            path, table.schema, write_options=pyarrow.csv.WriteOptions(quoting_style="none")
        )
        writer.write(table)
    assert writer
    writer.close()


def _spaceship(start: int, rows: int, random: np.random.Generator, extra: int) -> pa.Table:
    def pick(choices: str) -> np.ndarray:
        return np.array(choices.split())[random.integers(len(choices.split()), size=rows)]

    def text(numbers: np.ndarray) -> pd.Series:
        return pd.Series(pa.array(numbers).cast(pa.string()), dtype="str")

    index, asleep = np.arange(start, start + rows), random.random(rows) < 0.35
    planet, deck, side, age = (
        pick("Earth Earth Europa Mars"),
        pick("A B C D E F G"),
        pick("P S"),
        random.gamma(4, 7, rows).round(),
    )
    bills = {
        name: (random.lognormal(5, 1.8, rows) * (random.random(rows) < 0.55) * ~asleep).round()
        for name in BILLS
    }
    logits = 1.2 * asleep + 0.8 * (planet == "Europa") + 0.5 * (side == "S") + 0.6 * (deck < "D") - 0.01 * age
    logits += sum(
        weight * np.log1p(bills[name])
        for weight, name in zip((-0.2, 0.12, 0.1, -0.25, -0.2), BILLS, strict=True)
    )
    gappy = {
        "HomePlanet": planet,
        "CryoSleep": np.where(asleep, "True", "False"),
        "Cabin": pd.Series(deck) + "/" + text(random.integers(1900, size=rows)) + "/" + pd.Series(side),
        "Destination": pick("TRAPPIST-1e TRAPPIST-1e Cancri-55e PSO-J318"),
        "Age": age,
        "VIP": np.where(random.random(rows) < 0.03, "True", "False"),
        **bills,
        "Name": "Given"
        + text(random.integers(3000, size=rows))
        + " Family"
        + text(random.integers(3000, size=rows)),
        **{f"Reading{number}": random.normal(size=rows).round(3) for number in range(extra)},
    }
    return pa.table(
        {
            "PassengerId": text(index // 2).str.zfill(8) + "_0" + text(index % 2 + 1),
            **{
                name: pa.array(np.asarray(values), mask=random.random(rows) < 0.02)
                for name, values in gappy.items()
            },
            "Transported": np.where(logits + random.logistic(size=rows) > 0, "True", "False"),
        }
    )


def playground(rows: int, seed: int, amounts: bool = False) -> pd.DataFrame:
    """Twelve numbers and eight categories, with curves, crosses and missing values."""
    random = np.random.default_rng(seed)
    x, levels = random.standard_normal((12, rows)), (2, 2, 3, 4, 6, 10, 25, 80)
    codes = [random.integers(count, size=rows) for count in levels]
    signal = np.sin(2 * x[0]) + np.abs(x[1]) + x[2] * x[3] / 2 + x[4] * codes[0] + x[5] / 2 - 0.8
    signal += sum(random.normal(0, 0.3, count)[own] for count, own in zip(levels, codes, strict=True))
    table = pd.DataFrame({"id": np.arange(rows)})
    for at, values in enumerate(x):
        shown = [values.round(3), np.exp(values + 3).round(2), (40 + 10 * values).round()][at % 3]
        table[f"number{at}"] = np.where(random.random(rows) < 0.03 * (at % 4 == 0), np.nan, shown)
    for at, (count, own) in enumerate(zip(levels, codes, strict=True)):
        table[f"category{at}"] = pd.Categorical.from_codes(own, [f"level{level}" for level in range(count)])
    noisy = signal + random.logistic(size=rows)
    return table.assign(y=(50 + 10 * noisy).round(2) if amounts else (noisy > 0).astype(int))
