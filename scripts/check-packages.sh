#!/usr/bin/env bash
# Does what a user does, outside the checkout: from the packages and from a git URL, it builds and
# runs the first program, installs the `gpuca` command and runs its demo.
#
#     scripts/check-packages.sh [packages] [git]
#
# Dependencies are resolved afresh, as they are for users.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
samples=$root/tests/first-program/src
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
# One folder for all builds, which keeps the other crates between runs.
export CARGO_TARGET_DIR=$root/target/ci/packages
export CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 GPUCA_BACKEND=cpu

published=(gpuca gpuca-{check,codegen,core,cpu,cuda,ir,macros,outline,runtime} gpuca-kernels)
only_for_the_command=(clap crc32fast fastrand signal-hook strsim zip)
largest_package=$((1024 * 1024))

fail() {
    echo "check-packages: $*" >&2
    exit 1
}

# new_crate NAME DEPENDENCIES: the first program, in a folder of that name.
new_crate() {
    mkdir -p "$1/src"
    cp "$samples/bin/first_program.rs" "$1/src/main.rs"
    printf '[package]\nname = "%s"\nedition = "2024"\n[lints.rust]\nwarnings = "deny"\n[dependencies]\n%s\n' \
        "$1" "$2" >"$1/Cargo.toml"
}

# The names of all that a crate needs. The arguments go to `cargo tree`.
needs() {
    cargo tree --quiet --edges normal,build --prefix none "$@" | cut -d ' ' -f 1 | sort -u
}

# The arguments say where `cargo install` finds the command.
install_and_run_demo() {
    rm -rf "$outside/installed"
    cargo install --quiet --debug --config=profile.dev.package.gpuca-{check,cpu}.opt-level=0 \
        --root "$outside/installed" "$@" 2> >(grep -v 'to your PATH' >&2)
    "$outside/installed/bin/gpuca" demo | tail -n 3
}

# Unpacks the packages here, and lets them stand in for the registry's.
unpack_packages() {
    local name archive file publishable
    publishable=$(cargo metadata --no-deps --format-version 1 --manifest-path "$root/Cargo.toml" |
        grep -o '"publish":null' | wc -l)
    [ "$publishable" = ${#published[@]} ] || fail "$publishable crates lack \`publish = false\`"

    rm -rf "$CARGO_TARGET_DIR/package"
    # The builds below verify them.
    cargo package --quiet --no-verify --locked --allow-dirty --manifest-path "$root/Cargo.toml" \
        "${published[@]/#/--package=}"
    mkdir .cargo
    echo '[patch.crates-io]' >.cargo/config.toml
    for name in "${published[@]}"; do
        archive=$(echo "$CARGO_TARGET_DIR/package/$name"-[0-9]*.crate)
        echo "$(basename "$archive"): $(($(wc -c <"$archive") / 1024)) KiB"
        [ "$(wc -c <"$archive")" -le $largest_package ] || fail "$name is too large"
        mkdir "$name"
        # With today's dates, so that cargo takes no earlier run's build for this one's.
        tar -xzmf "$archive" -C "$name" --strip-components 1
        for file in README.md LICENSE-APACHE LICENSE-MIT; do
            [ -s "$name/$file" ] || fail "$name lacks $file"
        done
        grep -q '^rust-version = ' "$name/Cargo.toml" || fail "$name states no minimum Rust version"
        [ "$name" = gpuca-kernels ] || echo "$name.path = \"$name\"" >>.cargo/config.toml
    done
}

check_dependencies() {
    local name library command
    library=$(needs --manifest-path first/Cargo.toml)
    command=$(cd "$root" && needs --locked --package gpuca-kernels)
    for name in "${only_for_the_command[@]}"; do
        grep -qx "$name" <<<"$command" || fail "the command no longer needs $name; update this script"
    done
    for name in "${only_for_the_command[@]}" cust serde_json; do
        ! grep -qx "$name" <<<"$library" || fail "a user of the library gets $name"
    done
    ! grep -q cubecl "$root/Cargo.lock" || fail "CubeCL is in the workspace's lock file"

    new_crate newer-inventory $'gpuca = { version = "*", default-features = false }\ninventory = "0.3.27"'
    needs --manifest-path newer-inventory/Cargo.toml >/dev/null
}

# A library, a doctest, an example and a program know gpuca by another name: in one crate directly,
# and in the other through its workspace.
check_renaming() {
    mkdir renamed
    cd renamed
    printf '[workspace]\nresolver = "3"\nmembers = ["direct", "inherited"]\n[workspace.dependencies]\n%s\n' \
        'other-name = { package = "gpuca", version = "*" }' >Cargo.toml
    new_crate direct 'other-name = { package = "gpuca", version = "*" }'
    new_crate inherited 'other-name.workspace = true'
    mkdir direct/examples
    cp direct/src/main.rs direct/examples/first.rs
    { echo '```' && cat direct/src/main.rs && echo '```'; } >direct/src/doctest.md
    { echo '#![doc = include_str!("doctest.md")]' && cat "$samples/lib.rs"; } >direct/src/lib.rs
    find . \( -name '*.rs' -o -name '*.md' \) -exec perl -pi -e 's/\bgpuca::/other_name::/g' {} +
    cargo run --quiet --package inherited
    cargo run --quiet --example first
    cargo test --quiet --package direct --doc | grep 'ok. 1 passed'
}

check_packages() {
    unpack_packages
    new_crate first 'gpuca = "*"'
    cargo run --quiet --manifest-path first/Cargo.toml
    check_dependencies
    (check_renaming)
    install_and_run_demo --path gpuca-kernels
}

check_git() {
    # A repository of the files as they are now, committed or not.
    mkdir repository
    git -C "$root" ls-files -z | tar -C "$root" --null --files-from - -c | tar -C repository -x
    git -C repository init --quiet
    git -C repository add --all
    git -C repository -c user.name=CI -c user.email=ci@example.com -c commit.gpgsign=false \
        commit --quiet --message 'A copy'
    new_crate first "gpuca = { git = \"file://$PWD/repository\" }"
    cargo run --quiet --manifest-path first/Cargo.toml
    # `cargo install` would take an earlier run's build of these crates for this commit's.
    rm -rf "$CARGO_TARGET_DIR"/debug/.fingerprint/gpuca*
    install_and_run_demo --git "file://$PWD/repository" gpuca-kernels
}

[ $# -gt 0 ] || set -- packages git
for part in "$@"; do
    case $part in
    packages | git) mkdir "$outside/$part" && cd "$outside/$part" ;;
    *) echo "usage: $0 [packages] [git]" >&2 && exit 2 ;;
    esac
    "check_$part"
    echo "From $part, the first program and \`gpuca demo\` run ($SECONDS s)."
done
