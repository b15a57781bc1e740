"""Read a report back, as a person would."""

import html
import re


def page_of(run):
    return run.report().read_text(encoding="utf-8")


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<svg.*?</svg>|<[^>]+>", " ", markup, flags=re.DOTALL)).split())


def within(tag, markup, having=""):
    """The contents of each such element that has this in its attributes."""
    return re.findall(rf"<{tag}\b[^>]*{having}[^>]*>(.*?)</{tag}>", markup, re.DOTALL)


def titles(page):
    return [text_of(title) for title in within("h3", page)]


def figure(page, name):
    return "".join(within("figure", page, f'id="{name}"'))


def rows_of(markup):
    """The text of each row that has a track, less any definition."""
    markup = re.sub(r"<code.*?</code>", "", markup)
    return [
        text_of(row)
        for row in re.findall(r'<div class="row">(<span>.*?)<div class="track">', markup, re.DOTALL)
    ]


def number(text):
    """Its value, and half a unit of its last digit."""
    digits = text.replace(",", "").removesuffix("%")
    unit = 0.01 if text.endswith("%") else 1
    return float(digits) * unit, 0.5 * unit * 10.0 ** -len(digits.partition(".")[2])


def agrees(text, value, slack=0.0):
    written, rounding = number(text)
    return abs(written - value) <= rounding + slack + 1e-9
