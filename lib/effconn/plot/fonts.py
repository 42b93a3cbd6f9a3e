"""Installed fonts for the characters that the usual font lacks."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

UNREADABLE = (OSError, RuntimeError, ValueError)


def literal(texts: Sequence[Text]) -> None:
    """Show each as it is written: a $ is no formula, and every character has a font."""
    family = font_for([text.get_text() for text in texts])
    for text in texts:
        text.set(family=family, parse_math=False)


def font_for(names: Sequence[str]) -> list[str]:
    """The usual font families, then installed ones for the characters of `names` that those lack."""
    families = list(rcParams["font.family"])
    missing = frozenset("".join(names)) - {"\n"}
    for family in families:
        missing -= _held(_file(family), missing)
    if not missing:
        return families
    manager = font_manager.fontManager
    # Matplotlib's list of fonts may be older than a font.
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        with suppress(*UNREADABLE):
            manager.addfont(path)
    # Last Resort has every character, as a box. The fullest font comes first, so that few are mixed.
    fonts = [font for font in manager.ttflist if not font.name.replace(" ", "").startswith("LastResort")]
    ranked = sorted((-len(_held(font.fname, missing)), font.name) for font in fonts)
    for family in dict.fromkeys(name for held, name in ranked if held):
        if missing and (held := _held(_file(family), missing)):
            families.append(family)
            missing -= held
    return families


def _file(family: str) -> str:
    """The file that matplotlib would draw this family from."""
    return font_manager.findfont(font_manager.FontProperties(family=[family]))


@lru_cache(maxsize=10_000)
def _held(path: str, wanted: frozenset[str]) -> frozenset[str]:
    with suppress(*UNREADABLE):
        font = FT2Font(path)
        return frozenset(letter for letter in wanted if font.get_char_index(ord(letter)))
    return frozenset()
