import pytest

from ozoneops.config import load_config
from tests.support import cli

STATION = """
[[stations]]
id = "belsk"
name = "Belsk"
latitude = 51.8
longitude = 20.8
timezone = "Europe/Warsaw"
source = "folder:data"
"""
MAIL = '[mail]\nmaildir = "mail"\n'
DUTY = '[[subscribers]]\nemail = "duty@example.org"\n'


def written(folder, text):
    (folder / "ozoneops.toml").write_text(STATION + text, encoding="utf-8")
    return folder / "ozoneops.toml"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            MAIL + DUTY + 'stations = ["Belks"]',
            "subscribers[1].stations: there is no station 'Belks'; did you",
        ),
        (MAIL + DUTY + 'rules = ["eu-alarm"]', "subscribers[1].rules: there is no rule 'eu-alarm'; did you"),
        (MAIL + DUTY + "stations = []", "subscribers[1].stations: empty; name a station"),
        (DUTY, "mail.host: there are subscribers but nowhere to send mail; set host or maildir"),
        ('[mail]\noperator = "ops@example.org"', "mail.host: there is an operator but nowhere"),
        (
            MAIL + DUTY + DUTY.replace("duty", "Duty"),
            "subscribers[2].email: Duty@example.org is listed twice",
        ),
        (
            MAIL + DUTY.replace("@", " at "),
            "subscribers[1].email: 'duty at example.org' is not a mail address",
        ),
        (MAIL + DUTY.replace(".org", ".org, b@example.org"), "write one address"),
        (MAIL + DUTY.replace(".org", ".org\\nBcc: b@example.org"), "is not a mail address"),
        (MAIL + 'sender = "ozone"', "mail.sender: 'ozone' is not a mail address"),
        (MAIL + 'host = "127.0.0.1"', "mail: both host and maildir are set; remove one"),
        ('[mail]\nsecurity = "none"\nusername = "me"', "would send the password unencrypted"),
        (MAIL + 'templates = "own"', "which is no folder"),
        (
            MAIL + DUTY + 'quiet_hours = "22:00"',
            "subscribers[1].quiet_hours: '22:00' is not a part of the day",
        ),
        (MAIL + DUTY + 'outlook_at = "7 pm"', "subscribers[1].outlook_at: '7 pm' is not a time of day"),
        ("[rules.school]\nhours = 1", "rules.school.threshold: missing; add it"),
        ("[rules.eu-alert]\nwarn_at = 30", "rules.eu-alert.warn_at: should be less than or equal to 1"),
        ("[rules.eu-alert]\nwarnat = 0.2", "rules.eu-alert.warnat: unknown key; did you mean warn_at?"),
    ],
)
def test_a_fault_gets_one_line_with_the_key_and_the_fix(tmp_path, text, message):
    result = cli("--config", written(tmp_path, text), "alerts")
    assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
    assert message in result.stderr


def test_rules_can_be_changed_defined_and_subscribed_to(tmp_path):
    text = MAIL + DUTY + 'rules = ["who"]\n[rules.eu-alert]\nwarn_at = 0.1\n'
    config = load_config(written(tmp_path, text + "[rules.school]\nhours = 3\nthreshold = 150"))
    assert {rule.name: (rule.hours, rule.limit_ugm3, rule.warn_at) for rule in config.active_rules} == {
        "eu-information": (1, 180.5, 0.25),
        "eu-alert": (1, 240.5, 0.1),
        "eu-target": (8, 120.5, 0.35),
        "school": (3, 150.5, 0.35),
        "who": (8, 100.5, 0.35),
    }


@pytest.mark.parametrize(
    "keys", ["outlook_at = 7\nquiet_hours = [22, 6]", 'outlook_at = 07:00:00\nquiet_hours = "22:00–06:00"']
)
def test_times_of_day_as_people_write_them(tmp_path, keys):
    (subscriber,) = load_config(written(tmp_path, MAIL + DUTY + keys)).subscribers
    assert (subscriber.outlook_at, subscriber.quiet_hours) == (420, (1320, 480))


def test_a_domain_with_accents_travels_in_ascii(tmp_path):
    config = load_config(written(tmp_path, MAIL + DUTY.replace("example", "Zürich")))
    assert config.subscribers[0].email == "duty@xn--zrich-kva.org"
