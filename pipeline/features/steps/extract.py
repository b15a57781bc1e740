import re
from typing import Annotated

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.data.columns import STRINGS, map_levels, text_column
from pipeline.errors import InputError, quoted
from pipeline.features.steps.step import ColumnStep, Made
from pipeline.options import Name, doc

# An escape, a [set], or the bracket that opens a capturing group.
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]|(\((?:\?P?<\w+>|(?!\?)))", re.DOTALL)


class Extract(ColumnStep, frozen=True, kw_only=True):
    r"""Cut a piece out of text: `extract: {name: Title, column: Name, pattern: ', ([^.]+)\.'}`."""

    key = "extract"

    pattern: Annotated[
        Name, doc("An RE2 pattern. The result is its first group, else the whole match; missing if none.")
    ]

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            self._pieces(pd.Series([""], dtype=STRINGS))
        except (pa.ArrowInvalid, UnicodeError) as error:
            reason = str(error).removeprefix("Invalid regular expression: ").partition(":")[0]
            raise InputError(
                f"the pattern {quoted(self.pattern)} is not valid: {reason}. "
                "RE2 has no lookarounds or back-references."
            ) from None

    def apply(self, state: None, table: pd.DataFrame) -> Made:
        return self.result(map_levels(table[self.column], self._pieces))

    def _pieces(self, texts: pd.Series) -> pd.Series:
        """RE2 never backtracks, so no pattern can hang. Arrow wants each of its groups named."""
        names = iter(["(?P<piece>"])
        pattern = _TOKEN.sub(lambda token: next(names, "(?:") if token[1] else token[0], self.pattern)
        if pattern == self.pattern and "(?P<piece>" not in pattern:
            pattern = f"(?P<piece>{pattern})"
        return text_column(pc.extract_regex(pa.array(texts), pattern).flatten()[0])
