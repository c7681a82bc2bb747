/* `mov` and `cvt`. */
#include "worker/front/ptx/private.h"

enum { MOST_LANES = 8 };

static uint32_t lane_count(const ptx_argument *argument)
{
    return argument->kind == ARGUMENT_VECTOR ? argument->index : 1;
}

/* It may also pack a vector into a scalar, or unpack one. All is read before anything is written.
 */
static void lower_move(ptx_reader *self)
{
    const ptx_type *type = ptx_type_at(self, 0);
    ptx_expect_operands(self, 2, 2);
    const ptx_argument *target = ptx_operand_at(self, 0), *source = ptx_operand_at(self, 1);
    uint32_t bits = type->bits * self->statement->mnemonic->lanes;
    uint32_t ins = lane_count(source), outs = lane_count(target);
    if (ins == 1 && outs == 1 && bits == type->bits) {
        ptx_write(self, target, type, ptx_read(self, source, type));
        return;
    }
    for (int side = 0; side < 2; side++) {
        uint32_t count = side ? outs : ins;
        if (!count || count > MOST_LANES || count & (count - 1) || bits / count < 8 ||
            bits / count > 64)
            ptx_malformed(self, "its vector does not fit its type");
    }
    const ptx_type *in = ptx_bits_type(bits / ins), *out = ptx_bits_type(bits / outs);
    uint32_t values[MOST_LANES], results[MOST_LANES];
    for (uint32_t i = 0; i < ins; i++)
        values[i] = ir_binary(self->ir, OP_MOVE, in->held,
                              ptx_read(self, &ptx_lanes(self, source, ins)[i], in), 0);
    for (uint32_t i = 0; i < outs; i++)
        results[i] = ins >= outs ? ptx_pack(self, out->held, &values[i * ins / outs], ins / outs)
                                 : ptx_extract(self, in->held, values[i * ins / outs], out->held,
                                               i * out->bits % in->bits);
    for (uint32_t i = 0; i < outs; i++)
        ptx_write(self, &ptx_lanes(self, target, outs)[i], out, results[i]);
}

typedef struct {
    const ptx_type *to, *from;
    int rounding;     /* a number_rounding, or -1 */
    bool to_integral; /* `.rni` and the like */
    bool ties_away, flushes, saturates, is_relu, stays_finite;
} conversion;

static uint32_t convert(ptx_reader *self, SpvOp function, value_type to, value_type from,
                        uint32_t a, unsigned how)
{
    return ptx_compute(self, (instruction){.update = (uint8_t)how,
                                           .type = to,
                                           .operand_type = from,
                                           .a = a,
                                           .b = a,
                                           .c = a,
                                           .immediate = function});
}

static bool is_integer(const ptx_type *type)
{
    return type->kind >= KIND_BITS && type->kind <= KIND_SIGNED;
}

static uint32_t between_integers(ptx_reader *self, const conversion *how, uint32_t a)
{
    bool from_signed = how->from->kind == KIND_SIGNED, to_signed = how->to->kind == KIND_SIGNED;
    if (!how->saturates)
        return ptx_resize(self, how->to->held, how->from->held, from_signed, a);
    SpvOp function = from_signed ? (to_signed ? SpvOpSConvert : SpvOpSatConvertSToU)
                                 : (to_signed ? SpvOpSatConvertUToS : SpvOpUConvert);
    return convert(self, function, how->to->held, how->from->held, a, SCALAR_SATURATES);
}

/* A NaN gives 0, except that it gives the top bit where either type has 64 bits. */
static uint32_t to_integer(ptx_reader *self, const conversion *how, value_type type, uint32_t a)
{
    value_type to = how->to->held;
    if (!how->to_integral)
        ptx_malformed(self, "it needs `.rni`, `.rzi`, `.rmi` or `.rpi`");
    SpvOp function = how->to->kind == KIND_SIGNED ? SpvOpConvertFToS : SpvOpConvertFToU;
    uint32_t result = convert(self, function, to, type, a, SCALAR_SATURATES | (how->rounding + 1));
    if (to != TYPE_I64 && type != TYPE_F64)
        return result;
    return ptx_select(self, to, ir_test(self->ir, SpvOpIsNan, type, a, a),
                      ptx_number(self, to, (int64_t)(1ULL << (how->to->bits - 1))), result);
}

static uint32_t clamp_size(ptx_reader *self, value_type type, uint32_t a, double largest)
{
    uint32_t most = ptx_real(self, type, largest);
    uint32_t is_over = ir_test(self->ir, SpvOpFOrdGreaterThan, type,
                               ptx_apply(self, OPENCL(Fabs), type, a, a), most);
    return ptx_select(self, type, is_over, ptx_apply(self, OPENCL(Copysign), type, most, a), a);
}

static bool is_e4m3(const ptx_type *type)
{
    return type->name[1] == '4';
}

/* An e5m2 is the high byte of a half. An e4m3, less its sign and moved up by 7 bits, is a half that
 * is 256 times too small. */
static uint32_t from_byte_float(ptx_reader *self, const ptx_type *type, uint32_t byte)
{
    uint32_t high = ptx_pack(self, TYPE_I16, (uint32_t[]){ir_constant(self->ir, 0), byte}, 2);
    if (!is_e4m3(type))
        return high;
    uint32_t size = ptx_binary_with(self, OP_AND, TYPE_I16, high, 0x7f00);
    uint32_t scaled = ptx_apply(self, SpvOpFMul, TYPE_F16,
                                ptx_apply_with(self, SpvOpShiftRightLogical, TYPE_I16, size, 1),
                                ptx_real(self, TYPE_F16, 256));
    return ptx_select(self, TYPE_F16, ptx_binary_with(self, OP_EQUAL, TYPE_I16, size, 0x7f00),
                      ir_constant(self->ir, 0x7fff),
                      ptx_apply(self, OPENCL(Copysign), TYPE_F16, scaled, high));
}

/* Adding and subtracting a power of two rounds away the bits that the byte has no room for. */
static uint32_t to_byte_float(ptx_reader *self, const ptx_type *type, uint32_t single)
{
    bool is_fine = is_e4m3(type);
    uint32_t size = ptx_apply(self, OPENCL(Fabs), TYPE_F32, single, single);
    size = clamp_size(self, TYPE_F32, size, is_fine ? 448 : 57344);
    uint32_t power = ptx_apply(self, OPENCL(Fmax), TYPE_F32,
                               ptx_binary_with(self, OP_AND, TYPE_I32, size, 0x7f800000),
                               ptx_real(self, TYPE_F32, is_fine ? 0x1p-6 : 0x1p-14));
    power = ptx_apply(self, SpvOpFMul, TYPE_F32, power,
                      ptx_real(self, TYPE_F32, is_fine ? 0x1p20 : 0x1p21));
    size = ptx_apply(self, SpvOpFSub, TYPE_F32, ptx_apply(self, SpvOpFAdd, TYPE_F32, size, power),
                     power);
    size =
        ptx_apply(self, SpvOpFMul, TYPE_F32, size, ptx_real(self, TYPE_F32, is_fine ? 0x1p-8 : 1));
    uint32_t half = convert(self, SpvOpFConvert, TYPE_F16, TYPE_F32, size, 0);
    uint32_t sign = ptx_binary_with(self, OP_AND, TYPE_I8,
                                    ptx_extract(self, TYPE_I32, single, TYPE_I8, 24), 0x80);
    uint32_t byte = ptx_binary(self, OP_OR, TYPE_I8, sign,
                               ptx_extract(self, TYPE_I16, half, TYPE_I8, is_fine ? 7 : 8));
    return ptx_select(self, TYPE_I8, ir_test(self->ir, SpvOpIsNan, TYPE_F32, single, single),
                      ir_constant(self->ir, 0x7f), byte);
}

static uint32_t to_tf32(ptx_reader *self, const conversion *how, uint32_t single)
{
    enum { DROPPED_BITS = 13 };
    single = how->stays_finite ? clamp_size(self, TYPE_F32, single, 0x1.ffcp127) : single;
    if (how->ties_away)
        single =
            ptx_select(self, TYPE_I32, ir_test(self->ir, SpvOpIsFinite, TYPE_F32, single, single),
                       ptx_binary_with(self, OP_OR, TYPE_I32, single, 1), single);
    single = ptx_round_low_bits(self, single, DROPPED_BITS, how->rounding < 0 ? 0 : how->rounding);
    return ptx_binary_with(self, OP_AND, TYPE_I32, single, -(1 << DROPPED_BITS));
}

/* From a float of `type`, or with `function` from an integer, to one lane of a float type. */
static uint32_t to_real(ptx_reader *self, const conversion *how, SpvOp function, value_type type,
                        uint32_t a)
{
    static const int64_t integral[] = {OPENCL(Rint), OPENCL(Trunc), OPENCL(Ceil), OPENCL(Floor)};
    const ptx_type *to = how->to;
    number_rounding mode = how->rounding < 0 || how->to_integral ? 0 : how->rounding;
    value_type working = to->kind == KIND_OTHER_FLOAT ? TYPE_F32 : ptx_working_type(to);
    if (how->to_integral && function == SpvOpFConvert)
        a = ptx_apply(self, integral[how->rounding], type, a, a);
    if (type != working)
        a = convert(self, function, working, type, a, mode ? mode + 1 : 0);
    if (how->flushes && to->held == TYPE_F32)
        a = ptx_flush(self, TYPE_F32, a);
    a = ptx_clamp_real(self, working, a, how->saturates, how->is_relu);
    if (to->kind == KIND_OTHER_FLOAT)
        return to->bits == 32 ? to_tf32(self, how, a) : to_byte_float(self, to, a);
    if (how->stays_finite)
        a = clamp_size(self, working, a, to->kind == KIND_BFLOAT ? 0x1.fep127 : 65504);
    return to->kind == KIND_BFLOAT ? ptx_to_bfloat(self, a, mode) : a;
}

static uint32_t convert_lane(ptx_reader *self, const conversion *how, uint32_t a, uint32_t lane)
{
    const ptx_type *from = how->from;
    if (is_integer(from))
        return is_integer(how->to)
                   ? between_integers(self, how, a)
                   : to_real(self, how,
                             from->kind == KIND_SIGNED ? SpvOpConvertSToF : SpvOpConvertUToF,
                             from->held, a);
    bool is_byte = from->bits / from->lanes == 8;
    value_type type = is_byte ? TYPE_F16 : ptx_working_type(from);
    a = is_byte ? from_byte_float(self, from, ptx_extract(self, from->held, a, TYPE_I8, 8 * lane))
                : ptx_real_lane(self, from, a, lane);
    if (how->flushes && from->held == TYPE_F32)
        a = ptx_flush(self, TYPE_F32, a);
    return is_integer(how->to) ? to_integer(self, how, type, a)
                               : to_real(self, how, SpvOpFConvert, type, a);
}

/* cvt.pack: two saturated integers, above which come the low bits of a third operand. */
static void lower_pack(ptx_reader *self)
{
    const ptx_mnemonic *mnemonic = self->statement->mnemonic;
    if (!ptx_take(self, "sat") || mnemonic->type_count < 2 || mnemonic->types[0]->bits > 16)
        ptx_unsupported(self);
    const ptx_type *part = mnemonic->types[0];
    int64_t count = 1LL << part->bits, least = part->kind == KIND_SIGNED ? -count / 2 : 0;
    ptx_expect_operands(self, part->bits < 16 ? 4 : 3, part->bits < 16 ? 4 : 3);
    uint32_t packed = part->bits < 16 ? ptx_get_word(self, 3) : ir_constant(self->ir, 0);
    for (uint32_t i = 1; i <= 2; i++) {
        uint32_t value = ptx_apply_with(self, OPENCL(SMax), TYPE_I32, ptx_get_word(self, i), least);
        value = ptx_apply_with(self, OPENCL(SMin), TYPE_I32, value, least + count - 1);
        packed = ptx_binary_with(self, OP_MULTIPLY, TYPE_I32, packed, count);
        packed = ptx_binary(self, OP_OR, TYPE_I32, packed,
                            ptx_binary_with(self, OP_AND, TYPE_I32, value, count - 1));
    }
    ptx_give(self, ptx_bits_type(32), packed);
}

/* Of two operands that become a pair, the first is its high lane. */
static void lower_convert(ptx_reader *self)
{
    if (ptx_take(self, "pack")) {
        lower_pack(self);
        return;
    }
    conversion how = {ptx_type_at(self, 0), ptx_type_at(self, 1)};
    how.rounding = ptx_take_one(self, "rni rzi rpi rmi");
    how.to_integral = how.rounding >= 0;
    how.rounding = how.to_integral ? how.rounding : ptx_take_one(self, "rn rz rp rm");
    how.ties_away = how.to == ptx_type_named("tf32") && ptx_take(self, "rna");
    how.flushes = ptx_take(self, "ftz");
    how.saturates = ptx_take(self, "sat");
    how.is_relu = ptx_take(self, "relu");
    how.stays_finite = ptx_take(self, "satfinite");
    if (how.to->kind == KIND_PREDICATE || how.from->kind == KIND_PREDICATE ||
        how.from->lanes > how.to->lanes ||
        (how.to->lanes > 1 && (is_integer(how.to) || is_integer(how.from))))
        ptx_unsupported(self);
    uint32_t inputs = how.to->lanes / how.from->lanes, results[2];
    ptx_expect_operands(self, inputs + 1, inputs + 1);
    for (uint32_t lane = 0; lane < how.to->lanes; lane++)
        results[lane] =
            convert_lane(self, &how, ptx_get(self, inputs == 2 ? 2 - lane : 1, how.from),
                         inputs == 2 ? 0 : lane);
    ptx_give(self, how.to, ptx_pack(self, how.to->held, results, how.to->lanes));
}

const ptx_rule ptx_conversion_rules[] = {
    {"mov", lower_move, true},
    {"cvt", lower_convert, true},
    {NULL},
};
