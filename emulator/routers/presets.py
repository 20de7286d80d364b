"""Settings that come in named sets."""

from typing import Any, ClassVar

from pydantic import Field, model_validator

from emulator.errors import InputError, spelling
from emulator.network.strict import error_at
from emulator.routers.interface import Router

Presets = dict[str, dict[str, Any]]


class PresetSettings(Router.Settings):
    """`preset` changes the defaults. A setting that is given as well wins."""

    presets: ClassVar[Presets] = {}
    preset: str | None = Field(
        None, description="the protocol's plain timers. A setting given beside it wins"
    )

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        items = given.items() if isinstance(given, dict) else ()
        folded = {str(key).casefold(): value for key, value in items}
        if folded.get("preset") is None:
            return given
        try:
            return cls.presets[spelling("preset", str(folded["preset"]), cls.presets)] | folded
        except InputError as error:
            raise error_at("preset", error.cause) from None
