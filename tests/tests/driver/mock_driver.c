// A driver whose memory is the heap and whose kernels do nothing. It aborts at a call that
// needs a context, if the current one is not a GPU's. A kernel of the class `Broken` faults, which
// shows at the next wait, and one of the class `Endless` makes that wait hang.
//
//   MOCK_GPUS      each GPU's compute capability, as in "61 90"
//   MOCK_DRIVER    the version of CUDA, as in 12080
//   MOCK_FAIL_name the code that the function of that name answers with

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, PRIMARY = 1000, MAX_GPUS = 8 };

static __thread long contexts[16];
static __thread int depth;

// As in `dialect/prelude`.
typedef struct { unsigned faulted, kernel, others[10]; long launch; } Mailbox;
typedef struct { long faulted, prints[2]; Mailbox* mailbox; } Status;
typedef struct { Status* status; unsigned others[4], kernel; long number; } Launch;

enum { IDLE = 1, BROKEN, ENDLESS };

static Launch faulting;
static int is_pending, hangs;

// The broken kernel has one parameter of its own, which `Launch` follows.
static void start(long function, Launch** parameters) {
    if (faulting.status && faulting.status->faulted) fprintf(stderr, "skipped a launch\n");
    else if (function == BROKEN && !is_pending) faulting = *parameters[1], is_pending = 1;
    hangs |= function == ENDLESS;
}

static void finish(void) {
    while (hangs) pause();
    if (!is_pending) return;
    *faulting.status->mailbox = (Mailbox){.faulted = 1, .kernel = faulting.kernel, .launch = faulting.number};
    faulting.status->faulted = 1;
    is_pending = 0;
}

static int setting(const char* prefix, const char* name) {
    char variable[99];
    snprintf(variable, sizeof variable, "%s%s", prefix, name);
    return getenv(variable) ? atoi(getenv(variable)) : 0;
}

static int capability(int device) {
    char* rest = getenv("MOCK_GPUS");
    int found = 0;
    while (device-- >= 0) found = strtol(rest, &rest, 10);
    return found;
}

#define ANYWHERE(name, parameters, ...) \
    int name parameters { \
        if (setting("MOCK_FAIL_", #name)) return setting("MOCK_FAIL_", #name); \
        __VA_ARGS__; \
        return 0; \
    }
#define IN_CONTEXT(name, parameters, ...) ANYWHERE(name, parameters, \
    if (contexts[depth] < PRIMARY || contexts[depth] >= PRIMARY + MAX_GPUS) abort(); __VA_ARGS__)

ANYWHERE(cuInit, ())
ANYWHERE(cuDriverGetVersion, (int* version), *version = setting("MOCK_", "DRIVER"))
ANYWHERE(cuGetErrorName, (), return INVALID_VALUE)
ANYWHERE(cuDeviceGetCount, (int* count), for (*count = 0; capability(*count);) ++*count)
ANYWHERE(cuDeviceGet, (int* device, int index), *device = index)
ANYWHERE(cuDeviceGetName, (char* name, int room, int device), snprintf(name, room, "Mock %d", capability(device)))
ANYWHERE(cuDeviceGetAttribute, (int* value, int attribute, int device),
    *value = attribute == 75 ? capability(device) / 10 : attribute == 76 ? capability(device) % 10 : 65536)
ANYWHERE(cuDevicePrimaryCtxRetain, (long* context, int device), *context = PRIMARY + device)
ANYWHERE(cuCtxGetCurrent, (long* context), *context = contexts[depth])
ANYWHERE(cuCtxSetCurrent, (long context), if (!context) depth -= depth > 0; else contexts[depth += !depth] = context)
ANYWHERE(cuCtxPushCurrent_v2, (long context), contexts[++depth] = context)
ANYWHERE(cuCtxPopCurrent_v2, (long* context), if (!depth) return INVALID_CONTEXT; *context = contexts[depth--])

IN_CONTEXT(cuMemAlloc_v2, (void** address, size_t bytes), *address = aligned_alloc(256, bytes + 255 & ~255))
IN_CONTEXT(cuMemHostAlloc, (void** address, size_t bytes), return cuMemAlloc_v2(address, bytes))
IN_CONTEXT(cuMemFree_v2, (void* address), free(address))
IN_CONTEXT(cuMemFreeHost, (void* address), free(address))
IN_CONTEXT(cuMemHostGetFlags, (), return INVALID_VALUE)
IN_CONTEXT(cuMemcpyAsync, (void* to, void* from, size_t bytes), memcpy(to, from, bytes))
IN_CONTEXT(cuMemsetD8Async, (void* to, unsigned char value, size_t bytes), memset(to, value, bytes))

IN_CONTEXT(cuStreamCreate, (long* stream), *stream = 1)
IN_CONTEXT(cuStreamDestroy_v2, ())
IN_CONTEXT(cuStreamSynchronize, (), finish())
IN_CONTEXT(cuStreamWaitEvent, ())
IN_CONTEXT(cuEventCreate, (long* event), *event = 1)
IN_CONTEXT(cuEventDestroy_v2, ())
IN_CONTEXT(cuEventRecord, ())
IN_CONTEXT(cuEventSynchronize, (), finish())
IN_CONTEXT(cuEventElapsedTime, (float* milliseconds), *milliseconds = 1)

IN_CONTEXT(cuStreamBeginCapture_v2, ())
IN_CONTEXT(cuStreamEndCapture, (long stream, long* graph), *graph = 1)
IN_CONTEXT(cuGraphInstantiateWithFlags, (long* executable), *executable = 1)
IN_CONTEXT(cuGraphDestroy, ())
IN_CONTEXT(cuGraphExecDestroy, ())
IN_CONTEXT(cuGraphLaunch, ())

// The mock of NVRTC makes cubins of text.
IN_CONTEXT(cuModuleLoadData, (long* module, char* cubin), *module = 1; fprintf(stderr, "loaded %s", cubin))
IN_CONTEXT(cuModuleGetFunction, (long* function, long module, char* name),
    *function = strstr(name, "Broken") ? BROKEN : strstr(name, "Endless") ? ENDLESS : IDLE)
IN_CONTEXT(cuModuleUnload, ())
IN_CONTEXT(cuFuncGetAttribute, (int* value), *value = 0)
IN_CONTEXT(cuFuncSetAttribute, ())
IN_CONTEXT(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int* blocks), *blocks = 1)
IN_CONTEXT(cuLaunchKernelEx, (void* configuration, long function, Launch** parameters), start(function, parameters))
