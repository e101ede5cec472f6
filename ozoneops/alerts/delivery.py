"""Empties the outbox. A mail stays until its fate is known, so a crash may repeat one but loses none."""

import signal
import time
from collections import Counter, deque
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache

from ozoneops.alerts import mime
from ozoneops.alerts.transport import Refused, Transport, Unavailable, connect
from ozoneops.archive import Archive, outbox
from ozoneops.archive.outbox import Delivery
from ozoneops.config.mail import Mail
from ozoneops.times import HOUR

BACK_OFF_SECONDS = (0, 60, 300, 600, 900)  # after the first failure, the second, and so on
GIVE_UP_HOURS = 120
SENDING_SECONDS = 240  # the next run goes on, after looking for news
REFUSALS_IN_A_ROW = 20  # the server is throttling us
KEPT_BODIES = 2048
WORTHLESS_WHEN_LATE = ("update", "outlook")


def deliver(
    archive: Archive, mail: Mail, wanted: Collection[str], now: int, only_to: str | None = None
) -> tuple[Counter[str], str | None]:
    """Send what is due to the `wanted` addresses; gives the count of each outcome, and the server's fault."""
    run = _Run(archive, mail, now)
    for delivery in outbox.due_deliveries(archive, now, BACK_OFF_SECONDS[-1]):
        if delivery.recipient not in wanted:
            run.end(delivery, "dropped", "no longer subscribed")
        elif only_to in (None, delivery.recipient):
            run.waiting.append(delivery)
    while run.waiting and not run.must_stop():
        run.settled = 0
        try:
            with closing(connect(mail)) as transport:
                while run.waiting and not run.must_stop():
                    run.attempt(transport, run.waiting.popleft())
        except Unavailable as fault:
            # Servers limit the mails on one connection, so one that got some through earns another.
            if not run.settled:
                run.put_off_the_rest(str(fault))
                return run.counts, str(fault)
    return run.counts, None


@contextmanager
def _not_interrupted() -> Iterator[None]:
    """A request to stop waits until the mail on the wire is on record, or it would be sent again."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Run:
    def __init__(self, archive: Archive, mail: Mail, now: int) -> None:
        self.archive, self.mail, self.now = archive, mail, now
        self.waiting: deque[Delivery] = deque()
        self.counts: Counter[str] = Counter()
        self.settled = 0  # on this connection
        self.refusals = 0
        self.started = self.next_turn = time.monotonic()
        self.message = lru_cache(KEPT_BODIES)(lambda number: outbox.read_message(archive, number))
        self.body = lru_cache(KEPT_BODIES)(lambda number, late: mime.body(self.message(number), late))

    def must_stop(self) -> bool:
        return self.refusals >= REFUSALS_IN_A_ROW or time.monotonic() > self.started + SENDING_SECONDS

    def end(self, delivery: Delivery, state: str, reply: str | None = None) -> None:
        outbox.end_delivery(self.archive, delivery.id, state, self.now, reply)
        self.counts[state] += 1
        self.settled += 1

    def attempt(self, transport: Transport, delivery: Delivery) -> None:
        message, thread = self.message(delivery.message_id), outbox.read_thread(self.archive, delivery)
        late = thread.overtaken or self.now > message.expires_at
        if late and message.kind in WORTHLESS_WHEN_LATE and (thread.overtaken or not thread.earlier):
            self.end(delivery, "dropped", "out of date")
            return
        content = mime.headers(self.mail, message, delivery, thread, late) + self.body(
            delivery.message_id, late
        )
        self._wait_for_turn()
        # Written first: with a full disk, a mail that cannot be recorded is not sent over and over.
        outbox.begin_attempt(self.archive, delivery.id)
        delivery = delivery._replace(attempts=delivery.attempts + 1)
        with _not_interrupted():
            self._send(transport, delivery, content, "sent-late" if late else "sent")

    def _send(self, transport: Transport, delivery: Delivery, content: bytes, success: str) -> None:
        try:
            transport.send(delivery.recipient, delivery.header_id, content)
        except Refused as refusal:
            waited = self.now - self.message(delivery.message_id).written_at
            if refusal.final or waited > GIVE_UP_HOURS * HOUR:
                self.end(delivery, "failed", str(refusal))
            else:
                self.refusals += 1
                self._put_off(delivery, str(refusal))
        except Unavailable as fault:
            if self.settled:
                self.waiting.appendleft(delivery)
            else:
                self._put_off(delivery, str(fault))
            raise
        else:
            self.refusals = 0
            self.end(delivery, success)

    def _wait_for_turn(self) -> None:
        if self.mail.per_minute:
            time.sleep(max(0, self.next_turn - time.monotonic()))
            self.next_turn = time.monotonic() + 60 / self.mail.per_minute

    def _put_off(self, delivery: Delivery, reply: str) -> None:
        wait = BACK_OFF_SECONDS[min(delivery.attempts, len(BACK_OFF_SECONDS)) - 1]
        outbox.defer(self.archive, delivery.id, self.now + wait, reply)
        self.counts["deferred"] += 1

    def put_off_the_rest(self, reply: str) -> None:
        """They stay due, since one connection a run costs a server that is down nothing."""
        outbox.note_reply(self.archive, [delivery.id for delivery in self.waiting], reply)
        self.counts["deferred"] += len(self.waiting)
