"""Serializer fields that take a value as people type it, from a form, an address or JSON alike."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from django.http import QueryDict
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.fields import empty

from advisor.engine import quantities
from inventory.slurm.errors import excerpt

MAX_TYPED_LENGTH = 40


class TypedField(serializers.Field[Any, Any, Any, Any]):
    """Optional, with blank and null meaning "not given"."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, allow_null=True, **options)

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return super().validate_empty_values(None if isinstance(data, str) and not data.strip() else data)

    def parsed(self, data: object, parse: Callable[[str], Any]) -> Any:
        if isinstance(data, bool) or not isinstance(data, str | int | float):
            raise serializers.ValidationError("Give a number or text.")
        if isinstance(data, float) and math.isfinite(data):
            data = round(data, 6)
        text = str(data)
        try:
            return parse(text if len(text) <= MAX_TYPED_LENGTH else "")
        except ValueError as error:
            raise serializers.ValidationError(
                f'Cannot read "{excerpt(text, MAX_TYPED_LENGTH)}". {error}'
            ) from error


@extend_schema_field({"type": ["number", "string", "null"], "examples": [24, "24G"]})
class SizeField(TypedField):
    def __init__(self, most_gb: int, allow_zero: bool = False, **options: Any) -> None:
        self.most_gb, self.allow_zero = most_gb, allow_zero
        super().__init__(**options)

    def to_internal_value(self, data: object) -> float:
        size: float = self.parsed(data, quantities.parse_gb)
        if size > self.most_gb:
            raise serializers.ValidationError(
                f"That is over {self.most_gb:,} GB. If it is in MB, add the unit."
            )
        if not size and not self.allow_zero:
            raise serializers.ValidationError("Give more than 0, or leave it blank for the default.")
        return size


@extend_schema_field({"type": ["string", "integer", "null"], "examples": ["2h", "1-12:00:00"]})
class TimeField(TypedField):
    MAX_DAYS = 365

    def to_internal_value(self, data: object) -> int:
        minutes: int = self.parsed(data, quantities.parse_time)
        if not 0 < minutes <= self.MAX_DAYS * 24 * 60:
            raise serializers.ValidationError(f"Give a time from a minute to {self.MAX_DAYS} days.")
        return minutes


@extend_schema_field({"type": ["string", "number", "null"], "examples": ["8.0"]})
class CapabilityField(TypedField):
    def to_internal_value(self, data: object) -> str:
        return str(self.parsed(data, quantities.parse_capability))


class CountField(serializers.IntegerField):
    def __init__(self, most: int, **options: Any) -> None:
        message = f"Give a whole number from 1 to {most:,}."
        errors: dict[str, Any] = dict.fromkeys(["invalid", "min_value", "max_value"], message)
        super().__init__(
            min_value=1, max_value=most, required=False, allow_null=True, error_messages=errors, **options
        )

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return super().validate_empty_values(None if data == "" else data)


class WordsField(serializers.ListField):
    """A list that can also come as a repeated key, as `key[]`, or joined by commas."""

    def __init__(self, most: int, **options: Any) -> None:
        self.most = most
        super().__init__(
            child=serializers.CharField(max_length=200), required=False, allow_null=True, **options
        )

    def get_value(self, dictionary: Mapping[Any, Any]) -> Any:
        keys = [key for key in (self.field_name, f"{self.field_name}[]") if key in dictionary]
        if isinstance(dictionary, QueryDict):
            return [value for key in keys for value in dictionary.getlist(key or "")]
        return dictionary[keys[0]] if keys else empty

    def to_internal_value(self, data: Any) -> list[Any]:
        items = [data] if isinstance(data, str) else data
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            items = [
                word for item in items[: self.most + 1] for word in item.split(",", self.most) if word.strip()
            ]
        if isinstance(items, list) and len(items) > self.most:
            raise serializers.ValidationError(f"Give at most {self.most}.")
        return super().to_internal_value(items)
