"""Bytes to text."""

import re

from pipeline.errors import InputError, quoted

# In Windows-1252 these bytes are Ã©, â€™ and the like, which no language has.
_UTF_8_LETTER = re.compile(
    rb"[\xc2\xc3\xc5][\x80-\xbf]|\xe2[\x80\x82][\x80-\xbf]"
    rb"|([\xc4-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}){2}"
)


def decode(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # The first encoding that fits wins. A larger sample would be judged on its looks, and a UTF-8 file
    # with a few rare symbols looks tidier as cp1252.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=10,
        preemptive_behaviour=False,
    ).best()
    if (match is None or match.encoding == "cp1252") and _UTF_8_LETTER.search(data):
        _refuse_mixture(data, name)
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match)


def _refuse_mixture(data: bytes, name: str) -> None:
    """Read as Windows-1252, every other accent in the file would be spoilt."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        around = data[max(0, error.start - 20) : error.end + 20].decode(errors="replace")
        shown = next(line for line in around.splitlines() if "\ufffd" in line)
        raise InputError(
            f"{name}, line {len(data[: error.end].splitlines())}: {quoted(shown)} is not UTF-8, though "
            "other text in the file is. Retype that text, and save the file as UTF-8."
        ) from None
