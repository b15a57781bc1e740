"""Titanic with seven ordinary features, as a scikit-learn user would write it."""

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

train, test = (pd.read_csv(f"data/raw/titanic/{name}.csv") for name in ("train", "test"))
columns = make_column_transformer(
    (
        make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
        ["Pclass", "Age", "SibSp", "Parch", "Fare"],
    ),
    (OneHotEncoder(handle_unknown="ignore"), ["Sex", "Embarked"]),
)
model = make_pipeline(columns, LogisticRegression(solver="newton-cholesky"))
X, y = train.drop(columns="Survived"), train.Survived
print(
    cross_val_score(model, X, y, cv=RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=0)).mean()
)
pd.DataFrame({"PassengerId": test.PassengerId, "Survived": model.fit(X, y).predict(test)}).to_csv(
    "peer.csv", index=False
)
