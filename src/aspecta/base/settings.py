"""The base of every settings object: frozen, typed, and strict about unknown keys."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from aspecta.base.errors import InputError
from aspecta.base.folders import StrPath


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, values: dict[str, Any], source: str = "Settings") -> Self:
        """Validate `values`; the first fault becomes an InputError that names `source`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            place = " ".join(
                str(part + 1) if isinstance(part, int) else part for part in fault["loc"]
            )
            problem = fault["msg"].removeprefix("Value error, ")
            raise InputError(": ".join(filter(None, (source, place, problem))) + ".") from None

    @classmethod
    def from_toml(cls, path: StrPath) -> Self:
        try:
            values = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Check the path.") from None
        except ValueError as error:
            raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
        except RecursionError:
            raise InputError(f"{path} is nested too deeply. Check its brackets.") from None
        return cls.checked(values, str(path))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pydantic's own pickle holds a set, whose order would give a checkpoint a new name."""
        return type(self).model_validate, (self.model_dump(by_alias=True, exclude_unset=True),)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, values: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values if isinstance(values, dict) else ():
            if key not in known:
                close = difflib.get_close_matches(str(key).lower(), known, n=1)
                remedy = f"write {close[0]!r}" if close else f"the keys are {', '.join(known)}"
                raise ValueError(f"unknown key {key!r}; {remedy}")
        return values


class Seeded(Settings):
    seed: int = Field(default=0, ge=0, lt=2**32)
