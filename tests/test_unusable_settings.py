"""Settings that would be ignored, or would spoil the submission, are refused."""

import pytest
from helpers import config_for

import pipeline
from pipeline import InputError


def test_ranked_labels_must_have_no_spaces():
    rows = {"x": range(12), "y": ["Fair"] * 4 + ["Good"] * 4 + ["Very Good"] * 4}
    config = config_for(rows, test={"x": [11]}, validation={"metric": "map@2", "folds": 0})
    with pytest.raises(InputError, match=r'"Very Good" would be split.*submission\.labels'):
        pipeline.run(config)
    run = pipeline.run(config, "submission.labels=[Fair, Good, Very_Good]")
    assert list(run.submission.y) == ["Very_Good Good"]


@pytest.mark.parametrize("characters", [1, True])
def test_runs_of_characters_are_never_asked_for_in_vain(characters):
    words = {"words": {"column": "text", "characters": characters}}
    with pytest.raises(InputError, match="characters"):
        pipeline.run(config_for({"text": ["so good", "so bad"] * 3, "y": [1, 0] * 3}, [words]))
