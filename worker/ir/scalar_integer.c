/* The functions of OpenCL.std on integers and bits. */
#include "worker/ir/scalar_parts.h"

#include <spirv/unified1/OpenCL.std.h>

typedef __int128 wide;
typedef unsigned __int128 unsigned_wide;

static wide least(wide a, wide b)
{
    return a < b ? a : b;
}

static wide greatest(wide a, wide b)
{
    return a > b ? a : b;
}

uint64_t scalar_saturate(wide value, value_type type, bool is_signed)
{
    wide limit = (wide)1 << (number_width(type) - is_signed);
    return (uint64_t)greatest(is_signed ? -limit : 0, least(value, limit - 1));
}

static bool signed_function(const scalar_call *call, uint64_t *result)
{
    wide a = call->a;
    wide b = call->b;
    wide c = call->c;
    unsigned width = number_width(call->operand_type);
    switch (call->function) {
    case OpenCLstd_SAbs:
        return give(result, greatest(a, -a));
    case OpenCLstd_SAbs_diff:
        return give(result, greatest(a - b, b - a));
    case OpenCLstd_SAdd_sat:
        return give(result, scalar_saturate(a + b, call->type, true));
    case OpenCLstd_SSub_sat:
        return give(result, scalar_saturate(a - b, call->type, true));
    case OpenCLstd_SMad_sat:
        return give(result, scalar_saturate(a * b + c, call->type, true));
    case OpenCLstd_SHadd:
        return give(result, (a + b) >> 1);
    case OpenCLstd_SRhadd:
        return give(result, (a + b + 1) >> 1);
    case OpenCLstd_SClamp:
        return give(result, least(greatest(a, b), c));
    case OpenCLstd_SMax:
        return give(result, greatest(a, b));
    case OpenCLstd_SMin:
        return give(result, least(a, b));
    case OpenCLstd_SMul_hi:
        return give(result, a * b >> width);
    case OpenCLstd_SMad_hi:
        return give(result, (a * b >> width) + c);
    case OpenCLstd_SMul24:
    case OpenCLstd_UMul24:
        return give(result, a * b);
    case OpenCLstd_SMad24:
    case OpenCLstd_UMad24:
        return give(result, a * b + c);
    default:
        return false;
    }
}

static bool unsigned_function(const scalar_call *call, uint64_t *result)
{
    uint64_t a = number_unsigned(call->a, call->operand_type);
    uint64_t b = number_unsigned(call->b, call->operand_type);
    uint64_t c = number_unsigned(call->c, call->operand_type);
    unsigned width = number_width(call->operand_type);
    unsigned_wide product = (unsigned_wide)a * b;
    switch (call->function) {
    case OpenCLstd_UAbs:
        return give(result, a);
    case OpenCLstd_UAbs_diff:
        return give(result, a > b ? a - b : b - a);
    case OpenCLstd_UAdd_sat:
        return give(result, scalar_saturate((wide)a + b, call->type, false));
    case OpenCLstd_USub_sat:
        return give(result, a > b ? a - b : 0);
    case OpenCLstd_UMad_sat:
        return give(result, (product + c) >> width ? UINT64_MAX : product + c);
    case OpenCLstd_UHadd:
        return give(result, ((wide)a + b) >> 1);
    case OpenCLstd_URhadd:
        return give(result, ((wide)a + b + 1) >> 1);
    case OpenCLstd_UClamp:
        return give(result, least(greatest(a, b), c));
    case OpenCLstd_UMax:
        return give(result, greatest(a, b));
    case OpenCLstd_UMin:
        return give(result, least(a, b));
    case OpenCLstd_UMul_hi:
        return give(result, product >> width);
    case OpenCLstd_UMad_hi:
        return give(result, (product >> width) + c);
    case OpenCLstd_Clz:
        return give(result, a ? __builtin_clzll(a) - (64 - width) : width);
    case OpenCLstd_Ctz:
        return give(result, a ? (unsigned)__builtin_ctzll(a) : width);
    case OpenCLstd_Popcount:
        return give(result, __builtin_popcountll(a));
    case OpenCLstd_Rotate:
        return give(result, a << (b & (width - 1)) | a >> (-b & (width - 1)));
    case OpenCLstd_U_Upsample:
    case OpenCLstd_S_Upsample:
        return give(result, (unsigned_wide)a << width | b);
    default:
        return false;
    }
}

bool scalar_integer(const scalar_call *call, uint64_t *result)
{
    return signed_function(call, result) || unsigned_function(call, result);
}
