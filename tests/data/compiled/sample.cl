// Kernels that LLVM 15 compiled to the files beside this one. Their commands are in README.md.
typedef struct { uchar tag; atomic_int count; float3 at[2]; } Cell;
typedef struct { int first; float second; } Pair;
constant int table[2][2] = {{1, 2}, {3, 4}};
constant int *constant row = table[1];
constant sampler_t clamped = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float2 turn(float2 v, memory_order order, global Cell *cell)
{
    int seen = 0;
    while (!atomic_compare_exchange_weak_explicit(&cell->count, &seen, 1, order, memory_order_relaxed))
        ;
    return v.yx;
}

kernel void sample(global Cell *cells, global int *out, global uint4 *wide, read_only image2d_t image,
                   sampler_t sampler, Pair given, int clash)
{
    local int tile[2];
    int few[3] = {0}, id = get_global_id(0);
    float whole;
    event_t event = async_work_group_copy(tile, out, 2, 0);
    wait_group_events(1, &event);
    switch (tile[id]) {
    case 1:
        few[id] = row[1];
    case 2:
        printf("%d", few[1] && as_char4(given.first).z);
    }
    float4 pixel = read_imagef(image, sampler, turn((float2)(0, 1), memory_order_relaxed + 2 * id, cells));
    pixel += read_imagef(image, clamped, (int2)(7, 0)) + fract(length((float2)(3, 4)) + given.second, &whole);
    barrier(CLK_GLOBAL_MEM_FENCE);
    vstore4(convert_int4_sat(pixel * whole), id + 1, out);
    wide[id] = (uint4)(-1, few[id], work_group_reduce_add(tile[id]), dot(pixel, pixel));
    atomic_add(to_global((int *)out + 2), sub_group_shuffle_xor(id, 1));
    if (clash)
        out[3] = id;
}
