#!/bin/sh
# Installs those of the named Debian packages that are missing.
set -eu

installed=$(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed) || true
[ "$installed" -ge $# ] && exit
[ "$(id -u)" -eq 0 ] || exec sudo "$0" "$@"
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
