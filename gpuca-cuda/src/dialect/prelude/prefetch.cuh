// The test folds away wherever the compiler knows the address space.
GPUCA_FN void prefetch(const void* p) {
    if (__isGlobal(p)) asm volatile("prefetch.global.L2 [%0];" :: "l"(p));
}
