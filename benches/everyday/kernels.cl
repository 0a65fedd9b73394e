// The kernels of `kernels.cu`, line for line in OpenCL C.

#define ARGUMENTS \
    global float *out, global const float *a, global const float *b, global const uint *keys, int n

kernel void stencil_2d(ARGUMENTS) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1) {
        int at = y * n + x;
        out[at] = 0.25f * (a[at - n] + a[at + n] + a[at - 1] + a[at + 1]);
    }
}

kernel void stencil_3d(ARGUMENTS) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    int z = get_global_id(2);
    if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1 || z < 1 || z >= n - 1) return;
    int at = (z * n + y) * n + x;
    float around = a[at - 1] + a[at + 1] + a[at - n] + a[at + n] + a[at - n * n] + a[at + n * n];
    out[at] = around - 6.0f * a[at];
}

#define TILE 16

kernel void product(ARGUMENTS) {
    local float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int row = get_group_id(1) * TILE + ty, column = get_group_id(0) * TILE + tx;
    float sum = 0;
    for (int step = 0; step < n; step += TILE) {
        tile_a[ty][tx] = a[row * n + step + tx];
        tile_b[ty][tx] = b[(step + ty) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; ++k) sum += tile_a[ty][k] * tile_b[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}

#define BLOCK 256

// `a` has the bodies' x, y, z and masses, one array after another.
kernel void forces(ARGUMENTS) {
    local float4 tile[BLOCK];
    int own = get_global_id(0);
    float x = a[own], y = a[n + own], z = a[2 * n + own];
    float ax = 0, ay = 0, az = 0;
    for (int first = 0; first < n; first += BLOCK) {
        int at = first + get_local_id(0);
        tile[get_local_id(0)] = (float4)(a[at], a[n + at], a[2 * n + at], a[3 * n + at]);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int other = 0; other < BLOCK; ++other) {
            float dx = tile[other].x - x, dy = tile[other].y - y, dz = tile[other].z - z;
            float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = tile[other].w * inverse * inverse * inverse;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[own] = ax;
    out[n + own] = ay;
    out[2 * n + own] = az;
}

kernel void sum(ARGUMENTS) {
    local float partial[BLOCK];
    int own = get_local_id(0), at = get_global_id(0);
    partial[own] = at < n ? a[at] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int width = get_local_size(0) / 2; width > 0; width /= 2) {
        if (own < width) partial[own] += partial[own + width];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own == 0) out[get_group_id(0)] = partial[0];
}

// Each block counts 16 keys a thread in shared memory.
kernel void histogram(ARGUMENTS) {
    local unsigned bins[BLOCK];
    bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int round = 0; round < 16; ++round) {
        int at = (get_group_id(0) * 16 + round) * BLOCK + get_local_id(0);
        if (at < n) atomic_add(&bins[keys[at] % BLOCK], 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add((global uint*)out + get_local_id(0), bins[get_local_id(0)]);
}

// `keys` has where each row starts, and then the columns.
kernel void sparse(ARGUMENTS) {
    int row = get_global_id(0);
    if (row >= n) return;
    global const uint* columns = keys + n + 1;
    float sum = 0;
    for (unsigned at = keys[row]; at < keys[row + 1]; ++at) sum += a[at] * b[columns[at]];
    out[row] = sum;
}

kernel void rates(ARGUMENTS) {
    int at = get_global_id(0);
    if (at >= n) return;
    float heat = a[at], rate;
    if (heat < 0.1f) {
        rate = 0;
    } else {
        rate = b[at] * exp(-2.0f / heat);
        if (heat > 0.8f) rate *= 1.8f - heat;
    }
    out[at] = rate;
}

kernel void nudge(ARGUMENTS) {
    int at = get_global_id(0);
    if (at < n) out[at] = a[at] + 1;
}
