"""Fetches CAMS runs from ADS, one queued job at a time. Where it stands is kept in the archive."""

import logging
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import IO

import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.memos import read_memo, write_memo
from ozoneops.archive.runs import store_runs
from ozoneops.archive.stations import Site
from ozoneops.columns import OZONE
from ozoneops.service.fetch.history_progress import ADS_MEMO, note_fetched
from ozoneops.sources.ads.client import Declined, NotYet, Store
from ozoneops.sources.ads.products import EARLY, GLOBAL, LATE, MOS, Product, products_for
from ozoneops.sources.faults import ProviderError
from ozoneops.sources.http import Access
from ozoneops.times import HOUR, from_hour, to_hour, to_seconds

RETRY_SECONDS = 600
LONGEST_RETRY_SECONDS = 4 * HOUR
LONGEST_QUEUED_SECONDS = 3 * HOUR
OVERDUE_HOURS = 2  # past the promised time, after which a missing run is a fault

log = logging.getLogger(__name__)


@dataclass
class Part:
    """One product of one run."""

    product: str
    run: int
    places: int  # a digest of the stations that it is fetched for
    models: int
    lacking: list[str]  # the models that are absent or have holes
    stored: bool = False
    tries: int = 0
    tried_at: int = 0
    job: str | None = None
    excuse: str | None = None  # why ADS has not served it yet
    fault: str | None = None

    def is_due(self, now: int) -> bool:
        wait = min(RETRY_SECONDS * 2**self.tries, LONGEST_RETRY_SECONDS) if self.stored else RETRY_SECONDS
        return bool(self.lacking) and not 0 <= now - self.tried_at < wait


class Queue:
    def __init__(self, archive: Archive, access: Access, sites: list[Site]) -> None:
        self.archive, self.access, self.now = archive, access, to_seconds(access.now)
        self.sites = products_for(access.config, sites)
        self.products = {product.name: product for product in self.sites}
        self.counts: Counter[str] = Counter()
        kept = [Part(**part) for part in read_memo(archive, ADS_MEMO, [])]
        self.parts = [part for product in self.sites for part in self._parts_of(product, kept)]
        # A job that is no longer wanted still holds our one place in the store's queue.
        self.unwanted = [part.job for part in kept if part.job and not any(part is own for own in self.parts)]

    def _parts_of(self, product: Product, kept: list[Part]) -> Iterator[Part]:
        """Of the newest run that may have appeared, and of the one before."""
        places = zlib.crc32(repr([(s.id, s.latitude, s.longitude) for s in self.sites[product]]).encode())
        newest = product.newest_run(self.access.now, product.earliest)
        for run in (newest, newest - product.every):
            same = (
                part for part in kept if (part.product, part.run, part.places) == (product.name, run, places)
            )
            yield next(same, Part(product.name, run, places, len(product.models), list(product.models)))

    def advance(self) -> None:
        """Collect the queued job if it is done, then submit the next, until one has to be waited for."""
        store = Store(self.access)
        for job in self.unwanted:
            store.cancel(job)
            self._save()
        while part := next((part for part in self.parts if part.job), None) or self._next_due():
            try:
                if not self._step(store, part):
                    return
            except NotYet as error:
                part.job, part.tried_at, part.excuse, part.fault = None, self.now, str(error), None
            except Declined as error:
                part.job, part.tried_at, part.fault = None, self.now, str(error)
            finally:
                self._save()

    def faults(self) -> list[str]:
        """What is wrong with the newest runs. A model missing from one is not a fault of the store."""
        found = []
        for part, before in zip(self.parts[::2], self.parts[1::2], strict=True):
            product = self.products[part.product]
            overdue = product.newest_run(self.access.now, product.promised + OVERDUE_HOURS) >= part.run
            if part.stored:
                continue
            if part.fault:
                found.append(f"{product.name}: {part.fault}")
            elif part.excuse and (overdue or (before.excuse and not before.stored)):
                found.append(f"{product.name} of {from_hour(part.run):%Y-%m-%d} is overdue: {part.excuse}")
        return found

    def reach(self, model: str, run: int) -> int:
        """The hour up to which `model` is stored whole, from that run or a newer one; else 0."""
        whole = {(part.product, part.run) for part in self.parts if model not in part.lacking}
        first = GLOBAL if model in GLOBAL.models else EARLY
        return max(
            (
                start + (LATE if first is EARLY and (LATE.name, start) in whole else first).hours.stop
                for name, start in whole
                if name == first.name and start >= run
            ),
            default=0,
        )

    def _next_due(self) -> Part | None:
        for newest, before in zip(self.parts[::2], self.parts[1::2], strict=True):
            if newest.is_due(self.now):
                return newest
            if newest.excuse and not newest.stored and before.is_due(self.now):
                return before
        return None

    def _step(self, store: Store, part: Part) -> bool:
        """Tell whether the part's job has left the queue."""
        product = self.products[part.product]
        if not part.job:
            request = product.request(from_hour(part.run), self.sites[product], part.lacking)
            part.job, part.tried_at, part.fault = store.submit(product.dataset, request), self.now, None
            self.counts["submitted"] += 1
            self._save()
        stuck = abs(self.now - part.tried_at) > LONGEST_QUEUED_SECONDS
        try:
            file = store.collect(part.job)
        except (NotYet, Declined):
            raise
        except ProviderError:
            if not stuck:
                raise
            file = None
        if file is not None:
            with file:
                self._store(product, part, file)
        elif stuck:
            store.cancel(part.job)
            raise NotYet(f"its job had not come after {LONGEST_QUEUED_SECONDS // HOUR} hours")
        return file is not None

    def _store(self, product: Product, part: Part, file: IO[bytes]) -> None:
        sites = self.sites[product]
        try:
            frame = product.read(file, sites)
        except ProviderError as error:
            raise Declined(str(error)) from None
        if (frame.run_at != from_hour(part.run)).any():
            raise Declined(
                f"ADS sent the run of {frame.run_at.iloc[0]:%Y-%m-%d %H:%M}, which was not asked for"
            )
        frame = frame[frame.model.isin(part.lacking)]
        lacking = [] if product is MOS and frame.empty else _lacking(frame, product, part.lacking)
        with self.archive.transaction():
            dated = frame.assign(available_at=self.access.now)
            self.counts["values"] += store_runs(self.archive, "cams", dated, "ads", self.access.now)
            if product in (EARLY, GLOBAL) and product.models[0] not in lacking:
                note_fetched(
                    self.archive,
                    "cams",
                    sites,
                    range(to_hour(self.access.now), part.run + product.hours.stop),
                )
            part.lacking, part.stored, part.job, part.excuse = lacking, True, None, None
            part.tries, part.tried_at = part.tries + 1, self.now
            self._save()
        if lacking:
            self.counts["models_absent"] += len(lacking)
            log.warning("%s lacks %s, which will be asked for again", product.name, ", ".join(lacking))

    def _save(self) -> None:
        write_memo(self.archive, ADS_MEMO, [asdict(part) for part in self.parts])


def _lacking(frame: pd.DataFrame, product: Product, asked: list[str]) -> list[str]:
    values = frame.groupby("model")[OZONE].count()
    whole = frame.station.nunique() * len(product.hours)
    return [model for model in asked if values.get(model, -1) < whole]
