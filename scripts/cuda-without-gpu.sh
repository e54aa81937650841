# Lets this shell build the `cuda` feature and compile kernels on a machine without CUDA:
#
#     source scripts/cuda-without-gpu.sh FOLDER
#
# It installs the driver's stub and NVRTC from conda-forge into FOLDER, unless they are there.

gpuca_cuda=$(realpath -m "$1")
if [ ! -e "$gpuca_cuda/lib/libnvrtc.so.13" ]; then
    micromamba create --yes --quiet --prefix "$gpuca_cuda" --override-channels \
        --channel conda-forge cuda-version=13.0 cuda-driver-dev cuda-nvrtc || return
fi
# cust looks for lib64/stubs, and the loader for the name that a real driver has.
mkdir -p "$gpuca_cuda/lib64/stubs"
ln -sf ../../lib/stubs/libcuda.so "$gpuca_cuda/lib64/stubs/libcuda.so"
ln -sf libcuda.so "$gpuca_cuda/lib64/stubs/libcuda.so.1"
export CUDA_LIBRARY_PATH=$gpuca_cuda
export GPUCA_NVRTC=$gpuca_cuda/lib/libnvrtc.so.13
export LD_LIBRARY_PATH=$gpuca_cuda/lib64/stubs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
