#!/bin/sh
# `ozoneops` on an installed machine: the service's configuration and secrets, and no files left to root.
program=/opt/ozoneops/current/bin/ozoneops
export OZONEOPS_CONFIG="${OZONEOPS_CONFIG:-/etc/ozoneops/ozoneops.toml}"
owner=$(stat -c %U /var/lib/ozoneops)
me=$(id -un)

if [ "$me" = root ] || [ "$me" = "$owner" ]; then
    export CREDENTIALS_DIRECTORY=/etc/ozoneops/credentials
fi
if [ "$me" != root ] || [ "$owner" = root ]; then
    exec "$program" "$@"
fi
case $1 in
run | job | restore) exec runuser -u "$owner" -- "$program" "$@" ;;
esac
# The other commands read or write files of root's own.
trap 'chown -R --from=root "$owner:" /var/lib/ozoneops' EXIT
trap 'exit 130' INT TERM
"$program" "$@"
