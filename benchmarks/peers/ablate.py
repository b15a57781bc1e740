"""`ablate configs/titanic-best.yaml` in pandas and scikit-learn. Each fold is prepared once for all drops."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import RepeatedStratifiedKFold

train, test = (pd.read_csv(f"data/raw/titanic/{name}.csv") for name in ("train", "test"))
rows = pd.concat([train, test], ignore_index=True)
role = pd.Series(
    np.where(rows.Sex == "female", "woman", np.where(rows.Name.str.contains(", Master."), "boy", "man"))
)
parts = [
    rows.Pclass.astype(str),
    rows.Fare.fillna(-1).astype(str),
    rows.Embarked.fillna("?"),
    rows.Ticket.str[:-1],
]
family = rows.Name.str.split(",").str[0].str.cat(parts, sep="|").where(role != "man")
together = family.map(family.value_counts()) > 1
party = family.where(
    together | (role == "man"), family.where(together).groupby(rows.Ticket).transform("first").fillna(family)
)
in_party = (party.map(party.value_counts()) > 1)[: len(train)]
party, y, third = party[: len(train)], train.Survived, train.Pclass == 3
cells = pd.get_dummies(role[: len(train)] + train.Pclass.astype(str)).to_numpy(float)

choices = [np.arange(11), np.arange(1, 11), np.delete(np.arange(11), 1), np.arange(2)]
scores = []
for kept, held in RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=0).split(cells, y):
    known = y.where(y.index.isin(kept))
    others = known.groupby(party).transform("count") - known.notna()
    lived = known.groupby(party).transform("sum") - known.fillna(0)
    flags = [
        in_party & np.where(others > 0, lived == 0, third),
        in_party & np.where(others > 0, lived == others, ~third),
    ]
    X = np.column_stack([*flags, cells])
    for choice in choices:
        model = LogisticRegression(solver="newton-cholesky").fit(X[kept][:, choice], y.iloc[kept])
        p = model.predict_proba(X[held][:, choice])[:, 1]
        scores.append((log_loss(y.iloc[held], p), accuracy_score(y.iloc[held], p >= 0.5)))
print(*np.reshape(scores, (-1, len(choices), 2)).mean(axis=0)[:, 0])
