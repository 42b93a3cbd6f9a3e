"""A progress bar for slow work that someone is watching."""

import sys
import threading
import time
from typing import Any, TextIO

from tqdm import tqdm

BAR_DELAY = 2  # seconds of work before a bar shows; a convention, so that quick calls print nothing
REDRAW_INTERVAL = 0.5  # seconds; under one, since the bar's timer shows whole seconds


def progress_bar(label: str, **counts: Any) -> tqdm:
    """A bar, for a `with` statement, whose timer runs between updates however long one target takes."""
    screen = _screen()
    where: dict[str, Any] = {"file": screen} if screen else {"disable": True}  # TQDM_DISABLE=1 hides it too
    bar = tqdm(desc=label, delay=BAR_DELAY, leave=False, miniters=0, **counts, **where)

    def redraw() -> None:
        while not bar.disable:  # as it is once it has closed
            time.sleep(REDRAW_INTERVAL)
            bar.update(0)

    if screen:
        threading.Thread(target=redraw, daemon=True).start()
    return bar


def _screen() -> TextIO | None:
    """The stream of a live notebook or a terminal, if there is one.

    In Jupyter's protocol each request says whether someone could type an answer, which tools that run
    notebooks deny. There, standard error would leave a pink strip where the bar was.
    """
    try:
        is_live = sys.modules["IPython"].get_ipython().kernel.get_parent()["content"]["allow_stdin"]
        return sys.stdout if is_live else None
    except (AttributeError, LookupError):
        return sys.stderr if sys.stderr and sys.stderr.isatty() else None
