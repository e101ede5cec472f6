#!/bin/sh
# Install TARGET (a path, perhaps with extras) into VENV at the tested versions, with torch's CPU build.
#
#   deploy/pip-install.sh VENV [PIP OPTIONS] TARGET
#
# PYTHON names the interpreter for a new VENV, and PINS another file of constraints.
set -eu

venv=$1
shift
pins=$(cd "$(dirname "$0")" && pwd)/constraints.txt
torch=$(grep '^torch==' "$pins")
cpu_index=https://download.pytorch.org/whl/cpu

python=${PYTHON:-python3}
if [ ! -x "$venv/bin/pip" ]; then
    "$python" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' || {
        echo "ozoneops needs Python 3.11 to 3.13, and $python is $("$python" -V). Set PYTHON to another." >&2
        exit 2
    }
    "$python" -m venv "$venv"
fi
pip() { "$venv/bin/python" -m pip --disable-pip-version-check "$@"; }

# On Linux, torch without "+cpu" brings gigabytes of CUDA. Elsewhere there is only the CPU build.
if [ "$(uname -s)" = Linux ]; then
    configured=$(pip config list | grep -E '\.(index-url|extra-index-url|find-links|no-index)=' || true)
    if [ -z "$configured" ]; then
        pip install --quiet --no-deps --index-url "$cpu_index" "$torch+cpu"
    elif ! pip install --quiet --no-deps "$torch+cpu"; then
        echo "pip's configured index has no $torch+cpu. Add that wheel to it, or run this again with" >&2
        echo "PIP_EXTRA_INDEX_URL=$cpu_index" >&2
        exit 1
    fi
fi
pip install --quiet --constraint "${PINS:-$pins}" "$@"
