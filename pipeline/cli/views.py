"""Results, laid out for a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pipeline.cli.console import labelled, note, show, table
from pipeline.cli.weights import show_weights
from pipeline.errors import listed
from pipeline.evaluation.scores import Scores

if TYPE_CHECKING:
    from pipeline.data.target import Target
    from pipeline.evaluation.ablate import Ablation
    from pipeline.evaluation.paired import Difference
    from pipeline.runs.compare import Comparison
    from pipeline.runs.explain import Explanation
    from pipeline.runs.findings import Findings
    from pipeline.runs.run import Run


def show_training(run: "Run") -> None:
    show()
    show_weights(run)
    if run.findings.examples:
        show()
        show_examples(run.findings)


def show_scores(run: "Run", with_training: bool) -> None:
    record, findings, train = run.record, run.findings, run.record.train
    if with_training or not record.scores:
        if train.accuracy is None:
            start, end = score(train.initial_loss), score(train.loss)
            labelled("training", f"{run.config.metric.loss.title} {start} to {end}")
        else:
            losses = f"loss {train.initial_loss:.4f} to {train.loss:.4f}"
            labelled("training", f"accuracy {train.accuracy:.4f}, {losses}")
    if findings.rule:
        labelled("decision", findings.rule)
    if record.scores:
        labelled("validation", score_line(record.scores))
    if comparison := run.comparison:
        decisive = comparison.test.decisive
        verdict = f"{comparison.verdict}, by" if comparison.verdict else "no verdict;"
        labelled("compared", f"{verdict} {title(decisive.metric)}: {change(decisive)}")
        if (other := comparison.metric) != decisive:
            labelled("", f"{title(other.metric)} {change(other)} is {other.verdict}")
        labelled("", f"against run {comparison.before}: {listed(comparison.changes, 4) or 'the same config'}")
        if comparison.advice:
            labelled("", comparison.advice)
    for text in findings.notes:
        note(text)
    if record.submission:
        labelled("submission", record.submission)
    labelled("run", run.folder.as_posix())


def title(metric: str) -> str:
    from pipeline.metrics import metric_named

    return metric_named(metric).title


def score(value: float | None, sign: str = "") -> str:
    """Four decimals, or for amounts in the thousands none."""
    return "" if value is None else f"{value:{sign},.0f}" if abs(value) >= 1000 else f"{value:{sign}.4f}"


def score_line(scores: Scores) -> str:
    from pipeline.metrics import metric_named

    metric = metric_named(scores.metric)
    line = f"{metric.title} {score(scores.mean())} +/- {score(scores.std_error())}"
    if metric.loss != metric:
        line += f", {metric.loss.title} {score(scores.mean(metric.loss.name))}"
    line += f" ({scores.folds} folds x {scores.repeats})"
    return line + "; optimistic, since these rows chose the features" * scores.optimistic


def show_examples(findings: "Findings") -> None:
    header = ["example", "prediction"] if findings.amounts else ["example", "probability", "label"]
    rows = []
    for example in findings.examples:
        values = ", ".join(f"{key} {value}" for key, value in example.row.items())
        if findings.amounts:
            rows.append([values, score(example.prediction)])
        else:
            rows.append([values, f"{example.probability:.3f}", str(example.label)])
    table(header, rows, "<><"[: len(header)])


def interval(difference: "Difference") -> str:
    return f"[{score(difference.low, '+')}, {score(difference.high, '+')}]"


def change(difference: "Difference") -> str:
    return f"{score(difference.change, '+')} {interval(difference)}"


def show_ablation(results: "list[Ablation]") -> None:
    first = results[0].test
    shown = [] if first.metric == first.loss else ["metric"]
    rows = []
    for feature, test, verdict in results:
        by_metric = verdict and test.decisive != test.loss
        rows.append(
            [
                feature,
                *(score(test.metric.change, "+") for _ in shown),
                score(test.loss.change, "+"),
                score(test.loss.high - test.loss.change),
                f"{test.loss.t:.1f}",
                f"{verdict}, by {title(test.metric.metric)}" if by_metric else verdict or "none",
            ]
        )
    titles = [*(title(first.metric.metric) for _ in shown), title(first.loss.metric)]
    table(["without", *titles, "+/- 95%", "t", "verdict"], rows, f"<{'>' * len(titles)}>><")


def show_comparison(comparison: "Comparison") -> None:
    show(f"From run {comparison.before} to run {comparison.after}")
    for edit in comparison.changes or ["the configs are the same"]:
        labelled("", edit)
    show()
    differences = {difference.metric: difference for difference in (comparison.metric, comparison.log_loss)}
    rows = [
        (
            title(name),
            score(each.before),
            score(each.after),
            score(each.change, "+"),
            interval(each),
            f"{each.t:.1f}",
            f"{each.p:.3f}",
        )
        for name, each in differences.items()
    ]
    table(["", "before", "after", "change", "95% interval", "t", "p"], rows, "<>>>>>>")
    show()
    decisive = comparison.test.decisive
    leaning = f" of a {'gain' if decisive.is_gain else 'loss'}" * (decisive.evidence != "no")
    verdict = f"{comparison.verdict}, by {title(decisive.metric)} ({decisive.evidence} evidence{leaning})"
    labelled("verdict", verdict if comparison.verdict else "none")
    if comparison.advice:
        labelled("", comparison.advice)
    if comparison.corrected is not None:
        rows_changed = f"{comparison.corrected:,} rows corrected and {comparison.newly_wrong:,} newly wrong"
        labelled("training", f"{rows_changed}, out of fold")
    if comparison.test_rows:
        labelled(
            "test", f"{comparison.test_differences:,} of {comparison.test_rows:,} predicted labels differ"
        )


def show_explanation(found: "Explanation", target: "Target") -> None:
    from pipeline.runs.explain import shown

    def pairs(values: dict[str, Any]) -> str:
        return "; ".join(f"{name} {shown(value)}" for name, value in values.items())

    labelled(f"{found.file} row", pairs(found.raw))
    if found.derived:
        labelled("derived", pairs(found.derived))
    show()
    rows: list[Sequence[str]] = [("(an average row)", "", f"{found.average:+.3f}")]
    rows += [(each.feature, each.value, f"{each.contribution:+.3f}") for each in found.contributions]
    unit = "log odds" if target.classes else f"log(1 + {target.name})" if target.log else target.name
    table(["feature", "value", unit], [*rows, ("(sum)", "", f"{found.total:+.3f}")], "<<>")
    show()
    if found.of is None or found.probabilities is None:
        actual = "" if found.actual is None else f"; the actual amount is {shown(found.actual)}"
        labelled("prediction", f"{shown(found.prediction)}{actual}")
        return
    labelled("log odds", f"of {target.name} = {found.of} against {found.against}")
    actual = "" if found.actual is None else f"; the label is {found.actual}"
    labelled(
        "probability", f"{found.probabilities[found.of]:.3f}, so the prediction is {found.prediction}{actual}"
    )
