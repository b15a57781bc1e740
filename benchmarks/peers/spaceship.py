"""The large run and its `predict`, in pandas and scikit-learn: `run TRAIN TEST`, or `predict FILE`."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

BILLS = ["RoomService", "FoodCourt", "ShoppingMall", "Spa", "VRDeck"]
NUMBERS = ["Age", "Number", "Spent", *(f"Log{bill}" for bill in BILLS)]
CATEGORIES = ["HomePlanet", "Destination", "Deck", "Side"]


def read(path: str, labelled: bool = False) -> pd.DataFrame:
    wanted = ["PassengerId", "HomePlanet", "CryoSleep", "Cabin", "Destination", "Age", *BILLS] + [
        "Transported"
    ] * labelled
    table = pd.read_csv(path, engine="pyarrow", usecols=wanted)
    cabin = table.pop("Cabin").str
    table["Deck"], table["Number"], table["Side"] = cabin[:1], cabin[2:-2].astype(float), cabin[-1:]
    bills = table[BILLS].fillna(0)
    table["Spent"] = np.log1p(bills.sum(axis=1))
    table[[f"Log{bill}" for bill in BILLS]] = np.log1p(bills)
    table["CryoSleep"] = table.CryoSleep.astype(float)
    # As codes, categories are several times faster to encode than as text.
    for name, levels in zip(
        CATEGORIES,
        ("Earth Europa Mars", "Cancri-55e PSO-J318 TRAPPIST-1e", "A B C D E F G", "P S"),
        strict=True,
    ):
        table[name] = pd.Categorical(table[name], levels.split()).codes
    return table.drop(columns=BILLS)


if sys.argv[1] == "run":
    train = read(sys.argv[2], labelled=True)
    y, X = train.pop("Transported"), train.drop(columns="PassengerId")
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), NUMBERS),
        (SimpleImputer(strategy="median"), ["CryoSleep"]),
        (OneHotEncoder(handle_unknown="ignore"), CATEGORIES),
    )
    model = make_pipeline(columns, LogisticRegression(solver="newton-cholesky"))
    print(
        -cross_val_score(
            model, X, y, cv=StratifiedKFold(5, shuffle=True, random_state=0), scoring="neg_log_loss"
        ).mean()
    )
    Path("peer.pickle").write_bytes(pickle.dumps(model.fit(X, y)))
else:
    model = pickle.loads(Path("peer.pickle").read_bytes())
test = read(sys.argv[-1])
pd.DataFrame({"PassengerId": test.PassengerId, "Transported": model.predict(test)}).to_csv(
    "peer.csv", index=False
)
