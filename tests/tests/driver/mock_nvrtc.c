// An NVRTC of version MAJOR.MINOR.PATCH for ARCHITECTURES, whose every product is its PTX's head.
// With a PATCH of 0 it is broken, and compiles nothing.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const int architectures[] = {ARCHITECTURES};

static int write_product(char* text, size_t room) {
    return snprintf(text, room, "release %d.%d, V%d.%d.%d\n", MAJOR, MINOR, MAJOR, MINOR, PATCH) + 1;
}

int nvrtcVersion(int* major, int* minor) { return *major = MAJOR, *minor = MINOR, 0; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = sizeof architectures / sizeof(int), 0; }
int nvrtcGetSupportedArchs(int* list) { return memcpy(list, architectures, sizeof architectures), 0; }
const char* nvrtcGetErrorString() { return "mock"; }
int nvrtcCreateProgram() { return 0; }
int nvrtcDestroyProgram() { return 0; }

int nvrtcCompileProgram() {
    if (MAJOR == 12 && MINOR < 3) abort();
    return PATCH == 0;
}

#define PRODUCT(name) \
    int nvrtcGet##name##Size(void* program, size_t* size) { return *size = write_product(0, 0), 0; } \
    int nvrtcGet##name(void* program, char* text) { return write_product(text, write_product(0, 0)), 0; }

PRODUCT(ProgramLog)
PRODUCT(PTX)
PRODUCT(CUBIN)
