"""What one cell of an outage log says: what it is about, and whether that went down or came up."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from emulator.formats.tables.columns import words_of
from emulator.network.interfaces import interfaces_in, is_interface


class Topic(Enum):
    # It has only words such as `down` or `cleared`.
    NONE = auto()
    LINK = auto()
    ROUTER = auto()
    # A line card, which takes some of a router's links with it.
    CARD = auto()
    # Hardware that a router can do without, or a protocol or service on top of the links.
    OTHER = auto()
    # Errors or load, of something that still works.
    IMPAIRMENT = auto()
    # It may or may not be an outage, as a flapping link or a failure of power.
    UNCLEAR = auto()
    UNKNOWN = auto()


class Wording(NamedTuple):
    """`is_cleared` if it says that an alarm or ticket is over. Each `layer` of a link comes up on its own."""

    topic: Topic
    is_down: bool | None = None
    is_cleared: bool = False
    has_unknown_words: bool = False
    interface: str = ""
    peer: str = ""
    layer: str = ""


ADJACENCY = "adjacency"
# Of tickets that were no outage, in their plain words.
CANCELLED = re.compile(r"(?!not )(\w+ )?cancell?ed\b")
FALSE_ALARM = re.compile(
    r"(?<!not )(?<!not a )\b((false|spurious|test) (alarm|alert|positive|ticket)"
    r"|(raised|opened|logged) in error|(monitoring|polling) (fault|error|glitch|issue)"
    r"|not an? (outage|fault|incident))"
)
# These leave open whether there was one.
UNCONFIRMED = re.compile(
    r"\b(no (fault|trouble|issue|problem) found|nff|ntf|(cannot|not|unable to) reproduc\w+"
    r"|won t do|declined|invalid)\b"
)
DROPPED = re.compile(
    r"(\w+ )?(withdrawn|rejected|postponed|deferred|superseded|called off|void|duplicate|draft)\b"
)
_PUT_OFF = "cancell?ed|postponed|deferred|withdrawn|called off|not (done|performed|carried out|executed)"
WORK_CALLED_OFF = re.compile(
    r"(^|\b(?<!repair )(maintenance|works?|change|window|activity|mw) )(\w*\d\w* ){0,2}"
    rf"((was|were|is|has been) )?({_PUT_OFF})($| (by|to|until|till|due|because|for|at|on)\b)"
)
# It may be the repair that was put off, or the work may have begun.
PUT_OFF = re.compile(rf"(?<!not )\b({_PUT_OFF}|aborted)\b|\w rescheduled\b|^rescheduled( to\b|$)")
ONE_WAY = re.compile(
    r"\b(one (way|direction)|uni ?directional|(\w+ to( \w+){1,3}|tx|rx|\w+bound|direction) only)\b"
)
_STRANDS = r"(\w+ ){0,2}(member|leg|link|port|wave|wavelength|lambda|channel|lane|\d+ ?g\w{0,3})s?"
_FEW = r"(one|two|three|four|six|eight|\d)"
# Only some of what the row names was down.
_PARTIAL = re.compile(
    rf"(?<!not )(?<!not a )\b({_FEW} ((out )?of (the |its )?({_FEW} )?{_STRANDS}"
    rf"|(out )?of {_FEW} (down|failed|up)"
    rf"|{_STRANDS} (out )?of {_FEW})|({_FEW}|single|a|some|other|second) (lag |bundle )?(member|leg)s?"
    r"|(lag|bundle) member|member (link |port )?(down|failed|failure)"
    r"|partial(ly)? (outage|loss|failure|down)|partly down"
    r"|(half|reduced|[1-9]\d) (of )?(the |its )?(capacity|bandwidth)"
    r"|(capacity|bandwidth) (was |is )?(halved|reduced))\b"
)
_WHOLLY = re.compile(r"\b(all|both|every|last)( \w+){0,3} (member|leg)s?\b|\b(\w+) (out )?of \4\b")
NOT_AFFECTING = re.compile(
    r"\b(nsa|no[nt]? (service|traffic) (affecting|impacting|impact)|no (impact|outage|downtime)|hitless"
    r"|(management|mgmt|monitoring) only|(forwarding|traffic) (was )?(fine|ok|unaffected|not affected)"
    r"|carried traffic throughout|called (it )?off|did not go ahead)\b"
)
_DOWN = """down dn fail fails failed failure cut break crash crashed outage offline off shutdown shut
    disable disabled lost broken fault unreachable unavailable dead oos isolated"""
# Of a ticket about paperwork, unless it first says that something is down.
PAPERWORK = re.compile(
    rf"((?!({'|'.join(_DOWN.split())}) )\w+ )*?((?<!change )request|query|[ei]nquiry|question|billing|invoice"
    r"|quote|quotation|order|loa|contract|renewal|paperwork|documentation|audit|survey)s?\b"
)
# What takes a circuit down, though the ticket may not say that it did.
DISRUPTION = re.compile(
    r"\b(maintenance|works?|(re)?scheduled|(re)?splic\w+|repair\w*|damaged?|severed|digger|backhoe|excavat\w+"
    r"|roadworks|rodents?|anchor|storm|fire|flood\w*|vandal\w+|theft)\b"
)
_UP = "up online enable enabled reachable available operational alive established restart restarted"
_RESTORED = "repair repaired restore restored restoration recover recovered recovery fixed"
_CLEARED = "clear cleared resolved closed complete completed done finished end ended ok normal"
# Some of those words say so only when they come last: not in `complete outage`, nor in `down at far end`.
_IS_OVER = re.compile(
    r"(?<!\bbe )(?<!being )\b(clear|cleared|resolved|repaired|restored|recovered|fixed|ended|closed)\b"
    r"|^(ok|end)\b|(?<!far )(?<!near )(?<!\b[abz] )(?<!remote )(?<!under )(?<!awaiting )(?<!pending )"
    r"\b(repair|restore|restoration|recover|recovery|completed?|done|finished|end|ok|normal)$"
)
# Where an alarm or a ticket stands, and what sort it is.
_STANDING = """raise raised active set open opened new problem firing triggered acknowledged ack acked
    unacknowledged assigned pending progress ongoing hold investigating identified monitoring scheduled
    planned unplanned unscheduled emergency approved confirmed implemented successful critical major minor
    high medium low maintenance incident ticket work works"""
_FILLERS = """itself is was has have been now went gone goes came come comes changed change state status to
    the a an of on in at for by again back hard total full totally completely admin administratively oper
    operationally physical lower layer core backbone detected event alarm alert trap notification start
    started if reachability availability"""
_TOPICS = {
    Topic.LINK: """link interface port circuit line fibre fiber cable span trunk bundle lag wave wavelength
        bearer ethernet adjacency isis ospf ospfv3 bfd""",
    Topic.ROUTER: """node router device instance host switch chassis system site pop ne ping icmp reboot
        rebooted reload reloaded""",
    Topic.CARD: "card linecard fpc pic mic mpc module slot",
    Topic.OTHER: """psu pem ps supply supplies rectifier battery ups feed fan fans fantray temperature temp
        thermal voltage humidity door sensor environment environmental cpu memory disk storage supervisor rp
        rsp engine fabric redundancy standby bgp ebgp ibgp ldp rsvp lsp mpls pim igmp msdp vrrp hsrp stp
        lldp cdp tunnel vpn ipsec pseudowire l2vpn vrf ntp ptp dns dhcp snmp ssh sshd aaa tacacs radius
        login logout user auth authentication config configs configuration commit backup licence license
        certificate telemetry syslog netflow process daemon agent loopback management mgmt console""",
    Topic.IMPAIRMENT: """errors errored crc fcs ber discards drops utilisation utilization usage congestion
        threshold slowness latency jitter delay degraded degradation degrade attenuation rx tx""",
    Topic.UNCLEAR: "flap flaps flapped flapping bouncing intermittent partial unstable power member",
}
_TOPIC_OF = {word: topic for topic, words in _TOPICS.items() for word in words.split()}
_IS_DOWN = dict.fromkeys(_DOWN.split(), True) | dict.fromkeys(f"{_UP} {_RESTORED}".split(), False)
_ENDS_IT = {*_RESTORED.split(), *_CLEARED.split()}
_BESIDE_PARTS = ("tray", "unit", "peer", "neighbor", "neighbour", "session")
_KNOWN = {*_TOPIC_OF, *_IS_DOWN, *_ENDS_IT, *_STANDING.split(), *_FILLERS.split()}
_FILLER_WORDS = frozenset(_FILLERS.split())
_ALONE = {"0": "down", "false": "down", "1": "up", "true": "up", "on": "up"}
# The generic traps of SNMPv2-MIB and IF-MIB, under 1.3.6.1.6.3.1.1.5.
_TRAPS = {"1": "coldStart", "2": "warmStart", "3": "linkDown", "4": "linkUp", "5": "authenticationFailure"}
_TRAP_OID = re.compile(r"^\.?1\.3\.6\.1\.6\.3\.1\.1\.5\.([1-5])$")
_IDIOMS = {
    r"is is": "isis",
    r"snmp(v2)? (trap|(?=link))": "trap ",
    r"(loss of (signal|light|frame|carrier)|los|lof|(signal|carrier) (loss|lost)|no light)": "link down",
    r"(pull(ed)?|unplug(ged)?|remov(e|ed)) (the )?(transceiver|optic|q?sfp|cable|fib(re|er))": "link down",
    r"unavailable by icmp( ping)?": "node down",
    r"(ping critical|dying gasp|power(ed)? (off|down|cut|outage)|reload requested|rebooting)": "node down",
    r"(ping ok|cold start|power(ed)? (on|up))": "node up",
    r"snmp traffic": "interface",
    r"warm start": "agent restarted",
    r"(no shut(down)?|responding again|is responding|(back )?in service(?! affecting)|to full)": "up",
    r"(service|traffic) (affecting|impacting)": "incident",
    r"(out of service|loss of service|stopped responding|no response|not present|err disabled)": "down",
    rf"(not|no longer) (yet )?(responding|connected|{'|'.join([*_UP.split(), *_ENDS_IT])})": "down",
    r"(packet loss|error rate|error seconds?|at risk|lower speed)": "degraded",
    r"((low|high) (\w+ )?power|power (low|high|level))": "degraded",
    r"operational(?= \w)": "oper",
    r"line protocol": "line",
    r"line card": "card",
    r"power (supply|supplies|module|entry|feed|unit)( module)?|fan module": "psu",
}
_REWORDINGS = [(re.compile(rf"\b(?:{idiom})\b"), plain) for idiom, plain in _IDIOMS.items()]
# As in Cisco's `%LINK-3-UPDOWN`, Huawei's `%%01IFNET/4/LINK_STATE` and Junos's `SNMP_TRAP_LINK_DOWN:`.
_SYSLOG_TAG = re.compile(r"%[A-Z0-9_-]{2,40}[-/]\d[-/][A-Z0-9_]+|\b[A-Z][A-Z0-9]{1,20}(_[A-Z0-9]+){2,8}(?=:)")
_UP_OR_DOWN = re.compile(r"UP|DOWN|\b([Uu]p|[Dd]own|FULL)\b")
_CARD = re.compile("|".join(_TOPICS[Topic.CARD].split()), re.I)
_RELOAD_TAG = re.compile(r"SYS-\d-(RELOAD|RESTART)$|UI_REBOOT_EVENT")
_ASIDES = re.compile(
    r"\S+-MIB::|(?:if)?admin ?status\W+\w+|\bfrom \w+(?= to (?:up|down|full)\b)|\b(?:up|down|full) *-+>"
    r"|(?<=\S) ?\([^()]*\)|(?<=\w)\W+(?:due to|because|caused by|reason|after|following)\b.*",
    re.I | re.S,
)
_PEER = re.compile(r"\b(?:link|circuit|adjacency) (?:to|with) (?!up\b|down\b)([\w.-]*\w)", re.I)
_AFTER_ACRONYM = re.compile(r"(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_LONGEST = 500


@lru_cache(2**14)
def wording_of(cell: str, own_names: tuple[str, ...] = ()) -> Wording:
    """`own_names` are what the row's other cells call its device or circuit."""
    text = _ALONE.get(cell.casefold(), _TRAP_OID.sub(lambda oid: _TRAPS[oid[1]], cell[:_LONGEST]))
    if not (tag := _SYSLOG_TAG.search(text)):
        return _of_sentence(text, own_names)
    if _RELOAD_TAG.search(tag[0]):
        return Wording(Topic.ROUTER, not tag[0].endswith("RESTART"))
    # A router's own message says plainly when it is about a link, so any other is about something else.
    if not (_UP_OR_DOWN.search(text) or _CARD.search(text)):
        return Wording(Topic.OTHER)
    tag_words = words_of(tag[0].removeprefix("SNMP_TRAP"))
    if Topic.OTHER in map(_TOPIC_OF.get, tag_words) or "ADMIN_UP" in tag[0]:
        return Wording(Topic.OTHER)
    body = text[tag.end() :]
    said = _of_sentence(body, own_names)
    if {"isis", "clns", "ospf", "ospfv3"} & {*tag_words} and re.search("ADJ|NBR", tag[0]):
        states = (_IS_DOWN.get(word) for word in _plain_words(body) if word in ("up", "down", "lost"))
        is_down = "UP" not in tag[0] if tag[0].endswith(("UP", "DOWN")) else next(states, None)
        said = said._replace(topic=Topic.LINK, is_down=is_down, is_cleared=False, layer=ADJACENCY)
    elif tag_words[-2:] in (["link", "down"], ["link", "up"]):
        said = said._replace(topic=Topic.LINK, is_down=tag_words[-1] == "down", is_cleared=False)
    if said.topic is Topic.LINK and said.is_down is not None and _UP_OR_DOWN.search(text):
        return said
    return Wording(Topic.CARD if said.topic is Topic.CARD and said.is_down else Topic.OTHER)


@lru_cache(2**14)
def tells_of_a_part(cell: str) -> bool:
    """As `one of two members down` does."""
    plain = " ".join(
        words_of(re.sub(r"(?<![\w/-])(\d)/(\d)(?= [a-z]*(member|leg|link|wave))", r"\1 of \2", cell))
    )
    return bool(_PARTIAL.search(plain)) and not _WHOLLY.search(plain)


def _of_sentence(text: str, own_names: tuple[str, ...]) -> Wording:
    peer = found[1] if (found := _PEER.search(text)) else ""
    layer = "line protocol" if "line protocol" in text.casefold() else ""
    for name in filter(None, (*own_names, peer)):
        if name.casefold() in text.casefold() and name.casefold() not in _IS_DOWN:
            text = re.sub(rf"(?i)(?<![\w/-]){re.escape(name)}(?![\w/-])", " itself ", text)
            # SolarWinds calls an interface `lon1-Gi0/1`.
            if text.startswith(f"{name}-") and is_interface(text[len(name) + 1 :].partition(" ")[0]):
                text = text[len(name) + 1 :]
    interfaces = interfaces_in(text)
    names_several = len(interfaces) > 1 and len(interfaces_in(_ASIDES.sub(" ", text))) > 1
    for name in interfaces:
        text = re.sub(rf"(?<![\w/]){re.escape(name)}(?![\w/])", " interface ", text)
    words = _plain_words(text)
    topic, is_down = _topic_and_state(words)
    if names_several and topic is Topic.LINK:
        topic = Topic.UNCLEAR
    if {"adjacency", "isis", "ospf", "ospfv3", "bfd"} & {*words}:
        layer = ADJACENCY
    is_cleared = bool(_IS_OVER.search(" ".join(words)))
    has_unknown_words = not all(word in _KNOWN or word in _BESIDE_PARTS or word.isdecimal() for word in words)
    return Wording(topic, is_down, is_cleared, has_unknown_words, next(iter(interfaces), ""), peer, layer)


def _plain_words(text: str) -> list[str]:
    """Without what stands in brackets, the state before, and the cause. `PSU2` is a `psu`."""
    plain = " ".join(words_of(_AFTER_ACRONYM.sub(" ", _ASIDES.sub(" ", text))))
    for idiom, word in _REWORDINGS:
        plain = idiom.sub(word, plain)
    return [stem if (stem := word.rstrip("0123456789")) in _TOPIC_OF else word for word in plain.split()]


def _topic_and_state(words: list[str]) -> tuple[Topic, bool | None]:
    topics = [_TOPIC_OF.get(word) for word in words]
    if statement := _statement(words):
        at, topic, says_down = statement
        # In `tunnel interface down` the interface may be that of no link, and `chassis fault` may be a fan's.
        is_doubtful = Topic.OTHER in topics[:at]
        if topic is Topic.ROUTER:
            beside = topics if {"fail", "failed", "failure"} & {*words} else topics[:at]
            is_another = not {*_BESIDE_PARTS, "remote", "far"}.isdisjoint(words[:at])
            is_doubtful = is_another or "fault" in words or Topic.OTHER in beside or Topic.CARD in beside
        return Topic.UNCLEAR if is_doubtful else topic, says_down
    states = {_IS_DOWN[word] for word in words if word in _IS_DOWN}
    is_down = None if not states else True in states
    for topic in (Topic.OTHER, Topic.IMPAIRMENT, Topic.CARD, Topic.UNCLEAR):
        if topic in topics:
            return topic, is_down
    is_bare_alarm = not states and {"alarm", "alert"} & {*words}
    if (len(states) > 1 or is_bare_alarm) and not _IS_OVER.search(" ".join(words)):
        return Topic.UNCLEAR, is_down
    if not words or not all(word in _KNOWN for word in words):
        return Topic.UNKNOWN, is_down
    return next((topic for topic in (Topic.LINK, Topic.ROUTER) if topic in topics), Topic.NONE), is_down


def _statement(words: list[str]) -> tuple[int, Topic, bool] | None:
    """The first place that says outright that a link or a router is down or up, as in `link went down`."""
    subject: tuple[int, Topic] | None = None
    for at, word in enumerate(words):
        topic = _TOPIC_OF.get(word)
        if subject and word in _IS_DOWN:
            # `Link down, now up` is no plain statement.
            is_undone = _IS_DOWN[word] and words[-1] == "up" and "status" not in words
            return (*subject, _IS_DOWN[word]) if not is_undone else (at, Topic.UNCLEAR, True)
        if topic is Topic.LINK or (topic is Topic.ROUTER and not subject):
            subject = at, topic
        elif subject and subject[1] is Topic.LINK and word in _BESIDE_PARTS:
            continue
        elif topic is not Topic.ROUTER and word not in _FILLER_WORDS:
            subject = None
    return None
