"""Pictures of the fit's path."""

import numpy as np

from pipeline.inspection.wording import amount, counted
from pipeline.report.canvas import PALETTE, Picture, axis_for, chart, new_axes, share_axis
from pipeline.runs.findings import Findings

POINTS = 100  # evenly spaced, and as many again crowded towards the start, where most happens


def curves(findings: Findings, converged: bool) -> list[Picture]:
    losses, last = np.array(findings.losses), len(findings.losses) - 1
    if last < 1:
        return []
    spaced = np.concatenate([np.geomspace(1, last + 1, POINTS) - 1, np.linspace(0, last, POINTS)])
    steps = np.unique(spaced.round().astype(int))
    x = axis_for(0, last, whole=True)
    low, high = losses.min(), losses.max()
    if high > 3 * low and last > 50:  # a wild start would flatten all the rest
        high = max(1.5 * low, 1.1 * losses[last // 20])
    axes = new_axes(x, axis_for(low - 0.08 * (high - low), high + 0.04 * (high - low)))
    axes.plot(steps, losses[steps])
    marked = [step for step in checkpoints(last) if losses[step] <= high]
    axes.plot(marked, losses[marked], "o", color=PALETTE["c0"], markersize=5, clip_on=False)
    ending = "where it settled" if converged else "short of the optimum"
    first, final = amount(losses[0]), amount(losses[-1])
    caption = f"The loss went from {first} to {final} in {counted(last, 'step')}, {ending}."
    pictures = [Picture("Loss by step", chart(axes, "step", "training loss"), caption)]
    if findings.accuracies:
        accuracies = np.array(findings.accuracies)
        axes = new_axes(x, share_axis(min(accuracies.max() + 0.03, 1), max(accuracies.min() - 0.03, 0)))
        axes.plot(steps, accuracies[steps])
        caption = (
            f"Accuracy went from {accuracies[0]:.1%} to {accuracies[-1]:.1%}. "
            "It moves in jumps, which is why the descent follows the loss."
        )
        pictures.append(Picture("Accuracy by step", chart(axes, "step", "training accuracy"), caption))
    return pictures


def checkpoints(last: int) -> list[int]:
    return sorted({round(last * part / 8) for part in range(9)})
