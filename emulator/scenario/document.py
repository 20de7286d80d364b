"""A scenario's raw values, each with the place it came from, so that errors can point there."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, PydanticCustomError

from emulator.errors import InputError, located, quoted
from emulator.formats.yaml_reader import KeyPath, fold, read_yaml

Key = str | int
Model = TypeVar("Model", bound=BaseModel)
Checked = TypeVar("Checked")

_EXPECTED = {
    "model_type": "keys and values",
    "dict_type": "keys and values",
    "list_type": "a list",
    "tuple_type": "a list",
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


@dataclass
class Document:
    data: dict[str, Any]
    origin: str
    places: dict[KeyPath, str] = field(default_factory=dict)
    # The options that gave a mapping or a list, and so do not say which key within it is meant.
    broad_options: list[str] = field(default_factory=list)

    def where(self, path: KeyPath) -> str:
        """The file and line, or the option, that gave this value or the nearest one around it."""
        folded = fold(path)
        around = (folded[:length] for length in range(len(folded), -1, -1))
        place = next((self.places[prefix] for prefix in around if prefix in self.places), self.origin)
        dotted = ".".join(str(key) if str(key).isprintable() else quoted(key) for key in path)
        is_within = place in self.broad_options and f" {dotted}.".casefold() not in f"{place}.".casefold()
        is_vague = is_within or not place.startswith("--")
        return f"{place}: {dotted[:200]}" if path and place and is_vague else place

    def at(self, *path: Key) -> AbstractContextManager[None]:
        return located(self.where(path))

    def validate(self, model: type[Model], data: object, *path: Key) -> Model:
        return self.check(model.model_validate, data, *path)

    def check(self, validate: Callable[[Any], Checked], data: object, *path: Key) -> Checked:
        try:
            return validate(data)
        except ValidationError as errors:
            first = errors.errors()[0]
            keys, cause = _explain(first)
            raise InputError(cause, self.where((*path, *keys))) from None
        except PydanticCustomError as error:
            raise InputError(str((error.context or {})["cause"]), self.where(path)) from None

    def get(self, keys: list[str]) -> Any:
        """None if there is no such value."""
        found: Any = self.data
        for text in keys:
            values = (
                found.items()
                if isinstance(found, Mapping)
                else enumerate(found if isinstance(found, list) else ())
            )
            found = next((one for key, one in values if str(key).casefold() == text.casefold()), None)
        return found

    def set(self, keys: list[str], value: object, option: str) -> None:
        """Replace one value, making the mappings on the way to it. One past a list's end appends."""
        if isinstance(value, Mapping | list | tuple) and value:
            self.broad_options.append(option)
        path: KeyPath = ()
        parent: Any = self.data
        for depth, text in enumerate(keys, start=1):
            key = _key_in(parent, text, path)
            path = (*path, key)
            if isinstance(parent, list) and key == len(parent):
                parent.append(None)
            child = parent.get(key) if isinstance(parent, Mapping) else parent[key]
            if depth == len(keys) or child is None:
                child = value if depth == len(keys) else [] if keys[depth] == "0" else {}
                folded = fold(path)
                self.places = {at: place for at, place in self.places.items() if at[:depth] != folded}
                self.places[folded] = option
            # Copied on the way down: the data may be the caller's, or shared by a YAML alias.
            elif isinstance(child, Mapping):
                child = dict(child)
            elif isinstance(child, list | tuple):
                child = list(child)
            parent[key] = child
            parent = child


class OptionKey(str):
    """The key of a value that an option of its own gives, and so not `--set`."""

    option: str

    def __new__(cls, key: str, option: str) -> "OptionKey":
        made = super().__new__(cls, key)
        made.option = option
        return made


def option_of(key: str) -> str:
    """The one that gave this key's value."""
    return key.option if isinstance(key, OptionKey) else f"--set {key if key.isprintable() else quoted(key)}"


# For what a program makes, which has no file to point to.
NOWHERE = Document({}, "")


def read_document(path: Path) -> Document:
    data, places = read_yaml(path)
    if not isinstance(data, dict):
        cause = (
            "the file holds no scenario" if data is None else "expected keys and values, such as `topology:`"
        )
        raise InputError(cause, f"{path}:1")
    return Document(data, f"{path}:1", places)


def _key_in(parent: object, text: str, path: KeyPath) -> Any:
    dotted = ".".join(map(str, path))
    if isinstance(parent, Mapping):
        return next((key for key in parent if str(key).casefold() == text.casefold()), text)
    if not isinstance(parent, list):
        raise InputError(f"{dotted} is a single value, so it has no {quoted(text)}")
    if not (text.isdecimal() and len(text) < 10 and int(text) <= len(parent)):
        raise InputError(f"{dotted} is a list of {len(parent)}, counted from 0, so it has no {quoted(text)}")
    return int(text)


def _explain(error: ErrorDetails) -> tuple[KeyPath, str]:
    keys = tuple(key for key in error["loc"] if key != "[key]")
    context, kind = error.get("ctx", {}), error["type"]
    if kind == "at_key":
        return (*keys, str(context["key"])), context["cause"]
    if kind == "value_error":
        return keys, str(context["error"])
    if kind == "missing":
        return keys[:-1], f"{quoted(keys[-1])} is missing"
    wanted = (
        f"expected {_EXPECTED[kind]}" if kind in _EXPECTED else error["msg"].replace("Input should", "must")
    )
    return keys, f"{wanted}, not {quoted(error['input'])}"
