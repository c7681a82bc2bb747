/* How a test's atomics are spelt for devices that no test machine has. */
#include "worker/device/harness.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const char TEST[] =
    "OPENCL t\nP0@wg 0, dev 0 (global atomic_int* x, local atomic_int* y, global int* e) {\n"
    "  atomic_store(x, 1);\n"
    "  int r = atomic_load_explicit(y, memory_order_acquire, memory_scope_work_group);\n"
    "  atomic_fetch_sub_explicit(x, r, memory_order_relaxed);\n"
    "  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);\n"
    "  atomic_compare_exchange_strong_explicit(x, e, 2, memory_order_release, "
    "memory_order_relaxed);\n}\n";

/* NULL if the device cannot run the test. */
static const char *kernel_for(opencl_device device, arena *mem, error_info *err)
{
    check_options options = options_default();
    litmus_test test;
    litmus_ast shape;
    harness plan;
    assert_true(
        litmus_parse(&test, &(source_text){"t.litmus", TEST, strlen(TEST)}, &options, mem, err));
    assert_true(litmus_ast_make(&shape, &test, NULL, mem, err));
    bool ok = harness_plan(&plan, &shape, &device, mem, err) && harness_write(&plan, mem, err);
    return ok ? plan.source : NULL;
}

static void a_device_with_only_relaxed_atomics_gets_ptx_or_a_refusal(void **state)
{
    (void)state;
    static const char *const steps[] = {"fence.sc.gpu;",
                                        "st.release.gpu.global.b32",
                                        "ld.acquire.cta.shared.b32",
                                        "atom.relaxed.gpu.global.add.s32",
                                        "(-operand)",
                                        "fence.acq_rel.gpu;",
                                        "atom.release.gpu.global.cas.b32"};
    arena *mem = arena_create(NULL);
    error_info err;
    opencl_device device = {NULL, "mock", "CL3.0",
                            CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP};
    assert_null(kernel_for(device, mem, &err));
    assert_non_null(strstr(err.message, "cannot express memory_order_"));
    device.is_nvidia = true;
    const char *at = kernel_for(device, mem, &err);
    for (size_t i = 0; at && i < sizeof steps / sizeof *steps; i++)
        at = strstr(at, steps[i]);
    assert_non_null(at);
    arena_destroy(mem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_with_only_relaxed_atomics_gets_ptx_or_a_refusal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
