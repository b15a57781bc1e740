"""Credential files that the Kaggle client cannot read because of how they were saved. It would call them
missing or rejected, so the cause is named here. Only a file's first bytes are read."""

import codecs
import os
from pathlib import Path

HOME_TOKEN_FILES = ("~/.kaggle/access_token", "~/.kaggle/access_token.txt")  # in the client's order


class WrongEncoding(Exception):
    """The arguments are the file's path and its encoding."""


def token_file() -> str | None:
    """The file from which the client takes its token, if it takes it from a file."""
    variable = os.environ.get("KAGGLE_API_TOKEN")  # a token, or the path of one
    paths = [variable] if variable else map(os.path.expanduser, HOME_TOKEN_FILES)
    return next((path for path in paths if os.path.isfile(path) and os.path.getsize(path)), None)


def check_encoding(path: str | None) -> None:
    if path is None or not os.path.isfile(path):
        return
    with Path(path).open("rb") as file:
        start = file.read(len(codecs.BOM_UTF8))
    if start == codecs.BOM_UTF8:
        raise WrongEncoding(path, "UTF-8 with a byte order mark (BOM)")
    # In UTF-16, every other byte of an ASCII text is zero.
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or 0 in start:
        raise WrongEncoding(path, "UTF-16")
