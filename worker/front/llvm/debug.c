/* Metadata and attributes, and the places in the source that debug information gives. */
#include "common/base/source.h"
#include "worker/front/llvm/parts.h"

enum { VARIABLE_NAME = 1, VARIABLE_TYPE = 3 };

typedef struct {
    const char *path;
    bool is_library;
    uint16_t number; /* as in an instruction, if `is_numbered` */
    bool is_numbered;
} source_file;

llvm_node llvm_operands_of(lowering *self, LLVMValueRef node)
{
    if (!node || !LLVMIsAMDNode(node))
        return (llvm_node){0};
    unsigned count = LLVMGetMDNodeNumOperands(node);
    llvm_node operands = {READER_NEW(self, LLVMValueRef, count), count};
    LLVMGetMDNodeOperands(node, operands.items);
    return operands;
}

LLVMValueRef llvm_debug_link(lowering *self, LLVMValueRef node, unsigned operand)
{
    llvm_node operands = llvm_operands_of(self, node);
    return operand < operands.count ? operands.items[operand] : NULL;
}

bool llvm_debug_is(LLVMValueRef node, LLVMMetadataKind kind)
{
    return node && LLVMIsAMDNode(node) && LLVMGetMetadataKind(LLVMValueAsMetadata(node)) == kind;
}

/* The C API has no accessor for some fields. Printing a node that no instruction uses is cheap,
 * since LLVM then does not number the whole module. */
bool llvm_debug_says(LLVMValueRef node, const char *text)
{
    if (!node)
        return false;
    char *printed = LLVMPrintValueToString(node);
    bool found = strstr(printed, text) != NULL;
    LLVMDisposeMessage(printed);
    return found;
}

const char *llvm_metadata_text(lowering *self, LLVMValueRef string)
{
    unsigned length = 0;
    const char *text = string ? LLVMGetMDString(string, &length) : NULL;
    return text ? llvm_keep_text(self, text, length) : NULL;
}

static LLVMValueRef as_value(const lowering *self, LLVMMetadataRef node)
{
    return node ? LLVMMetadataAsValue(self->context, node) : NULL;
}

static LLVMMetadataRef attached(const lowering *self, LLVMValueRef global, const char *kind)
{
    unsigned wanted = LLVMGetMDKindIDInContext(self->context, kind, (unsigned)strlen(kind));
    size_t count = 0;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    LLVMMetadataRef found = NULL;
    for (unsigned i = 0; i < count && !found; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == wanted)
            found = LLVMValueMetadataEntriesGetMetadata(entries, i);
    LLVMDisposeValueMetadataEntries(entries);
    return found;
}

llvm_node llvm_attachment(lowering *self, LLVMValueRef function, const char *kind)
{
    return llvm_operands_of(self, as_value(self, attached(self, function, kind)));
}

const char *llvm_text_attribute(lowering *self, LLVMValueRef function, const char *name)
{
    unsigned length = 0;
    LLVMAttributeRef found = LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                                           name, (unsigned)strlen(name));
    const char *text = found ? LLVMGetStringAttributeValue(found, &length) : NULL;
    return found ? llvm_keep_text(self, text, length) : NULL;
}

LLVMAttributeRef llvm_attribute(LLVMValueRef function, unsigned index, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, index,
                                       LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

const llvm_type *llvm_attribute_type(lowering *self, LLVMValueRef function, unsigned parameter,
                                     const char *name)
{
    LLVMAttributeRef found = llvm_attribute(function, parameter + 1, name);
    return found ? llvm_type_of(self, LLVMGetTypeAttributeValue(found)) : NULL;
}

LLVMValueRef llvm_subprogram(lowering *self, LLVMValueRef function)
{
    return as_value(self, LLVMGetSubprogram(function));
}

LLVMValueRef llvm_debug_of_global(lowering *self, LLVMValueRef variable)
{
    LLVMMetadataRef pair = attached(self, variable, "dbg");
    return pair ? as_value(self, LLVMDIGlobalVariableExpressionGetVariable(pair)) : NULL;
}

const char *llvm_debug_variable_name(lowering *self, LLVMValueRef variable)
{
    const char *name = llvm_metadata_text(self, llvm_debug_link(self, variable, VARIABLE_NAME));
    return name && name[0] ? name : NULL;
}

LLVMValueRef llvm_debug_variable_type(lowering *self, LLVMValueRef variable)
{
    return llvm_debug_link(self, variable, VARIABLE_TYPE);
}

static char *path_of(lowering *self, LLVMMetadataRef file)
{
    unsigned length = 0, folder_length = 0;
    const char *name = LLVMDIFileGetFilename(file, &length);
    const char *folder = LLVMDIFileGetDirectory(file, &folder_length);
    bool is_whole = !folder_length || !length || name[0] == '/';
    char *path = ir_allocated(self->ir, arena_format(self->mem, "%.*s%s%.*s",
                                                     is_whole ? 0 : (int)folder_length,
                                                     is_whole ? "" : folder, is_whole ? "" : "/",
                                                     (int)length, length ? name : ""));
    source_normalize_path(path);
    source_make_printable(path);
    return path;
}

void llvm_find_main_file(lowering *self)
{
    self->has_debug_info = LLVMGetNamedMetadataNumOperands(self->request->code, "llvm.dbg.cu") > 0;
    char *path = ir_allocated(self->ir, arena_format(self->mem, "%s", self->request->main_path));
    source_normalize_path(path);
    source_make_printable(path);
    self->main_path = path;
}

static source_file *file_of(lowering *self, LLVMMetadataRef scope)
{
    LLVMMetadataRef node = LLVMDIScopeGetFile(scope);
    source_file *file = READER_RECORD(self, &self->files, source_file, node);
    if (file->path)
        return file;
    file->path = node ? path_of(self, node) : "";
    file->is_numbered = !file->path[0] || strcmp(file->path, self->main_path) == 0;
    file->is_library =
        !file->is_numbered && self->target != TARGET_SPIR &&
        (source_lies_in(file->path, "/builtin/") || source_lies_in(file->path, "/usr/"));
    return file;
}

static uint16_t number_of(lowering *self, source_file *file)
{
    program *code = &self->module->code;
    if (file->is_numbered)
        return file->number;
    if (code->headers.count == UINT16_MAX)
        llvm_fail(self, ERROR_LIMIT, "the module names more than %d source files", UINT16_MAX);
    uint32_t index = index_map_add(&self->paths, self->mem, file->path, strlen(file->path));
    if (index == NO_INDEX)
        ir_allocated(self->ir, NULL);
    if (index == code->headers.count)
        READER_ADD(self, code->headers, file->path);
    file->is_numbered = true;
    return file->number = (uint16_t)(index + 1);
}

/* A function that the compiler writes, such as a class's own assignment, has no code to show. */
bool llvm_is_library(lowering *self, LLVMValueRef function)
{
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    if (llvm_global_of(self, function)->is_kernel)
        return false;
    if (!subprogram)
        return self->has_debug_info;
    return file_of(self, subprogram)->is_library ||
           (self->target != TARGET_SPIR &&
            llvm_debug_says(as_value(self, subprogram), " DIFlagArtificial"));
}

ir_place llvm_function_place(lowering *self, LLVMValueRef function)
{
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    if (!subprogram || file_of(self, subprogram)->is_library)
        return (ir_place){0};
    return (ir_place){.line = LLVMDISubprogramGetLine(subprogram),
                      .file = number_of(self, file_of(self, subprogram))};
}

void llvm_move_to(lowering *self, LLVMMetadataRef location)
{
    for (; location && !self->body.is_library; location = LLVMDILocationGetInlinedAt(location)) {
        source_file *file = file_of(self, LLVMDILocationGetScope(location));
        if (file->is_library)
            continue;
        if (LLVMDILocationGetLine(location))
            self->ir->place = (ir_place){LLVMDILocationGetLine(location),
                                         LLVMDILocationGetColumn(location), number_of(self, file)};
        return;
    }
}
