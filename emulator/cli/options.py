"""The arguments and options that several commands have."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from emulator.cli import completion


def scenario_argument(metavar: str, help: str) -> Any:
    return Argument(metavar=metavar, help=help, autocompletion=completion.scenarios)


ScenarioArgument = Annotated[
    str, scenario_argument("SCENARIO", "A YAML file, a bundled scenario, or a bare topology.")
]
RecordArgument = Annotated[Path, Argument(metavar="DIR", help="A run folder, as written by --out.")]
RouterOption = Annotated[
    str | None,
    Option("--router", help="A router's name, or my_router.py:ClassName.", autocompletion=completion.routers),
]
OriginalRouterOption = Annotated[
    str | None,
    Option("--original-router", metavar="FILE.py", help="Your own router, if the run was recorded with it."),
]
OutOption = Annotated[Path | None, Option("--out", metavar="DIR", help="Record the run in this new folder.")]
PacketsOption = Annotated[bool, Option("--packets", help="Add a row per packet to the record.")]
PcapOption = Annotated[
    Path | None, Option("--pcap", metavar="FILE", help="Capture real daemons' frames in a new file.")
]
TablesOption = Annotated[
    Path | None,
    Option("--tables", metavar="MODEL", help="Start from this model, or what this record learned."),
]
FrozenOption = Annotated[bool, Option("--frozen", help="Use what was learned, and learn no more.")]
PortOption = Annotated[
    int, Option("--port", min=0, max=65535, help="The port on 127.0.0.1; 0 picks a free one.")
]
BrowserOption = Annotated[bool, Option("--browser/--no-browser", help="Open the page in a browser.")]
SeedOption = Annotated[int | None, Option("--seed", help="Replace the scenario's seed.")]
SetOption = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Replace one value, as in traffic.0.rate=500. Repeatable."),
]
DirectedOption = Annotated[
    bool | None,
    Option(
        "--directed/--undirected",
        help="Whether links are one-way, whatever the file says.",
        show_default=False,
    ),
]
TopologyArgument = Annotated[
    str, scenario_argument("TOPOLOGY", "A network's file or name, a generator or a scenario.")
]
FromArgument = Annotated[str, Argument(metavar="FROM", help="A node.")]
ToArgument = Annotated[str, Argument(metavar="TO", help="A node.")]
FigureOption = Annotated[
    Path | None, Option("--figure", metavar="FILE", help="Draw it too: .png, .svg or .pdf.")
]
FiguresOption = Annotated[
    str, Option("--figures", help="Also draw figures beside it: png, svg, pdf, or several.")
]
LogLossOption = Annotated[bool, Option("--log-loss", help="Draw loss on a logarithmic axis.")]
OnlyOption = Annotated[str, Option("--only", help="What to fail.")]
PairsOption = Annotated[bool, Option("--pairs", help="Also fail every two at once.")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
StudyOption = Annotated[
    Path | None, Option("--out", metavar="DIR", help="Keep results here; run again to resume.")
]
WorkersOption = Annotated[
    int | None, Option("--workers", min=1, max=512, help="Local processes. Default: one a core.")
]
SchedulerOption = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]
ResumeOption = Annotated[
    bool, Option("--resume", help="Reuse the stored runs of your own router or transport too.")
]
StoryOption = Annotated[
    bool | None,
    Option(
        "--story/--no-story",
        help="Keep each event's story. A live view does so unasked, up to 150 nodes.",
        show_default=False,
    ),
]
