"""Real topologies with made-up circuits and demands, and pyNTM's answers on them."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path

import networkx
import numpy as np

from emulator.scenario.loader import load

GIGABITS = (10, 40, 100, 400)
MOST_INTACT_USE = 0.85
_INTERFACE_COLUMNS = "node_object_name remote_node_object_name name cost capacity circuit_id"


def write_backbone(name: str, folder: Path, total_bps: float = 1e12) -> dict:
    """A scenario with whole metrics that often tie, gravity demands, and circuits just large enough."""
    topology, rng = load(name).topology, np.random.default_rng(1)
    names = [node.name for node in topology.nodes]
    masses = rng.lognormal(0, 1, len(names))
    demands = np.outer(masses, masses) * (1 - np.eye(len(names)))
    demands *= total_bps / demands.sum()
    step = np.median([link.latency for link in topology.links]) / 2
    graph = networkx.Graph()
    for link in topology.links:
        metric = 10 * max(round(link.latency / step), 1)
        graph.add_edge(link.source, link.target, ms=link.latency / 1e6, metric=metric)
    loads = ecmp_loads(graph, demands)
    rows = ["from,to,latency_ms,Capacity (Gbps),metric"]
    for here, there, link in graph.edges(data=True):
        needed = max(loads[here, there], loads[there, here]) / 1e9 / MOST_INTACT_USE
        size = next((size for size in GIGABITS if size > needed), 400 * np.ceil(needed / 400))
        rows.append(f"{names[here]},{names[there]},{link['ms']},{size:g},{link['metric']}")
    folder.mkdir(exist_ok=True)
    (folder / "links.csv").write_text("\n".join(rows), "utf-8")
    rows = [f"{names[s]},{names[d]},{demands[s, d] / 1e6:.4f}" for s, d in np.argwhere(demands)]
    (folder / "demands.csv").write_text("\n".join(["source,target,Mbps", *rows]), "utf-8")
    return {
        "topology": str(folder / "links.csv"),
        "router": "link-state",
        "traffic": [{"matrix": str(folder / "demands.csv")}],
        "duration": 1,
    }


def ecmp_loads(graph: networkx.Graph, demands: np.ndarray) -> np.ndarray:
    """The plain way: for each destination, from the farthest node inwards."""
    loads = np.zeros_like(demands)
    for destination in graph:
        next_hops, distances = networkx.dijkstra_predecessor_and_distance(graph, destination, weight="metric")
        traffic = demands[:, destination].copy()
        for node in sorted(distances, key=distances.get, reverse=True):
            for neighbour in next_hops[node]:
                loads[node, neighbour] += traffic[node] / len(next_hops[node])
                traffic[neighbour] += traffic[node] / len(next_hops[node])
    return loads


def pyntm_cases(folder: Path) -> Iterator[tuple[str, dict[tuple[str, str], float]]]:
    """Intact, then with each link and each node down: the utilisation of each direction that is up."""
    import pyNTM

    links, demands = (
        [line.split(",") for line in (folder / file).read_text("utf-8").splitlines()[1:]]
        for file in ("links.csv", "demands.csv")
    )
    nodes = list(dict.fromkeys(end for link in links for end in link[:2]))
    interfaces = [
        (here, there, f"to {there}", metric, 10**9 * int(gigabits), circuit)
        for circuit, (a, b, _, gigabits, metric) in enumerate(links, start=1)
        for here, there in ((a, b), (b, a))
    ]
    tables = {
        f"INTERFACES_TABLE\n{_INTERFACE_COLUMNS}": interfaces,
        "NODES_TABLE\nname lon lat": [(node, 0, 0) for node in nodes],
        "DEMANDS_TABLE\nsource dest traffic name": [],
    }
    text = "\n\n".join(
        "\n".join([heading.replace(" ", "\t"), *("\t".join(map(str, row)) for row in rows)])
        for heading, rows in tables.items()
    )
    (folder / "model.csv").write_text(f"{text}\n\n", "utf-8")
    with contextlib.redirect_stdout(io.StringIO()):
        model = pyNTM.Model.load_model_file(str(folder / "model.csv"))
    # In bit/s, since it rounds each demand's share of a link to a tenth.
    model.demand_objects = {
        pyNTM.Demand(model.get_node_object(source), model.get_node_object(target), 1e6 * float(amount))
        for source, target, amount in demands
    }

    def utilisations() -> dict[tuple[str, str], float]:
        with contextlib.redirect_stdout(io.StringIO()):
            model.update_simulation()
        working = model.get_unfailed_interface_objects()
        return {
            (one.node_object.name, one.remote_node_object.name): one.traffic / one.capacity for one in working
        }

    yield "nothing", utilisations()
    for here, there, *_ in links:
        model.fail_interface(f"to {there}", here)
        yield f"{here}-{there}", utilisations()
        model.unfail_interface(f"to {there}", here)
    for node in nodes:
        model.fail_node(node)
        yield node, utilisations()
        model.unfail_node(node)
