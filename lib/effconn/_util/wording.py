"""Lists, counts and figures in messages, and text that any terminal can show."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence

#: Windows gives a pipe or a file an encoding that lacks some of these.
IN_ASCII = str.maketrans({"→": "->", "—": "--", "–": "-", "−": "-", "≤": "<="})


def listed(names: Sequence[str], most: int = 8) -> str:
    """Names for a message, cut short when there are many."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def number_of(number: int, noun: str) -> str:
    """Such as "1 node" or "1,200 nodes"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figures(number: float) -> str:
    """Three significant ones, with an exponent only if the number is huge or tiny."""
    return f"{number:.0f}" if 999 < abs(number) < 1e6 else f"{number:z.3g}"


def in_runs(numbers: Iterable[int], written: Callable[[int], str] = str, comma: str = ",") -> str:
    """Whole numbers, as in "1–4,7"."""
    given = set(numbers)
    texts = ["–" if {number - 1, number + 1} <= given else written(number) for number in sorted(given)]
    return re.sub(f"(?:{comma}–)+{comma}", "–", comma.join(texts))


def printable(text: str) -> str:
    """Names come from a file: none may steer the terminal, or fail on the encoding of standard output."""
    text = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text.translate(IN_ASCII))
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
