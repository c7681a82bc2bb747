/* phasecheck-llvm: reads LLVM IR, and writes bytecode. LLVM is large, and may abort on bad input,
 * so the checker keeps it in this confined program. See toolchain/reader.c for the other end.
 *
 *     phasecheck-llvm-N PATH source|optimized|ir|prepare whole|parts
 *
 * Standard input has the size of the module in four bytes, the module, and perhaps the module of
 * the file's host code. PATH names the input in messages, and in its debug
 * information. Standard output gets each part after its size; or for `prepare`, bitcode for opt. */
#include "worker/front/llvm/host_code.h"
#include "worker/front/llvm/llvm.h"
#include "worker/front/llvm/text_lines.h"
#include "worker/ir/serial/serial.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A search goes over its whole module, so a file's time would grow with the square of its kernels.
 */
enum { KERNELS_IN_A_PART = 500 };

/* Like clang's, this program's complaints about its input are "PLACE: error: MESSAGE". */
static _Noreturn void refuse(const char *prefix, const char *message)
{
    fprintf(stderr, "%s%s\n", prefix, message);
    _exit(EXIT_FAILURE);
}

static bool is_bitcode(const char *bytes)
{
    return strncmp(bytes, "BC", 2) == 0 || strncmp(bytes, "\xde\xc0", 2) == 0;
}

/* LLVM 21 renamed a calling convention of debug information. Every version takes its number. */
static void respell(char *text)
{
    static const char name[] = "cc: DW_CC_LLVM_OpenCLKernel", number[] = "cc: 201";
    for (char *at = text; (at = strstr(at, name)); at++)
        memcpy(memset(at, ' ', sizeof name - 1), number, sizeof number - 1);
}

static LLVMModuleRef parse(LLVMContextRef context, const char *name, const char *bytes, size_t size)
{
    LLVMModuleRef code = NULL;
    char *message = NULL;
    /* The parser of text needs a NUL after it, which a copy has. */
    LLVMMemoryBufferRef copy = LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, size, name);
    if (!is_bitcode(bytes))
        respell((char *)LLVMGetBufferStart(copy));
    if (LLVMParseIRInContext(context, copy, &code, &message))
        refuse("", message);
    if (LLVMVerifyModule(code, LLVMReturnStatusAction, &message))
        refuse("error: the module is not valid: ", message);
    return code;
}

/* At -O0 clang marks each function `optnone`, and no pass would then change it. */
static _Noreturn void write_for_passes(LLVMModuleRef code)
{
    unsigned optnone = LLVMGetEnumAttributeKindForName("optnone", strlen("optnone"));
    unsigned noinline = LLVMGetEnumAttributeKindForName("noinline", strlen("noinline"));
    for (LLVMValueRef each = LLVMGetFirstFunction(code); each; each = LLVMGetNextFunction(each)) {
        if (!LLVMGetEnumAttributeAtIndex(each, LLVMAttributeFunctionIndex, optnone))
            continue;
        LLVMRemoveEnumAttributeAtIndex(each, LLVMAttributeFunctionIndex, optnone);
        LLVMRemoveEnumAttributeAtIndex(each, LLVMAttributeFunctionIndex, noinline);
    }
    _exit(LLVMWriteBitcodeToFD(code, STDOUT_FILENO, true, false) != 0);
}

/* Tells whether another part follows. `host` is the file's host code, or NULL. */
static bool write_part(const llvm_request *request, LLVMModuleRef host)
{
    arena *mem = arena_create(NULL);
    kernel_module module;
    error_info failure;
    bool has_next = false;
    bool ok = mem && llvm_lower(&module, &has_next, request, mem, &failure) &&
              host_code_name_instances(&module, request->code, mem, &failure) &&
              (!host || host_code_read(&module, host, mem, &failure));
    byte_buffer out = {0}, size = {0};
    if (mem)
        serial_write(&out, &module, ok ? NULL : &failure, mem);
    bytes_add_u32(&size, (uint32_t)out.size);
    if (!mem || out.failed || size.failed)
        refuse("", "out of memory");
    fwrite(size.data, 1, size.size, stdout);
    fwrite(out.data, 1, out.size, stdout);
    bytes_free(&size);
    bytes_free(&out);
    arena_destroy(mem);
    return ok && has_next;
}

int main(int count, char **words)
{
    if (count == 2 && strcmp(words[1], "--version") == 0)
        return puts("phasecheck-llvm " PHASECHECK_VERSION) < 0;
    if (count != 4)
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
    const char *mode = words[2];
    bool is_source = strcmp(mode, "source") == 0, prepares = strcmp(mode, "prepare") == 0;
    llvm_request request = {
        parse(context, words[1], bytes + start, end - start), .main_path = words[1],
        .is_as_written = is_source, .drops_assumptions = strcmp(mode, "optimized") == 0,
        .kernels_in_a_part = strcmp(words[3], "parts") == 0 ? KERNELS_IN_A_PART : 0};
    /* Given IR has no host code after it, and LLVM ends the input with a NUL. */
    if ((prepares || strcmp(mode, "ir") == 0) && !is_bitcode(bytes + start))
        text_lines_add(request.code, bytes + start, words[1]);
    if (prepares)
        write_for_passes(request.code);
    LLVMModuleRef host = end < size ? parse(context, "host", bytes + end, size - end) : NULL;
    while (write_part(&request, host))
        request.part++;
    /* Taking LLVM's state apart would only cost time. */
    _exit(fflush(stdout) != 0 || ferror(stdout));
}
