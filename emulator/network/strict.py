"""The base of every model that holds a user's settings."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import PydanticCustomError

from emulator.errors import quoted, unknown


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
                raise error_at(key, unknown("key", key, valid.values()).cause)
            if known in checked:
                raise error_at(key, f"the key {quoted(key)} is given twice")
            checked[known] = value
        return {key: value for key, value in checked.items() if value is not None}


def error_at(key: object, cause: str) -> PydanticCustomError:
    """An error from a whole model's validator that points at one of its keys."""
    return PydanticCustomError("at_key", "invalid key", {"key": key, "cause": cause})
