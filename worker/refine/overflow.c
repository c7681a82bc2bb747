#include "worker/refine/overflow.h"

#include "worker/ir/builder/rewrite.h"
#include "worker/ir/number.h"
#include "worker/ir/scalar.h"

#include <math.h>
#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

/* Registers after the function's own. The test is left in the first. */
enum { TEST, SPARE, ADDED_REGISTERS };

typedef struct {
    LIST(instruction) code;
    const instruction *guarded;
    uint32_t first_added;
    arena *mem;
    bool failed;
} guard_writer;

static void emit(guard_writer *self, instruction step)
{
    step.line = self->guarded->line;
    step.column = self->guarded->column;
    step.file = self->guarded->file;
    self->failed |= !LIST_ADD(self->mem, self->code, step);
}

static uint32_t constant(guard_writer *self, uint32_t added, int64_t bits)
{
    uint32_t result = self->first_added + added;
    emit(self, (instruction){OP_CONSTANT, .type = TYPE_I64, .result = result, .immediate = bits});
    return result;
}

static uint32_t native(guard_writer *self, uint32_t added, opcode op, uint32_t a, uint32_t b)
{
    uint32_t result = self->first_added + added;
    emit(self, (instruction){op, .type = self->guarded->type, .result = result, .a = a, .b = b});
    return result;
}

static uint32_t apply(guard_writer *self, uint32_t added, int64_t function, uint32_t a, uint32_t b)
{
    const instruction *guarded = self->guarded;
    uint32_t result = self->first_added + added;
    emit(self, (instruction){OP_FUNCTION, .type = guarded->type, .result = result, .a = a, .b = b,
                             .c = a, .immediate = function,
                             .operand_type = guarded->op == OP_FUNCTION ? guarded->operand_type
                                                                        : guarded->type});
    return result;
}

/* A sum has overflowed if saturation changes it, and a product if its high half is more than the
 * sign of its low half. */
static uint32_t test_integers(guard_writer *self)
{
    const instruction *step = self->guarded;
    uint32_t wrapped = native(self, TEST, step->op, step->a, step->b);
    uint32_t exact = step->op == OP_ADD ? OpenCLstd_SAdd_sat : OpenCLstd_SSub_sat;
    if (step->op == OP_MULTIPLY) {
        wrapped = apply(self, TEST, SpvOpShiftRightArithmetic, wrapped,
                        constant(self, SPARE, number_width(step->type) - 1));
        exact = OpenCLstd_SMul_hi;
    }
    return native(self, TEST, OP_NOT_EQUAL, wrapped,
                  apply(self, SPARE, SCALAR_OPENCL + exact, step->a, step->b));
}

static uint32_t test_conversion(guard_writer *self)
{
    const instruction *step = self->guarded;
    bool is_signed = step->immediate == SpvOpConvertFToS;
    double limit = ldexp(1, (int)number_width(step->type) - is_signed);
    uint32_t low =
        apply(self, TEST, is_signed ? SpvOpFUnordLessThan : SpvOpFUnordLessThanEqual, step->a,
              constant(self, TEST, number_bits(is_signed ? -limit : -1, step->operand_type)));
    uint32_t high = apply(self, SPARE, SpvOpFUnordGreaterThanEqual, step->a,
                          constant(self, SPARE, number_bits(limit, step->operand_type)));
    return native(self, TEST, OP_OR, low, high);
}

static bool may_overflow(const instruction *step)
{
    if (step->op == OP_FUNCTION)
        return (step->immediate == SpvOpConvertFToS || step->immediate == SpvOpConvertFToU) &&
               !(step->update & SCALAR_SATURATES);
    return opcode_has(step->op, OPCODE_ARITHMETIC) && step->update == SCALAR_MUST_NOT_WRAP;
}

static void add_trap(guard_writer *self)
{
    uint32_t test = self->guarded->op == OP_FUNCTION ? test_conversion(self) : test_integers(self);
    emit(self,
         (instruction){OP_JUMP_IF_ZERO, .a = test, .immediate = (int64_t)self->code.count + 2});
    emit(self, (instruction){OP_UNREACHABLE});
}

static bool guard_function(program_function *function, arena *mem)
{
    guard_writer self = {.first_added = function->register_count, .mem = mem};
    /* Where each instruction, with its test, starts in the new code. */
    uint32_t *starts = ARENA_NEW(mem, uint32_t, function->length + 1);
    for (uint32_t i = 0; starts && i < function->length; i++) {
        self.guarded = &function->code[i];
        if (may_overflow(self.guarded))
            add_trap(&self);
        emit(&self, *self.guarded);
        starts[i + 1] = (uint32_t)self.code.count;
    }
    if (!starts || self.failed)
        return false;
    for (uint32_t i = 0; i < function->length; i++) {
        instruction *step = &self.code.items[starts[i + 1] - 1];
        if (opcode_jumps(step->op))
            step->immediate = starts[step->immediate];
    }
    function->code = self.code.items;
    function->length = (uint32_t)self.code.count;
    function->register_count += ADDED_REGISTERS;
    return true;
}

static bool guard_functions(void *context, program *copy, arena *mem)
{
    (void)context;
    for (size_t i = 0; i < copy->functions.count; i++)
        if (!guard_function(&copy->functions.items[i], mem))
            return false;
    return true;
}

bool overflow_add_traps(program *code, arena *mem)
{
    return rewrite_program(code, guard_functions, NULL, mem);
}
