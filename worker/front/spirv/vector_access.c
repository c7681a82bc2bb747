/* vload, vstore and their forms for halves. */
#include "worker/front/spirv/private.h"

#include <spirv/unified1/OpenCL.std.h>

enum { FIRST = 5 };

typedef struct vector_access {
    void (*lower)(lowering *self, struct vector_access how);
    bool of_halves;
    bool is_aligned; /* so that a 3-vector steps as a 4-vector */
    bool is_rounded;
} vector_access;

static uint32_t start_of(lowering *self, uint32_t offset_word, uint32_t count, value_type stored,
                         vector_access how)
{
    uint64_t stride = how.is_aligned && count == 3 ? 4 : count;
    return ir_offset(self->ir, spirv_pointer(self, offset_word + 1),
                     spirv_scalar(self, offset_word), stride * program_type_size(stored));
}

static void demand_alignment(lowering *self, uint32_t count, value_type stored, vector_access how,
                             uint64_t lane)
{
    uint64_t size = program_type_size(stored);
    spirv_demand_alignment(self, how.is_aligned ? (count == 3 ? 4 : count) * size : size,
                           lane * size);
}

static void lower_load(lowering *self, vector_access how)
{
    spirv_value result = spirv_result(self);
    value_type type = result.type->scalar, stored = how.of_halves ? TYPE_F16 : type;
    spirv_check_pointer(self, FIRST + 1, false);
    uint32_t start = start_of(self, FIRST, result.count, stored, how);
    for (uint64_t i = 0; i < result.count; i++) {
        uint32_t value = spirv_load(self, stored, start, i * program_type_size(stored));
        demand_alignment(self, result.count, stored, how, i);
        result.registers[i] = ir_convert(self->ir, SpvOpFConvert, type, stored, value);
    }
}

static void lower_store(lowering *self, vector_access how)
{
    spirv_value data = spirv_operand(self, FIRST);
    value_type type = data.type->scalar, stored = how.of_halves ? TYPE_F16 : type;
    spirv_check_pointer(self, FIRST + 2, true);
    uint32_t start = start_of(self, FIRST + 1, data.count, stored, how);
    for (uint64_t i = 0; i < data.count; i++) {
        uint32_t value = ir_convert(self->ir, SpvOpFConvert, stored, type, data.registers[i]);
        if (how.is_rounded && stored != type)
            ir_latest(self->ir)->step.update =
                1 + (spirv_word(self, self->op, FIRST + 3) & SpvFPRoundingModeRTN);
        spirv_store(self, stored, start, i * program_type_size(stored), value);
        ir_latest(self->ir)->step.extends_store = i > 0;
        demand_alignment(self, data.count, stored, how, i);
    }
}

bool spirv_lower_vector_access(lowering *self, uint32_t function)
{
    static const vector_access forms[] = {
        [OpenCLstd_Vloadn] = {lower_load},
        [OpenCLstd_Vload_half] = {lower_load, .of_halves = true},
        [OpenCLstd_Vload_halfn] = {lower_load, .of_halves = true},
        [OpenCLstd_Vloada_halfn] = {lower_load, .of_halves = true, .is_aligned = true},
        [OpenCLstd_Vstoren] = {lower_store},
        [OpenCLstd_Vstore_half] = {lower_store, .of_halves = true},
        [OpenCLstd_Vstore_halfn] = {lower_store, .of_halves = true},
        [OpenCLstd_Vstore_half_r] = {lower_store, .of_halves = true, .is_rounded = true},
        [OpenCLstd_Vstore_halfn_r] = {lower_store, .of_halves = true, .is_rounded = true},
        [OpenCLstd_Vstorea_halfn] = {lower_store, .of_halves = true, .is_aligned = true},
        [OpenCLstd_Vstorea_halfn_r] = {lower_store, true, .is_aligned = true, .is_rounded = true},
    };
    if (function >= sizeof forms / sizeof *forms || !forms[function].lower)
        return false;
    forms[function].lower(self, forms[function]);
    return true;
}
