/* The values of constants. */
#include "worker/front/llvm/parts.h"
#include "worker/ir/short_address.h"

typedef unsigned __int128 wide_bits;

bool llvm_integer_constant(LLVMValueRef value, int64_t *number)
{
    if (!LLVMIsAConstantInt(value) || LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMIntegerTypeKind)
        return false;
    unsigned width = LLVMGetIntTypeWidth(LLVMTypeOf(value));
    if (width > READER_REGISTER_BITS)
        return false;
    *number = width == 1 ? !LLVMIsNull(value) : LLVMConstIntGetSExtValue(value);
    return true;
}

bool llvm_is_pointer_cast(LLVMValueRef value)
{
    LLVMOpcode code = llvm_opcode(value);
    return (code == LLVMBitCast || code == LLVMAddrSpaceCast) &&
           LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind &&
           LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(value, 0))) == LLVMPointerTypeKind;
}

LLVMValueRef llvm_without_casts(LLVMValueRef pointer)
{
    for (int depth = 0; depth < READER_MAX_DEPTH; depth++) {
        if (LLVMIsAGlobalAlias(pointer))
            pointer = LLVMAliasGetAliasee(pointer);
        else if (llvm_is_pointer_cast(pointer))
            pointer = LLVMGetOperand(pointer, 0);
        else
            break;
    }
    return pointer;
}

bool llvm_fixed_offset(lowering *self, LLVMValueRef chain, int64_t *offset)
{
    const llvm_type *type = llvm_type_of(self, LLVMGetGEPSourceElementType(chain));
    uint64_t bytes = 0;
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(chain); i++) {
        int64_t index = 0;
        if (!llvm_integer_constant(LLVMGetOperand(chain, i), &index))
            return false;
        llvm_part part =
            i == 1 ? (llvm_part){type, (uint64_t)index * type->size} : llvm_part_of(type, index);
        bytes += part.offset;
        type = part.type;
    }
    *offset = (int64_t)bytes;
    return true;
}

const char *llvm_string_at(lowering *self, LLVMValueRef pointer)
{
    int64_t offset = 0;
    pointer = llvm_without_casts(pointer);
    if (llvm_opcode(pointer) == LLVMGetElementPtr && llvm_fixed_offset(self, pointer, &offset))
        pointer = llvm_without_casts(LLVMGetOperand(pointer, 0));
    LLVMValueRef content = LLVMIsAGlobalVariable(pointer) ? LLVMGetInitializer(pointer) : NULL;
    if (content && LLVMIsNull(content))
        return "";
    if (!content || !LLVMIsAConstantDataArray(content) || !LLVMIsConstantString(content))
        return NULL;
    size_t length = 0;
    const char *text = LLVMGetAsString(content, &length);
    if ((uint64_t)offset >= length)
        return NULL;
    return llvm_keep_text(self, text + offset, strnlen(text + offset, length - (size_t)offset));
}

/* The C API gives an integer of more than 64 bits only as text: "i128 -5". */
static wide_bits wide_integer(lowering *self, LLVMValueRef constant)
{
    const char *at = strchr(llvm_take_message(self, LLVMPrintValueToString(constant)), ' ') + 1;
    bool is_negative = *at == '-';
    wide_bits bits = 0;
    for (at += is_negative; *at; at++)
        bits = 10 * bits + (unsigned)(*at - '0');
    return is_negative ? -bits : bits;
}

static _Noreturn void refuse(lowering *self, LLVMValueRef constant)
{
    llvm_fail(self, ERROR_UNSUPPORTED, "the constant %.200s is not supported",
              llvm_take_message(self, LLVMPrintValueToString(constant)));
}

static wide_bits scalar_bits(lowering *self, LLVMValueRef constant);

/* As llvm_lower_to_integer does it. */
static uint64_t as_number(lowering *self, LLVMValueRef cast, const llvm_type *type, int64_t pointer)
{
    uint32_t address = 0;
    if (llvm_is_in_window(self, type))
        return (uint64_t)short_address_from_pointer(pointer);
    if (type->size == sizeof(int64_t))
        return (uint64_t)pointer;
    if (!builtin_short_address(pointer, &address))
        refuse(self, cast);
    return address;
}

static uint64_t as_pointer(lowering *self, LLVMValueRef cast, uint64_t address)
{
    const llvm_type *type = llvm_type_of_value(self, cast);
    if (llvm_is_in_window(self, type))
        return (uint64_t)short_address_to_pointer((int64_t)address);
    return type->size == sizeof(int64_t) ? address
                                         : (uint64_t)builtin_long_address((uint32_t)address);
}

static wide_bits expression_bits(lowering *self, LLVMValueRef constant)
{
    LLVMValueRef first = LLVMGetOperand(constant, 0);
    const llvm_type *from = llvm_type_of_value(self, first);
    if (from->count)
        refuse(self, constant);
    wide_bits a = scalar_bits(self, first);
    int64_t offset = 0;
    switch (llvm_opcode(constant)) {
    case LLVMGetElementPtr:
        if (!llvm_fixed_offset(self, constant, &offset))
            refuse(self, constant);
        return (uint64_t)pointer_move((int64_t)a, offset, 1);
    case LLVMPtrToInt:
        return as_number(self, constant, from, (int64_t)a);
    case LLVMIntToPtr:
        return as_pointer(self, constant, (uint64_t)(a & ~(wide_bits)0 >> (128 - from->width)));
    case LLVMBitCast:
    case LLVMAddrSpaceCast:
    case LLVMTrunc:
        return a;
    case LLVMAdd:
        return a + scalar_bits(self, LLVMGetOperand(constant, 1));
    case LLVMSub:
        return a - scalar_bits(self, LLVMGetOperand(constant, 1));
    case LLVMMul:
        return a * scalar_bits(self, LLVMGetOperand(constant, 1));
    case LLVMXor:
        return a ^ scalar_bits(self, LLVMGetOperand(constant, 1));
    default:
        refuse(self, constant);
    }
}

/* The bits above the type's width mean nothing. */
static wide_bits scalar_bits(lowering *self, LLVMValueRef constant)
{
    int64_t number = 0;
    if (LLVMIsAConstantFP(constant))
        constant = LLVMConstBitCast(
            constant,
            LLVMIntTypeInContext(self->context, llvm_type_of_value(self, constant)->width));
    if (llvm_integer_constant(constant, &number) || LLVMIsNull(constant) || LLVMIsUndef(constant))
        return (wide_bits)number;
    if (LLVMIsAConstantInt(constant))
        return wide_integer(self, constant);
    if (LLVMIsAGlobalVariable(constant) || LLVMIsAFunction(constant))
        return (wide_bits)llvm_global_address(self, constant);
    if (!LLVMIsAConstantExpr(constant) && !LLVMIsAGlobalAlias(constant))
        refuse(self, constant);
    llvm_descend(self);
    wide_bits bits = LLVMIsAGlobalAlias(constant) ? scalar_bits(self, LLVMAliasGetAliasee(constant))
                                                  : expression_bits(self, constant);
    self->depth--;
    return bits;
}

static LLVMValueRef part_of(lowering *self, LLVMValueRef constant, uint64_t index)
{
    LLVMValueRef part = LLVMGetAggregateElement(constant, (unsigned)index);
    if (!part)
        refuse(self, constant);
    return part;
}

static uint32_t lane_register(lowering *self, llvm_lane lane, uint64_t bits)
{
    unsigned spare = READER_REGISTER_BITS - lane.width;
    if (lane.scalar == TYPE_POINTER)
        return ir_address(self->ir, (int64_t)bits);
    return ir_constant(self->ir, (int64_t)(bits << spare) >> spare);
}

static void fill_lanes(lowering *self, LLVMValueRef constant, const llvm_type *type,
                       uint32_t *registers)
{
    if (LLVMIsUndef(constant) || !type->lane_count)
        return;
    for (uint64_t i = 0; i < type->count; i++) {
        llvm_part part = llvm_part_of(type, (int64_t)i);
        fill_lanes(self, part_of(self, constant, i), part.type, registers + part.first_lane);
    }
    if (type->count)
        return;
    wide_bits bits = scalar_bits(self, constant);
    if (type->width == 1)
        registers[0] = ir_constant(self->ir, (int64_t)(bits & 1));
    for (uint64_t i = 0; type->width > 1 && i < type->lane_count; i++)
        registers[i] =
            lane_register(self, type->lanes[i], (uint64_t)(bits >> i * READER_REGISTER_BITS));
}

llvm_value llvm_constant_value(lowering *self, LLVMValueRef constant)
{
    llvm_value value = llvm_blank(self, llvm_type_of_value(self, constant));
    fill_lanes(self, constant, value.type, value.registers);
    return value;
}

static void write_scalar(lowering *self, LLVMValueRef constant, const llvm_type *type,
                         uint8_t *bytes)
{
    wide_bits bits = scalar_bits(self, constant);
    uint32_t address = 0;
    if (type->scalar != TYPE_POINTER || type->size == sizeof(int64_t))
        memcpy(bytes, &bits, type->size < sizeof bits ? type->size : sizeof bits);
    else if (builtin_short_address((int64_t)bits, &address))
        memcpy(bytes, &address, sizeof address);
    else
        refuse(self, constant);
}

static void write_constant(lowering *self, LLVMValueRef constant, const llvm_type *type,
                           uint8_t *bytes)
{
    if (LLVMIsNull(constant) || LLVMIsUndef(constant) || !type->size)
        return;
    if (type->is_bit_packed)
        refuse(self, constant);
    if (!type->count)
        write_scalar(self, constant, type, bytes);
    for (uint64_t i = 0; i < type->count; i++) {
        llvm_part part = llvm_part_of(type, (int64_t)i);
        write_constant(self, part_of(self, constant, i), part.type, bytes + part.offset);
    }
}

uint8_t *llvm_constant_bytes(lowering *self, LLVMValueRef constant)
{
    const llvm_type *type = llvm_type_of_value(self, constant);
    uint8_t *bytes = READER_NEW(self, uint8_t, type->size);
    write_constant(self, constant, type, bytes);
    return bytes;
}
