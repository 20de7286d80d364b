"""Features mixed at random. `tools/feature_pairs.py` plays any number of the same cases."""

import copy
import random
import shutil

import polars as pl
import pytest

import emulator
from emulator.scenario.faults.events import VERBS
from tools import feature_pairs
from tools.feature_pairs import allowed_pairs, pairs_in, verdict_on
from tools.mixed_cases import FEATURES, Case, refusals
from tools.mixed_checks import Disagreement, Played

pytestmark = pytest.mark.many_packets


def covering_cases():
    """The first cases that each bring a new feature. Training deep-q would import torch, which is slow."""
    seen = set()
    for case in map(Case.drawn, range(400)):
        if case.features - seen and not refusals(case.features) and not {"deep-q", "train"} <= case.features:
            seen |= case.features
            yield case


CASES = list(covering_cases())


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.seed} {case.router} {case.command}".strip())
def test_a_case_adds_up_repeats_and_agrees_between_commands(case):
    verdict = verdict_on(case)
    assert (verdict.fault, verdict.refusal) == ("", "")


def test_those_cases_have_every_feature_and_the_tools_have_every_pair():
    assert set().union(*(case.features for case in CASES)) == set(FEATURES) >= VERBS.keys()
    cases = list(map(Case.drawn, range(5_000)))
    drawn, played = pairs_in(cases), pairs_in(case for case in cases if not refusals(case.features))
    assert [pair for pair in allowed_pairs() if 2 * played[pair] <= drawn[pair]] == []


def plain(*features, command=""):
    return Case(3, "link-state", command, frozenset({"link-state", command, *features}))


def test_sampling_and_skipping_act():
    verdict = verdict_on(plain("sampling", "skipping"))
    assert not verdict.fault and verdict.acted["sampling"] and verdict.acted["skipping"]


def test_features_that_clash_are_refused_with_the_cause():
    assert "TCP" in verdict_on(plain("skipping", "one transfer")).refusal


@pytest.mark.parametrize("error", [KeyError("lost"), emulator.InputError("lost"), emulator.RunError("lost")])
def test_any_other_error_is_a_fault(monkeypatch, error):
    def fail(*arguments, **keywords):
        raise error

    monkeypatch.setattr(feature_pairs, "Played", fail)
    assert "lost" in verdict_on(plain("skipping", "one transfer")).fault


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    scenario = plain("classes", "constant", "fail", "record_every").scenario()
    scenario["topology"]["groups"]["duct"] = ["L0"]
    played = Played(scenario, tmp_path_factory.mktemp("sound"), random.Random(0))
    played.check()
    return played


def one_more(*path):
    def plant(played):
        part = played.summary
        for key in path[:-1]:
            part = part[key]
        part[path[-1]] += 1

    return plant


def another_latency(played):
    for link in played.scenario["topology"]["links"]:
        link["latency"] += 1


def a_packet_missing(played):
    played.packets = played.packets[1:]


def paths_reversed(played):
    played.packets = played.packets.with_columns(pl.col("links").list.reverse())


@pytest.mark.parametrize(
    ("plant", "check", "words"),
    [
        (one_more("dropped", "no_route"), "adds_up", "not delivered"),
        (one_more("pairs", 0, "sent"), "adds_up", "pairs' packets"),
        (one_more("classes", "voice", "delivered"), "adds_up", "classes' packets"),
        (one_more("duration_s"), "adds_up", "constant flow"),
        (one_more("flows", 1, "delivered"), "matches_its_packets", r"delivered of \(1"),
        (one_more("classes", "bulk", "sent"), "matches_its_packets", "sent of bulk"),
        (a_packet_missing, "matches_its_packets", "of all"),
        (one_more("delivered"), "matches_its_frames", "frames' packets"),
        (paths_reversed, "keeps_to_the_network", "hop's ends"),
        (one_more("delay_ms", "mean"), "repeats", "run again"),
        (one_more("sent"), "report", "report's summary"),
        (one_more("hops_total"), "branch", "original"),
        (one_more("pairs_cut"), "capacity", "pairs_cut"),
        *((another_latency, name, name) for name in ("story", "watch", "compare", "whatif", "capacity")),
        *((another_latency, name, name) for name in ("inspect", "export")),
    ],
)
def test_each_check_finds_a_planted_fault(sound, tmp_path, plant, check, words):
    played = copy.deepcopy(sound)
    played.folder, played.record = tmp_path, shutil.copytree(sound.record, tmp_path / "run")
    plant(played)
    with pytest.raises(Disagreement, match=words):
        getattr(played, check)()
