#version 450
layout(local_size_x = 256) in;
layout(set = 0, binding = 0) readonly buffer Input { uint data[]; };
layout(set = 0, binding = 1) buffer Output { uint total; };
shared uint tile[256];

void main() {
    uint i = gl_LocalInvocationID.x;
    tile[i] = data[gl_GlobalInvocationID.x];
    barrier();
    for (uint half_size = 128; half_size > 0; half_size >>= 1) {
        if (i < half_size) tile[i] += tile[i + half_size];
        barrier();
    }
    if (i == 0) atomicAdd(total, tile[0]);
}
