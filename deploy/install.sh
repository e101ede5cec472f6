#!/bin/sh
# Install or upgrade ozoneops as a systemd service on Debian or Ubuntu, from this clone.
#
#   sudo deploy/install.sh --near 51.84,20.79   install, with the stations near a point
#   sudo deploy/install.sh --country PL         ... with those of a country
#   sudo deploy/install.sh --config FILE        ... with a configuration of your own
#   sudo deploy/install.sh                      upgrade; or install, with an example to edit
#   sudo deploy/install.sh --uninstall          keeps the configuration and the data
#
# --prefix DIR puts everything under DIR, as the calling user, and leaves systemd alone.
# PYTHON names the interpreter, if python3 is not 3.11 to 3.13.
set -eu
umask 022

clone=$(cd "$(dirname "$0")/.." && pwd)
prefix='' uninstall='' start_with='' start_value=''

fail() {
    echo "install.sh: $2" >&2
    exit "$1"
}

while [ $# -gt 0 ]; do
    case $1 in
    --prefix | --near | --country | --config)
        [ -n "${2:-}" ] || fail 2 "$1 needs a value"
        if [ "$1" = --prefix ]; then prefix=$(realpath -m -- "$2"); else start_with=$1 start_value=$2; fi
        shift
        ;;
    --uninstall) uninstall=yes ;;
    -h | --help) exec sed -n '2,/^set/s/^# \{0,1\}//p' "$0" ;;
    *) fail 2 "unknown option $1; see --help" ;;
    esac
    shift
done
case $prefix in
*[!A-Za-z0-9_./+-]*) fail 2 "--prefix may hold only letters, digits and _./+-, as it goes into the unit" ;;
esac
[ -n "$prefix" ] || [ "$(id -u)" = 0 ] || fail 2 "run this with sudo, or give --prefix"
[ -n "$prefix" ] || [ -d /run/systemd/system ] || fail 2 "systemd is not running here; give --prefix"

home=$prefix/opt/ozoneops
etc=$prefix/etc/ozoneops
data=$prefix/var/lib/ozoneops
config=$etc/ozoneops.toml
unit=$prefix/etc/systemd/system/ozoneops.service
launcher=$prefix/usr/local/bin/ozoneops

on_system() { [ -n "$prefix" ] || "$@"; }
as_service() { if [ -n "$prefix" ]; then "$@"; else runuser -u ozoneops -- "$@"; fi; }
under_prefix() { sed -E "s#/(opt|etc|var/lib|var/cache)/ozoneops#$prefix&#g" "$1"; }

prepare_machine() {
    "${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || {
        apt-get update
        apt-get install --yes python3-venv
    }
    id ozoneops >/dev/null 2>&1 ||
        useradd --system --user-group --home-dir "$data" --shell /usr/sbin/nologin ozoneops
}

make_folders() {
    mkdir -p "$home/releases" "$etc/credentials" "$data" "${unit%/*}" "${launcher%/*}"
    chmod 750 "$etc" "$data"
    chmod 711 "$etc/credentials"
    on_system chown root:ozoneops "$etc"
    on_system chown ozoneops: "$data"
    # The default data_dir, "var" beside the configuration, leads to the data.
    [ -e "$etc/var" ] || ln -sfn "$data" "$etc/var"
    sed -n 's/^LoadCredential=[a-z_]*://p' "$clone/systemd/ozoneops.service" | while read -r secret; do
        touch "$prefix$secret"
        chmod 600 "$prefix$secret"
        on_system chown ozoneops: "$prefix$secret"
    done
}

build_release() {
    chmod 755 "$release"
    "$clone/deploy/pip-install.sh" "$release" "$clone"
    under_prefix "$clone/systemd/ozoneops.service" >"$release/ozoneops.service"
    under_prefix "$clone/deploy/ozoneops.sh" >"$release/ozoneops.sh"
    cp "$clone/docs/operations.md" "$release/"
}

write_configuration() {
    case $start_with in
    --config) cp -- "$start_value" "$config" ;;
    '') cp "$clone/deploy/ozoneops.example.toml" "$config" ;;
    *) CREDENTIALS_DIRECTORY=$etc/credentials "$release/bin/ozoneops" --config "$config" init "$start_with=$start_value" ;;
    esac
}

switch_to() {
    ln -sfn "$1" "$home/next"
    mv -T "$home/next" "$home/current"
    install -m 644 "$1/ozoneops.service" "$unit"
    install -m 755 "$1/ozoneops.sh" "$launcher"
    on_system systemctl daemon-reload
}

# shellcheck disable=SC2317  # called by the trap
give_up() {
    rm -rf "$release"
    [ -z "$new_configuration" ] || rm -f "$config"
    echo "install.sh: that failed${previous:+, and the old version stays in use}." >&2
}

if [ -n "$uninstall" ]; then
    [ ! -e "$unit" ] || on_system systemctl disable --now ozoneops
    rm -rf "$home" "$unit" "$launcher" "$prefix/var/cache/ozoneops"
    on_system systemctl daemon-reload
    echo "Uninstalled. The configuration stays in $etc, and the data in $data."
    exit
fi

[ -z "$start_with" ] || [ ! -e "$config" ] || fail 2 "$config exists; edit it, and leave out $start_with"
[ "$start_with" != --config ] || [ -f "$start_value" ] || fail 2 "$start_value: no such file"
on_system prepare_machine
make_folders
exec 9<"$home"
flock -n 9 || fail 1 "another install.sh is at work"

previous=$(readlink -e "$home/current" || true)
new_configuration=$([ -e "$config" ] || echo yes)
# A virtual environment cannot be moved, so it is built where it will run.
release=$(mktemp -d "$home/releases/$(date -u +%Y%m%dT%H%M%S)-XXX")
trap give_up EXIT
trap 'exit 1' INT TERM HUP

echo "Building $release"
build_release
[ -z "$new_configuration" ] || write_configuration
chmod 640 "$config"
on_system chown root:ozoneops "$config"
echo "Trying the migration and a forecast on a copy of the archive"
(cd / && as_service "$release/bin/python" -P -m ozoneops.service.upkeep.rehearsal "$config")

trap - EXIT
switch_to "$release"
on_system systemctl enable --quiet ozoneops
if [ -n "$previous" ]; then
    # A service that was stopped on purpose stays stopped.
    if ! on_system systemctl try-restart ozoneops; then
        switch_to "$previous"
        systemctl restart ozoneops ||
            fail 1 "neither version starts; see journalctl -u ozoneops, and Upgrade in docs/operations.md"
        fail 1 "the new version did not start, so the old one runs again; see journalctl -u ozoneops"
    fi
    find "$home/releases" -mindepth 1 -maxdepth 1 ! -path "$release" ! -path "$previous" -exec rm -rf {} +
    echo "Upgraded. See how it fares with: ozoneops status"
elif [ -n "$new_configuration" ] && [ -z "$start_with" ]; then
    echo "Installed. Put your stations in $config, and then: systemctl start ozoneops"
else
    on_system systemctl start ozoneops
    echo "Installed. Add mail and subscribers to $config, and then: systemctl reload ozoneops"
fi
