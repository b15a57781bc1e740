"""Five folds and a final fit on a table of numbers, as a scikit-learn user would write them."""

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

train = pd.read_csv("train.csv")
X, y = train.drop(columns="y").to_numpy(), train.y.to_numpy()
model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
folds = StratifiedKFold(5, shuffle=True, random_state=0)
print(-cross_val_score(model, X, y, cv=folds, scoring="neg_log_loss").mean())
model.fit(X, y)
