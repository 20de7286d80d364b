"""`qroute schema`."""

from emulator.cli import common


def schema() -> None:
    """Print the JSON Schema of scenario files, for an editor."""
    from emulator.scenario.json_schema import scenario_schema

    common.print_json(scenario_schema())
