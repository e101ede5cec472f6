"""How the daemon runs: the schedule, monitoring and backups."""

import tomllib
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from ozoneops.config.base import ConfigPath, Section
from ozoneops.config.cron import trigger_for


class Timing(NamedTuple):
    cron: str
    time_limit_seconds: int


class TimingOverride(Section):
    cron: str | None = None
    time_limit_seconds: int | None = Field(None, ge=1, le=7 * 86400)

    @field_validator("cron")
    @classmethod
    def _readable(cls, cron: str | None) -> str | None:
        if cron is not None:
            trigger_for(cron)
        return cron


class Monitoring(Section):
    prometheus_file: ConfigPath | None = None
    heartbeat_url: str | None = None
    silent_after_hours: int | None = Field(default=None, ge=1)

    @field_validator("heartbeat_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None and not (urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname):
            raise ValueError("not a web address; write it like https://example.org/ping")
        return url


class Backup(Section):
    folder: ConfigPath | None = None
    keep: int = Field(default=7, ge=1)


class Running(Section):
    """The top-level keys that concern the daemon."""

    jobs: dict[str, TimingOverride] = Field(default_factory=dict)
    monitoring: Monitoring = Field(default_factory=Monitoring)
    backup: Backup = Field(default_factory=Backup)

    def timing(self, job: str) -> Timing:
        changed = self.jobs[job].model_dump(exclude_none=True) if job in self.jobs else {}
        return default_schedule()[job]._replace(**changed)

    @field_validator("jobs", mode="before")
    @classmethod
    def _known_jobs(cls, jobs: Any) -> Any:
        for name in jobs if isinstance(jobs, dict) else ():
            if name not in (known := default_schedule()):
                choices = get_close_matches(name, known, 1) or known
                raise ValueError(f"{name!r} is not a job; write {' or '.join(choices)}")
        return jobs


@cache
def default_schedule() -> dict[str, Timing]:
    """From jobs/, which lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    files = sorted(package.glob("jobs/*.toml")) or sorted(package.parent.glob("jobs/*.toml"))
    return {file.stem: Timing(**tomllib.loads(file.read_text(encoding="utf-8"))) for file in files}
