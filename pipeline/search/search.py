"""A whole search: set a fifth of the rows aside, climb on the rest, and score the result on that fifth."""

import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from pipeline.arrays import Ints
from pipeline.config.settings import Config
from pipeline.config.source import Source
from pipeline.config.write import entry, write_config
from pipeline.errors import ConfigPath, InputError, listed
from pipeline.evaluation.folds import reserve_a_fifth
from pipeline.evaluation.study import Study, prepare_study
from pipeline.evaluation.validate import predict_fold
from pipeline.files import write_atomically
from pipeline.metrics import metric_named
from pipeline.model.settings import Settings
from pipeline.observer import Observer
from pipeline.options import as_written
from pipeline.search.climb import Climb, Gain
from pipeline.search.columns import Pantry
from pipeline.search.judge import Judge, Stop
from pipeline.search.moves import Move, Moves

FEWEST_ROWS = 30
MOST_ROWS = 50_000  # more would buy sharper tests of fewer ideas


def search(
    source: Source, study: Study, out: Path, minutes: float, skipped: Collection[str], observer: Observer
) -> dict[str, Any]:
    started, config = time.monotonic(), study.config
    choosing, judging = reserve_a_fifth(study.outcomes)
    if study.rows < FEWEST_ROWS or (
        study.outcomes.groups is not None and len(np.unique(study.outcomes.groups)) < 8
    ):
        raise InputError(
            f"a search needs at least {FEWEST_ROWS} rows, and 8 groups if there are groups. "
            "Choose features by hand."
        )
    rows = np.sort(np.random.default_rng(0).permutation(choosing)[:MOST_ROWS])
    observer.say("search", f"{len(rows):,} rows choose; {len(judging):,} others are kept to judge the result")
    moves = Moves(Pantry(study, skipped), study.dataset.schema.target.classes, len(rows))
    l2 = 1.0 if config.model.l2 in (0, "auto") else float(config.model.l2)
    settings = Settings(l2=l2, l1=config.model.l1)

    gains: list[Gain] = []
    with observer.progress("search", 60 * minutes) as advance:
        try:
            judge = Judge(
                moves,
                rows,
                settings,
                config.validation.seed,
                started + 60 * minutes,
                lambda: advance(time.monotonic() - started),
            )
            for gain in Climb(judge, config.terms, l2).gains():
                gains.append(gain)
                observer.say(f"{-gain.gain:+.4f}", describe(gain.move))
            stopped = "nothing more to gain"
        except Stop as reason:
            stopped = str(reason)
        except KeyboardInterrupt:
            stopped = "interrupted"

    found, text = _found(source, moves, settings, gains)
    write_atomically(out, text.encode())
    return {
        "config": out.as_posix(),
        "stopped": stopped,
        "seconds": time.monotonic() - started,
        "gains": [{"move": describe(gain.move), "gain": gain.gain} for gain in gains],
        "held_out": {
            "rows": len(judging),
            "metric": config.validation.metric,
            "baseline": _score(study, [], choosing, judging),
            "start": _score(study, None, choosing, judging),
            "found": _score(prepare_study(found, study.dataset), None, choosing, judging),
        },
    }


def describe(move: Move) -> str:
    if move.clears:
        return f"drop {listed(term.label for term in move.clears)}"
    adds, drops = (term and entry(as_written(term)) for term in (move.adds, move.drops))
    return (
        f"l2: {move.l2:g}"
        if move.l2
        else f"drop {drops}"
        if not adds
        else f"{adds} in place of {drops}"
        if drops
        else adds
    )


def _found(source: Source, moves: Moves, settings: Settings, gains: list[Gain]) -> tuple[Config, str]:
    start = source.config
    terms, l2 = (gains[-1].terms, gains[-1].l2) if gains else (start.terms, settings.l2)
    new_steps = moves.steps_for(terms)
    found = replace(
        start,
        prepare=[*start.prepare, *new_steps],
        features=terms,
        model=replace(settings, l2=l2),
        validation=replace(start.validation, optimistic=True),
    )

    earned: dict[str, float] = {}
    for move, gain, _, _ in gains:
        if move.adds:
            earned[repr(move.adds)] = gain + earned.get(repr(move.drops), 0)
    comments: dict[ConfigPath, str] = {
        ("features", at): f"gain {earned[repr(term)]:.4f}"
        for at, term in enumerate(terms)
        if repr(term) in earned
    }
    for at, step in enumerate(new_steps, len(start.prepare)):
        served = sum(earned.get(repr(term), 0) for term in terms if step in moves.steps_for([term]))
        comments["prepare", at] = f"for a gain of {served:.4f}"
    comments["features",] = "\n".join(
        f"Dropped {describe(gain.move).removeprefix('drop ')}: gain {gain.gain:.4f}"
        for gain in gains
        if not (gain.move.adds or gain.move.l2)
    )
    if by_penalty := sum(gain.gain for gain in gains if gain.move.l2):
        comments["model", "l2"] = f"gain {by_penalty:.4f}"
    comments["validation", "optimistic"] = "these rows chose the features"
    heading = (
        f"Found by `search`, starting from {source.path}.\nA gain is the fall in out-of-fold log loss "
        "when that line was added."
    )
    return found, write_config(as_written(found), heading, comments)


def _score(study: Study, choice: list[int] | None, kept: Ints, held: Ints) -> dict[str, float | None]:
    config = study.config
    ((predictions, _),) = predict_fold(
        study, kept, held, [range(len(config.terms)) if choice is None else choice], None
    )
    scores = {
        name: metric_named(name).score(predictions, study.outcomes.take(held))
        for name in ("log_loss", config.validation.metric)
    }
    return {name: None if np.isnan(score) else score for name, score in scores.items()}
