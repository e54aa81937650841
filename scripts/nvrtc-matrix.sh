#!/usr/bin/env bash
# Compiles the kernels of the tests with several NVRTCs, each for an old and a new architecture:
#
#     scripts/nvrtc-matrix.sh FOLDER [SHARES]
#
# It installs them into FOLDER with pip. With SHARES, each pair takes only one kernel in that many,
# and the next pair the next. The tests of what compilers may get wrong always run in full.
set -euo pipefail
tools=$(realpath -m "${1:?usage: $0 FOLDER [SHARES]}")
shares=${2:-1}
cd "$(dirname "$0")/.."

# The oldest that gpuca takes; the first with the optimiser for sm_100 and later; and the newest.
matrix=(
    "nvidia-cuda-nvrtc-cu12==12.3.52 sm_70 sm_90"
    "nvidia-cuda-nvrtc-cu12==12.8.93 sm_70 sm_120"
    "nvidia-cuda-nvrtc==13.5.79 sm_75 sm_120"
)

[ -x "$tools/python/bin/pip" ] || python3 -m venv "$tools/python"
pair=0
for row in "${matrix[@]}"; do
    read -r package old new <<<"$row"
    folder=$tools/${package#*==}
    [ -d "$folder" ] ||
        "$tools/python/bin/pip" install --quiet --disable-pip-version-check --target "$folder" "$package"
    library=$(echo "$folder"/nvidia/*/lib/libnvrtc.so.1?)
    for architecture in "$old" "$new"; do
        share=$((pair++ % shares))/$shares
        echo "== $package for $architecture, share $share"
        GPUCA_NVRTC=$library GPUCA_TEST_ARCH=$architecture GPUCA_TEST_SHARE=$share \
            cargo test --quiet --workspace --tests -- --ignored \
            needs_nvrtc_every_kernel_compiles compilers::needs_nvrtc streaming::needs_nvrtc idioms::needs_nvrtc
    done
done
