/* Values that a language leaves undefined, and the tests that decide when. */
#include "worker/ir/builder/builder.h"
#include "worker/ir/fault.h"
#include "worker/ir/scalar.h"

#include <spirv/unified1/spirv.h>

uint32_t ir_origin(ir_builder *self, finding_cause cause)
{
    program *code = self->code;
    ir_place place = self->place;
    /* The lanes of a vector, and the operations of one line, share a source. */
    size_t index = code->undefined_sources.count;
    for (size_t i = index;
         i-- > 0 && index - i <= CAUSE_LAST_UNDEFINED - CAUSE_FIRST_UNDEFINED + 1;) {
        undefined_source known = code->undefined_sources.items[i];
        if (known.cause == cause && known.line == place.line && known.file == place.file)
            return ORIGIN_FIRST_SOURCE + (uint32_t)i;
    }
    if (ORIGIN_FIRST_SOURCE + index >= ORIGIN_END) {
        error_set(self->err, ERROR_LIMIT, ir_position(self, place),
                  "the module has too many operations that may be undefined");
        longjmp(*self->escape, 1);
    }
    IR_ADD(self, code->undefined_sources, (undefined_source){cause, place.line, place.file});
    return ORIGIN_FIRST_SOURCE + (uint32_t)index;
}

uint32_t ir_undefined_by(ir_builder *self, value_type type, finding_cause cause)
{
    return ir_compute(
        self,
        (instruction){.op = OP_UNDEFINED, .type = type, .immediate = ir_origin(self, cause) + 1});
}

uint32_t ir_defined_if(ir_builder *self, value_type type, uint32_t value, uint32_t test,
                       finding_cause cause)
{
    int64_t holds = 0;
    if (ir_is_constant(self, test, &holds) && holds)
        return value;
    return ir_compute(self, (instruction){.op = OP_DEFINED_IF,
                                          .type = type,
                                          .a = value,
                                          .b = test,
                                          .origin = ir_origin(self, cause)});
}

uint32_t ir_test(ir_builder *self, int64_t function, value_type type, uint32_t a, uint32_t b)
{
    instruction step = {OP_FUNCTION, .type = TYPE_I8, .operand_type = type, .immediate = function};
    int64_t left = 0;
    int64_t right = 0;
    if (ir_is_constant(self, a, &left) && ir_is_constant(self, b, &right))
        return ir_constant(self, scalar_apply(&step, left, right, 0));
    return ir_apply(self, function, TYPE_I8, type, a, b);
}

uint32_t ir_connect(ir_builder *self, opcode op, uint32_t a, uint32_t b)
{
    int64_t known = 0;
    if (ir_is_constant(self, a, &known))
        return (known != 0) == (op == OP_AND) ? b : a;
    if (ir_is_constant(self, b, &known))
        return (known != 0) == (op == OP_AND) ? a : b;
    return ir_binary(self, op, TYPE_I8, a, b);
}

uint32_t ir_is_below(ir_builder *self, uint32_t a, uint32_t b)
{
    return ir_test(self, SpvOpULessThan, TYPE_I64, a, b);
}

bool ir_is_masked_below(const ir_builder *self, uint32_t reg, uint64_t limit)
{
    enum { MOST_SEARCHED = 64 }; /* enough to pass the other lanes of a vector */
    const ir_body *body = &self->body;
    for (size_t i = body->code.count; i-- > 0 && body->code.count - i <= MOST_SEARCHED;) {
        const instruction *maker = &body->code.items[i].step;
        int64_t bound = 0;
        if (register_range_has(instruction_writes(maker), reg))
            return maker->op == OP_AND &&
                   (ir_is_constant(self, maker->b, &bound) ||
                    ir_is_constant(self, maker->a, &bound)) &&
                   (uint64_t)bound < limit;
    }
    return false;
}
