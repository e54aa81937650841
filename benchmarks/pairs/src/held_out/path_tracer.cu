#include <cfloat>

constexpr int MAX_DEPTH = 8;
constexpr float T_MIN = 0.001f;

enum Material : unsigned { DIFFUSE, METAL, GLASS };

struct Vec3 {
    float x, y, z;
};

__device__ Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
__device__ Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
__device__ Vec3 operator*(Vec3 a, float f) { return {a.x * f, a.y * f, a.z * f}; }
__device__ Vec3 operator/(Vec3 a, float d) { return a * (1.0f / d); }
__device__ Vec3 splat(float v) { return {v, v, v}; }
__device__ float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float length_squared(Vec3 a) { return dot(a, a); }
__device__ Vec3 unit(Vec3 a) { return a / sqrtf(length_squared(a)); }
__device__ Vec3 reflect(Vec3 a, Vec3 normal) { return a - normal * (2.0f * dot(a, normal)); }

struct Rng {
    unsigned state;

    __device__ explicit Rng(unsigned seed) : state(seed * 0x9e3779b9u | 1u) {}

    __device__ float uniform() {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        return (float)(state >> 8) / 16777216.0f;
    }

    __device__ Vec3 in_unit_sphere() {
        while (true) {
            float x = uniform();
            float y = uniform();
            float z = uniform();
            Vec3 point = Vec3{x, y, z} * 2.0f - splat(1.0f);
            if (length_squared(point) < 1.0f) return point;
        }
    }
};

struct Ray {
    Vec3 origin, direction;
};

__device__ float schlick(float cosine, float ratio) {
    float r = (1.0f - ratio) / (1.0f + ratio);
    float r0 = r * r, m = 1.0f - cosine;
    return r0 + (1.0f - r0) * m * m * m * m * m;
}

struct Sphere {
    Vec3 center;
    float radius;
    Vec3 albedo;
    Material material;
    float parameter;

    __device__ bool hit(const Ray& ray, float t_max, float& t) const {
        Vec3 to_center = center - ray.origin;
        float a = length_squared(ray.direction);
        float h = dot(ray.direction, to_center);
        float c = length_squared(to_center) - radius * radius;
        float discriminant = h * h - a * c;
        if (discriminant < 0.0f) return false;
        float root = sqrtf(discriminant);
        t = (h - root) / a;
        if (t > T_MIN && t < t_max) return true;
        t = (h + root) / a;
        return t > T_MIN && t < t_max;
    }

    __device__ bool scatter(const Ray& ray, float t, Rng& rng, Ray& scattered) const {
        Vec3 origin = ray.origin + ray.direction * t;
        Vec3 outward = (origin - center) / radius;
        bool front = dot(ray.direction, outward) < 0.0f;
        Vec3 normal = front ? outward : -outward;
        Vec3 direction;
        switch (material) {
        case DIFFUSE:
            direction = normal + rng.in_unit_sphere();
            break;
        case METAL:
            direction = reflect(unit(ray.direction), normal) + rng.in_unit_sphere() * parameter;
            if (dot(direction, normal) <= 0.0f) return false;
            break;
        default: {
            float ratio = front ? 1.0f / parameter : parameter;
            Vec3 incoming = unit(ray.direction);
            float cosine = -dot(incoming, normal);
            float discriminant = 1.0f - ratio * ratio * (1.0f - cosine * cosine);
            if (discriminant < 0.0f || schlick(cosine, ratio) > rng.uniform())
                direction = reflect(incoming, normal);
            else
                direction = (incoming + normal * cosine) * ratio - normal * sqrtf(discriminant);
        }
        }
        scattered = {origin, direction};
        return true;
    }
};

__device__ Vec3 trace(Ray ray, const Sphere* __restrict__ spheres, int count, Rng& rng) {
    Vec3 attenuation = splat(1.0f);
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
        int closest = -1;
        float t_max = FLT_MAX;
        for (int s = 0; s < count; s++) {
            float t;
            if (spheres[s].hit(ray, t_max, t)) {
                closest = s;
                t_max = t;
            }
        }
        if (closest < 0) {
            float up = 0.5f * (unit(ray.direction).y + 1.0f);
            return attenuation * (splat(1.0f - up) + Vec3{0.5f, 0.7f, 1.0f} * up);
        }
        Ray scattered;
        if (!spheres[closest].scatter(ray, t_max, rng, scattered)) break;
        attenuation = attenuation * spheres[closest].albedo;
        ray = scattered;
    }
    return splat(0.0f);
}

struct Camera {
    Vec3 origin, corner, horizontal, vertical;

    __device__ Ray ray(float u, float v) const { return {origin, corner + horizontal * u + vertical * v - origin}; }
};

extern "C" __global__ void render(int width, int height, int samples, const Camera* __restrict__ camera,
                                  const Sphere* __restrict__ spheres, int count, Vec3* image) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= width * height) return;
    int x = i % width, y = i / width;
    Rng rng(i);
    Vec3 sum = splat(0.0f);
    for (int s = 0; s < samples; s++) {
        float u = ((float)x + rng.uniform()) / (float)width;
        float v = ((float)y + rng.uniform()) / (float)height;
        sum = sum + trace(camera->ray(u, v), spheres, count, rng);
    }
    Vec3 mean = sum / (float)samples;
    image[i] = {sqrtf(mean.x), sqrtf(mean.y), sqrtf(mean.z)};
}
