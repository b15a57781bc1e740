"""CatBoost at its defaults: from train.csv and test.csv to predicted.npy. The argument is the metric."""

import sys

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor

metric = sys.argv[1]
train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
target = train.pop("target")
texts = list(train.select_dtypes(exclude=["number", "bool"]))
train, test = (table.fillna(dict.fromkeys(texts, "")) for table in (train, test))
options = {"cat_features": texts, "verbose": False, "allow_writing_files": False}
if metric == "log_loss":
    predicted = CatBoostClassifier(**options).fit(train, target).predict_proba(test)
elif metric == "rmsle":
    predicted = np.expm1(CatBoostRegressor(**options).fit(train, np.log1p(target)).predict(test))
else:
    predicted = CatBoostRegressor(**options).fit(train, target).predict(test)
np.save("predicted.npy", predicted)
