"""A run's weights, laid out for a terminal: the few that matter most, of those that can be read alone."""

from typing import TYPE_CHECKING

from pipeline.cli.console import show, table
from pipeline.cli.prose import paragraph
from pipeline.errors import listed

if TYPE_CHECKING:
    from pipeline.runs.run import Run

MOST_RATIOS = 8
MOST_WORDS = 6


def show_weights(run: "Run") -> None:
    from pipeline.inspection.ratios import ratios
    from pipeline.inspection.words import strongest_words

    found, penalty, remarks = ratios(run.model, run.findings, MOST_RATIOS), run.findings.penalty, []
    has_intervals = any(ratio.interval for ratio in found.shown)
    if found.shown:
        columns: dict[str, list[str]] = {
            "feature": [ratio.feature for ratio in found.shown],
            "": [ratio.change for ratio in found.shown],
            "class": [ratio.of or "" for ratio in found.shown],
            found.heading: [found.text(ratio.effect) for ratio in found.shown],
            "95% interval": [found.interval_text(ratio) for ratio in found.shown],
        }
        columns = {name: cells for name, cells in columns.items() if any(cells)}
        align = "".join("<" if name in ("feature", "", "class") else ">" for name in columns)
        table(list(columns), list(zip(*columns.values(), strict=True)), align)
        remarks.append(found.meaning)
    if found.more:
        remarks.append("Of the features that one weight can tell, these matter most.")
    if found.unreadable:
        remarks.append(f"No single weight tells the effect of {listed(found.unreadable, 3)}.")
    if penalty:
        which = "Each term has its own penalty" if run.config.model.l2 == "auto" else f"Penalty {penalty}"
        remarks.append(f"{which}{', so the intervals are approximate' * has_intervals}.")
    if run.findings.terms:
        remarks.append("--json has the bias and every weight.")
    paragraph(" ".join(remarks))
    for each in strongest_words(run.model, MOST_WORDS):
        paragraph(f"Words in {each.column}, {each.direction}: {', '.join(each.words)}")
    show(f"What each column does: pipeline effects {run.id}")
