"""Five folds and a final fit on a table of numbers, as a scikit-learn user would write them."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

train = pd.read_csv("train.csv")
X, y = train.drop(columns="y").to_numpy(), train.y.to_numpy()
# At the default tolerance of 1e-4, the validation loss is over 1% away from the optimum's.
model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-5, max_iter=1000))
folds = PredefinedSplit(np.load("folds.npy"))
print(-cross_val_score(model, X, y, cv=folds, scoring="neg_log_loss").mean())
model.fit(X, y)
