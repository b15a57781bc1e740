"""The large regression, in pandas and scikit-learn."""

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

train, test = (pd.read_csv(f"{name}.csv", engine="pyarrow") for name in ("train", "test"))
y, X = train.pop("y"), train.drop(columns="id")
numbers, categories = list(X.select_dtypes("number")), list(X.select_dtypes(exclude="number"))
for name in categories:  # as codes, categories are several times faster to encode than as text
    X[name], levels = X[name].factorize()
    test[name] = levels.get_indexer(test[name])
columns = make_column_transformer(
    (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
    (OneHotEncoder(handle_unknown="ignore"), categories),
)
model, folds = make_pipeline(columns, Ridge()), KFold(5, shuffle=True, random_state=0)
print(-cross_val_score(model, X, y, cv=folds, scoring="neg_root_mean_squared_error").mean())
pd.DataFrame({"id": test.id, "y": model.fit(X, y).predict(test)}).to_csv("peer.csv", index=False)
