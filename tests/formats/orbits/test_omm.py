"""Orbit Mean-Elements Messages, against the two-line sets of the same satellites."""

import json
from datetime import UTC, datetime

import pytest
from sgp4.io import fix_checksum

import emulator
from emulator.scenario.loader import load
from tests.helpers import CITIES, orbiting

TWO_LINES = "".join(
    f"{name}\n"
    + fix_checksum(f"1 7000{at}U 26001A   26100.25017361  .00001000  00000+0  12000-3 0  999")
    + "\n"
    + fix_checksum(f"2 7000{at}  53.0500 120.5000 0001400  90.2500 {anomaly:8.4f} 15.06000000    1")
    + "\n"
    for at, (name, anomaly) in enumerate([("ONE", 10.5), ("TWO", 40.5)])
)
CELESTRAK = {
    "OBJECT_NAME": ("ONE", "TWO"),
    "OBJECT_ID": ("2026-001A", "2026-001B"),
    "EPOCH": "2026-04-10T06:00:14.999904",
    "MEAN_MOTION": 15.06,
    "ECCENTRICITY": 0.00014,
    "INCLINATION": 53.05,
    "RA_OF_ASC_NODE": 120.5,
    "ARG_OF_PERICENTER": 90.25,
    "MEAN_ANOMALY": (10.5, 40.5),
    "EPHEMERIS_TYPE": 0,
    "CLASSIFICATION_TYPE": "U",
    "NORAD_CAT_ID": (70000, 70001),
    "ELEMENT_SET_NO": 999,
    "REV_AT_EPOCH": (1, 2),
    "BSTAR": 0.00012,
    "MEAN_MOTION_DOT": (1e-5, 2e-5),
    "MEAN_MOTION_DDOT": 0,
}
SPACE_TRACK = {
    "CCSDS_OMM_VERS": "2.0",
    "COMMENT": "GENERATED VIA API",
    "CREATION_DATE": ("2026-04-10T09:00:00", "2026-04-10T10:00:00"),
    "ORIGINATOR": "18 SPCS",
    "CENTER_NAME": "EARTH",
    "REF_FRAME": "TEME",
    "TIME_SYSTEM": "UTC",
    "MEAN_ELEMENT_THEORY": "SGP4",
    **CELESTRAK,
    "SEMIMAJOR_AXIS": ("6926.5", "6926.6"),
    "PERIOD": ("95.61", "95.62"),
    "APOAPSIS": ("549.1", "549.2"),
    "PERIAPSIS": ("547.1", "547.2"),
    "OBJECT_TYPE": "PAYLOAD",
    "RCS_SIZE": ("LARGE", None),
    "COUNTRY_CODE": ("US", "UK"),
    "LAUNCH_DATE": ("2026-01-03", "2026-01-09"),
    "SITE": ("AFETR", "AFWTR"),
    "DECAY_DATE": None,
    "FILE": ("4333553", "4333554"),
    "GP_ID": ("258578461", "258578462"),
    "TLE_LINE0": ("0 ONE", "0 TWO"),
    "TLE_LINE1": tuple(TWO_LINES.splitlines()[1::3]),
    "TLE_LINE2": tuple(TWO_LINES.splitlines()[2::3]),
}
NEEDED = ["OBJECT_NAME", *list(CELESTRAK)[2:9], "BSTAR"]


def messages(columns=CELESTRAK, **changes):
    columns = columns | changes
    return [
        {key: one[at] if isinstance(one, tuple) else one for key, one in columns.items()} for at in (0, 1)
    ]


def table(entries, separator=",", cell="{}".format):
    rows = [entries[0], *(entry.values() for entry in entries)]
    return "".join(separator.join(cell("" if one is None else one) for one in row) + "\n" for row in rows)


def headed(headings):
    return table(messages(dict(zip(headings.split(","), map(CELESTRAK.get, NEEDED), strict=True))))


def with_third(**changes):
    first, second = messages(OBJECT_TYPE="PAYLOAD", DECAY_DATE=None, Status="Active")
    return table(
        [first, first | {"OBJECT_NAME": "X", "NORAD_CAT_ID": 9, "MEAN_ANOMALY": 99} | changes, second]
    )


FILES = {
    "celestrak csv": table(messages()).replace("0.00014", ".00014").replace("0.00012", ".12E-3"),
    "celestrak json": json.dumps(messages()),
    "pretty json": json.dumps(messages(), indent=4),
    "supplemental": table(messages(RMS=(0.21, 0.34), DATA_SOURCE=("SpaceX-E", "SpaceX-SV"))),
    "space-track csv": table(messages(SPACE_TRACK), cell='"{}"'.format),
    "space-track json": json.dumps(
        [{key: one and str(one) for key, one in entry.items()} for entry in messages(SPACE_TRACK)]
    ),
    "nine digits": table(messages(NORAD_CAT_ID=(799501621, 799501622), OBJECT_ID="")),
    "lower case": json.dumps([{key.lower(): one for key, one in entry.items()} for entry in messages()]),
    "decimal commas": table(messages(), ";", lambda one: str(one).replace(".", ",")),
    "data frame": table(messages({"": (0, 1)} | CELESTRAK, EPOCH="2026-04-10 06:00:14.999904+00:00"), "\t"),
    "local time": table(messages(EPOCH="2026-04-10T08:00:15+02:00")),
    "day of the year": table(messages(EPOCH="2026-100T06:00:15Z")),
    "titled and reversed": "Our fleet\n\n" + table(messages(dict(reversed(CELESTRAK.items())))),
    "in words": headed(
        "Satellite,Epoch (UTC),Mean motion (rev/day),Eccentricity,Inclination (deg),RAAN (deg),"
        "Argument of perigee (deg),Mean anomaly (deg),B*"
    ),
    "short": headed("name,epoch,mean_motion,ecc,inc_deg,raan_deg,argp_deg,mean_anomaly_deg,bstar"),
    "camel case": headed(
        "satName,epoch,meanMotion,eccentricity,inclination,raan,argOfPerigee,meanAnomaly,bStar"
    ),
    "history": table([*messages(EPOCH="2026-04-09T00:00:00", MEAN_ANOMALY=(1, 2)), *messages()]),
    "debris": with_third(OBJECT_TYPE="DEBRIS"),
    "come down": with_third(DECAY_DATE="2026-04-09"),
    "retired": with_third(Status="Retired"),
}
REFUSED = {
    "other theory": (table(messages(MEAN_ELEMENT_THEORY="DSST")), ":2: MEAN_ELEMENT_THEORY is 'DSST'"),
    "sgp4-xp": (json.dumps(messages(EPHEMERIS_TYPE=(0, 4))), "entry 2: .*SGP4-XP"),
    "other frame": (table(messages(REF_FRAME="EME2000")), "needs TEME"),
    "other clock": (table(messages(TIME_SYSTEM="TAI")), "needs UTC"),
    "radians": (table(messages()).replace("INCLINATION", "Inclination (rad)"), "is in degrees"),
    "rounded by a spreadsheet": (table(messages(EPOCH="4/10/2026 6:00")), "not '4/10/2026 6:00'"),
    "blank": (table(messages(MEAN_ANOMALY=(10.5, None))), ":3: MEAN_ANOMALY"),
    "no point": (table(messages(ECCENTRICITY="0001400")), "ECCENTRICITY"),
    "times": (table(messages(Until=("2026-04-01", "2026-05-01"))), "columns: {Until: ignore}"),
    "other json": ('{"nodes": []}', "no list of OMM"),
    "cut short": (json.dumps(messages())[:-30], "not valid JSON"),
    "json lines": ("".join(json.dumps(entry) + "\n" for entry in messages()), "not valid JSON"),
    "xml": ('<?xml version="1.0"?>\n<ndm></ndm>', "CSV or JSON"),
}


def loaded(text, folder, **settings):
    (folder / "sky.txt").write_text(text)
    return load(
        orbiting(
            {"tle": str(folder / "sky.txt"), "reach_km": 2000, "stations": CITIES, "start": "1d"}, **settings
        )
    )


@pytest.mark.parametrize("habit", FILES)
def test_a_file_puts_the_satellites_where_their_two_lines_do(habit, tmp_path):
    found, right = (loaded(text, tmp_path).topology for text in (FILES[habit], TWO_LINES))
    assert [node.name for node in found.nodes[3:]] == ["ONE", "TWO"]
    assert found.schedule.fleet.places(0) == pytest.approx(right.schedule.fleet.places(0), abs=0.001)
    assert (
        abs(found.schedule.fleet.epoch - datetime(2026, 4, 10, 6, 0, 15, tzinfo=UTC)).total_seconds() < 0.001
    )


@pytest.mark.parametrize("habit", list(FILES)[:7])
def test_nothing_is_said_of_a_file_as_it_is_published(habit, tmp_path):
    assert loaded(FILES[habit], tmp_path).notes == loaded(TWO_LINES, tmp_path).notes


@pytest.mark.parametrize("habit", REFUSED)
def test_a_file_that_could_be_misread_is_refused(habit, tmp_path):
    text, cause = REFUSED[habit]
    with pytest.raises(emulator.InputError, match=cause):
        loaded(text, tmp_path)


def test_json_may_be_one_very_long_line(tmp_path):
    assert len(loaded(json.dumps(messages(COMMENT="x" * 600_000)), tmp_path).topology.nodes) == 5


def test_a_scenario_says_what_headings_mean(tmp_path):
    text = table(messages(EPOCH="2001-01-01", Fitted=CELESTRAK["EPOCH"]))
    plan = loaded(text, tmp_path, columns={"Fitted": "epoch", "EPOCH": "ignore"})
    assert plan.topology.schedule.fleet.epoch.year == 2026
