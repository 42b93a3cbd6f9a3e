"""The result of every method. The code that shows, draws or saves it loads when it is used."""

import os
from collections.abc import Iterable, Mapping
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from effconn import __version__
from effconn._util.wording import listed
from effconn.network.tables import SCHEMAS, Table, plain, to_arrays, to_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from networkx import DiGraph


class Network:
    """The links that a method found, with the evidence and the choices behind them.

    A Network never changes: each table that it hands out is a new copy. To build one, give its tables as
    DataFrames, lists of rows or dicts of columns; a missing column of floats becomes NaN. `effects` is two
    [source, target] matrices: the effects, and their standard errors.

    Example:
        >>> import pandas as pd
        >>> scores = pd.DataFrame([[np.nan, 9], [0, np.nan]], ["rain", "river"], ["rain", "river"])
        >>> link = {"source": "rain", "target": "river", "lag": 2, "bits": 0.3, "samples": 98}
        >>> ec.Network(links=[link], scores=scores, settings={}).adjacency.to_numpy().tolist()
        [[False, True], [False, False]]
    """

    __slots__ = ("_effects", "_names", "_notes", "_scores", "_settings", "_tables")

    def __init__(
        self,
        *,
        links: Table,
        scores: pd.DataFrame,
        effects: Any = None,
        doubtful: Table | None = None,
        same_time: Table | None = None,
        noise: Table | None = None,
        leaks: Table | None = None,
        drivers: Table | None = None,
        decomposition: Table | None = None,
        trace: Table | None = None,
        assumptions: Table | None = None,
        notes: Iterable[str] = (),
        settings: Mapping[str, Any],
    ) -> None:
        self._names = tuple(map(str, scores.index.tolist()))
        if self._names != tuple(map(str, scores.columns.tolist())) or len(set(self._names)) < len(scores):
            raise ValueError(
                "scores must have each node once, in the same order in its rows and its columns."
            )
        self._scores = np.array(scores.to_numpy(float))
        shape = 2, *self._scores.shape
        self._effects = np.full(shape, np.nan) if effects is None else np.array(effects, float).reshape(shape)
        self._effects[:, np.isnan(self._scores)] = np.nan
        if isinstance(decomposition, pd.DataFrame):
            decomposition = {"target": decomposition.index, **decomposition}
        given = links, doubtful, same_time, noise, leaks, drivers, decomposition, trace, assumptions
        self._tables = {key: to_arrays(key, table) for key, table in zip(SCHEMAS, given, strict=True)}
        for key in ("links", "same_time"):
            if unknown := {*self._tables[key]["source"], *self._tables[key]["target"]} - set(self._names):
                raise ValueError(f"{key} names nodes that scores lacks: {listed(sorted(unknown))}.")
        self._notes = tuple(map(str, notes))
        self._settings = plain({**settings, "version": settings.get("version", __version__)})

    @property
    def names(self) -> tuple[str, ...]:
        """Every node, linked or not."""
        return self._names

    @property
    def links(self) -> pd.DataFrame:
        """A row for each reported source and lag: source, target, lag, bits, p, q, samples and sign.

        `p` and `q` are NaN if the method has none. `sign` is NaN for a square, a product, a node of many
        words, or an estimator that gives no direction.
        """
        return to_frame(self._tables["links"])

    @property
    def pairs(self) -> pd.DataFrame:
        """A row for each linked pair, the surest first: source, target, lags, effect, error, bits and q.

        `lags` is a tuple, in samples. If the recording has units, `delay` gives them in words, as "4–12 ms".
        `effect` and `error` are as in `effects`. `bits` and `q` are the best among the pair's `links`.
        """
        from effconn.network.display import delay, step_in

        links = self.links.sort_values("lag").groupby(["source", "target"])
        best = links.agg(lags=("lag", lambda lags: tuple(lags)), bits=("bits", "max"), q=("q", "min"))
        pairs = self._effects_at(self.adjacency.to_numpy()).join(best, on=["source", "target"])
        pairs.insert(2, "lags", pairs.pop("lags").astype(object))
        if step := step_in(self._settings):
            pairs.insert(3, "delay", pd.Series([delay(lags, step) for lags in pairs.lags], dtype=str))
        return pairs.sort_values(["q", "bits"], ascending=[True, False], ignore_index=True)

    @property
    def assumptions(self) -> pd.DataFrame:
        """A row for each `assumption` behind the error rate: whether it `holds`, and the `evidence`.

        The evidence for a failure ends with what to do. The table is empty if the method checks nothing.
        """
        return to_frame(self._tables["assumptions"])

    @property
    def effects(self) -> pd.DataFrame:
        """A row for every tested pair: `source`, `target`, its net `effect` and that one's standard `error`.

        The effect is the sum of the coefficients of the pair's lags, in units of the target for each unit
        of the source. It is NaN where the estimator has no coefficients.
        """
        return self._effects_at(~np.isnan(self._scores))

    @property
    def doubtful(self) -> pd.DataFrame:
        """A row for each pair that does predict, but that has another explanation.

        `lag`, `bits` and `p` are those that it had without that. `rival` names the explanation as
        `safeguards=` does, and `reason` says the same in words.
        """
        return to_frame(self._tables["doubtful"])

    @property
    def same_time(self) -> pd.DataFrame:
        """A row for each pair that is linked within one sample, with a false discovery rate of its own.

        Unless a row is `oriented`, its source and target are only in the order of `names`.
        """
        return to_frame(self._tables["same_time"])

    @property
    def noise(self) -> pd.DataFrame:
        """For each node, the `share` of its variance that is sensor noise, and that share's standard `error`.

        Both are NaN if the data cannot tell. Like `leaks` and `drivers`, the table is empty unless a model of
        the sensors was needed, and fitted.
        """
        return to_frame(self._tables["noise"]).set_index("node")

    @property
    def leaks(self) -> pd.DataFrame:
        """A row for each `node` that another's `sensor` picks up, and the `weight` in standard deviations."""
        return to_frame(self._tables["leaks"])

    @property
    def drivers(self) -> pd.DataFrame:
        """A row for each hidden `driver` and each `node` that it acts on, and its `share` of variance.

        Drivers are numbered from the loudest.
        """
        return to_frame(self._tables["drivers"])

    @property
    def adjacency(self) -> pd.DataFrame:
        """True at [source, target] where a link is reported at any lag."""
        place = {name: number for number, name in enumerate(self._names)}
        linked = np.zeros(self._scores.shape, bool)
        for source, target in zip(self._tables["links"]["source"], self._tables["links"]["target"]):
            linked[place[source], place[target]] = True
        return self._matrix(linked)

    @property
    def scores(self) -> pd.DataFrame:
        """The evidence at [source, target] for every pair, larger for stronger; NaN where not tested."""
        return self._matrix(self._scores)

    @property
    def decomposition(self) -> pd.DataFrame:
        """For each target, in bits: entropy = storage + transfer + left."""
        return to_frame(self._tables["decomposition"]).set_index("target")

    @property
    def trace(self) -> pd.DataFrame:
        """The search's decisions in order: target, step, move, source, lag, bits, p and level.

        Sources that were tried as a group or a product share a step.
        """
        return to_frame(self._tables["trace"])

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know about this data before believing the links."""
        return self._notes

    @property
    def settings(self) -> dict[str, Any]:
        """Every choice that was made, the automatic ones included, and the library's version."""
        return plain(self._settings)

    def plot(
        self, *, truth: Any = None, kind: str = "auto", positions: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw a "graph" or a "matrix", by default whichever is legible, and return the axes.

        Width or shade gives the bits of a pair's strongest lag. Numbers give its lags: "1–5" is a run, and
        "3+" the strongest of more than would fit. Colour gives the sign of the net effect if that is over
        two standard errors from 0, or else the sign that all the lags share. A same-time link is dotted,
        with a head only if it is oriented, or is a ring in a matrix. A node that was never tested is dashed
        or hatched. The legend says what a large network leaves out.

        Args:
            truth: A [source, target] matrix of the real links, to mark hits, misses and false links. A
                self-link is a miss only for a method that tests self-links.
            kind: "graph" or "matrix". A crowded graph leaves out the lags that have no room.
            positions: {name: (x, y)} for every node, or a table or array with a row for each. The graph is
                drawn in those coordinates, over any map that `ax` holds. By default nodes are on the scalp,
                if MNE's object gave each a place, or else in a ring. False asks for the ring.
            ax: The axes to draw on.
        """
        from effconn import plot
        from effconn.network.display import step_in

        self_links = not np.isnan(self._scores.diagonal()).all()
        linked, step = self.adjacency.to_numpy(), step_in(self._settings)
        known = linked | ~np.isnan(self._scores)
        return plot.network(
            self.links,
            self._names,
            same_time=self.same_time,
            effects=self._effects_at(linked),
            left_out=[name for name, used in zip(self._names, (known | known.T).any(axis=0)) if not used],
            step=step.span() if step else "",
            truth=truth,
            self_links=self_links,
            kind=kind,
            positions=None if positions is False else positions,
            scalp=self._settings.get("scalp", {}) if positions is None else {},
            ax=ax,
        )

    def to_networkx(self) -> "DiGraph":
        """A DiGraph of every node. An edge has its strongest row of `links`, its `lags` and its `effect`."""
        import networkx as nx

        strongest = self.links.sort_values("bits", ascending=False).drop_duplicates(["source", "target"])
        edges = strongest.merge(self.pairs[["source", "target", "lags", "effect", "error"]])
        graph = nx.empty_graph(self._names, nx.DiGraph)
        for row in edges.assign(lags=edges.lags.map(list)).to_dict("records"):
            graph.add_edge(row.pop("source"), row.pop("target"), **row)
        return graph

    def with_effects(self, effects: pd.DataFrame) -> "Network":
        """A copy with another `effect` and `error` for each (source, target) in this table's index."""
        other, names = copy(self), list(self._names)
        matrices = [
            effects[column].unstack().reindex(index=names, columns=names) for column in ("effect", "error")
        ]
        other._effects = np.array(matrices, float)
        return other

    def to_json(self) -> str:
        """The text that `save` writes."""
        from effconn.network.saving import to_text

        return to_text(
            self._settings,
            names=self._names,
            notes=self._notes,
            **self._tables,
            scores=self._scores,
            effects=self._effects,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write strict JSON, whole or not at all, that `load` reads back exactly."""
        from effconn.writing import write_files

        write_files({Path(path): self.to_json().encode()})

    def __repr__(self) -> str:
        from effconn.network.display import network_page

        return network_page(self).text()

    def _repr_html_(self) -> str:
        from effconn.network.display import network_page

        return network_page(self).html()

    def _effects_at(self, pairs: np.ndarray) -> pd.DataFrame:
        (sources, targets), names = np.nonzero(pairs), np.array(self._names, object)
        effect, error = self._effects[:, pairs]
        return to_frame(
            {"source": names[sources], "target": names[targets], "effect": effect, "error": error}
        )

    def _matrix(self, values: np.ndarray) -> pd.DataFrame:
        sources, targets = (pd.Index(self._names, dtype=str, name=end) for end in ("source", "target"))
        return pd.DataFrame(values, index=sources, columns=targets, copy=True)


def load(path: str | os.PathLike[str]) -> Network:
    """Open a network that `Network.save` wrote. Nothing in the file is run.

    Example:
        >>> series = ec.simulate.five_node_network(200).series
        >>> network = ec.granger(series, order=2, kind="pairwise", alpha=0.01)
        >>> network.save("network.json")
        >>> ec.load("network.json").links.equals(network.links)
        True
    """
    from effconn.network.saving import ADDED_IN, FORMAT, from_text

    refusal = f"{path} is not a network saved by effconn, or is damaged. To open data, use effconn.read."
    try:
        saved = from_text(Path(path).read_bytes())
        if saved["format"] <= FORMAT:
            parts = [
                key for key in (*SCHEMAS, "notes", "settings") if ADDED_IN.get(key, 1) <= saved["format"]
            ]
            scores = pd.DataFrame(np.array(saved["scores"], float), saved["names"], saved["names"])
            return Network(scores=scores, effects=saved.get("effects"), **{key: saved[key] for key in parts})
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(refusal) from error
    raise ValueError(
        f"{path} has format {saved['format']}, and this effconn reads up to {FORMAT}. Upgrade it."
    )
