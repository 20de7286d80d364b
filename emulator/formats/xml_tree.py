"""XML as a tree whose elements know their line. Namespaces are dropped, and entities are never expanded."""

from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from emulator.errors import InputError
from emulator.formats.text import within_limit
from emulator.network.limits import MAX_DEPTH, MAX_NETWORK_BYTES, MAX_VALUES


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, tag: str) -> list["Element"]:
        """Those below, at any depth."""
        found = []
        for child in self.children:
            if child.tag == tag:
                found.append(child)
            found += child.all(tag)
        return found

    def text_of(self, tag: str) -> str:
        return next((found.text for found in self.all(tag)), "")


def read_xml(path: Path) -> Element:
    parser = expat.ParserCreate()
    open_elements, count = [Element("", {}, 0)], 0

    def refusal(cause: str) -> InputError:
        return InputError(cause, f"{path}:{parser.CurrentLineNumber}")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        if (count := count + 1) > MAX_VALUES:
            raise refusal(f"the file is past the limit of {MAX_VALUES:,} elements")
        if len(open_elements) > MAX_DEPTH:
            raise refusal(f"tags are nested past the limit of {MAX_DEPTH} levels")
        element = Element(tag.rpartition(":")[2], attributes, parser.CurrentLineNumber)
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def doctype(name: str, system: str | None, public: str | None, has_definitions: bool) -> None:
        if has_definitions:
            raise refusal("the file defines XML entities or defaults of its own, which are never expanded")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: open_elements.pop()
    parser.CharacterDataHandler = lambda text: open_elements[-1].pieces.append(text)
    parser.StartDoctypeDeclHandler = doctype
    with within_limit(path, MAX_NETWORK_BYTES), path.open("rb") as file:
        content = file.read(MAX_NETWORK_BYTES)
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise xml_error(error, path) from None
    except InputError:
        raise
    except (LookupError, ValueError) as error:
        raise InputError(f"cannot read the file: {error}", f"{path}:1") from None
    return open_elements[0].children[0]


def xml_error(error: expat.ExpatError, path: Path) -> InputError:
    return InputError(
        f"not valid XML, or cut short: {expat.ErrorString(error.code)}", f"{path}:{error.lineno}"
    )
