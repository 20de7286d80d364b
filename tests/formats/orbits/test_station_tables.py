"""Tables of ground stations, as they are published and as people type them."""

import pytest

import emulator
from emulator.scenario.loader import load
from tests.helpers import SMALL, orbiting

PLACES = [("Oslo", 59.9, 10.75), ("Lima", -12.05, -77.05), ("Perth", -31.95, 115.85)]
# Rows are parted by ` / `.
TABLES = {
    "hypatia": "0,Oslo,59.9,10.75,0 / 1,Lima,-12.05,-77.05,0 / 2,Perth,-31.95,115.85,0",
    "hypatia extended": "0,Oslo,59.9,10.75,0.0,3150706.1,598180.4,5494892.7"
    " / 1,Lima,-12.05,-77.05,0.0,1398063.2,-6079840.9,-1322812.4"
    " / 2,Perth,-31.95,115.85,0.0,-2361929.3,4875022.5,-3355728.1",
    "world cities": '"city","city_ascii","lat","lng","country","iso","admin_name","capital","population","id"'
    ' / "Oslo","Oslo","59.9","10.75","Norway","NO","Oslo","primary","709037","1578324706"'
    ' / "Lima","Lima","-12.05","-77.05","Peru","PE","Lima","primary","10320000","1604728603"'
    ' / "Perth","Perth","-31.95","115.85","Australia","AU","W. Australia","admin","2141834","1036178956"',
    "gateways": "Gateway,State,Lat,Long,Antennas / Oslo,,59.9,10.75,8 / Lima,OK,-12.05,-77.05,9"
    " / Perth,WA,-31.95,115.85,8",
    "licence": "Call Sign\tSite Name\tLatitude\tLongitude / E1\tOslo\t59° 54' 0.0\" N\t10° 45' 0.0\" E"
    " / E2\tLima\t12° 3' 0.0\" S\t77° 3' 0.0\" W / E3\tPerth\t31° 57' 0.0\" S\t115° 51' 0.0\" E",
    "navigator": "Station;Lat;Lon / Oslo;N59 54.0;E010 45.0 / Lima;S12 03.0;W077 03.0"
    " / Perth;S31 57.0;E115 51.0",
    "parts": "Name,Lat Deg,Lat Min,Lat Sec,Lat Dir,Lon Deg,Lon Min,Lon Sec,Lon Dir / Oslo,59,54,0,N,10,45,0,E"
    " / Lima,12,3,0,S,77,3,0,W / Perth,31,57,0,S,115,51,0,E",
    "signed parts": "Name,lat_deg,lat_min,lon_deg,lon_min / Oslo,59,54,10,45 / Lima,-12,3,-77,3"
    " / Perth,-31,57,115,51",
    "geodetic": "Site Name,East Longitude (deg),Geodetic Latitude (deg) / Oslo,10.75,59.9"
    " / Lima,282.95,-12.05 / Perth,115.85,-31.95",
    "east to 360": "Site,East longitude,Lat / Oslo,10.75,59.9 / Lima,282.95,-12.05 / Perth,115.85,-31.95",
    "east": "Name,Lat (°N),Lon (°E) / Oslo,59.9,10.75 / Lima,-12.05,-77.05 / Perth,-31.95,115.85",
    "sides": "Name,Lat,N/S,Lon,E/W / Oslo,59.9,N,10.75,E / Lima,12.05,S,77.05,W / Perth,31.95,S,115.85,E",
    "unnamed sides": "Name,Lat,,Lon, / Oslo,59.9,N,10.75,E / Lima,12.05,S,77.05,W / Perth,31.95,S,115.85,E",
    "status": "Teleport,Status,Latitude,Longitude / Oslo,Live,59.9,10.75 / Quito,Planned,TBC,TBC"
    " / Lima,Live,-12.05,-77.05 / Perth,Operational,-31.95,115.85",
    "id and name": "Station ID,Station Name,Latitude (deg),Longitude (deg),Altitude (m)"
    " / 1,Oslo,59.9,10.75,23 / 2,Lima,-12.05,-77.05,154 / 3,Perth,-31.95,115.85,15",
    "data frame": ",name,lat_deg,lon_deg / 0,Oslo,59.9,10.75 / 1,Lima,-12.05,-77.05 / 2,Perth,-31.95,115.85",
    "prefixed": "gs_name,gs_lat,gs_lon / Oslo,59.9,10.75 / Lima,-12.05,-77.05 / Perth,-31.95,115.85",
    "markdown": "| Ground station | Latitude | Longitude | / |---|---|---| / | Oslo | 59.9°N | 10.75°E |"
    " / | Lima | 12.05°S | 77.05°W | / | Perth | 31.95°S | 115.85°E |",
    "titled": "Ground segment, 2026 /  / Location;Latitude;Longitude;Remarks / Oslo;59,9;10,75;new dish"
    " / Lima;\u221212,05;\u221277,05; / Perth;\u221231,95;115,85;",
    "spaced": "name lat lon / Oslo   59.9    10.75 / Lima  -12.05  -77.05 / Perth -31.95  115.85",
    "listed twice": "City,Lat,Lon,Band / Oslo,59.9,10.75,Ka / Oslo,59.9,10.75,Ku / Lima,-12.05,-77.05,Ka"
    " / Perth,-31.95,115.85,Ka",
    "camel case": "stationName,latitudeDeg,longitudeDeg,owner / Oslo,59.9,10.75,A / Lima,-12.05,-77.05,B"
    " / Perth,-31.95,115.85,A",
    "flag": "Name,Lat,Lon,Active / Oslo,59.9,10.75,Y / Lima,-12.05,-77.05,Y / Perth,-31.95,115.85,Y"
    " / Goa,15,74,N",
    "header as a comment": "# name lat lon / Oslo 59.9 10.75 / Lima -12.05 -77.05 / Perth -31.95 115.85",
    "x and y": "X,Y,Ort / 10.75,59.9,Oslo / -77.05,-12.05,Lima / 115.85,-31.95,Perth",
    "points": "WKT,name / POINT (10.75 59.9),Oslo / POINT (-77.05 -12.05),Lima / POINT (115.85 -31.95),Perth",
    "one cell": "Dish,Location / Oslo,59°54'N 10°45'E / Lima,12°3'S 77°3'W / Perth,31°57'S 115°51'E",
    "one plain cell": "Name;Position / Oslo;10.75, 59.9 / Lima;-77.05, -12.05 / Perth;115.85, -31.95",
    "dashes": "Name,B,L / Oslo,59-54-00.0 N,010-45-00.0 E / Lima,12-03-00.0 S,077-03-00.0 W"
    " / Perth,31-57-00.0 S,115-51-00.0 E",
    "signed west": "Name,Lat,W_LON / Oslo,59.9,-10.75 / Lima,-12.05,77.05 / Perth,-31.95,244.15",
    "radians": "name,lat_rad,lon_rad / Oslo,1.0454522,0.1876229 / Lima,-0.2103122,-1.3447762"
    " / Perth,-0.5576327,2.0219639",
    "german": "Ort;Länge;Breite;Höhe / Oslo;10,75;59,9;23 / Lima;-77,05;-12,05;154 / Perth;115,85;-31,95;15",
}
REFUSED = {
    "no header": ("Oslo,59.9,10.75 / Lima,-12.05,-77.05", "header should be like name,latitude,longitude"),
    "negative west": ("Name,Lat (°N),Lon (°W) / Rio,-22.9,-43.2 / Lima,-12.05,-77.05", "both negative and W"),
    "either order": ('Name,Position / Oslo,"59.9, 10.75" / Lima,"-12.05, -77.05"', "{Position: lat_lon}"),
    "either name": ("Ort,Land,Lat,Lon / Oslo,Norge,59.9,10.75 / Lima,Peru,-12.05,-77.05", "{Ort: name}"),
    "metres": ("Name,X,Y / Oslo,597980,6643119 / Lima,276852,8667181", "from -90 to 90"),
    "no angles": ("Name,A,B / Oslo,59.9,10.75 / Lima,-12.05,-77.05", "HEADING: latitude, HEADING: longitude"),
    "packed": ("Name,Latitude (DD.MM),Longitude (DD.MM) / Oslo,59.54,10.45 / Lima,-12.03,-77.03", "DD.MM"),
    "minutes apart": ("Name,Lat,Min,Lon,Min. / Oslo,59,54,10,45 / Lima,-12,3,-77,3", "'Min' could change"),
    "mask": ("Name,Lat,Lon,Elevation mask / Oslo,59.9,10.75,25 / Lima,-12.05,-77.05,25", "`reach_km`"),
    "a track": ("Name,Lat,Lon,Fix / Ship,59.9,10.75,10:00 / Ship,59.8,10.7,11:00", "holds times"),
    "two signs": ("Name,Lat,Lon / Oslo,59.9,10.75 / Lima,-12.05 S,77.05 W", "both negative and S"),
    "swapped": ("Name,Lat,Lon / Oslo,10.75 E,59.9 N / Lima,77.05 W,12.05 S", "a latitude is in degrees"),
    "ragged": ("0,Oslo,59.9,10.75,0 / 1,Lima, Peru,-12.05,-77.05,0", ":2: .*Hypatia's columns"),
}


def loaded(table, **settings):
    return load(orbiting(SMALL | {"stations": table.replace(" / ", "\n") + "\n"}, **settings))


def places(plan):
    return [(one.name, one.latitude, one.longitude) for one in plan.scenario.topology.constellation.stations]


@pytest.mark.parametrize("habit", TABLES)
def test_a_table_gives_the_same_stations(habit):
    assert places(loaded(TABLES[habit])) == [pytest.approx(place) for place in PLACES]


@pytest.mark.parametrize("habit", REFUSED)
def test_a_table_that_could_be_misread_is_refused(habit):
    table, cause = REFUSED[habit]
    with pytest.raises(emulator.InputError, match=cause):
        loaded(table)


def test_a_heading_may_give_the_hemisphere():
    table = "Name,Latitude (S),Longitude (W) / Lima,12.05,77.05 / Rio,22.9,43.2"
    assert places(loaded(table)) == [PLACES[1], ("Rio", -22.9, -43.2)]
    assert (
        places(loaded("Name,South Latitude,West Longitude / Lima,12.05,77.05 / Rio,22.9,43.2"))[0]
        == PLACES[1]
    )
    table = "Name,Lat,Lon (west negative) / Oslo,59.9,10.75 / Lima,-12.05,-77.05"
    assert places(loaded(table, columns={"Lon (west negative)": "longitude"})) == PLACES[:2]


def test_a_scenario_says_what_headings_mean():
    table = "Ort,Y,X / Oslo,59.9,10.75 / Lima,-12.05,-77.05 / Perth,-31.95,115.85"
    assert places(loaded(table, columns={"Ort": "name", "Y": "latitude", "X": "longitude"})) == PLACES


def test_places_that_share_a_name_are_numbered_with_a_warning():
    plan = loaded("name,lat,lon / Perth,-31.95,115.85 / Perth,56.4,-3.4 / Perth#2,0,0")
    assert places(plan) == [("Perth", -31.95, 115.85), ("Perth#3", 56.4, -3.4), ("Perth#2", 0, 0)]
    assert any("'Perth#3'" in note and isinstance(note, emulator.errors.Caveat) for note in plan.notes)


def test_hypatias_names_may_hold_semicolons():
    table = "0,City: Oslo; Country: Norway,59.9,10.75,0.0 / 1,City: Lima; Country: Peru,-12.05,-77.05,0.0"
    assert places(loaded(table))[1] == ("City: Lima; Country: Peru", -12.05, -77.05)


@pytest.mark.parametrize("separator", "\t;")
def test_hypatias_table_may_have_been_through_a_spreadsheet(separator):
    table = TABLES["hypatia"].replace(" / ", ", / ").replace(",", separator).replace(".", ",")
    assert places(loaded(table)) == PLACES


def test_hypatias_hundred_cities_are_read(published_data):
    plan = load(orbiting(SMALL | {"stations": str(published_data / "hypatia/top-100-cities.csv")}))
    assert (len(places(plan)), places(plan)[0]) == (100, ("Tokyo", 35.6895, 139.69171))
