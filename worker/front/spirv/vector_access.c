/* vload, vstore and their forms for halves. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/OpenCL.std.h>

enum { FIRST = 5 };

enum { LOADS = 1, STORES = 2, OF_HALVES = 4, IS_ALIGNED = 8, IS_ROUNDED = 16 };

bool spirv_lower_vector_access(lowering *self, uint32_t function)
{
    static const uint8_t forms[] = {
        [OpenCLstd_Vloadn] = LOADS,
        [OpenCLstd_Vload_half] = LOADS | OF_HALVES,
        [OpenCLstd_Vload_halfn] = LOADS | OF_HALVES,
        [OpenCLstd_Vloada_halfn] = LOADS | OF_HALVES | IS_ALIGNED,
        [OpenCLstd_Vstoren] = STORES,
        [OpenCLstd_Vstore_half] = STORES | OF_HALVES,
        [OpenCLstd_Vstore_halfn] = STORES | OF_HALVES,
        [OpenCLstd_Vstore_half_r] = STORES | OF_HALVES | IS_ROUNDED,
        [OpenCLstd_Vstore_halfn_r] = STORES | OF_HALVES | IS_ROUNDED,
        [OpenCLstd_Vstorea_halfn] = STORES | OF_HALVES | IS_ALIGNED,
        [OpenCLstd_Vstorea_halfn_r] = STORES | OF_HALVES | IS_ALIGNED | IS_ROUNDED,
    };
    unsigned form = function < sizeof forms ? forms[function] : 0;
    if (!form)
        return false;
    bool stores = form & STORES;
    builtin_vector data =
        spirv_vector(self, stores ? spirv_operand(self, FIRST) : spirv_result(self), 1);
    spirv_check_pointer(self, FIRST + stores + 1, stores);
    builtin_vector_access how = {.of_halves = form & OF_HALVES, .is_aligned = form & IS_ALIGNED};
    how.offset = spirv_scalar(self, FIRST + stores);
    how.pointer = spirv_pointer(self, FIRST + stores + 1);
    if (form & IS_ROUNDED)
        how.rounding = 1 + (spirv_word(self, self->op, FIRST + 3) & SpvFPRoundingModeRTN);
    (stores ? builtin_vstore : builtin_vload)(self->ir, how, data);
    return true;
}
