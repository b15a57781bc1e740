"""Take off what stands around numbers and is no unit: the < of <0.5, or a word that most cells have."""

import re

import numpy as np
import pandas as pd

from pipeline.data.amounts import bare_numbers, without_units
from pipeline.data.columns import STRINGS, matches, pick, text_column
from pipeline.data.types import PADDED_CODE
from pipeline.errors import listed, quoted
from pipeline.starter.cells import FEW, MOSTLY, Cells
from pipeline.starter.draft import Draft, call, literal, named
from pipeline.starter.numeric import are_numbers

# A bound or a guess, such as >= 100 or ~30, is nearer to its number than to a missing value.
_BOUNDS = {
    **{
        sign + space: rf"^{sign}{space}[\d.]"
        for sign in ("<=", ">=", "<", ">", "≤", "≥", "~")
        for space in (" ", "")
    },
    "+": r"^[\d.,]+\+",
}
_FOOTNOTES = {sign: rf"\d\Q{sign}\E+$" for sign in "*†"}
_WORD_IN_FRONT = r"^\D*[^\W\d]{2}\W?[ :=]"  # approx. 30, but not the B of the code B30
_CURRENCY_IN_FRONT = r"^[A-Za-z][A-Za-z/.]{1,3} ?(?=\d+[.,]\d\d)"  # RM5,410.00, but not the code RM541
_SIGNS_IN_FRONT = r"""^(%|'|=")"""  # a Turkish percent, and what keeps a spreadsheet from reading a number
_SIGNS_BEHIND = r"(?<=\d) ?[/*‰]\W*$"  # 500/-
_OUT_OF = r"(?: ?/ ?| out of )(?:5|10|100)\b\D*$"  # 4.5 out of 5 stars
_ONE_NUMBER = rf"^\D*\d([\d., ]*\d)?(\D*$|{_OUT_OF})"
_DASH = "-|\u2013| to "
_RANGE = rf"^\p{{Sc}}?\d[\d.,]*[kKM%]? ?({_DASH}) ?\p{{Sc}}?\d[\d.,]* ?[\pL%\p{{Sc}}]*$"
_IS_AMOUNT = r"[ %\p{Sc}]|\d[kK]"  # a bare 555-1234 may be a code
MANY_RANGES = 30  # fewer are bands, and do well as a category


def strip_affixes(draft: Draft, cells: Cells) -> Cells:
    """The cells as the step leaves them, if they need one."""
    if len(cells.texts) <= FEW or not cells.are_mostly(matches(cells.texts, _ONE_NUMBER)):
        return cells
    affixes = _affixes(cells)
    if not affixes:
        return cells
    texts, expression = cells.texts, named(draft.source)
    for affix in affixes:
        texts = texts.str.replace(affix, "", regex=False)
        expression = call("replace", expression, literal(affix), "''")
    stripped = _changed(cells, texts)
    if not _are_amounts(stripped):
        return cells
    if re.match(_SIGNS_IN_FRONT, affixes[0]) and matches(stripped.texts, PADDED_CODE).any():
        return cells
    draft.source = draft.derive("bare", expression)
    draft.doubts.append(f"it is read without {listed(map(quoted, affixes))}")
    return stripped


def drop_remarks(draft: Draft, cells: Cells) -> Cells:
    """Of such as 80 kg (176 lb), 1,080[1] and 5.4 ± 0.3, keep what comes first."""
    for opening in "([±":
        sign = re.escape(opening)
        has_remark = matches(cells.texts, rf"^[^\pL{sign}]*\d[^{sign}]*[{sign}]")
        if has_remark.sum() <= FEW or (matches(cells.texts, f"[{sign}]") & ~has_remark).any():
            continue
        starts = _changed(cells, cells.texts.str.replace(f" *[{sign}].*", "", regex=True))
        if len(starts.texts) > FEW and _are_amounts(starts):
            draft.source = draft.derive("first", call("split", named(draft.source), literal(opening), "0"))
            draft.doubts.append(f"it is read up to {quoted(opening)}")
            return starts
    return cells


def take_upper_ends(draft: Draft, cells: Cells) -> Cells:
    """Of ranges such as $50K - $90K and 10-20 kg. The upper end is the one that is sure to have the unit."""
    is_range = matches(cells.texts, _RANGE) & matches(cells.texts, _IS_AMOUNT)
    if len(cells.texts) <= MANY_RANGES or cells.share(is_range) < 0.5:
        return cells
    dash = cells.texts[is_range].str.extract(f"({_DASH})")[0].iloc[0]
    ends = _changed(cells, cells.texts.str.replace(rf"^.*{dash} *", "", regex=True))
    if not _are_amounts(ends) or matches(cells.texts, f"^{dash}").any():
        return cells
    draft.source = draft.derive("upper", call("split", named(draft.source), literal(dash), "-1"))
    draft.doubts.append("a range is read as its upper end")
    return ends


def _changed(cells: Cells, texts: pd.Series) -> Cells:
    return Cells.of([pick(text_column(texts), np.repeat(np.arange(len(texts)), cells.counts))])


def _are_amounts(cells: Cells) -> bool:
    return cells.are_mostly(are_numbers(bare_numbers(without_units(cells.texts))))


def _affixes(cells: Cells) -> list[str]:
    bounds = [sign for sign, pattern in (_BOUNDS | _FOOTNOTES).items() if matches(cells.texts, pattern).any()]
    example = cells.texts[matches(cells.texts, _ONE_NUMBER)].iloc[0]
    if are_numbers(bare_numbers(pd.Series([example], dtype=STRINGS))).all():
        return bounds
    patterns = (_WORD_IN_FRONT, _CURRENCY_IN_FRONT, _SIGNS_IN_FRONT, _SIGNS_BEHIND, _OUT_OF, r'(?<=\d)"$')
    around = [found[0] for pattern in patterns if (found := re.search(pattern, example))]
    usual = [affix for affix in around if cells.share(matches(cells.texts, rf"\Q{affix}\E")) > MOSTLY]
    return list(dict.fromkeys(bounds + usual))
