"""What all sections of the configuration share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo

from ozoneops.times import zone


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, validate_default=True, defer_build=True, coerce_numbers_to_str=True
    )


def beside_file(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path()) / path.expanduser()


def _known_zone(name: str) -> str:
    zone(name)
    return name


ConfigPath = Annotated[Path, AfterValidator(beside_file)]
ZoneName = Annotated[str, AfterValidator(_known_zone)]
