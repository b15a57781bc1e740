"""What each feature is worth: the config with it, against the config without."""

from typing import NamedTuple

from pipeline.errors import InputError, blame
from pipeline.evaluation.paired import Difference, difference
from pipeline.evaluation.study import Study
from pipeline.evaluation.validate import WARM_ROWS, cross_validate
from pipeline.features.linear import fit_linear
from pipeline.observer import SILENT, Observer

VERDICTS = {"worse": "helps", "better": "harms", "within noise": "within noise"}


class Worth(NamedTuple):
    """The change when one feature is dropped."""

    feature: str
    log_loss: Difference
    metric: Difference
    verdict: str | None  # none unless both fits converged

    def summary(self) -> dict[str, object]:
        return {**self._asdict(), "log_loss": self.log_loss.summary(), "metric": self.metric.summary()}


def ablate(study: Study, observer: Observer = SILENT) -> list[Worth]:
    """The feature whose loss hurts most comes first."""
    config = study.config
    terms, metric = config.terms, config.metric
    if not len(study.folds):
        with blame("validation", "folds"):
            raise InputError("ablate compares validation scores. Turn validation on.")
    everything = range(len(terms))
    subsets = [everything, *([at for at in everything if at != dropped] for dropped in everything)]
    start = fit_linear(study.design(), config.model)[0] if study.rows > WARM_ROWS else None
    whole, *parts = (
        result.scores
        for result in cross_validate(study, subsets, list({metric.loss, metric}), start, observer)
    )
    found = []
    for term, part in zip(terms, parts, strict=True):
        loss, score = difference(whole, part, metric.loss), difference(whole, part, metric)
        assert loss and score
        found.append(
            Worth(
                term.label,
                loss,
                score,
                VERDICTS[loss.verdict] if whole.converged and part.converged else None,
            )
        )
    return sorted(found, key=lambda worth: -worth.log_loss.change)
