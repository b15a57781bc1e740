"""Sentences, for a terminal."""

import textwrap

from pipeline.cli.console import WIDTH, plain, show


def paragraph(text: str) -> None:
    for line in textwrap.wrap(plain(text), WIDTH, break_long_words=False, break_on_hyphens=False):
        show(line)
