#!/usr/bin/env bash
# Builds the first program with CUDA from nothing, on gpuca and on CubeCL, and prints the times and
# the number of crates. Both use cargo's dev profile without debug information; downloads do not count.
#
#     scripts/cold-build.sh [gpuca] [cubecl]
#
# Like any build with CUDA it needs the driver or its stub: see cuda-without-gpu.sh.
# The builds stay in $COLD_BUILDS, or else in a temporary folder that is removed.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
builds=${COLD_BUILDS:-$(mktemp -d)}
[ -n "${COLD_BUILDS:-}" ] || trap 'rm -rf "$builds"' EXIT
export CARGO_PROFILE_DEV_DEBUG=false RUSTC_WRAPPER=

# Builds the crate in the current folder. Further arguments go to cargo.
measure() {
    local name=$1 crates
    shift
    export CARGO_TARGET_DIR=$builds/$name-target
    [ ! -e "$CARGO_TARGET_DIR" ] || { echo "$CARGO_TARGET_DIR exists, so the build is not cold" >&2 && exit 2; }
    cargo fetch --quiet
    crates=$(cargo tree --edges normal,build --prefix none --format '{p}' | tail -n +2 |
        cut -d ' ' -f 1,2 | sort -u | wc -l)
    TIMEFORMAT="$name: $crates crates, %0R s; CPU %0U s user and %0S s system, on $(nproc) cores"
    time cargo build --quiet "$@"
}

measure_gpuca() {
    # Outside the workspace, whose profiles a user does not have.
    mkdir -p "$builds/gpuca/src"
    cd "$builds/gpuca"
    cp "$root/Cargo.lock" .
    cp "$root/tests/first-program/src/bin/first_program.rs" src/main.rs
    printf '[package]\nname = "saxpy"\nedition = "2024"\n[dependencies]\n%s\n' \
        "gpuca = { path = \"$root\", features = [\"cuda\"] }" >Cargo.toml
    measure gpuca
}

measure_cubecl() {
    cd "$root/benchmarks/cubecl"
    measure cubecl --locked --example saxpy
}

[ $# -gt 0 ] || set -- gpuca cubecl
for part in "$@"; do
    case $part in
    gpuca | cubecl) "measure_$part" ;;
    *) echo "usage: $0 [gpuca] [cubecl]" >&2 && exit 2 ;;
    esac
done
