#!/bin/sh
# Makes ./configure in a fresh clone.
set -eu
cd "$(dirname "$0")"
if ! command -v autoreconf >/dev/null || ! command -v pkg-config >/dev/null; then
    echo "autogen.sh: needs autoconf, automake and pkg-config; ./quickstart installs them" >&2
    exit 1
fi
autoreconf --install
