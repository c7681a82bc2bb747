/* What clang reads before an OpenCL C source. */
#include "worker/front/toolchain/private.h"

/* The translator takes only constants as the operands of a barrier or fence, and at -O0 neither a
 * variable nor a parameter is one. Its own SPIR-V built-ins take any value. The hexadecimal numbers
 * are tables, of four bits an entry, from OpenCL's codes to SPIR-V's; each operand is used once. */
const char compiler_prelude[] =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    /* The translator drops a trap. */
    "#define __builtin_trap() __builtin_unreachable()\n"
    "#ifdef " OPEN_FENCES_MACRO "\n"
    "__attribute__((overloadable, convergent)) void __spirv_ControlBarrier(int, int, int);\n"
    "__attribute__((overloadable, convergent)) void __spirv_MemoryBarrier(int, int);\n"
    "#define __pc_scope(s) (0x30124 >> 4 * (int)(s) & 15)\n"
    "#define __pc_meaning(f, o) ((int)(0xba983210 >> 4 * ((f) & 7) & 15) << 8 | 1 << (o) >> 1)\n"
    "#define __pc_barrier(g, f, s, ...) "
    "__spirv_ControlBarrier(g, __pc_scope(s), __pc_meaning(f, __ATOMIC_SEQ_CST))\n"
    "#define barrier(f) __pc_barrier(2, f, 1, 0)\n"
    "#define work_group_barrier(...) __pc_barrier(2, __VA_ARGS__, 1, 0)\n"
    "#define sub_group_barrier(...) __pc_barrier(3, __VA_ARGS__, 4, 0)\n"
    "#define atomic_work_item_fence(f, o, s) "
    "__spirv_MemoryBarrier(__pc_scope(s), __pc_meaning(f, o))\n"
    "#define mem_fence(f) atomic_work_item_fence(f, __ATOMIC_ACQ_REL, 1)\n"
    "#define read_mem_fence(f) atomic_work_item_fence(f, __ATOMIC_ACQUIRE, 1)\n"
    "#define write_mem_fence(f) atomic_work_item_fence(f, __ATOMIC_RELEASE, 1)\n"
    /* Nor does it take a compare-exchange of floats, which is one of their bits. */
    "#if __OPENCL_C_VERSION__ >= 200\n"
    "#define __pc_wide(e, yes, no) __builtin_choose_expr(sizeof *(e) == 8, yes, no)\n"
    "#define __pc_bits(e) __typeof__(__pc_wide(e, 0L, 0))\n"
    "#define __pc_exchange(f, p, e, d, ...) "
    "f(__pc_wide(e, (volatile atomic_long *)(p), (volatile atomic_int *)(p)), "
    "(__pc_bits(e) *)(e), __builtin_astype((__typeof__(+*(e)))(d), __pc_bits(e)), ##__VA_ARGS__)\n"
    "#define atomic_compare_exchange_strong(...) "
    "__pc_exchange(atomic_compare_exchange_strong, __VA_ARGS__)\n"
    "#define atomic_compare_exchange_weak(...) "
    "__pc_exchange(atomic_compare_exchange_weak, __VA_ARGS__)\n"
    "#define atomic_compare_exchange_strong_explicit(...) "
    "__pc_exchange(atomic_compare_exchange_strong_explicit, __VA_ARGS__)\n"
    "#define atomic_compare_exchange_weak_explicit(...) "
    "__pc_exchange(atomic_compare_exchange_weak_explicit, __VA_ARGS__)\n"
    "#endif\n"
    /* The translator gives a sub-group's barrier the work-group's scope unless it names one. */
    "#elif __OPENCL_C_VERSION__ >= 200\n"
    "#define __pc_sub_group_barrier(f, s, ...) sub_group_barrier(f, s)\n"
    "#define sub_group_barrier(...) __pc_sub_group_barrier(__VA_ARGS__, memory_scope_sub_group, "
    "0)\n"
    "#endif\n";
