import sys

import pytest

from emulator.linux import ip


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--at", "ping {GR}"], "--at: expected NODE=COMMAND"),
        (["--at", "UKK=true"], "--at: unknown node 'UKK'; did you mean 'UK'"),
        (["--at", "UK=ping {GRE}"], "--at: unknown node 'GRE'; did you mean 'GR'"),
        (["--at", "UK=true", "--pcap-link", "UK-NL"], "name one with --pcap"),
        (["--at", "UK=true", "--pcap", "a", "--pcap-link", "UK-GR"], "no link joins UK and GR"),
        (["--at", "UK=true", "--set", "commands=[true]"], "unknown key 'commands'"),
        (["--at", "UK=true", "--set", "skip_quiet=true"], "skip_quiet: programs may send at any time"),
        (["--at", "UK=true", "--set", "expect.loss=0"], "--set expect: it has no effect"),
        (["--at", "UK=true", "--port", "8000"], "--port: it has no effect without --watch"),
    ],
)
def test_bad_commands_are_refused_before_any_runs(qroute, options, message):
    result = qroute("exec", "geant-fibre-cut", *options)
    assert result.exit_code == 2 and message in result.stderr


def test_off_linux_it_says_what_is_missing(qroute, monkeypatch):
    import emulator.api.programs  # noqa: F401

    monkeypatch.setattr(sys, "platform", "darwin")
    assert "need Linux" in qroute("exec", "geant-fibre-cut", "--at", "UK=true").stderr


def test_a_hop_changes_the_checksum_as_rfc_1141_says():
    # The usual worked example of an IPv4 header, whose checksum is b861.
    header = bytes.fromhex("45000073000040004011b861c0a80001c0a800c7")
    assert ip.aged(header, 0, 0) == header
    assert ip.aged(header, 1, 0).hex() == "45000073000040003f11b961c0a80001c0a800c7"
    # A mark adds 3 to the first word, and so takes 3 from the checksum.
    assert ip.aged(header, 1, 3).hex() == "45030073000040003f11b95ec0a80001c0a800c7"


def test_it_warns_that_a_gate_does_not_apply(qroute):
    said = qroute("exec", "geant-fibre-cut", "--at", "UKK=true").stderr
    assert "warning: `expect` has no effect" in said and "note: `warmup` has no effect" in said
