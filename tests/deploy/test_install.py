"""The installer under a prefix. In place of pip, a release borrows the packages of the tests' own Python."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.service.live import query, write_config
from tests.support import cli

PROJECT = Path(__file__).parents[2]
BORROWING_INSTALL = f"""#!/bin/sh
set -e
"{sys.executable}" -m venv --without-pip "$1"
packages=$(echo "$1"/lib/*/site-packages)
printf '%s\\n' "{PROJECT}" "{sysconfig.get_path("purelib")}" >"$packages/borrowed.pth"
printf '#!/bin/sh\\nexec %s -m ozoneops "$@"\\n' "$1/bin/python" >"$1/bin/ozoneops"
chmod +x "$1/bin/ozoneops"
[ ! -e "$2/fault.py" ] || cp "$2/fault.py" "$packages/sitecustomize.py"
"""
BAD_MIGRATION = """
from ozoneops import archive
from ozoneops.archive.migrations import migrations
archive.FORMAT += 1

@migrations()
def goes_wrong(db):
    db.execute("DROP TABLE no_such_table")
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the installer is for Linux")


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def install(tmp_path):
    for folder in ("deploy", "systemd", "docs"):
        shutil.copytree(PROJECT / folder, tmp_path / "clone" / folder)
    (tmp_path / "clone/deploy/pip-install.sh").write_text(BORROWING_INSTALL)
    return lambda *options: run(tmp_path / "clone/deploy/install.sh", "--prefix", tmp_path / "root", *options)


def test_install_upgrade_failed_upgrade_and_uninstall(tmp_path, install):
    root, mail = tmp_path / "root", {"maildir": str(tmp_path / "mail"), "operator": "ops@example.org"}
    etc, current = root / "etc/ozoneops", root / "opt/ozoneops/current"
    result = install("--config", write_config(tmp_path, mail=mail))
    assert result.returncode == 0, result.stderr
    assert (etc / "credentials/smtp_password").stat().st_mode & 0o777 == 0o600
    unit = root / "etc/systemd/system/ozoneops.service"
    assert f"ExecStart={current}/bin/ozoneops --config {etc}/ozoneops.toml run" in unit.read_text()
    if shutil.which("systemd-analyze"):
        checked = run("systemd-analyze", "verify", unit)
        assert checked.returncode == 0 and "ozoneops" not in checked.stdout + checked.stderr
    assert cli("--config", etc / "ozoneops.toml", "job", "forecast").exit_code == 0
    assert "forecast issued" in run(root / "usr/local/bin/ozoneops", "status").stdout
    archive, first = (root / "var/lib/ozoneops/archive.db").read_bytes(), current.resolve()

    assert install().returncode == 0
    second = current.resolve()
    assert second != first and (root / "var/lib/ozoneops/backups/before-upgrade.db").exists()

    (tmp_path / "clone/fault.py").write_text(BAD_MIGRATION)
    result = install()
    assert (
        result.returncode == 1 and "no_such_table" in result.stderr and "old version stays" in result.stderr
    )
    assert current.resolve() == second and set(second.parent.iterdir()) == {first, second}

    assert install("--uninstall").returncode == 0
    assert not unit.exists() and not (root / "opt/ozoneops").exists() and not (tmp_path / "mail").exists()
    assert (root / "var/lib/ozoneops/archive.db").read_bytes() == archive
    assert query(etc, "SELECT count(*) FROM forecast_issues") == [(1,)]


def test_a_wrong_configuration_installs_nothing(tmp_path, install):
    result = install("--config", write_config(tmp_path, data_dri="x"))
    assert result.returncode == 2 and "did you mean data_dir?" in result.stderr
    assert not list((tmp_path / "root").rglob("ozoneops.*"))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_the_sandbox_is_tight():
    report = run("systemd-analyze", "security", "--offline=true", PROJECT / "systemd/ozoneops.service").stdout
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 2.0
