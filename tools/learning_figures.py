"""Redraw the figures of docs/training.md and docs/processes.md, and print their rows in docs/results.md."""

import random
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from measuring import HEADINGS, command_line, cost, row

ROOT = Path(__file__).parents[1]
# Each stage's mean hours, who may do it, and what may follow with what weight.
STAGES = {
    "Receive order": (0.2, ["Web shop", "Sales"], {"Check credit": 70, "Pick goods": 30}),
    "Check credit": (5, ["Finance"], {"Pick goods": 80, "Ask for deposit": 20}),
    "Ask for deposit": (60, ["Finance", "Sales"], {"Check credit": 30, "Pick goods": 70}),
    "Pick goods": (7, ["North depot", "South depot"], {"Pack": 85, "Back-order": 15}),
    "Back-order": (110, ["Purchasing"], {"Pick goods": 100}),
    "Pack": (2, ["North depot", "South depot"], {"Send by post": 65, "Send by courier": 35}),
    "Send by post": (9, ["Post room"], {"Invoice": 100}),
    "Send by courier": (3, ["Post room"], {"Invoice": 100}),
    "Invoice": (12, ["Finance"], {}),
}


def made_up_cases(events: int):
    rng, written, case = random.Random(1), 0, 0
    while written < events:
        case += 1
        now, stage, steps = datetime(2026, 1, 5, tzinfo=UTC) + timedelta(hours=case), "Receive order", []
        while stage:
            hours, teams, following = STAGES[stage]
            now += timedelta(minutes=round(60 * rng.gammavariate(3, hours / 3)))
            steps.append((stage, now, rng.choice(teams)))
            stage = following and rng.choices(list(following), following.values())[0]
        written += len(steps)
        yield case, steps


def write_csv(path: Path, events: int, time_format: str = "%Y-%m-%d %H:%M") -> Path:
    with path.open("w") as file:
        file.write("case,activity,timestamp,resource\n")
        for case, steps in made_up_cases(events):
            file.writelines(f"{case},{stage},{at:{time_format}},{team}\n" for stage, at, team in steps)
    return path


def write_xes(path: Path, events: int) -> Path:
    with path.open("w") as file:
        file.write("<log>\n")
        for case, steps in made_up_cases(events):
            file.write(f'<trace><string key="concept:name" value="{case}"/>\n')
            for stage, at, team in steps:
                file.write(f'<event><string key="concept:name" value="{stage}"/>')
                file.write(f'<date key="time:timestamp" value="{at.isoformat()}"/>')
                file.write(f'<string key="org:resource" value="{team}"/></event>\n')
            file.write("</trace>\n")
        file.write("</log>\n")
    return path


def redraw(scratch: Path, docs: Path) -> None:
    model = scratch / "article.npz"
    cost(
        "train",
        "small-world",
        "--article",
        "--out",
        model,
        "--figures",
        "png",
        "--node",
        4,
        "--destination",
        11,
    )
    for name in ("curves", "q-matrix", "heat-map"):
        shutil.move(scratch / f"article-{name}.png", docs / f"training-{name}.png")
    cost("path", model, 6, 9, "--figure", docs / "training-path.png")
    cost(
        "solve",
        ROOT / "examples/four-nodes.yaml",
        "a",
        "d",
        "--rewards",
        "article",
        "--figure",
        docs / "solve.png",
    )
    cost("mine", ROOT / "examples/orders.csv", "--figure", docs / "process.png")


def measure(scratch: Path, graphs: int, nodes: int, events: int) -> None:
    rng, model, optimal, reachable = random.Random(1), scratch / "model.npz", 0, 0
    for seed in range(graphs):
        size = round(12 * (500 / 12) ** (seed / max(graphs - 1, 1)))
        graph = (
            f"sparse:nodes={size},out_degree={rng.choice([2, 3, 4])},spread={rng.choice([0, 1])},seed={seed}"
        )
        result = cost("train", graph, "--out", model, "--json").summary
        optimal, reachable = optimal + result["pairs_optimal"], reachable + result["pairs_reachable"]
    print(f"| `train`, {graphs} random graphs of 12 to 500 nodes | {optimal:,} of {reachable:,} optimal |")
    for graph in (f"sparse:nodes={nodes},out_degree=4", f"ring:nodes={nodes}"):
        used = cost("train", graph, "--out", model, "--json")
        assert used.summary["pairs_optimal"] == used.summary["pairs_reachable"]
        row(f"`train {graph}`, to all optimal", used)
    logs = {
        "CSV": write_csv(scratch / "iso.csv", events),
        "CSV with times like 01/31/26 09:27 PM": write_csv(scratch / "us.csv", events, "%m/%d/%y %I:%M %p"),
        "XES": write_xes(scratch / "log.xes", events),
    }
    for kind, log in logs.items():
        used = cost("mine", log, "--json")
        row(f"`mine`, {used.summary['events']:,} events, {kind}", used)


def main() -> None:
    print(HEADINGS)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if command_line(__doc__).parse_args().brief:
            redraw(scratch, scratch)
            measure(scratch, graphs=1, nodes=30, events=2_000)
        else:
            write_csv(ROOT / "examples/orders.csv", 700)
            redraw(scratch, ROOT / "docs")
            measure(scratch, graphs=50, nodes=1_000, events=1_000_000)


if __name__ == "__main__":
    main()
