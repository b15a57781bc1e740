"""The axis for odds ratios, and what each feature is worth in score."""

import math

from pipeline.evaluation.ablate import Ablation, ablate
from pipeline.evaluation.study import Study
from pipeline.features.linear import Linear
from pipeline.inspection.ratios import Ratios
from pipeline.report.canvas import Axis, axis_for
from pipeline.runs.run import Run

# The ratio at the end of a log axis, and the one at its half-way tick. Beyond the last, dots sit at the end.
RATIO_TICKS = [(1.1, 1.05), (1.25, 1.1), (1.5, 1.2), (2, 1.5), (4, 2), (10, 3), (25, 5), (100, 10)]
STEP_CELLS = 20_000  # a solver's step has a fixed cost like that of so many cells of the matrix
REFIT_CELLS = 300_000  # and learning one of the config's steps again in a fold, that of so many
CHEAP_CELLS = 4e7  # about half a second


def ratio_axis(ratios: Ratios) -> Axis:
    """No effect is in the middle. A very wide interval runs off the end, and does not squeeze the rest."""
    reach = max(min(abs(ratio.effect) + (ratio.margin or 0), 2 * abs(ratio.effect)) for ratio in ratios.shown)
    if not ratios.multiplies:
        return axis_for(-reach, reach)
    end, half = next((pair for pair in RATIO_TICKS if math.log(pair[0]) >= reach), RATIO_TICKS[-1])
    ticks = [float(f"{1 / end:.2g}"), float(f"{1 / half:.2g}"), 1, half, end]
    return Axis(math.log(ticks[0]), math.log(end), {math.log(tick): f"{tick:g}" for tick in ticks})


def ablation_if_cheap(run: Run, study: Study) -> list[Ablation]:
    """`ablate` validates once more for each feature. Its cost is judged from the run's own fit."""
    if not isinstance(run.model.predictor, Linear) or not run.record.scores or run.config.model.l2 == "auto":
        return []
    findings, scores = run.findings, run.record.scores
    solver_steps = (len(run.config.terms) + 1) * len(findings.losses)
    fitting = solver_steps * (study.rows * len(findings.terms) * len(findings.values) + STEP_CELLS)
    preparing = REFIT_CELLS * sum(applied.varies for applied in study.prepared.applied)
    return ablate(study) if scores.folds * scores.repeats * (fitting + preparing) <= CHEAP_CELLS else []
