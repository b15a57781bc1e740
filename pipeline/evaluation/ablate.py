"""What each feature adds: the config with it, against the config without."""

from typing import Any, NamedTuple

from pipeline.errors import InputError, blame
from pipeline.evaluation.folds import reserve_a_fifth
from pipeline.evaluation.paired import PairedTest, paired_test
from pipeline.evaluation.study import Study
from pipeline.evaluation.validate import cross_validate, rescore
from pipeline.observer import SILENT, Observer

VERDICTS = {"worse": "helps", "better": "harms", "within noise": "within noise"}


class Ablation(NamedTuple):
    """The change when one feature is dropped."""

    feature: str
    test: PairedTest
    verdict: str | None  # none unless both fits converged

    def summary(self) -> dict[str, Any]:
        return {"feature": self.feature, **self.test.summary(), "verdict": self.verdict}


def ablate(study: Study, observer: Observer = SILENT) -> list[Ablation]:
    """The feature that the model misses most comes first."""
    config = study.config
    terms, metric = config.terms, config.metric
    if not len(study.folds):
        with blame("validation", "folds"):
            raise InputError("ablate compares validation scores. Turn validation on.")
    everything = range(len(terms))
    subsets = [everything, *([at for at in everything if at != dropped] for dropped in everything)]
    results = cross_validate(study, subsets, list({metric.loss, metric}), observer=observer)
    whole, *parts = (result.scores for result in results)
    if config.validation.optimistic:  # the other rows chose these features, and would say that all help
        reserved = reserve_a_fifth(study.outcomes)[1]
        whole, *parts = (
            rescore(each.scores, each.predictions, study.outcomes, study.folds[0], reserved)
            for each in results
        )
    found = []
    for term, part in zip(terms, parts, strict=True):
        test = paired_test(whole, part, metric)
        found.append(
            Ablation(term.label, test, VERDICTS[test.verdict] if whole.converged and part.converged else None)
        )
    return sorted(found, key=lambda ablation: -ablation.test.loss.change)
