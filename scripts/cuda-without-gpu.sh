# shellcheck shell=bash
# Lets this shell build the `cuda` feature and compile kernels on a machine without CUDA:
#
#     source scripts/cuda-without-gpu.sh FOLDER
#
# It installs NVRTC and a stub of the driver into FOLDER, unless they are there.

gpuca_cuda=$(realpath -m "$1")

# NVIDIA's own stub also shows that each function we declare exists in the driver.
gpuca_install_with_micromamba() {
    micromamba create --yes --quiet --prefix "$gpuca_cuda" --override-channels \
        --channel conda-forge cuda-version=13.0 cuda-driver-dev cuda-nvrtc
}

# PyPI has NVRTC but no stub, so we make one. Like NVIDIA's, it answers each call with error 34.
gpuca_install_with_pip() (
    set -o pipefail
    root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
    cust=$(cargo metadata --all-features --format-version 1 --manifest-path "$root/Cargo.toml" |
        grep -o '[^"]*/cust_raw-[^"/]*/src' | sort -u) &&
        mkdir -p "$gpuca_cuda/lib/stubs" &&
        grep -rohE --include '*.rs' 'fn cu[A-Z][A-Za-z0-9_]*' "$cust" "$root"/{gpuca-cuda,benchmarks}/src |
        sort -u | sed 's/fn \(.*\)/int \1(void) { return 34; }/' |
            cc -x c -shared -fPIC -Wl,-soname,libcuda.so.1 -o "$gpuca_cuda/lib/stubs/libcuda.so" - &&
        python3 -m venv "$gpuca_cuda/python" &&
        "$gpuca_cuda/python/bin/pip" install --quiet --disable-pip-version-check \
            --target "$gpuca_cuda/wheel" 'nvidia-cuda-nvrtc==13.0.*' &&
        mv "$gpuca_cuda"/wheel/nvidia/cu13/lib/libnvrtc* "$gpuca_cuda/lib"
)

if [ ! -e "$gpuca_cuda/lib/libnvrtc.so.13" ]; then
    if command -v micromamba >/dev/null; then
        gpuca_install_with_micromamba || return
    else
        gpuca_install_with_pip || return
    fi
fi
# cust looks for lib64/stubs, and the loader for the name that a real driver has.
mkdir -p "$gpuca_cuda/lib64/stubs"
ln -sf ../../lib/stubs/libcuda.so "$gpuca_cuda/lib64/stubs/libcuda.so"
ln -sf libcuda.so "$gpuca_cuda/lib64/stubs/libcuda.so.1"
export CUDA_LIBRARY_PATH=$gpuca_cuda
export GPUCA_NVRTC=$gpuca_cuda/lib/libnvrtc.so.13
export LD_LIBRARY_PATH=$gpuca_cuda/lib64/stubs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
