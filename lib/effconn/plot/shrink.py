"""Type that follows its axes, from which a title, a legend or a neighbour may yet take room."""

from collections.abc import Iterable
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text

from effconn.plot.style import size_in_points

CENTRED: Any = {"ha": "center", "va": "center", "in_layout": False}


class Shrink(Artist):
    """Scales `texts` down before they are drawn, if a unit of data has fewer points than `unit`."""

    axes: Any
    zorder = -1

    def __init__(self, texts: Iterable[Text], unit: Any) -> None:
        super().__init__()
        self.sizes = {text: float(text.get_fontsize()) for text in texts}
        self.unit = unit

    def draw(self, renderer: Any) -> None:
        self.axes.autoscale_view()  # To keep an aspect, each pass of the figure's layout zooms further out.
        Axes.apply_aspect(self.axes)  # A figure that is being cropped switches off its axes' own method.
        scale = min(1, *size_in_points(self.axes) / abs(self.axes.viewLim.size) / self.unit)
        for text, size in self.sizes.items():
            text.set_fontsize(size * scale)
