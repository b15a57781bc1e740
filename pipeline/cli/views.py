"""Results, laid out for a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pipeline.cli.console import labelled, note, show, table
from pipeline.cli.weights import show_weights
from pipeline.evaluation.scores import Scores

if TYPE_CHECKING:
    from pipeline.evaluation.paired import Difference
    from pipeline.runs.compare import Comparison
    from pipeline.runs.explain import Explanation
    from pipeline.runs.run import Run


def show_run(run: "Run") -> None:
    record, findings, train = run.record, run.findings, run.record.train
    show()
    show_weights(run)
    if findings.examples:
        show()
        rows = [
            (
                ", ".join(f"{key} {value}" for key, value in example.row.items()),
                f"{example.probability:.3f}",
                example.label,
            )
            for example in findings.examples
        ]
        table(["example", "probability", "label"], rows, "<><")
    show()
    labelled("training", f"accuracy {train.accuracy:.4f}, loss {train.initial_loss:.4f} to {train.loss:.4f}")
    if record.scores:
        labelled("validation", score_line(record.scores))
    if comparison := run.comparison:
        loss = comparison.log_loss
        labelled(
            "compared",
            f"{comparison.verdict or 'no verdict'}: log loss {loss.change:+.4f} {interval(loss)} "
            f"vs {comparison.before}",
        )
    for text in [*findings.notes, *filter(None, [comparison and comparison.advice])]:
        note(text)
    if record.submission:
        labelled("submission", record.submission)
    labelled("run", run.folder.as_posix())


def title(metric: str) -> str:
    from pipeline.metrics import metric_named

    return metric_named(metric).title


def score_line(scores: Scores) -> str:
    loss = "" if scores.metric == "log_loss" else f", log loss {scores.mean('log_loss'):.4f}"
    line = (
        f"{title(scores.metric)} {scores.mean():.4f} +/- {scores.std_error():.4f}{loss} "
        f"({scores.folds} folds x {scores.repeats})"
    )
    return line + "; optimistic, since these rows chose the features" * scores.optimistic


def interval(difference: "Difference") -> str:
    return f"[{difference.low:+.4f}, {difference.high:+.4f}]"


def show_comparison(comparison: "Comparison") -> None:
    show(f"From run {comparison.before} to run {comparison.after}")
    for change in comparison.changes or ["the configs are the same"]:
        labelled("", change)
    show()
    differences = {difference.metric: difference for difference in (comparison.metric, comparison.log_loss)}
    rows = [
        (
            title(name),
            f"{each.before:.4f}",
            f"{each.after:.4f}",
            f"{each.change:+.4f}",
            interval(each),
            f"{each.t:.1f}",
            f"{each.p:.3f}",
        )
        for name, each in differences.items()
    ]
    table(["", "before", "after", "change", "95% interval", "t", "p"], rows, "<>>>>>>")
    show()
    loss = comparison.log_loss
    leaning = f" of a {'gain' if loss.change < 0 else 'loss'}" * (loss.evidence != "no")
    labelled(
        "verdict",
        f"{comparison.verdict}, by log loss ({loss.evidence} evidence{leaning})"
        if comparison.verdict
        else "none",
    )
    if comparison.advice:
        labelled("", comparison.advice)
    labelled(
        "training",
        f"{comparison.corrected:,} rows corrected and {comparison.newly_wrong:,} newly wrong, out of fold",
    )
    if comparison.test_rows:
        labelled(
            "test", f"{comparison.test_differences:,} of {comparison.test_rows:,} predicted labels differ"
        )


def show_explanation(found: "Explanation", target: str) -> None:
    from pipeline.runs.explain import shown

    def pairs(values: dict[str, Any]) -> str:
        return "; ".join(f"{name} {shown(value)}" for name, value in values.items())

    labelled(f"{found.file} row", pairs(found.raw))
    if found.derived:
        labelled("derived", pairs(found.derived))
    show()
    rows: list[Sequence[str]] = [("(an average row)", "", f"{found.average:+.3f}")]
    rows += [(each.feature, each.value, f"{each.contribution:+.3f}") for each in found.contributions]
    table(["feature", "value", "log odds"], [*rows, ("(sum)", "", f"{found.log_odds:+.3f}")], "<<>")
    show()
    labelled("log odds", f"of {target} = {found.of} against {found.against}")
    labelled(
        "probability",
        f"{found.probability:.3f}, so the prediction is {found.label}"
        + (f"; the label is {found.actual}" if found.actual else ""),
    )
