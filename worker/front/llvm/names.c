/* Names as the source has them: from debug information, or else from the module's symbols. */
#include "worker/front/cuda/names.h"
#include "common/base/source.h"
#include "worker/front/llvm/parts.h"

#include <stdlib.h>

/* From the C++ library, whose header for it is C++. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

enum { SCOPE_OPERAND = 1, NAME_OPERAND = 2, MOST_NEEDS = 256 };

static char *copy_text(lowering *self, const char *text, size_t length)
{
    char *copy = ir_allocated(self->ir, arena_string(self->mem, text ? text : "", length));
    source_make_printable(copy);
    return copy;
}

const char *llvm_keep_text(lowering *self, const char *text, size_t length)
{
    return copy_text(self, text, length);
}

const char *llvm_take_message(lowering *self, char *message)
{
    const char *text = copy_text(self, message, strlen(message));
    LLVMDisposeMessage(message);
    return text;
}

const char *llvm_symbol(lowering *self, LLVMValueRef value)
{
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return copy_text(self, name, length);
}

bool llvm_is_called(LLVMValueRef value, const char *prefix)
{
    size_t length = 0;
    return strncmp(LLVMGetValueName2(value, &length), prefix, strlen(prefix)) == 0;
}

const char *llvm_demangled(lowering *self, const char *symbol)
{
    char *made = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    const char *text = made ? copy_text(self, made, strlen(made)) : symbol;
    free(made);
    return text;
}

bool llvm_is_intrinsic(const char *name, const char *stem)
{
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && (name[length] == '.' || !name[length]);
}

void llvm_declare_need(lowering *self, const char *name)
{
    for (size_t i = 0; i < self->module->declared.count; i++)
        if (strcmp(self->module->declared.items[i], name) == 0)
            return;
    if (self->module->declared.count < MOST_NEEDS)
        READER_ADD(self, self->module->declared, name);
}

/* The opening bracket of a demangled function's parameters, or the end of the text. */
static const char *parameters_of(const char *text)
{
    const char *last = strrchr(text, ')');
    int depth = 0;
    for (const char *at = last; at && at > text; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return at;
    }
    return text + strlen(text);
}

static const char *as_typed(lowering *self, const char *name, size_t length)
{
    char *text = copy_text(self, name, length);
    cuda_tidy_name(text);
    return text;
}

static const char *qualified(lowering *self, LLVMValueRef subprogram, const char *name)
{
    LLVMValueRef scope = llvm_debug_link(self, subprogram, SCOPE_OPERAND);
    for (int depth = 0; depth < READER_MAX_DEPTH; depth++) {
        if (!llvm_debug_is(scope, LLVMDINamespaceMetadataKind) &&
            !llvm_debug_is(scope, LLVMDICompositeTypeMetadataKind))
            break;
        const char *outer = llvm_metadata_text(self, llvm_debug_link(self, scope, NAME_OPERAND));
        if (outer && outer[0])
            name = ir_allocated(self->ir, arena_format(self->mem, "%s::%s", outer, name));
        scope = llvm_debug_link(self, scope, SCOPE_OPERAND);
    }
    return name;
}

/* The C++ library cannot demangle all that a newer clang writes. Debug information, for its part,
 * spells an unnamed type with its path. */
const char *llvm_function_name(lowering *self, LLVMValueRef function)
{
    LLVMValueRef subprogram = llvm_subprogram(self, function);
    const char *name = llvm_metadata_text(self, llvm_debug_link(self, subprogram, NAME_OPERAND));
    if (name && name[0] && !strstr(name, "(lambda at ") && !strstr(name, "(unnamed ")) {
        name = qualified(self, subprogram, name);
        return as_typed(self, name, strlen(name));
    }
    const char *symbol = llvm_symbol(self, function);
    name = llvm_demangled(self, symbol);
    if (name == symbol)
        return symbol;
    name += strncmp(name, "void ", strlen("void ")) == 0 ? strlen("void ") : 0;
    return as_typed(self, name, (size_t)(parameters_of(name) - name));
}

/* clang calls an OpenCL kernel's variable `kernel.name`, and the copy of a parameter `name.addr`.
 */
const char *llvm_variable_name(lowering *self, LLVMValueRef variable, LLVMValueRef debug)
{
    const char *name = llvm_debug_variable_name(self, debug);
    if (name)
        return name;
    name = llvm_demangled(self, llvm_symbol(self, variable));
    for (const char *scope; (scope = strstr(name, "::"));)
        name = scope + 2;
    const char *dot = strchr(name, '.');
    if (!name[0])
        return LLVMIsAGlobalVariable(variable) ? "constant" : "temporary";
    if (!dot || dot == name || !dot[1])
        return name;
    if (strcmp(dot, ".addr") == 0 || strncmp(dot, ".coerce", strlen(".coerce")) == 0)
        return copy_text(self, name, (size_t)(dot - name));
    return LLVMIsAGlobalVariable(variable) ? dot + 1 : name;
}

/* For each kernel, whether another has its name. */
static bool *find_namesakes(lowering *self)
{
    size_t count = self->module->kernels.count;
    bool *has_namesake = READER_NEW(self, bool, count);
    size_t *first = READER_NEW(self, size_t, count);
    index_map names = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = self->module->kernels.items[i].name;
        size_t known = names.keys.count;
        uint32_t index = index_map_add(&names, self->mem, name, strlen(name) + 1);
        if (index == NO_INDEX)
            ir_allocated(self->ir, NULL);
        if (index == known)
            first[index] = i;
        else
            has_namesake[i] = has_namesake[first[index]] = true;
    }
    return has_namesake;
}

/* Overloads get their parameters' types. Any that still clash go by their symbols. */
void llvm_tell_overloads_apart(lowering *self)
{
    kernel_entry *kernels = self->module->kernels.items;
    const bool *has_namesake = find_namesakes(self);
    for (size_t i = 0; i < self->module->kernels.count; i++)
        if (has_namesake[i] && kernels[i].symbol)
            kernels[i].name = ir_allocated(
                self->ir, arena_format(self->mem, "%s%s", kernels[i].name,
                                       parameters_of(llvm_demangled(self, kernels[i].symbol))));
    has_namesake = find_namesakes(self);
    for (size_t i = 0; i < self->module->kernels.count; i++)
        if (has_namesake[i] && kernels[i].symbol)
            kernels[i].name = kernels[i].symbol;
}
