"""Text with a line for each unit, which lists the times of its events."""

import re

import numpy as np
import pandas as pd

from effconn.data.names import distinct
from effconn.data.options import Options
from effconn.reading.tables.draft import Draft, draft_of
from effconn.reading.tables.events import side_by_side
from effconn.reading.text import Lines, sample

RAGGED = 0.8  # a convention: if a greater share of the lines are of one length, they are a table
NAME_AND_REST = re.compile(r'\s*"?([^\W\d][^,;:\t"]*(?=["\t,;:])|[^\W\d]\S*)?"?:?(.*)')


def is_ragged(lines: Lines) -> bool:
    """Whether the lines are of many lengths, and the numbers in each only rise."""
    try:
        lengths = [len(_train(lines, number)) for number in sample(lines.held)]
    except ValueError:
        return False
    return max(lengths) > 2 and np.bincount(lengths).max() <= RAGGED * len(lengths)


def parse(lines: Lines, options: Options) -> Draft:
    """A column of times for each line."""
    trains = [_train(lines, number) for number in lines.held]
    names = distinct(own.name or place for place, own in enumerate(trains))
    table = side_by_side(dict(zip(names, trains)), options.bin_events)
    return draft_of([table], options, "Each line lists the times of one node's events.")


def _train(lines: Lines, number: int) -> pd.Series:
    name, rest = NAME_AND_REST.findall(lines.text[number])[0]
    times = pd.to_numeric(pd.Series(re.findall(r"[^,;\s]+", rest), name=name), errors="coerce")
    if not times.is_monotonic_increasing:
        raise ValueError(f"There is no rising list of times at {lines.place(number)}. Give skip= or last=.")
    return times
