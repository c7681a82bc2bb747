/* Host code is never checked, so LLVM's passes may work out its constants. Each launch is then a
 * call of CONFIGURE with its sizes, and after it a call of the kernel's stub; or a call of LAUNCH
 * with the sizes and the stub. */
#include "worker/front/llvm/host_code.h"

#include "common/base/index_map.h"
#include "common/base/name_table.h"

#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>

#define CONFIGURE "__phasecheck_configure"
#define LAUNCH "__phasecheck_launch"
#define STUB "__device_stub__"
#define INSTANCE "__phasecheck_instance:"

enum { MOST_BLOCKS = 64, LARGEST_CALLEE = 400, DEEPEST_CALLEE = 4 };

/* NOLINTNEXTLINE(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
char *__cxa_demangle(const char *name, char *room, size_t *length, int *status);

static const char *name_of(LLVMValueRef value)
{
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

/* What a kernel and its stub have in common. NULL if memory is out. */
static char *signature(const char *symbol, arena *mem)
{
    char *readable = strncmp(symbol, "_Z", 2) ? NULL : __cxa_demangle(symbol, NULL, NULL, NULL);
    char *text = arena_format(mem, "%s", readable ? readable : symbol);
    free(readable);
    char *mark = text ? strstr(text, STUB) : NULL;
    if (mark)
        memmove(mark, mark + strlen(STUB), strlen(mark + strlen(STUB)) + 1);
    return text;
}

static const char *symbol_of(const kernel_entry *kernel)
{
    return kernel->symbol ? kernel->symbol : kernel->name;
}

static LLVMValueRef callee_of(LLVMValueRef step)
{
    return LLVMIsACallInst(step) || LLVMIsAInvokeInst(step) ? LLVMGetCalledValue(step) : NULL;
}

static LLVMValueRef function_of(LLVMValueRef step)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(step));
}

static bool is_stub(LLVMValueRef function)
{
    return strstr(name_of(function), STUB);
}

/* The function of the program that has this use, if it is not one that clang adds to register. */
static bool is_used_by_program(LLVMValueRef value, unsigned depth)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAInstruction(user)   ? !strstr(name_of(function_of(user)), "_register_globals")
            : LLVMIsAGlobalValue(user) ? strncmp(name_of(user), "llvm.", 5) != 0
                                       : depth > MOST_BLOCKS || is_used_by_program(user, depth + 1))
            return true;
    }
    return false;
}

static void note_variables(program *code, LLVMModuleRef host)
{
    for (size_t i = 0; i < code->objects.count; i++) {
        program_object *object = &code->objects.items[i];
        LLVMValueRef shadow = object->symbol ? LLVMGetNamedGlobal(host, object->symbol) : NULL;
        object->is_named_by_host =
            shadow && !LLVMIsGlobalConstant(shadow) && is_used_by_program(shadow, 0);
    }
}

/* The host's side of a device variable is internal and has no value, but a kernel may set a
 * __managed__ one, so the passes must take nothing for granted of it. */
static void expose_device_variables(LLVMModuleRef host)
{
    for (LLVMValueRef each = LLVMGetFirstGlobal(host); each; each = LLVMGetNextGlobal(each)) {
        LLVMValueRef first = LLVMGetInitializer(each);
        if (first && LLVMIsUndef(first))
            LLVMSetLinkage(each, LLVMWeakAnyLinkage);
    }
}

static size_t length_of(LLVMValueRef function)
{
    size_t length = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            length++;
    return length;
}

typedef struct {
    index_map numbers;
    LIST(LLVMValueRef) items;
    arena *mem;
    bool failed;
} value_set;

static void keep(value_set *kept, LLVMValueRef value)
{
    uint32_t number = index_map_add(&kept->numbers, kept->mem, &value, sizeof(void *));
    kept->failed |= number == NO_INDEX ||
                    (number == kept->items.count && !LIST_ADD(kept->mem, kept->items, value));
}

static void keep_users(value_set *kept, LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (LLVMIsAInstruction(LLVMGetUser(use)))
            keep(kept, function_of(LLVMGetUser(use)));
}

static void keep_small_callees(value_set *kept, LLVMValueRef function)
{
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
             at = LLVMGetNextInstruction(at)) {
            LLVMValueRef callee = callee_of(at);
            if (callee && LLVMIsAFunction(callee) && !is_stub(callee) &&
                length_of(callee) <= LARGEST_CALLEE)
                keep(kept, callee);
        }
}

static void add_attribute(LLVMValueRef function, const char *name)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(function));
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context, kind, 0));
}

/* Most of a module is the standard library, so only the functions that launch are optimised, with
 * the small ones that they call. The others stay as they are, with their uses of any variable. */
static bool choose_functions(LLVMModuleRef host, arena *mem)
{
    value_set kept = {.mem = mem};
    for (LLVMValueRef each = LLVMGetFirstFunction(host); each; each = LLVMGetNextFunction(each))
        if (is_stub(each))
            keep_users(&kept, each);
    for (size_t depth = 0, done = 0; depth < DEEPEST_CALLEE; depth++)
        for (size_t end = kept.items.count; done < end; done++)
            keep_small_callees(&kept, kept.items.items[done]);
    for (LLVMValueRef each = LLVMGetFirstFunction(host); each; each = LLVMGetNextFunction(each)) {
        /* So a stub keeps its arguments, and stays when its launches are found to be dead. */
        if (is_stub(each))
            LLVMSetLinkage(each,
                           LLVMIsDeclaration(each) ? LLVMExternalLinkage : LLVMWeakAnyLinkage);
        if (!LLVMIsDeclaration(each) &&
            (is_stub(each) || index_map_find(&kept.numbers, &each, sizeof(void *)) == NO_INDEX)) {
            add_attribute(each, "noinline");
            add_attribute(each, "optnone");
        }
    }
    return !kept.failed;
}

static bool find_constants(LLVMModuleRef host)
{
    static const char passes[] =
        "function(sroa),globalopt,ipsccp,cgscc(inline,function(sroa,early-cse,"
        "instcombine<no-verify-fixpoint>,sccp,simplifycfg,gvn)),globaldce";
    return LLVMRunPasses(host, passes, NULL, LLVMCreatePassBuilderOptions()) == NULL;
}

static launch_site read_site(LLVMValueRef call)
{
    uint64_t values[7] = {0};
    bool is_constant = false;
    for (unsigned i = 0; i < 7 && LLVMGetNumArgOperands(call) >= 7; i++) {
        is_constant = LLVMIsAConstantInt(LLVMGetOperand(call, i));
        values[i] = is_constant ? LLVMConstIntGetZExtValue(LLVMGetOperand(call, i)) : 0;
    }
    launch_site site = {.has_shared_bytes = is_constant && values[6] <= INT32_MAX};
    site.shared_bytes = site.has_shared_bytes ? (uint32_t)values[6] : 0;
    for (unsigned i = 0; i < 3; i++) {
        site.grid[i] = (uint32_t)values[i];
        site.block[i] = (uint32_t)values[3 + i];
    }
    return site;
}

typedef struct {
    kernel_entry *kernel;
    LLVMValueRef configure;
    arena *mem;
    LLVMBasicBlockRef seen[MOST_BLOCKS];
    size_t seen_count;
    value_set choices; /* the values that may be the kernel, or some other */
    bool failed;
} site_search;

static void add_site(site_search *self, launch_site site)
{
    self->failed |= !LIST_ADD(self->mem, self->kernel->sites, site);
}

static bool is_first_visit(site_search *self, LLVMBasicBlockRef block)
{
    for (size_t i = 0; i < self->seen_count; i++)
        if (self->seen[i] == block)
            return false;
    if (self->seen_count == MOST_BLOCKS) {
        add_site(self, (launch_site){0});
        return false;
    }
    self->seen[self->seen_count++] = block;
    return true;
}

/* A call through a pointer may be of a stub, which returns nothing. */
static bool may_launch(LLVMValueRef step)
{
    LLVMValueRef callee = callee_of(step);
    return callee &&
           (LLVMIsAFunction(callee) ? is_stub(callee)
                                    : LLVMGetTypeKind(LLVMTypeOf(step)) == LLVMVoidTypeKind);
}

static bool ends_search(site_search *self, LLVMValueRef step)
{
    bool configures = self->configure && callee_of(step) == self->configure;
    if (!configures && !may_launch(step))
        return false;
    add_site(self, configures ? read_site(step) : (launch_site){0});
    return true;
}

/* Adds the nearest configuration on each path to `at`, which is not looked at. A stub's arguments
 * lie between the two, and if they launch a kernel too, the nearest is that one's. */
static void add_sites_before(site_search *self, LLVMValueRef at)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(at);
    while ((at = LLVMGetPreviousInstruction(at)))
        if (ends_search(self, at))
            return;
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
    if (!use)
        add_site(self, (launch_site){0});
    for (; use; use = LLVMGetNextUse(use)) {
        LLVMValueRef jump = LLVMGetUser(use);
        if (LLVMIsAInstruction(jump) && is_first_visit(self, LLVMGetInstructionParent(jump)) &&
            !ends_search(self, jump))
            add_sites_before(self, jump);
    }
}

/* These functions of the runtime take a kernel, and do not launch it. */
static bool only_asks_about_kernel(LLVMValueRef user)
{
    static const char *const starts[] = {"cudaOccupancy", "cudaFuncSet", "cudaFuncGet",
                                         "hipOccupancy",  "hipFuncSet",  "hipFuncGet"};
    const char *name = callee_of(user) ? name_of(callee_of(user)) : "";
    if (strncmp(name, "_Z", 2) == 0)
        name += 2 + strspn(name + 2, "L0123456789");
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool is_new_choice(site_search *self, LLVMValueRef choice)
{
    size_t count = self->choices.items.count;
    keep(&self->choices, choice);
    self->failed |= self->choices.failed;
    return self->choices.items.count > count;
}

/* A use that is not followed may lead to a launch of any size. HIP names a kernel by a variable
 * that holds its stub. */
static void add_sites(site_search *self, LLVMValueRef stub, LLVMValueRef named)
{
    for (LLVMUseRef use = LLVMGetFirstUse(named); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        self->seen_count = 0;
        if (LLVMIsAInstruction(user) &&
            (function_of(user) == stub || strstr(name_of(function_of(user)), "_register_globals")))
            continue;
        bool is_choice = LLVMIsAPHINode(user) || LLVMIsASelectInst(user);
        if (is_choice && self->choices.items.count < MOST_BLOCKS) {
            if (is_new_choice(self, user))
                add_sites(self, stub, user);
        } else if (callee_of(user) == named)
            add_sites_before(self, user);
        else if (callee_of(user) && strcmp(name_of(callee_of(user)), LAUNCH) == 0)
            add_site(self, read_site(user));
        else if (named == stub && LLVMIsAGlobalVariable(user) &&
                 strcmp(name_of(user), symbol_of(self->kernel)) == 0)
            add_sites(self, stub, user);
        else if (!LLVMIsAICmpInst(user) && !only_asks_about_kernel(user))
            add_site(self, (launch_site){0});
    }
}

bool host_code_read(kernel_module *module, LLVMModuleRef host, arena *mem, error_info *err)
{
    note_variables(&module->code, host);
    expose_device_variables(host);
    if (!choose_functions(host, mem))
        return error_no_memory(err);
    if (!find_constants(host))
        return error_set(err, ERROR_SYSTEM, NO_POS, "LLVM cannot simplify the host code");
    name_table stubs = {0};
    LIST(LLVMValueRef) listed = {0};
    for (LLVMValueRef each = LLVMGetFirstFunction(host); each; each = LLVMGetNextFunction(each)) {
        const char *key = is_stub(each) ? signature(name_of(each), mem) : "";
        if (!key || (*key && !(name_table_set(&stubs, key, (uint32_t)listed.count, mem) &&
                               LIST_ADD(mem, listed, each))))
            return error_no_memory(err);
    }
    site_search search = {.configure = LLVMGetNamedFunction(host, CONFIGURE), .mem = mem};
    for (size_t i = 0; !search.failed && i < module->kernels.count; i++) {
        search.kernel = &module->kernels.items[i];
        const char *key = signature(symbol_of(search.kernel), mem);
        uint32_t number = key ? name_table_find(&stubs, key) : NO_INDEX;
        search.failed = !key;
        search.choices = (value_set){.mem = mem};
        if (number < listed.count)
            add_sites(&search, listed.items[number], listed.items[number]);
    }
    return !search.failed || error_no_memory(err);
}

bool host_code_name_instances(kernel_module *module, LLVMModuleRef device, arena *mem,
                              error_info *err)
{
    size_t count = module->kernels.count;
    bool *is_renamed = ARENA_NEW(mem, bool, count + 1);
    for (LLVMValueRef each = LLVMGetFirstGlobal(device); each; each = LLVMGetNextGlobal(each)) {
        const char *asked = strstr(name_of(each), INSTANCE);
        LLVMValueRef function = asked ? LLVMGetInitializer(each) : NULL;
        for (size_t i = 0; function && i < count; i++) {
            kernel_entry named = module->kernels.items[i];
            named.symbol = symbol_of(&named);
            named.name = asked + strlen(INSTANCE);
            if (strcmp(named.symbol, name_of(function)) != 0)
                continue;
            if (!is_renamed || (is_renamed[i] && !LIST_ADD(mem, module->kernels, named)))
                return error_no_memory(err);
            if (!is_renamed[i])
                module->kernels.items[i] = named;
            is_renamed[i] = true;
        }
    }
    return true;
}
