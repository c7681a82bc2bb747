#include "worker/daemon/spawn.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static const char *const passed_variables[] = {
    "PATH=", "LD_LIBRARY_PATH=", "PHASECHECK_CLANG=", "PHASECHECK_OPT=", "PHASECHECK_GLSLANG=",
    "PHASECHECK_Z3=", "ASAN_OPTIONS=", "TSAN_OPTIONS=", "UBSAN_OPTIONS=",
    /* These decide which OpenCL devices there are, and in what order. */
    "OCL_ICD_VENDORS=", "OCL_ICD_FILENAMES=", "CUDA_VISIBLE_DEVICES=", "CUDA_DEVICE_ORDER=",
    "ROCR_VISIBLE_DEVICES=", "GPU_DEVICE_ORDINAL=", "ZE_AFFINITY_MASK=", "RUSTICL_ENABLE=",
    "POCL_DEVICES="};
enum { PASSED_COUNT = sizeof passed_variables / sizeof *passed_variables };

pid_t spawn_self(process_spec spec, error_info *err)
{
    const char *chosen[PASSED_COUNT + 1] = {0};
    size_t count = 0;
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < PASSED_COUNT && count < PASSED_COUNT; i++)
            if (strncmp(*variable, passed_variables[i], strlen(passed_variables[i])) == 0)
                chosen[count++] = *variable;
    spec.environment = chosen;
    spec.path = "/proc/self/exe"; /* the running build, even after an upgrade replaced its file */
    spec.orphan_signal = SIGKILL;
    return process_start(&spec, err);
}
