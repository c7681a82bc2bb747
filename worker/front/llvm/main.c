/* phasecheck-llvm: reads LLVM IR, and writes bytecode. LLVM is large, and may abort on bad input,
 * so the checker keeps it in this confined program. See toolchain/reader.c for the other end.
 *
 *     phasecheck-llvm-N PATH source|optimized|ir
 *
 * Standard input has the size of the module in four bytes, the module, and perhaps the module of
 * the file's host code. PATH names the input in messages, and but for `ir` in its debug
 * information. */
#include "worker/front/llvm/host_code.h"
#include "worker/front/llvm/llvm.h"
#include "worker/ir/serial/serial.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Like clang's, this program's complaints about its input are "PLACE: error: MESSAGE". */
static _Noreturn void refuse(const char *prefix, const char *message)
{
    fprintf(stderr, "%s%s\n", prefix, message);
    _exit(EXIT_FAILURE);
}

static LLVMModuleRef parse(LLVMContextRef context, const char *name, const char *bytes, size_t size)
{
    LLVMModuleRef code = NULL;
    char *message = NULL;
    /* The parser of text needs a NUL after it, which a copy has. */
    if (LLVMParseIRInContext(context, LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, size, name),
                             &code, &message))
        refuse("", message);
    if (LLVMVerifyModule(code, LLVMReturnStatusAction, &message))
        refuse("error: the module is not valid: ", message);
    return code;
}

int main(int count, char **words)
{
    if (count == 2 && strcmp(words[1], "--version") == 0)
        return puts("phasecheck-llvm " PHASECHECK_VERSION) < 0;
    if (count != 3)
        refuse("", "phasecheck runs this program to read LLVM IR; it is of no use by itself");
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef input = NULL;
    char *message = NULL;
    if (LLVMCreateMemoryBufferWithSTDIN(&input, &message))
        refuse("", message);
    const char *bytes = LLVMGetBufferStart(input);
    size_t size = LLVMGetBufferSize(input), start = sizeof(uint32_t);
    if (size < start || bytes_read_u32(bytes) > size - start)
        refuse("", "the input is cut short");
    size_t end = start + bytes_read_u32(bytes);
    bool is_source = strcmp(words[2], "source") == 0;
    llvm_request request = {parse(context, words[1], bytes + start, end - start),
                            is_source || strcmp(words[2], "optimized") == 0 ? words[1] : NULL,
                            is_source};
    arena *mem = arena_create(NULL);
    kernel_module module;
    error_info failure;
    bool ok =
        mem && llvm_lower(&module, &request, mem, &failure) &&
        host_code_name_instances(&module, request.code, mem, &failure) &&
        (end == size ||
         host_code_read(&module, parse(context, "host", bytes + end, size - end), mem, &failure));
    byte_buffer out = {0};
    if (mem)
        serial_write(&out, &module, ok ? NULL : &failure, mem);
    if (!mem || out.failed)
        refuse("", "out of memory");
    /* Taking LLVM's state apart would only cost time. */
    _exit(fwrite(out.data, 1, out.size, stdout) != out.size || fflush(stdout) != 0);
}
