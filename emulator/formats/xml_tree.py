"""XML as a tree whose elements know their line. Namespaces are dropped, and entities are never expanded."""

from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from emulator.errors import InputError
from emulator.formats.text import opened_bytes
from emulator.network.limits import MAX_DEPTH, MAX_NETWORK_BYTES, MAX_VALUES

# The attribute that has an element's file and line. No real one has a space in its name.
WHERE = "read at"


def text_of(element: Element, tag: str) -> str:
    """Of the first such element below, at any depth."""
    return element.findtext(f".//{tag}", "").strip()


def read_xml(path: Path) -> Element:
    parser, tree, open_tags, numbers = expat.ParserCreate(), TreeBuilder(), list[str](), count(1)

    def refusal(cause: str) -> InputError:
        return InputError(cause, f"{path}:{parser.CurrentLineNumber}")

    def start(tag: str, attributes: dict[str, str]) -> None:
        if next(numbers) > MAX_VALUES:
            raise refusal(f"the file is past the limit of {MAX_VALUES:,} elements")
        if len(open_tags) == MAX_DEPTH:
            raise refusal(f"tags are nested past the limit of {MAX_DEPTH} levels")
        open_tags.append(tag.rpartition(":")[2])
        tree.start(open_tags[-1], attributes | {WHERE: f"{path}:{parser.CurrentLineNumber}"})

    def doctype(name: str, system: str | None, public: str | None, has_definitions: bool) -> None:
        if has_definitions:
            raise refusal("the file defines XML entities or defaults of its own, which are never expanded")

    parser.StartElementHandler, parser.EndElementHandler = start, lambda tag: tree.end(open_tags.pop())
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = tree.data, doctype
    try:
        with opened_bytes(path, MAX_NETWORK_BYTES) as file:
            parser.Parse(file.read(MAX_NETWORK_BYTES), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise xml_error(error, path) from None
    return tree.close()


def xml_error(error: Exception, path: Path) -> InputError:
    if isinstance(error, expat.ExpatError):
        cause = f"not valid XML, or cut short: {expat.ErrorString(error.code)}"
        return InputError(cause, f"{path}:{error.lineno}")
    return error if isinstance(error, InputError) else InputError(f"cannot read it: {error}", f"{path}:1")
