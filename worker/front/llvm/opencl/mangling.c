/* The little of the Itanium C++ ABI's mangling that OpenCL's built-in functions use. */
#include "worker/front/llvm/opencl/opencl.h"

#include <ctype.h>
#include <stdlib.h>

/* <source-name> ::= <length> <identifier>. NULL if the text has none. */
static const char *take_name(lowering *self, const char **at)
{
    char *start = NULL;
    size_t length = isdigit((unsigned char)**at) ? strtoul(*at, &start, 10) : 0;
    if (length == 0 || strnlen(start, length) < length)
        return NULL;
    *at = start + length;
    return llvm_keep_text(self, start, length);
}

/* P, K, V and r, and U <source-name> as in U3AS1 and U7_Atomic. */
static void skip_qualifiers(lowering *self, const char **at)
{
    do
        *at += strspn(*at, "PKVr");
    while (opencl_take(at, "U") && take_name(self, at));
}

static bool take_number(const char **at, opencl_parameter *parameter)
{
    enum { UNSIGNED = 0x100 };
    static const opencl_word numbers[] = {
        {"b", TYPE_I8 | UNSIGNED},
        {"c", TYPE_I8},
        {"a", TYPE_I8},
        {"h", TYPE_I8 | UNSIGNED},
        {"s", TYPE_I16},
        {"t", TYPE_I16 | UNSIGNED},
        {"i", TYPE_I32},
        {"j", TYPE_I32 | UNSIGNED},
        {"l", TYPE_I64},
        {"m", TYPE_I64 | UNSIGNED},
        {"x", TYPE_I64},
        {"y", TYPE_I64 | UNSIGNED},
        {"Dh", TYPE_F16},
        {"DF16_", TYPE_F16},
        {"f", TYPE_F32},
        {"d", TYPE_F64},
        {NULL},
    };
    int64_t found = 0;
    if (!opencl_take_word(at, numbers, &found))
        return false;
    parameter->scalar = (value_type)(found & ~UNSIGNED);
    parameter->is_unsigned = found & UNSIGNED;
    return true;
}

/* A substitution in the second parameter can only repeat a part of the first, and all of those
 * have the same components. */
static opencl_parameter take_parameter(lowering *self, const char **at, opencl_parameter previous)
{
    skip_qualifiers(self, at);
    if (opencl_take(at, "S"))
        return previous;
    opencl_parameter parameter = {.count = 1, .name = ""};
    if (opencl_take(at, "Dv")) {
        char *end = NULL;
        parameter.count = (uint32_t)strtoul(*at, &end, 10);
        *at = end + (*end == '_');
    }
    if (take_number(at, &parameter))
        return parameter;
    const char *name = take_name(self, at);
    return (opencl_parameter){.name = name ? name : ""};
}

bool opencl_demangle(lowering *self, const char *symbol, opencl_call *call)
{
    if (!opencl_take(&symbol, "_Z"))
        return false;
    const char *name = take_name(self, &symbol);
    if (!name)
        return false;
    call->name = name;
    opencl_parameter last = {.name = ""};
    for (size_t i = 0; i < OPENCL_KNOWN_PARAMETERS; i++)
        call->parameters[i] = last = take_parameter(self, &symbol, last);
    return true;
}
