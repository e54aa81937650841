#!/usr/bin/env bash
# Runs the CPU back end's tests, and a few TPC cases, under valgrind's memcheck.
# Arguments replace the filter of the tests: `scripts/valgrind.sh safety::`.
set -euo pipefail
cd "$(dirname "$0")/.."

host=$(rustc --print host-tuple | tr 'a-z-' 'A-Z_')
# Fair scheduling, since blocks spin while they wait for each other.
export "CARGO_TARGET_${host}_RUNNER=valgrind --quiet --error-exitcode=9 --fair-sched=yes \
--leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite \
--suppressions=$PWD/scripts/valgrind.supp"
export GPUCA_BACKEND=cpu RUST_BACKTRACE=0

cargo test --workspace --no-fail-fast --test suite --test language -- "${@:-::cpu}" \
    --skip millions_of_items --skip many_tiles_sort
if [ $# -eq 0 ]; then
    cargo test --workspace --test release
    cargo test --workspace --test tpc -- case_hip_tails case_vertex a_chain_takes
fi
