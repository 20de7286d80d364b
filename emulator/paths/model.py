"""A trained model and its file: a router's learned tables, plus the graph, the settings and the history."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emulator.errors import InputError, quoted
from emulator.formats.learned_tables import Tables, opened_arrays
from emulator.formats.writing import replacing
from emulator.network.limits import check_routing_state
from emulator.paths.graph import ArcGraph
from emulator.paths.q_table import UNKNOWN, QTable
from emulator.paths.settings import Settings

FORMAT = 1


class Validation(NamedTuple):
    """Greedy messages between the validation pairs, after an epoch. The last two are shares."""

    epoch: float
    cost_mean: float
    cost_deviation: float
    hops_mean: float
    hops_deviation: float
    arrived: float
    optimal: float


@dataclass
class Model:
    table: QTable
    settings: Settings
    epochs: int = 0
    history: list[Validation] = field(default_factory=list)

    @classmethod
    def untrained(cls, graph: ArcGraph, settings: Settings) -> "Model":
        if not graph.links:
            raise InputError("the network has no links to learn")
        start = 0.0 if settings.initial == "zero" else UNKNOWN
        return cls(QTable(graph, np.full((len(graph.links), graph.node_count), start)), settings)

    @property
    def graph(self) -> ArcGraph:
        return self.table.graph

    @property
    def max_hops(self) -> int:
        return self.settings.max_hops or max(100, self.graph.node_count)

    def learned_path(self, source: int, destination: int) -> tuple[list[int], float]:
        """The greedy path and its cost, as far as it gets. Of tied arcs it takes the first."""
        graph, table, max_hops = self.graph, self.table, self.max_hops
        path, cost = [source], 0.0
        while (here := path[-1]) != destination and len(path) <= max_hops:
            if not table.values.item(here, destination) > UNKNOWN:
                break
            first, last = graph.first_arcs.item(here), graph.first_arcs.item(here + 1)
            arc = first + int(table.q[first:last, destination].argmax())
            path.append(graph.heads.item(arc))
            cost += graph.costs.item(arc)
        return path, cost

    def moved_to(self, graph: ArcGraph) -> "Model":
        """The same table on a graph that may differ only in its costs."""
        old = self.graph
        # Arcs are matched by their ends, as two opposite links may since have become one circuit.
        was, now = (one.tails * one.node_count + one.heads for one in (old, graph))
        if old.names != graph.names or not np.array_equal(np.sort(was), np.sort(now)):
            raise InputError("the model was trained on a network with other nodes or links", "--resume")
        q = np.empty_like(self.table.q)
        q[np.argsort(now, kind="stable")] = self.table.q[np.argsort(was, kind="stable")]
        return Model(QTable(graph, q), self.settings, self.epochs, self.history)

    def save(self, path: Path) -> None:
        graph = self.graph
        tables = Tables(graph.links, [graph.names[node] for node in graph.tails], graph.names, -self.table.q)
        about = {"format": FORMAT, "epochs": self.epochs, "settings": self.settings.model_dump()}
        about |= {"by_metric": graph.by_metric, "ignores_metrics": graph.ignores_metrics}
        arrays = {"targets": graph.heads, "costs": graph.costs, "history": np.array(self.history)}
        with replacing(path) as partial:
            tables.write(partial, model=np.array(json.dumps(about)), **arrays)


def load_model(path: Path) -> Model:
    with opened_arrays(path, "trained model") as arrays:
        about = json.loads(str(arrays["model"]))
        if about["format"] > FORMAT:
            raise InputError(
                f"{quoted(str(path))} has model format {about['format']}; upgrade qroute to read it"
            )
        tables = Tables.of(arrays)
        names, count = tables.destinations, len(tables.links)
        check_routing_state(len(names), count // 2)
        index = {name: node for node, name in enumerate(names)}
        sources = np.array([index[name] for name in tables.nodes], np.int64)
        targets = arrays["targets"].astype(np.int64).reshape(count)
        costs = arrays["costs"].astype(np.float64).reshape(count)
        is_arc = (targets >= 0) & (targets < len(names)) & (costs > 0)
        if not count or (np.diff(sources) < 0).any() or not is_arc.all():
            raise ValueError("its graph is not valid")
        by_metric, ignores_metrics = bool(about.get("by_metric")), bool(about.get("ignores_metrics"))
        graph = ArcGraph(len(names), sources, targets, names, tables.links, costs, by_metric, ignores_metrics)
        history = [Validation(*row) for row in arrays["history"].astype(np.float64).tolist()]
        settings = Settings.model_validate(about["settings"])
        return Model(QTable(graph, -tables.q), settings, int(about["epochs"]), history)
