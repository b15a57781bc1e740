"""The prepared tables, as people look at them."""

import pandas as pd

from pipeline.data.columns import text_column, with_columns
from pipeline.data.names import match_name
from pipeline.errors import InputError
from pipeline.evaluation.study import Study


def prepared_table(study: Study, test: bool) -> pd.DataFrame:
    """Every column after the steps, with the ids and the target."""
    table, rows = (study.test, study.dataset.test) if test else (study.table, study.dataset.train)
    if table is None or rows is None:
        raise InputError("the config has no data.test. Add one, or look at the training rows.")
    schema, added = study.dataset.schema, {}
    if schema.id and rows.ids is not None:
        added[match_name(schema.id, table.columns) or schema.id] = text_column(rows.ids)
    if not test:
        added[schema.target.name] = schema.target.decode(study.outcomes.values)
    return with_columns(table, added)
