// CUB's device-wide algorithms behind one C signature. nvcc builds this when the benchmark runs.

#include <cstdint>
#include <cub/cub.cuh>

// Without scratch memory, a call only says how much it needs.
struct Call {
    void* scratch;
    size_t scratch_bytes;
    void* buffers[4];
    int items;
    int parts;
    cudaStream_t stream;

    template <class T> T* at(int index) const { return static_cast<T*>(buffers[index]); }
};

struct IsEven {
    __device__ bool operator()(uint32_t item) const { return item % 2 == 0; }
};

// Downloads a result and waits, as gpuca's reduce and select do.
static cudaError_t fetch(cudaError_t status, const Call& c, const void* result) {
    static void* pinned = nullptr;
    if (status != cudaSuccess) return status;
    if (!c.scratch) return pinned ? cudaSuccess : cudaMallocHost(&pinned, 4);
    cudaMemcpyAsync(pinned, result, 4, cudaMemcpyDeviceToHost, c.stream);
    return cudaStreamSynchronize(c.stream);
}

template <class T> static cudaError_t histogram(Call& c) {
    return cub::DeviceHistogram::HistogramEven(c.scratch, c.scratch_bytes, c.at<const T>(0), c.at<uint32_t>(1),
                                               c.parts + 1, 0, c.parts, c.items, c.stream);
}

extern "C" {

int cub_reduce(Call& c) {
    auto status = cub::DeviceReduce::Sum(c.scratch, c.scratch_bytes, c.at<const uint32_t>(0), c.at<uint32_t>(1),
                                         c.items, c.stream);
    return fetch(status, c, c.buffers[1]);
}

int cub_scan(Call& c) {
    return cub::DeviceScan::ExclusiveSum(c.scratch, c.scratch_bytes, c.at<const uint32_t>(0), c.at<uint32_t>(1),
                                         c.items, c.stream);
}

int cub_select(Call& c) {
    auto status = cub::DeviceSelect::If(c.scratch, c.scratch_bytes, c.at<const uint32_t>(0), c.at<uint32_t>(1),
                                        c.at<uint32_t>(2), c.items, IsEven{}, c.stream);
    return fetch(status, c, c.buffers[2]);
}

int cub_histogram_u8(Call& c) { return histogram<uint8_t>(c); }

int cub_histogram_u32(Call& c) { return histogram<uint32_t>(c); }

int cub_sort(Call& c) {
    return cub::DeviceRadixSort::SortKeys(c.scratch, c.scratch_bytes, c.at<const uint32_t>(0), c.at<uint32_t>(1),
                                          c.items, 0, 32, c.stream);
}

int cub_sort_pairs(Call& c) {
    return cub::DeviceRadixSort::SortPairs(c.scratch, c.scratch_bytes, c.at<const uint32_t>(0), c.at<uint32_t>(1),
                                           c.at<const uint32_t>(2), c.at<uint32_t>(3), c.items, 0, 32, c.stream);
}

int cub_sort_segments(Call& c) {
    auto offsets = c.at<const int>(2);
    return cub::DeviceSegmentedSort::StableSortKeys(c.scratch, c.scratch_bytes, c.at<const uint64_t>(0),
                                                    c.at<uint64_t>(1), c.items, c.parts, offsets, offsets + 1,
                                                    c.stream);
}
}
