"""The JSON Schema of a scenario file, for editors, from the models that check one."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from emulator.routers.catalogue import BUILT_IN, DEFAULT_ROUTER
from emulator.scenario.faults.events import VERBS
from emulator.scenario.schema import Scenario
from emulator.scenario.topology.generators import GENERATORS
from emulator.scenario.traffic.spec import IMPLIED_PATTERNS, PATTERNS


class _AsWritten(GenerateJsonSchema):
    """The models hold times in ns, so pydantic's own account of their defaults would mislead."""

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        for name, field in schema["cls"].model_fields.items():
            if (default := written_default(field)) is not None:
                described["properties"][field.alias or name]["default"] = default
        return described


def written_default(field: FieldInfo) -> Any:
    """As a scenario would spell it. None if there is none."""
    if field.is_required() or field.default_factory or field.default is None:
        return None
    return TypeAdapter(field.rebuild_annotation()).dump_python(field.default, mode="json")


def scenario_schema() -> dict[str, Any]:
    schema = Scenario.model_json_schema(schema_generator=_AsWritten)
    shared = schema["$defs"]

    def choice(
        models: Mapping[str, type[BaseModel]], key: str = "", implied: tuple[str, ...] = ()
    ) -> dict[str, Any]:
        variants = []
        for name, model in models.items():
            variant: dict[str, Any] = model.model_json_schema(schema_generator=_AsWritten) | {"title": name}
            shared.update(variant.pop("$defs", {}))
            if key:
                variant["properties"][key] = {"const": name}
                required = set(variant.get("required", ())) - {key}
                variant["required"] = sorted(required if name in implied else {key, *required})
                if name in implied and name in variant["properties"]:
                    variant["anyOf"] = [{"required": [key]}, {"required": [name]}]
            variants.append(variant)
        return {"anyOf": variants}

    shared["Traffic"] = choice(PATTERNS, "pattern", IMPLIED_PATTERNS)
    shared["Event"] = choice(VERBS)
    shared["Generator"] = choice(GENERATORS, "kind")
    routers = choice({name: kind.Settings for name, kind in BUILT_IN.items()}, "name", (DEFAULT_ROUTER,))
    # A record names its user's own router, with the hash of its file.
    routers["anyOf"] += [{"enum": list(BUILT_IN)}, {"type": "object", "required": ["sha256"]}]
    top = schema["properties"]
    top["router"] = {**routers, "description": top["router"]["description"]}
    top["topology"]["anyOf"] = [{"type": "string"}, {"$ref": top["topology"].pop("$ref")}]
    return {"$schema": _AsWritten.schema_dialect, **schema, "title": "qroute scenario"}
