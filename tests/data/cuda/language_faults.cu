// Each kernel has one fault or error, on the line whose comment names the kernel and then that.
// @Launch: grid=1 block=2
// @Input: out = zeros(8), n = 3
#include <algorithm>
#include <utility>

struct Rows { int first[3], second[3]; };
struct Point { int x, y; };
struct Flags { unsigned low : 3; int whole; };

__global__ void member_subscript(int *out, int n) {
    Rows r = {};
    r.first[n] = 1; // member_subscript: out_of_bounds r
}

__global__ void constant_subscript(int *out, int n) {
    __shared__ int tile[4][2];
    if (threadIdx.x == 0)
        tile[0][2] = 1; // constant_subscript: out_of_bounds tile
}

__global__ void reference_subscript(int *out, int n) {
    Rows r = {};
    int &place = r.first[n];
    place = 1; // reference_subscript: out_of_bounds r
}

__global__ void second_turn(int *out, int n) {
    for (int i = 0; i < 2; i++) {
        int value;
        if (i == 0)
            value = n;
        out[threadIdx.x] = value; // second_turn: uninitialized_read value
    }
}

__device__ Point half_made(int x) {
    Point p;
    p.x = x;
    return p;
}

__global__ void returned_member(int *out, int n) {
    Point made = half_made(n);
    out[threadIdx.x] = made.x;
    out[threadIdx.x] = made.y; // returned_member: uninitialized_read p
}

__global__ void beside_bit_field(int *out, int n) {
    Flags f;
    f.low = n;
    out[threadIdx.x] = f.low;
    out[threadIdx.x] = f.whole; // beside_bit_field: uninitialized_read f
}

__global__ void long_shift(int *out, int n) {
    out[threadIdx.x] = 1 << (n + 29); // long_shift: undefined_value
}

__global__ void misaligned(int *out, int n) {
    int4 v = *(int4 *)(out + n); // misaligned: misaligned_access out
}

__global__ void in_assignment(int *out, int n) {
    *(Point *)out = Point{n, (int)threadIdx.x}; // in_assignment: data_race out
}

__global__ void in_library(int *out, int n) {
    out[threadIdx.x + 2] = std::max(out[8 * threadIdx.x], n); // in_library: out_of_bounds out
}

// The flag is raised by CUDA's own atomic, which orders nothing, or by C++'s, which does.
__global__ void relaxed_builtin(int *out, int n) {
    if (threadIdx.x == 0) {
        out[1] = 1;
        __nvvm_atom_add_gen_i(out, 1);
    } else if (__nvvm_atom_add_gen_i(out, 0)) {
        out[2] = out[1]; // relaxed_builtin: data_race out
    }
}

__global__ void ordered_builtin(int *out, int n) {
    int seen = 1;
    if (threadIdx.x == 0) {
        out[1] = 1;
        __atomic_fetch_add(out, 1, __ATOMIC_SEQ_CST);
    } else if (__atomic_compare_exchange_n(out, &seen, 2, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
        out[2] = out[1];
    }
}

__device__ int depth(int n) {
    return n ? depth(n - 1) + 1 : 0; // recursive: error this call of depth is recursive
}
__global__ void recursive(int *out, int n) { out[threadIdx.x] = depth(n); }

namespace other { __device__ int elsewhere(float, const int *); }
__global__ void undefined(int *out, int n) {
    other::elsewhere(n, out); // undefined: error other::elsewhere(float, int const*)
}

__global__ void open_length(int *out, int n) {
    int *row = (int *)__builtin_alloca(n); // open_length: error known only at run time
}

__device__ int halve(int x) { return x / 2; }
__global__ void null_callee(int *out, int n) {
    int (*chosen)(int) = n > 3 ? halve : nullptr;
    out[threadIdx.x] = chosen(n); // null_callee: error no function of its type
}

__global__ void copied_bytes(int *out, int n) {
    int row[4] = {}, unwritten[4];
    memcpy(out + 4 * threadIdx.x, n ? unwritten : row, 4 * n); // copied_bytes: uninitialized_read
}
