"""Every one of 2,000 stations exceeds, for 5,000 subscribers, through a mail server that throttles.

python -m tests.benchmarks.crowd
"""

import os
import resource
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from ozoneops.archive import Archive
from ozoneops.service.readings.intake import store_observations
from tests.alerts.mail_server import PASSWORD, MailServer
from tests.alerts.world import World
from tests.support import station

STATIONS, SUBSCRIBERS = 2000, 5000
ON_A_CONNECTION, IN_FIVE_MINUTES = 100, 1500


def timed(what, world):
    started = time.thread_time()  # the server has a thread of its own
    world.alert()
    print(f"{what}: {time.thread_time() - started:.1f} s of CPU, {world.counts}", flush=True)


def measure(world, values):
    hours = pd.date_range(end=world.now - pd.Timedelta(hours=1), periods=len(values), freq="h")
    frame = pd.DataFrame({"station": world.stations}).merge(
        pd.DataFrame({"time": hours, "o3_ugm3": values}), "cross"
    )
    store_observations(world.archive, frame, world.now)


def main():
    os.environ["OZONEOPS_SMTP_PASSWORD"] = PASSWORD
    stations = [station(f"s{n}", n % 50, longitude=10 + n // 50 / 5) for n in range(STATIONS)]
    # Four in five follow one station, so that there are 2,000 different mails; the rest follow all.
    subscribers = [
        {"email": f"p{n}@example.org", "stations": [f"s{n % STATIONS}"] if n < 0.8 * SUBSCRIBERS else None}
        for n in range(SUBSCRIBERS)
    ]
    with TemporaryDirectory() as name, Archive(Path(name, "var/archive.db")) as archive:
        server, on_connection, allowed = MailServer(Path(name)).start(), Counter(), 0

        def throttle(step, _, smtp):
            on_connection[smtp] += step == "mail"
            if step == "mail" and on_connection[smtp] > ON_A_CONNECTION:
                return "421 Too many on one connection"
            return step == "rcpt" and len(server.received) >= allowed and "452 Slow down"

        server.on_step = throttle
        world = World(archive, Path(name), stations, subscribers, server.keys, fresh=True)
        measure(world, [100 + hour for hour in range(60)])
        world.forecast(0)
        timed("quiet", world)
        world.wait(1)
        measure(world, [195])
        world.forecast(0.9)
        while not allowed or archive.value("SELECT count(*) FROM deliveries WHERE state = 'queued'"):
            allowed += IN_FIVE_MINUTES
            timed("exceeding", world)
            world.wait(5 / 60)
        timed("open, with no news", world)
        server.stop()
        received = Counter(recipient for recipient, _ in server.received)
        assert received == Counter(each["email"] for each in subscribers), "a mail was lost or doubled"
        rendered = archive.value("SELECT count(*) FROM messages")
        print(f"{len(received)} subscribers got one mail each; {rendered} were rendered")
        print(
            f"peak memory, with the server's: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB"
        )


if __name__ == "__main__":
    main()
