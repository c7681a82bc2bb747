"""Kernels with open launches: one that is proved, some that need contracts, and one that races."""


def proved(name: str = "scale") -> str:
    return f"""kernel void {name}(global float *x, int n)
{{
    int i = get_global_id(0);
    if (i < n)
        x[i] *= 2;
}}
"""


def tiled(name: str = "mirror", size: object = 8) -> str:
    """It is clean only if its groups fit the array."""
    return f"""kernel void {name}(global int *data)
{{
    local int tile[{size}];
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}}
"""


def pitched(name: str = "rows") -> str:
    """It is clean only if the pitch covers a row."""
    return f"""kernel void {name}(global int *out, int cols, int pitch)
{{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < cols)
        out[y * pitch + x] = x;
}}
"""


def racy(name: str = "halves") -> str:
    return f"""kernel void {name}(global int *out)
{{
    out[get_global_id(0) / 2] = get_global_id(0);
}}
"""


SHADER = """#version 450
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0) buffer Cells { uint cells[]; };
layout(push_constant) uniform Shape { int cols; int pitch; };
void main()
{
    int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
    if (x < cols)
        cells[y * pitch + x] = x;
}
"""
