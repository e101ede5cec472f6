"""What an archive says about itself, for commands that read one without its configuration."""

from collections.abc import Iterable
from dataclasses import asdict

from ozoneops.archive import Archive
from ozoneops.archive.memos import read_memo, write_memo
from ozoneops.archive.names import numbers
from ozoneops.archive.stations import Site
from ozoneops.rules import RULES, Rule

_RULES_MEMO = "rules"


def remember_rules(archive: Archive, rules: Iterable[Rule]) -> None:
    known = read_memo(archive, _RULES_MEMO, {})
    wanted = known | {rule.name: asdict(rule) for rule in rules}
    if wanted != known:
        with archive.transaction():
            write_memo(archive, _RULES_MEMO, wanted)


def archived_rules(archive: Archive) -> list[Rule]:
    """The rules that have had probabilities, as last defined, the lowest first."""
    known = RULES | {name: Rule(**facts) for name, facts in read_memo(archive, _RULES_MEMO, {}).items()}
    rules = [known[name] for name in numbers(archive, "rule_names") if name in known]
    return sorted(rules, key=lambda rule: rule.limit_ugm3)


def is_simulated(archive: Archive) -> bool:
    return bool(read_memo(archive, "simulated"))


def is_backtest(archive: Archive) -> bool:
    return read_memo(archive, "backtest") is not None


def has_undated_runs(archive: Archive) -> bool:
    return archive.value("SELECT 1 FROM runs WHERE available_at = 0") is not None


def providers(archive: Archive, sites: Iterable[Site]) -> set[str]:
    """The stations' sources and the origins of runs, for `sources.credits`."""
    origins = archive.connection.execute("SELECT DISTINCT origin FROM runs")
    return {site.source for site in sites} | {origin for (origin,) in origins}


def issue_hours(archive: Archive) -> range:
    """From the first issue to the last."""
    first, last = (archive.value(f"SELECT {end}(hour) FROM issues") for end in ("min", "max"))
    return range(0) if first is None else range(first, last + 1)


def longest_horizon(archive: Archive) -> int:
    return archive.value("SELECT max(horizon) FROM issues") or 24


def issues_with_runs(archive: Archive, hours: range) -> list[tuple[int, int]]:
    """Each issue's hour, and the second at which its newest CAMS run started: 0 if unknown."""
    return archive.connection.execute(
        """SELECT hour, coalesce(run_at, 0) FROM issues LEFT JOIN runs ON runs.id = cams_run_id
        WHERE hour >= ? AND hour < ? ORDER BY hour""",
        [hours.start, hours.stop],
    ).fetchall()
