"""The command that shows how a run's prediction changes with each column."""

from typing import TYPE_CHECKING

from click import argument

from pipeline.cli.app import RUN_HELP, app, with_json
from pipeline.cli.console import show, show_json, table
from pipeline.cli.prose import paragraph
from pipeline.runs.record import find_folder

if TYPE_CHECKING:
    from pipeline.inspection.effects import Curve, Effects

MOST_COLUMNS = 15
MOST_CLASSES = 6  # side by side in 80 columns


@app.command(epilog=RUN_HELP)
@argument("run", default="latest")
@argument("column", required=False)
@with_json
def effects(run: str, column: str | None, json: bool) -> None:
    """Show how the prediction changes with a column.

    With no COLUMN, rank all the columns that the model reads.
    """
    from pipeline.inspection.effects import Effects, curve_rows, word_rows
    from pipeline.runs.run import Run

    saved = Run(find_folder(run))
    asked = Effects.of(saved)
    if json:
        rows = curve_rows(asked.curves(column), saved.model.target.classes)
        ranking = {} if column else asked.ranking
        show_json(
            {
                "run": saved.id,
                "rows": len(asked.probe.table),
                "ranking": [{"column": name, "importance": size} for name, size in ranking.items()],
                "effects": [row for row in rows if row["value"] is not None],
                "missing": [row for row in rows if row["value"] is None],
                "words": word_rows(asked.words(column), saved.model.target.classes),
            }
        )
        return
    if column is None:
        _show_ranking(asked)
    else:
        _show_words(asked, column)
        if not (curves := asked.curves(column)):
            return
        for curve in curves:
            _show_curve(curve, asked)
    paragraph(
        f"Each figure is the final model's mean prediction for {len(asked.probe.table):,} training rows, "
        "with the column set to that value in all of them."
    )


def _show_ranking(asked: "Effects") -> None:
    from pipeline.inspection.captions import curve_caption, importance_meaning, importance_text, unranked_text

    target, rows = asked.model.target, []
    for name, size in list(asked.ranking.items())[:MOST_COLUMNS]:
        through = ", ".join(asked.through(name))
        captions = [
            curve_caption(curve, target)[0] for curve in asked.possible_curves([] if through else [name])
        ]
        effect = f"Through {through}." if through else "".join(captions)
        rows.append((name, importance_text(target, size), effect))
    table(["column", "moves by", "effect"], rows, "<><")
    more = f" These are the first {len(rows)} of {len(asked.ranking)}." * (len(rows) < len(asked.ranking))
    paragraph(f"Moves by: {importance_meaning(target)}.{more} Name a column to see all its values.")
    paragraph(unranked_text(asked.unranked))


def _show_words(asked: "Effects", column: str) -> None:
    from pipeline.inspection.captions import change_text, words_meaning

    target = asked.model.target
    for each, words in asked.words(column):
        rows = [(word.word, f"{word.rows:,}", change_text(target, word.change)) for word in words]
        table([f"{each.column}, {each.direction}", "rows", "change"], rows, "<>>")
        paragraph(words_meaning(target, each.output))
        show()


def _show_curve(curve: "Curve", asked: "Effects") -> None:
    from pipeline.data.columns import to_list
    from pipeline.inspection.captions import by_movement, curve_caption, prediction_text, split_caption

    target = asked.model.target
    if curve.definition:
        paragraph(f"{curve.column} is made by {curve.definition}")
    outputs = sorted(by_movement(curve, target)[:MOST_CLASSES])
    header = [f"P({target.classes[output]})" for output in outputs] if target.classes else [target.name]
    rows = [
        (curve.written(value), *(prediction_text(target, prediction) for prediction in predictions))
        for value, predictions in zip(to_list(curve.grid.values), curve.predictions[outputs].T, strict=True)
    ]
    table([curve.column, *header], rows, "<" + ">" * len(header))
    paragraph(" ".join(curve_caption(curve, target) + split_caption(curve, target)))
    show()
