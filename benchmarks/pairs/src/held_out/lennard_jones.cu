struct Vector {
    float x, y, z;
};

extern "C" __global__ void lj_forces(int atoms, float cutoff_squared, float lj1, float lj2, int count,
                                     const Vector* __restrict__ positions, const int* __restrict__ neighbours,
                                     Vector* forces) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= atoms) return;
    Vector here = positions[i];
    Vector total = {0.0f, 0.0f, 0.0f};
    for (int k = 0; k < count; k++) {
        Vector there = positions[neighbours[k * atoms + i]];
        float dx = here.x - there.x, dy = here.y - there.y, dz = here.z - there.z;
        float r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < cutoff_squared) {
            float r2_inverse = 1.0f / r2;
            float r6_inverse = r2_inverse * r2_inverse * r2_inverse;
            float strength = r2_inverse * r6_inverse * (lj1 * r6_inverse - lj2);
            total.x += dx * strength;
            total.y += dy * strength;
            total.z += dz * strength;
        }
    }
    forces[i] = total;
}
