"""The base of every model that holds a user's settings."""

from collections.abc import Collection
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import PydanticCustomError

from emulator.errors import quoted, unknown

# By key, what other tools call it. No likeness of spelling would lead from these to the key.
_OTHER_WORDS = {
    "from": ("source", "src"),
    "to": ("target", "destination", "dest", "dst"),
    "source": ("file", "filename", "path"),
    "matrix": ("file", "filename", "path"),
    "topology": ("network", "graph"),
    "links": ("edges",),
    "traffic": ("flows", "demands"),
    "bandwidth": ("capacity", "speed", "rate"),
    "latency": ("delay",),
    "metric": ("cost", "weight"),
    "at": ("time", "when"),
    "for": ("duration",),
}


class StrictModel(BaseModel):
    """An unknown key is an error that names the nearest valid one. A key with no value counts as left out."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    def as_written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        valid = {key.casefold(): key for key in cls.known_keys()}
        checked = {}
        for key, value in given.items():
            known = valid.get(str(key).casefold())
            if known is None:
                raise error_at(key, _unknown_key(key, valid.values()))
            if known in checked:
                raise error_at(key, f"the key {quoted(key)} is given twice")
            checked[known] = value
        return {key: value for key, value in checked.items() if value is not None}


def _unknown_key(key: object, valid: Collection[str]) -> str:
    for meant in valid:
        if str(key).casefold() in _OTHER_WORDS.get(meant, ()):
            return f"unknown key {quoted(key)}; did you mean {meant!r}?"
    return unknown("key", key, valid, only_if_close=True).cause


def error_at(key: object, cause: str) -> PydanticCustomError:
    """An error from a whole model's validator that points at one of its keys."""
    return PydanticCustomError("at_key", "invalid key", {"key": key, "cause": cause})
