#!/usr/bin/env bash
# Builds programs for a GPU machine that has no Rust, into gpu-bundle/. gpu-run.sh runs them.
#
#     scripts/gpu-bundle.sh [tests] [bugs] [fuzz] [benchmarks] [cubecl]
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p gpu-bundle
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Runs cargo, and copies the programs that it made to the stage, named without their hashes.
build() {
    cargo "$@" --message-format json-render-diagnostics | grep -o '"executable":"[^"]*"' |
        cut -d '"' -f 4 | while read -r program; do
        strip -o "$stage/$(basename "$program" | sed -E 's/-[0-9a-f]{16}$//')" "$program"
    done
}

pack_tests() {
    build test --workspace --all-features --no-run --test '*'
    # The tests find their cases and the `gpuca` command by absolute paths.
    pwd >"$stage/built-at"
}

pack_bugs() {
    build build -p gpuca-tests --features cuda --example sanitizer
}

pack_fuzz() {
    # In batches, since rustc's memory grows with the crate.
    for first in $(seq 0 1000 $((${GPUCA_FUZZ_COUNT:-5000} - 1))); do
        GPUCA_FUZZ_FIRST=$first GPUCA_FUZZ_COUNT=1000 CARGO_INCREMENTAL=0 \
            build build --workspace --all-features --bin gpuca-fuzz
        mv "$stage/gpuca-fuzz" "$stage/fuzz-$first"
    done
}

pack_benchmarks() {
    build build --release -p gpuca-benchmarks -p gpuca-kernels --all-features
}

pack_cubecl() {
    # Its bindings are made for one version of CUDA, which is the GPU machine's.
    CUDARC_CUDA_VERSION=${CUDARC_CUDA_VERSION:-13000} \
        build build --locked --manifest-path benchmarks/cubecl/Cargo.toml
}

[ $# -gt 0 ] || set -- tests fuzz benchmarks cubecl
for part in "$@"; do
    case $part in
    tests | bugs | fuzz | benchmarks | cubecl) "pack_$part" ;;
    *) echo "usage: $0 [tests] [bugs] [fuzz] [benchmarks] [cubecl]" >&2 && exit 2 ;;
    esac
    tar -C "$stage" -c . | xz -2 -T0 >"gpu-bundle/$part.tar.xz"
    rm "$stage"/*
done
du -h gpu-bundle/*
