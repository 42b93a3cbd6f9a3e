"""Installed fonts for the characters that the usual font lacks."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from matplotlib import font_manager, rcParams
from matplotlib.text import Text

UNREADABLE = (OSError, RuntimeError, ValueError)


def literal(texts: Sequence[Text]) -> None:
    """Show each as it is written: a $ is no formula, and every character has a font."""
    family = font_for([text.get_text() for text in texts])
    for text in texts:
        text.set(family=family, parse_math=False)


def font_for(names: Sequence[str]) -> list[str]:
    """The usual font families, then installed ones for the characters of `names` that those lack."""
    families, manager = list(rcParams["font.family"]), font_manager.fontManager
    missing = _lacked(_file(families), frozenset("".join(names)) - {"\n"})
    if missing:
        # Matplotlib's list of fonts may be older than a font.
        for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
            with suppress(*UNREADABLE):
                manager.addfont(path)
        # The fullest font comes first, so that few are mixed. Last Resort has every character, as a box.
        for font in sorted(manager.ttflist, key=lambda font: (len(_lacked(font.fname, missing)), font.name)):
            if "Resort" not in font.name and _lacked(font.fname, missing) < missing:
                families.append(font.name)
                missing = _lacked(_file([font.name]), missing)
    return families


def _file(families: list[str]) -> str:
    """The one that matplotlib would draw from, of all the weights and slants."""
    return font_manager.findfont(font_manager.FontProperties(family=families))


@lru_cache(maxsize=10_000)
def _lacked(path: str, letters: frozenset[str]) -> frozenset[str]:
    with suppress(*UNREADABLE):
        font = font_manager.get_font(path)
        return frozenset(letter for letter in letters if not font.get_char_index(ord(letter)))
    return letters
