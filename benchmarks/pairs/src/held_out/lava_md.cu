constexpr int PER_BOX = 100;

struct Vec3 {
    float x, y, z;
};

struct Particle {
    Vec3 position;
    float charge;
};

struct Field {
    Vec3 force;
    float potential;
};

extern "C" __global__ void interact(float alpha, const int* __restrict__ offsets, const int* __restrict__ neighbours,
                                    const Particle* __restrict__ particles, Field* fields) {
    __shared__ Particle others[PER_BOX];
    int home = blockIdx.x, t = threadIdx.x;
    float a2 = 2.0f * alpha * alpha;
    Vec3 position = {};
    if (t < PER_BOX) position = particles[home * PER_BOX + t].position;
    Field field = {};

    for (int k = offsets[home]; k < offsets[home + 1]; k++) {
        if (t < PER_BOX) others[t] = particles[neighbours[k] * PER_BOX + t];
        __syncthreads();
        if (t < PER_BOX) {
            for (int j = 0; j < PER_BOX; j++) {
                float dx = position.x - others[j].position.x;
                float dy = position.y - others[j].position.y;
                float dz = position.z - others[j].position.z;
                float potential = others[j].charge * expf(-a2 * (dx * dx + dy * dy + dz * dz));
                field.potential += potential;
                field.force.x += dx * (2.0f * potential);
                field.force.y += dy * (2.0f * potential);
                field.force.z += dz * (2.0f * potential);
            }
        }
        __syncthreads();
    }
    if (t < PER_BOX) fields[home * PER_BOX + t] = field;
}
