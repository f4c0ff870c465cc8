#!/bin/sh
# The checks that are too slow for every change. On Debian or Ubuntu, on x86-64, with micromamba, it installs what they need.
set -eu
cd "$(dirname "$0")/.."

scripts/install-packages.sh g++ make cmake libgtest-dev libboost-context-dev googletest clang \
  libclang-rt-dev wrk g++-aarch64-linux-gnu qemu-user
scripts/install-cuda.sh
for variant in release clang tsan arm; do
  scripts/test-native.sh $variant
done
scripts/fuzz-tokenizer.sh
node scripts/build.mjs
npx vitest run --mode long
