"""An entry that would have begun after its run was ended."""

import pytest

import emulator
from emulator.errors import InputError
from emulator.network.units import MS
from emulator.scenario.amend import with_duration
from emulator.scenario.loader import load
from emulator.scenario.resolved import scenario_files
from tests.helpers import scenario

LATE = {"from": "A", "to": "B", "rate": 100, "arrivals": "constant", "start": 0.5}
EARLY = {"from": "B", "to": "A", "rate": 200}


@pytest.fixture(params=["link-state", "tuned-link-state"])
def ended_early(request, tmp_path):
    given = scenario("A B 1", traffic=[LATE, EARLY], duration=1, router=request.param)
    path = tmp_path / "scenario.yaml"
    path.write_text(scenario_files(with_duration(load(given), 300 * MS), path, None)[path])
    return path


def test_it_is_kept_as_written_and_sends_if_the_run_is_made_longer(ended_early):
    assert emulator.run(ended_early)["flows"][0]["sent"] == 0
    assert load(ended_early, overrides={"duration": "0.2s"}).demands[0].packet_count == 0
    assert load(ended_early, overrides={"duration": "1s"}).demands[0].packet_count == 50


def test_a_record_excuses_no_start_that_the_caller_gives(ended_early):
    with pytest.raises(InputError, match=r"0\.4s is past the end"):
        load(ended_early, overrides={"traffic.1.start": "0.4s"})


def test_a_record_cannot_be_shortened_to_before_an_entry_that_began(tmp_path):
    path = tmp_path / "scenario.yaml"
    path.write_text(scenario_files(load(scenario("A B 1", traffic=[LATE], duration=1)), path, None)[path])
    with pytest.raises(InputError, match=r"0\.5s is past the end"):
        load(path, overrides={"duration": "0.2s"})


@pytest.mark.parametrize("forecast", [{}, {"forecast": "1Mbps"}])
def test_a_scenario_of_ones_own_may_not_have_one(forecast):
    with pytest.raises(InputError, match=r"traffic\.0\.start: 0\.5s is past the end"):
        load(scenario("A B 1", traffic=[LATE | forecast], duration=0.3, router="tuned-link-state"))


@pytest.mark.parametrize(
    "entry",
    [
        {"matrix": "time,source,target,demand\n0s,A,B,1\n0.5s,A,B,2\n", "rate": 10},
        {"trace": "time,source,target\n0s,A,B\n0.5s,A,B\n"},
    ],
)
def test_a_record_warns_of_rows_past_its_end_only_if_the_caller_shortens_it(entry, tmp_path):
    path, plan = tmp_path / "scenario.yaml", load(scenario("A B 1", traffic=[entry], duration=1))
    path.write_text(scenario_files(with_duration(plan, 300 * MS), path, None, keeps_notes=True)[path])
    assert load(path).notes == load(path, seed=2).notes == ()
    [warning] = load(path, overrides={"duration": "0.2s"}).notes
    assert "after the end of the run" in warning or "outside the run" in warning
