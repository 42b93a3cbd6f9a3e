"""A table on its way to a Recording. Each step of reading takes some columns out, and says so."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from effconn._util.wording import listed
from effconn.data.recording import as_names
from effconn.reading import cells
from effconn.reading.vocabulary import SAVED_INDEX

Choice = str | Sequence[str] | bool | None


@dataclass
class Draft:
    table: pd.DataFrame
    """The columns that have no role yet, indexed by each row's number in the file."""
    notes: list[str] = field(default_factory=list)
    unit: str = "sample"
    decimal: str = "."

    def place(self, number: int) -> str:
        return f"{self.unit} {number}"

    def name_columns(self, names: list[str] | None) -> None:
        """Number the columns if there are no names, and drop those with neither a name nor a value."""
        is_empty = self.table.isna().all().to_numpy()
        used = [place for place, empty in enumerate(is_empty) if not empty or (names and names[place])]
        labels = [str(place) if names is None else names[place] or f"column {place + 1}" for place in used]
        if names and used and not names[used[0]]:
            labels[0] = SAVED_INDEX
        self.table = self.table.iloc[:, used].set_axis(labels, axis=1)
        if (twice := self.table.columns.duplicated()).any():
            raise ValueError(f"Two columns are named {labels[twice.argmax()]!r}. Rename one, or give skip=.")

    def named(self, option: str, choice: Choice) -> list[str]:
        """The columns that an option names."""
        names = [] if choice is None or choice is False else as_names(choice)
        if unknown := [name for name in names if name not in self.table]:
            columns = listed(list(self.table), 20)
            raise ValueError(f"{option}= names {unknown[0]!r}, but the columns are {columns}.")
        return names

    def leave_out(self, names: Sequence[str], reason: str) -> None:
        if names:
            self.table = self.table.drop(columns=names)
            self.notes.append(f"Left out {listed([repr(name) for name in names])}: {reason}.")

    def check_spelling(self, name: str, option: str) -> None:
        """Refuse words that differ only as slips of typing do, for each would count by itself."""
        seen: dict[str, str] = {}
        for number, word in self.table[name].dropna().drop_duplicates().map(str).items():
            key = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
            if len(key) > 2 and seen.setdefault(key, word) != word:
                raise ValueError(
                    f"Column {name!r} has both {seen[key]!r} and, at {self.place(number)}, {word!r}. "
                    f"Spell them alike, or name the column in {option}= if they differ."
                )

    def stray_word(self, name: str) -> ValueError:
        """The refusal of the first cell in this column that is not a number."""
        column = self.table[name].dropna()
        number = cells.numbers(column, self.decimal).isna().idxmax()
        word = column[number]
        remedy = "decimal=" if cells.is_value(word) else f"missing=[{word!r}] if it is a gap"
        if number == self.table.index[0] and name.isdecimal():
            remedy += ", or header=True if it is a name"
        return ValueError(
            f"Column {name!r} has {word!r} at {self.place(number)}, which is not a number. "
            f"Correct it, or give {remedy}, or leave the column out with nodes=."
        )
