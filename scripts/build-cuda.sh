#!/bin/sh
# Builds the CUDA addon into prebuilds/cuda. It needs CMake and the CUDA 13 toolkit with cuBLAS, but no GPU.
# With --tests, build-cuda gets the native tests too.
set -eu
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/local/cuda/bin:$PWD/.cache/cuda/bin

if ! command -v nvcc >/dev/null; then
  echo 'There is no nvcc: put the CUDA 13 toolkit on PATH, or in a clone run scripts/install-cuda.sh.' >&2
  exit 2
fi
[ "${1:-}" = --tests ] && tests=ON || tests=OFF

[ ! -f scripts/build.mjs ] || node scripts/build.mjs # An installed package is built already.
scripts/cmake-js.sh build-cuda --CDSENTISHIFT_BACKEND=cuda --CDSENTISHIFT_TESTS="$tests"
mkdir -p prebuilds/cuda
install -m 644 -s build-cuda/sentishift-cuda.node prebuilds/cuda
