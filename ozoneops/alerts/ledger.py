"""Each recipient's recent episodes, between the archive and the episode logic."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ozoneops.alerts.model import Episode, Order, Reading
from ozoneops.archive import Archive
from ozoneops.archive.episodes import StationSets, read_episodes, read_orders, write_episode
from ozoneops.times import HOUR

PUBLIC = "public"  # the recipient that stands for the CAP feed
MEMORY_HOURS = 7 * 24  # for how long a withdrawn reading gets a correction


class Ledger:
    def __init__(self, archive: Archive, now: int) -> None:
        self.archive, self.sets = archive, StationSets(archive)
        self.numbers: dict[str, list[int]] = defaultdict(list)
        self.episodes: dict[str, tuple[Episode, ...]] = defaultdict(tuple)
        since = now - MEMORY_HOURS * HOUR
        for number, recipient, fields in read_episodes(archive, self.sets, since):
            self.numbers[recipient].append(number)
            self.episodes[recipient] += (_episode(fields),)
        self.orders = [Order(*row) for row in read_orders(archive, self.sets, since, now)]

    def __iter__(self) -> Iterator[Episode]:
        return (episode for episodes in self.episodes.values() for episode in episodes)

    def number(self, recipient: str, position: int) -> int | None:
        """The id in the archive, or None for an episode that is not saved yet."""
        return next(iter(self.numbers[recipient][position:]), None)

    def save(self, recipient: str, episodes: tuple[Episode, ...]) -> None:
        before = self.episodes[recipient]
        for position, episode in enumerate(episodes):
            if (episode,) != before[position : position + 1]:
                number = self.number(recipient, position)
                saved = write_episode(self.archive, self.sets, number, recipient, vars(episode))
                self.numbers[recipient][position : position + 1] = [saved]
        self.episodes[recipient] = episodes


def _episode(fields: dict[str, Any]) -> Episode:
    """JSON has made lists of the tuples."""
    fields["peak"] = fields["peak"] and Reading(*fields["peak"])
    fields["cited"] = tuple(Reading(*reading) for reading in fields["cited"])
    fields["told"] = tuple(map(tuple, fields["told"]))
    return Episode(**fields)
