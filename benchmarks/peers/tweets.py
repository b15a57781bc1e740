"""configs/disaster-tweets.yaml in scikit-learn. As there, each fold vectorises once and then learns its
threshold on three inner folds."""

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, TunedThresholdClassifierCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

train, test = (pd.read_csv(f"data/raw/disaster-tweets/{name}.csv") for name in ("train", "test"))
columns = make_column_transformer(
    (TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), "text"),
    (TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True), "text"),
    (OneHotEncoder(handle_unknown="ignore"), ["keyword"]),
)
classifier = TunedThresholdClassifierCV(LogisticRegression(solver="newton-cg"), scoring="f1", cv=3)
model, folds = make_pipeline(columns, classifier), StratifiedKFold(5, shuffle=True, random_state=0)
print(cross_val_score(model, train, train.target, cv=folds, scoring="f1").mean())
pd.DataFrame({"id": test.id, "target": model.fit(train, train.target).predict(test)}).to_csv(
    "peer.csv", index=False
)
