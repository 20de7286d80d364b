"""Measure how often a comparison finds a winner between a router and a copy of it under another seed."""

from measuring import command_line

import emulator
from emulator.routers.catalogue import find_router

RING = {
    "topology": {"generate": {"kind": "ring", "nodes": 5}, "defaults": {"bandwidth": "2M", "queue": 20}},
    "traffic": [{"pattern": "uniform", "load": 0.6}],
    "events": [{"at": 0.3, "fail": [0, 1], "silent": True}],
    "duration": 1.5,
}
TCP = RING | {"traffic": [{"pattern": "uniform", "load": 0.3, "tcp": "cubic", "bytes": "20kB"}]}
CASES = [("q-multipath", RING, 3), ("q-multipath", RING, 5), ("link-state", RING, 5), ("q-multipath", TCP, 3)]


def copy_of(router: str) -> type[emulator.Router]:
    class Copy(find_router(router).kind):
        def start(self) -> None:
            self.random.seed(self.random.random())
            super().start()

    return Copy


def has_winner(router: str, scenario: dict, seeds: int, trial: int) -> bool:
    found = emulator.compare(scenario, [router, copy_of(router)], seeds=seeds, seed=1 + trial * seeds)
    return any(one["verdict"] in ("better", "worse") for one in found["differences"])


def main() -> None:
    trials = 1 if command_line(__doc__).parse_args().brief else 200
    print("| Router | Traffic | Seeds | Trials with a winner in any figure |\n|---|---|---|---|")
    for router, scenario, seeds in CASES:
        wins = sum(has_winner(router, scenario, seeds, trial) for trial in range(trials))
        traffic = "TCP" if scenario is TCP else "open-loop"
        print(f"| `{router}` | {traffic} | {seeds} | {wins} of {trials} |", flush=True)


if __name__ == "__main__":
    main()
