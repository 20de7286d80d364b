import pytest

from emulator import InputError
from emulator.scenario.loader import load

CLEAN = "source,target,latency,bandwidth\nZürich,New York,1.5,1000000\nNew York,007,20,2Mbps\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **overrides):
        path = tmp_path / "links.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path, overrides={f"topology.{key}": value for key, value in overrides.items()}).topology

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("1000000", "1.000.000"),
        CLEAN.replace("1000000", '"1,000,000"'),
        CLEAN.replace("1000000", "1 000 000"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("ü", "u\u0308"),
        "Links from Zürich to New York\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        "Source and target of each link\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# source target pairs\n# " + CLEAN + "# the end\n",
        "Bandwidth (Mbit/s),TO,From,Latency_us\n1,New York,Zürich,1500\n2, 007 ,New  York,20 ms\n",
        ',Source,Target,Type,Weight,bandwidth\n0,Zürich,"New York",x,1.5,1e6\n1,New York,007,x,20,2e6\n',
        'source target cost bandwidth\nZürich  "New York" 1.5 1M\n"New York" 007 20 2M\n',
    ],
)
def test_however_it_was_saved_it_is_the_same_network(read, text):
    topology = read(text)
    assert [node.name for node in topology.nodes] == ["Zürich", "New York", "007"]
    links = [(link.source, link.target, link.latency, link.bandwidth) for link in topology.links]
    assert links == [(0, 1, 1_500_000, 1e6), (1, 2, 20_000_000, 2e6)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n \n", "links.csv: the file is empty"),
        ("source,target\n", "links.csv:1: the table lists no links"),
        ("Here,There\nA,B\nB,C\n", "links.csv:1: no column gives the source or the target, among 'Here'"),
        ("source,target,cost\nA,B,1\n\nB,,2\n", "links.csv:4: the row has no target"),
        ("source,target,cost\nA,B,-1\n", "links.csv:2: latency cannot be negative"),
        ("source,target,cost\nA,B,fast\n", "links.csv:2: latency must be a number"),
        ("source,target,cost\nA,B,1,5\n", "links.csv:2: the row has 4 values"),
        ("source;target;cost\nA;B;1,500\n", "links.csv:2: '1,500' could be 1.500 or 1500"),
        ("source;target;cost\nA;B;1.500\nB;C;700\n", "links.csv:2: '1.500' could be 1.500 or 1500"),
        ("source,target,latncy\nA,B,1\n", "links.csv:1: unknown column 'latncy'; did you mean 'latency'"),
        ("source,target,latency_km\nA,B,1\n", "links.csv:1: unknown latency unit 'km'"),
        ("source,target,cost,cost\nA,B,1,2\n", "links.csv:1: both 'cost' and 'cost'"),
        ('source,target\nA,"B\nB,C\n', "links.csv:2: a quotation mark is not closed"),
        ("source,target\nOslo,B\nB,oslo\n", "links.csv:3: 'oslo' and 'Oslo' differ only in letter case"),
        ("source,target\nOslo,B\nB,Oslo.\n", "links.csv:3: 'Oslo.' and 'Oslo' differ only"),
        ("source,target\nA,B\x1b[2J\n", "links.csv:2: .* control character"),
        ("source,target\nA,B\nB,C\nB,A\n", "links.csv:4: A to B is listed both ways .* `directed`"),
        ("source,target\nZürich,B\n".encode("latin-1"), "not UTF-8"),
        pytest.param("source,target\n" + "A,B\n" * 100_001, "links.csv:100002: too many links", id="long"),
    ],
)
def test_refuses_with_line_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_other_numbers_settle_what_a_comma_means(read):
    assert read("source;target;cost\nA;B;1,500\nB;C;0,5\n").links[0].latency == 1_500_000
    assert read("source;target;cost\nA;B;1,500\nB;C;0.5\n").links[0].latency == 1_500_000_000


def test_direction_follows_the_rows_unless_stated(read):
    assert not read("source,target\nA,B\nB,C\n").directed
    assert read("source,target\nA,B\nB,A\n").directed
    assert read("source,target\nA,B\nB,C\nB,A\n", directed=True).directed


def test_parallel_links_count_and_self_loops_do_not(read):
    topology = read("source,target\nA,B\nA,B\nC,C\n")
    assert (len(topology.nodes), [link.id for link in topology.links]) == (3, ["A-B", "A-B#2"])
    assert topology.notes == ["no packet takes the link from C to itself"]
