/* LLVM's parser keeps no positions, but it keeps the order of functions and of instructions. */
#include "worker/front/llvm/text_lines.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <stdbool.h>
#include <string.h>

typedef enum { LINE_OTHER, LINE_DEFINE, LINE_INSTRUCTION } line_kind;

typedef struct {
    const char *next;
    const char *start, *end; /* of the current line, without its comment and the space around */
    uint32_t number, first_number; /* a switch is one instruction, from line `first_number` */
    bool in_function, in_switch;
    line_kind kind;
} line_reader;

static bool starts_with(const line_reader *lines, const char *word)
{
    return strncmp(lines->start, word, strlen(word)) == 0;
}

static void classify(line_reader *lines)
{
    lines->kind = LINE_OTHER;
    if (!lines->in_switch)
        lines->first_number = lines->number;
    if (lines->start == lines->end)
        return;
    char last = lines->end[-1];
    if (starts_with(lines, "define ")) {
        lines->kind = LINE_DEFINE;
        lines->in_function = last == '{';
    } else if (!lines->in_function || *lines->start == '}') {
        lines->in_function = !lines->in_function && *lines->start == '{';
    } else if (lines->in_switch || starts_with(lines, "switch ")) {
        lines->in_switch = !memchr(lines->start, ']', (size_t)(lines->end - lines->start));
        lines->kind = lines->in_switch ? LINE_OTHER : LINE_INSTRUCTION;
    } else if (last != ':') {
        lines->kind = LINE_INSTRUCTION;
    }
}

/* Goes to the next line that starts a function or ends an instruction. */
static bool next_marked(line_reader *lines)
{
    while (*lines->next) {
        const char *at = lines->start = lines->end = lines->next + strspn(lines->next, " \t\r");
        for (bool is_quoted = false; *at && *at != '\n' && (is_quoted || *at != ';'); at++) {
            is_quoted ^= *at == '"';
            if (!strchr(" \t\r", *at))
                lines->end = at + 1;
        }
        at += strcspn(at, "\n");
        lines->next = at + (*at == '\n');
        lines->number++;
        classify(lines);
        if (lines->kind != LINE_OTHER)
            return true;
    }
    return false;
}

typedef struct {
    LLVMContextRef context;
    LLVMDIBuilderRef builder;
    LLVMMetadataRef file;
    line_reader lines;
} describer;

#define EACH_INSTRUCTION(op, function)                                                             \
    for (LLVMBasicBlockRef block_ = LLVMGetFirstBasicBlock(function); block_;                      \
         block_ = LLVMGetNextBasicBlock(block_))                                                   \
        for (LLVMValueRef op = LLVMGetFirstInstruction(block_); op;                                \
             (op) = LLVMGetNextInstruction(op))

/* Whether the function that starts at the current line has one instruction to a line. */
static bool agrees(line_reader lines, LLVMValueRef function)
{
    EACH_INSTRUCTION (op, function)
        if (!next_marked(&lines) || lines.kind != LINE_INSTRUCTION)
            return false;
    return !next_marked(&lines) || lines.kind == LINE_DEFINE;
}

/* In a function that is laid out in another way, all instructions get the line of its head. */
static void describe(describer *self, LLVMValueRef function)
{
    size_t length = 0;
    const char *name = LLVMGetValueName2(function, &length);
    uint32_t head = self->lines.first_number;
    LLVMMetadataRef type =
        LLVMDIBuilderCreateSubroutineType(self->builder, self->file, NULL, 0, LLVMDIFlagZero);
    LLVMMetadataRef scope =
        LLVMDIBuilderCreateFunction(self->builder, self->file, name, length, "", 0, self->file,
                                    head, type, false, true, head, LLVMDIFlagZero, false);
    LLVMSetSubprogram(function, scope);
    bool has_lines = agrees(self->lines, function);
    EACH_INSTRUCTION (op, function) {
        uint32_t line = has_lines && next_marked(&self->lines) ? self->lines.first_number : head;
        LLVMInstructionSetDebugLoc(
            op, LLVMDIBuilderCreateDebugLocation(self->context, line, 0, scope, NULL));
    }
}

static bool next_definition(line_reader *lines)
{
    while (next_marked(lines))
        if (lines->kind == LINE_DEFINE)
            return true;
    return false;
}

/* Without this flag, opt would drop the debug information. */
static void state_version(LLVMModuleRef code)
{
    static const char key[] = "Debug Info Version";
    LLVMValueRef version = LLVMConstInt(LLVMInt32TypeInContext(LLVMGetModuleContext(code)),
                                        LLVMDebugMetadataVersion(), false);
    if (!LLVMGetModuleFlag(code, key, strlen(key)))
        LLVMAddModuleFlag(code, LLVMModuleFlagBehaviorWarning, key, strlen(key),
                          LLVMValueAsMetadata(version));
}

void text_lines_add(LLVMModuleRef code, const char *text, const char *path)
{
    if (LLVMGetNamedMetadataNumOperands(code, "llvm.dbg.cu") > 0)
        return;
    describer self = {LLVMGetModuleContext(code), LLVMCreateDIBuilder(code), .lines = {text}};
    self.file = LLVMDIBuilderCreateFile(self.builder, path, strlen(path), "", 0);
    LLVMDIBuilderCreateCompileUnit(self.builder, LLVMDWARFSourceLanguageOpenCL, self.file, "", 0,
                                   false, "", 0, 0, "", 0, LLVMDWARFEmissionFull, 0, false, false,
                                   "", 0, "", 0);
    for (LLVMValueRef function = LLVMGetFirstFunction(code); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && next_definition(&self.lines))
            describe(&self, function);
    LLVMDIBuilderFinalize(self.builder);
    LLVMDisposeDIBuilder(self.builder);
    state_version(code);
}
