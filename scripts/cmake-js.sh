#!/bin/sh
# Builds with cmake-js in the folder given first. The other arguments are cmake-js's, and apply every time.
set -eu
folder=$1
shift
npx --yes cmake-js@8 configure --log-level warn --out "$folder" "$@" >/dev/null
cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}"
