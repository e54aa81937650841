#!/usr/bin/env bash
# Runs what gpu-bundle.sh has built, and prints a summary last. Logs go to $LOGS.
#
#     scripts/gpu-run.sh [tests] [sanitizer] [bugs] [fuzz] [benchmarks]
set -uo pipefail
cd "$(dirname "$0")/.." || exit
logs=${LOGS:-$PWD/gpu-bundle/logs}
programs=$PWD/target/gpu-bundle
mkdir -p "$logs"
export GPUCA_BACKEND=cuda
# The snapshot tests would ask cargo for it.
export INSTA_WORKSPACE_ROOT=$PWD
summary=()
status=0

unpack() {
    mkdir -p "$programs/$1" && tar -C "$programs/$1" -xf "gpu-bundle/$1.tar.xz" || exit
}

# Runs a command into a part's log. The summary gets the lines that match a pattern.
run() {
    local part=$1 pattern=$2 start=$SECONDS output verdict=ok
    shift 2
    output=$(timeout "${LIMIT_SECONDS:-300}" "$@" 2>&1) || { verdict="FAILED ($?)" && status=1; }
    printf '== %s\n%s\n' "$*" "$output" >>"$logs/$part.log"
    summary+=("== $(basename "$1"): $verdict, $((SECONDS - start)) s")
    summary+=("$(grep -E "$pattern" <<<"$output" | tail -n 100)")
}

unpack_tests() {
    unpack tests
    local root
    root=$(cat "$programs/tests/built-at")
    [ -e "$root" ] || { mkdir -p "$(dirname "$root")" && ln -s "$PWD" "$root"; }
    [ -e "$root/target/debug/gpuca" ] || install -D "$programs/tests/gpuca" "$root/target/debug/gpuca"
}

run_tests() {
    local -x GPUCA_VALIDATE=1
    unpack_tests
    run tests . "$programs/tests/gpuca" doctor
    local results='^test result|FAILED$|running for over'
    for tests in suite language twins sizes examples; do
        run tests "$results" "$programs/tests/$tests" cuda
    done
    run tests "$results" "$programs/tests/tpc"
}

run_sanitizer() {
    unpack_tests
    # Some tests provoke errors of the driver, such as no memory left.
    run sanitizer '^test result|ERROR SUMMARY' compute-sanitizer --error-exitcode 1 \
        --report-api-errors no "$programs/tests/suite" ${SANITIZER_TESTS:-cuda}
}

run_bugs() {
    unpack bugs
    run bugs '^Of |^Error' "$programs/bugs/sanitizer" "$logs/bugs"
}

run_fuzz() {
    unpack fuzz
    for program in "$programs"/fuzz/*; do
        run fuzz 'compared:' "$program"
    done
}

run_benchmarks() {
    unpack benchmarks
    # The benchmarks look for CubeCL's program beside their own.
    [ ! -e gpu-bundle/cubecl.tar.xz ] || tar -C "$programs/benchmarks" -xf gpu-bundle/cubecl.tar.xz
    run benchmarks . "$programs/benchmarks/gpuca-benchmarks" --json "$logs/benchmarks.json" ${BENCHMARKS:-}
}

[ $# -gt 0 ] || set -- tests sanitizer fuzz benchmarks
for part in "$@"; do
    case $part in
    tests | sanitizer | bugs | fuzz | benchmarks) "run_$part" ;;
    *) echo "usage: $0 [tests] [sanitizer] [bugs] [fuzz] [benchmarks]" >&2 && exit 2 ;;
    esac
done
printf '%s\n' "${summary[@]}"
exit $status
