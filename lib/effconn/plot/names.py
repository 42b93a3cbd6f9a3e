"""Long names, cut to the words that tell them apart."""

import re
from collections import Counter
from collections.abc import Sequence
from unicodedata import east_asian_width

import numpy as np

NAME_LETTERS = 28  # the longest name drawn whole; a convention, of about two inches
# A number, capitals, a word or a lone character, as in Chinese, with its separator. Long runs are split.
WORD = re.compile(r"(?:\d{1,12}|[A-Z]{2,12}(?![a-z])|[^\W\d_][^\W\d_A-Z\u2e80-\uffff]{0,11}|.)[\W_]?")


def text_width(text: str) -> int:
    """The width of a text in Latin letters, of which a Chinese, Japanese or Korean character takes two."""
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def shortened(names: Sequence[str], most: float = NAME_LETTERS) -> list[str]:
    """Names on one line. Long ones keep the words that differ, and are numbered if two are still alike."""
    split = [tuple(WORD.findall(" ".join(name.split()))) for name in names]
    starts = Counter(words[:end] for words in split for end in range(len(words) + 1))
    cut = []
    for words in split:
        # Where it parts from a name that was the same until there. The words farthest from those go first.
        places = range(len(words))
        forks = [k for k in places if starts[words[: k + 1]] < starts[words[:k]]] or [0]
        text, kept = "".join(words), list(words)
        for place in sorted(places, key=lambda k: -min(abs(np.subtract(forks, k)))):
            if text_width(text) > most:
                kept[place] = "…"
                text = re.sub("[ _]?…+", "…", "".join(kept))
        cut.append(text)
    return cut if len(set(cut)) == len(cut) else [f"{name} [{place}]" for place, name in enumerate(cut)]


def wrapped(name: str, most: int) -> list[str]:
    """A name on lines of `most` letters, broken between words."""
    lines = [""]
    for word in WORD.findall(name):
        if lines[-1] and text_width(lines[-1] + word.rstrip()) > most:
            lines.append("")
        lines[-1] += word
    return [line.strip() for line in lines]
