"""The `words` term."""

import numpy as np
import pandas as pd
import pytest
from helpers import config_for, table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union

import pipeline
from pipeline import InputError
from pipeline.features import tokens
from pipeline.features.feature import learn_feature
from pipeline.features.terms import Words

WORDS = [
    "Fire",
    "fire!",
    "flood",
    "calm",
    "caf\u00e9",
    "the",
    "and",
    "#storm",
    "sunny",
    "x_1",
    "it's",
    "2024",
]


def posts(rows=200, seed=0):
    random = np.random.default_rng(seed)
    texts = [" ".join(random.choice(WORDS, random.integers(1, 9))) + f" only{at}{seed}" for at in range(rows)]
    alarming = np.array(["fire" in text.lower() for text in texts])
    return pd.DataFrame(
        {"text": texts, "kind": random.choice(list("abc"), rows), "y": alarming ^ (random.random(rows) < 0.1)}
    )


@pytest.mark.parametrize("characters", [0, 4])
def test_folds_and_saved_model_agree_with_scikit_learn(characters):
    rows, new = posts(), posts(30, 1)
    new.loc[3, "text"] = None
    term = {"words": {"column": "text", "characters": characters}}
    run = pipeline.run(config_for(rows, [term], validation={"folds": 3, "repeats": 1}))
    shared = {"sublinear_tf": True, "min_df": 2}
    parts = [TfidfVectorizer(ngram_range=(1, 2), **shared)]
    parts += [TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), **shared)] * bool(characters)
    peer = make_pipeline(make_union(*parts), LogisticRegression(solver="newton-cg", tol=1e-10))
    folds = PredefinedSplit(run.out_of_fold.fold)
    expected = cross_val_predict(peer, rows.text, rows.y, cv=folds, method="predict_proba")[:, 1]
    np.testing.assert_allclose(run.out_of_fold.y_True, expected, atol=1e-4)
    expected = peer.fit(rows.text, rows.y).predict_proba(new.text.fillna(""))[:, 1]
    np.testing.assert_allclose(pipeline.load().predict(new, probabilities=True).y_True, expected, atol=1e-6)


def test_a_text_is_read_once_for_all_the_folds_and_explain_names_its_words(monkeypatch):
    calls, count = [], tokens._count
    monkeypatch.setattr(
        tokens, "_count", lambda texts, *options: calls.append(len(texts)) or count(texts, *options)
    )
    rows = posts()
    run = pipeline.run(config_for(rows, [{"words": "text"}, "kind"], validation={"folds": 4}))
    assert calls == [200]
    row = next(at for at, text in enumerate(rows.text) if "fire" in text)
    assert run.explain(row + 1).set_index("feature").value["words(text)"].startswith("fire +")


def test_texts_with_no_word_in_common_give_no_columns_and_words_cannot_be_crossed():
    assert learn_feature(Words(["t"], characters=0), table(t=["aa", "bb", None]))[1].width == 0
    assert pipeline.run(config_for({"t": ["aa", "bb"], "y": [0, 1]}, [{"words": "t"}])).converged
    with pytest.raises(InputError, match="cannot be crossed"):
        pipeline.run(config_for(posts(), [{"cross": ["kind", {"words": "text"}]}]))


def test_a_text_with_no_common_word_is_named():
    rows = {"text": [f"word{at}" for at in range(30)], "y": np.arange(30) % 2}
    notes = pipeline.run(config_for(rows, [{"words": "text"}])).notes
    assert any("adds nothing, since no word" in note for note in notes)
