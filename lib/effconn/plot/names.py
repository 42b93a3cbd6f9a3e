"""Long names, cut to the words that tell them apart."""

import re
from collections import Counter
from collections.abc import Sequence
from unicodedata import east_asian_width

NAME_LETTERS = 28  # the longest name drawn whole; a convention, of about two inches
# A number, capitals, a word or a lone character, as in Chinese, with its separator. Long runs are split.
WORD = re.compile(r"(?:\d{1,12}|[A-Z]{2,12}(?![a-z])|[^\W\d_][^\W\d_A-Z\u2e80-\uffff]{0,11}|.)[\W_]?")


def text_width(text: str) -> int:
    """The width of a text in Latin letters, of which a Chinese, Japanese or Korean character takes two."""
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def shortened(names: Sequence[str], most: int = NAME_LETTERS) -> list[str]:
    """Names on one line. Long ones keep the words that differ, and are numbered if two are still alike."""
    split = [tuple(WORD.findall(" ".join(name.split()))) for name in names]
    starts = Counter(words[:end] for words in split for end in range(len(words) + 1))
    cut = []
    for words in split:
        # Where it parts from a name that was the same until there.
        forks = [k for k in range(len(words)) if starts[words[: k + 1]] < starts[words[:k]]]
        cut.append(_cut(words, forks[::-1], most))
    return cut if len(set(cut)) == len(cut) else [f"{name} [{place}]" for place, name in enumerate(cut)]


def _cut(words: Sequence[str], telling: Sequence[int], most: int) -> str:
    """Keep the `telling` words, then the first and last, then the neighbours of those, while they fit."""

    def text(kept: set[int]) -> str:
        return re.sub("[ _]?…+", "…", "".join(word if k in kept else "…" for k, word in enumerate(words)))

    if text_width(whole := "".join(words)) <= most:
        return whole
    kept: set[int] = set()
    queue = [*telling, 0, len(words) - 1]
    for place in queue:
        if 0 <= place < len(words) and place not in kept and text_width(text(kept | {place})) <= most:
            kept.add(place)
            queue += [place - 1, place + 1]
    return text(kept) if kept else whole[: most - 1] + "…"


def wrapped(name: str, most: int) -> str:
    """A name on lines of `most` letters, broken between words."""
    lines = [""]
    for word in WORD.findall(name):
        if lines[-1] and text_width(lines[-1] + word.rstrip()) > most:
            lines.append("")
        lines[-1] += word
    return "\n".join(line.strip() for line in lines)
