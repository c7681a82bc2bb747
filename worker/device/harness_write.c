/* Writes a harness as OpenCL C. */
#include "worker/device/harness.h"
#include "worker/translate/writer.h"

#include <inttypes.h>

typedef struct {
    writer to;
    const harness *plan;
    const program *code;
} kernel_writer;

#define SAY(self, ...) bytes_add_format(&(self)->to.out, __VA_ARGS__)
#define TEXT(self, ...) writer_text(&(self)->to, __VA_ARGS__)

static const char *value(kernel_writer *self, row_value given)
{
    return given.reg == NO_INDEX ? TEXT(self, "(int)(%" PRId64 "L)", given.constant)
                                 : TEXT(self, "r%u", given.reg);
}

static bool is_local(const kernel_writer *self, litmus_ast_place place)
{
    return self->plan->owner_of[place.object] != NO_INDEX;
}

/* An index out of bounds abandons the instance, and is replaced so that no other is touched. */
static const char *cell(kernel_writer *self, litmus_ast_place place)
{
    const program_object *object = &self->code->objects.items[place.object];
    const char *index = value(self, place.index);
    return TEXT(self, "%s(%u + ((uint)%s < %uu ? %s : (abandoned = 1, 0)))",
                is_local(self, place) ? "LOCAL" : "GLOBAL", object->first_location, index,
                object->element_count, index);
}

static const char *scope_of(const litmus_ast_line *line, bool is_ptx)
{
    if (line->step.scope > SCOPE_WORK_GROUP)
        return is_ptx ? "gpu" : "memory_scope_device";
    return is_ptx ? "cta" : "memory_scope_work_group";
}

static const char *flags_of(unsigned regions)
{
    static const char *const flags[] = {"0", "CLK_GLOBAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE",
                                        "CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE"};
    return flags[regions];
}

/* Each of these three leaves in `old` what the access read, and takes `operand` and `expected`. */
static void write_explicit(kernel_writer *self, const litmus_ast_line *line)
{
    const instruction *step = &line->step;
    const char *place =
        TEXT(self, "(volatile %s atomic_int *)&%s",
             is_local(self, line->place) ? "local" : "global", cell(self, line->place));
    const char *order = program_order_name(writer_order(step));
    if (step->op == OP_COMPARE_EXCHANGE)
        SAY(self,
            "old = expected; atomic_compare_exchange_strong_explicit(%s, &old, operand, "
            "memory_order_%s, memory_order_%s",
            place, order,
            program_order_name(writer_order(&(instruction){OP_LOAD, .order = step->order})));
    else if (step->op == OP_LOAD)
        SAY(self, "old = atomic_load_explicit(%s, memory_order_%s", place, order);
    else
        SAY(self, "%satomic_%s_explicit(%s, operand, memory_order_%s",
            step->op == OP_STORE ? "" : "old = ", writer_atomic_name(&self->to, step), place,
            order);
    SAY(self, ", %s);\n", scope_of(line, false));
}

static void write_legacy(kernel_writer *self, const litmus_ast_line *line)
{
    opcode op = line->step.op;
    bool computes = op == OP_UPDATE && line->step.update != OP_MOVE;
    const char *name = computes                    ? writer_operation(line->step.update)
                       : op == OP_LOAD             ? "or"
                       : op == OP_COMPARE_EXCHANGE ? "cmpxchg"
                                                   : "xchg";
    SAY(self, "old = atomic_%s(&%s, %soperand);\n", name, cell(self, line->place),
        op == OP_COMPARE_EXCHANGE ? "expected, " : "");
}

static void write_ptx(kernel_writer *self, const litmus_ast_line *line)
{
    const instruction *step = &line->step;
    memory_ordering order = writer_order(step);
    const char *scope = scope_of(line, true);
    if (order == ORDER_SEQ_CST) {
        SAY(self, "__asm__ volatile(\"fence.sc.%s;\" ::: \"memory\");\n", scope);
        order = writer_order(&(instruction){step->op, .order = ORDER_ACQ_REL});
    }
    const char *how = TEXT(self, "%s.%s.%s", program_order_name(order), scope,
                           is_local(self, line->place) ? "shared" : "global");
    bool adds = step->update == OP_ADD || step->update == OP_SUBTRACT;
    const char *text =
        step->op == OP_LOAD               ? TEXT(self, "ld.%s.b32 %%0, [%%1];", how)
        : step->op == OP_STORE            ? TEXT(self, "st.%s.b32 [%%1], %%2;", how)
        : step->op == OP_COMPARE_EXCHANGE ? TEXT(self, "atom.%s.cas.b32 %%0, [%%1], %%3, %%2;", how)
        : adds                            ? TEXT(self, "atom.%s.add.s32 %%0, [%%1], %%2;", how)
               : TEXT(self, "atom.%s.%s.b32 %%0, [%%1], %%2;", how, writer_operation(step->update));
    SAY(self,
        "__asm__ volatile(\"%s\" : \"=r\"(old) : \"l\"((ulong)&%s), \"r\"(%soperand), "
        "\"r\"(expected) : \"memory\");\n",
        text, cell(self, line->place),
        step->op == OP_UPDATE && step->update == OP_SUBTRACT ? "-" : "");
}

static void write_access(kernel_writer *self, const litmus_ast_line *line)
{
    static void (*const writers[])(kernel_writer *,
                                   const litmus_ast_line *) = {[ATOMICS_EXPLICIT] = write_explicit,
                                                               [ATOMICS_PTX] = write_ptx,
                                                               [ATOMICS_LEGACY] = write_legacy};
    bool exchanges = line->step.op == OP_COMPARE_EXCHANGE;
    SAY(self, "{ int old = 0, operand = %s, expected = %s;\n", value(self, line->values[exchanges]),
        exchanges ? cell(self, line->expected) : "0");
    if (line->step.order)
        writers[self->plan->atomics](self, line);
    else
        SAY(self, line->step.op == OP_LOAD ? "old = %s;\n" : "%s = operand;\n",
            cell(self, line->place));
    if (exchanges)
        SAY(self, "if (old != expected) %s = old;\n", cell(self, line->expected));
    if (line->result != NO_INDEX)
        SAY(self, "r%u = old%s;\n", line->result, exchanges ? " == expected" : "");
    SAY(self, "}\n");
}

static void write_fence(kernel_writer *self, const litmus_ast_line *line)
{
    if (line->step.order == ORDER_RELAXED || !line->step.regions)
        return;
    if (self->plan->atomics == ATOMICS_PTX)
        SAY(self, "__asm__ volatile(\"fence.%s.%s;\" ::: \"memory\");\n",
            line->step.order == ORDER_SEQ_CST ? "sc" : "acq_rel", scope_of(line, true));
    else
        SAY(self, "atomic_work_item_fence(%s, memory_order_%s, %s);\n",
            flags_of(line->step.regions), program_order_name(line->step.order),
            scope_of(line, false));
}

static void write_line(kernel_writer *self, const litmus_ast_line *line)
{
    const char *first = value(self, line->values[0]), *second = value(self, line->values[1]);
    opcode op = line->step.op;
    if (line->kind == LINE_SET && op == OP_MOVE)
        SAY(self, "r%u = %s;\n", line->result, first);
    else if (line->kind == LINE_SET) /* a test's integers never wrap */
        SAY(self, "{ long wide = (long)%s %s %s; r%u = wide; abandoned |= wide != (int)wide; }\n",
            first, opcode_table[op].sign, second, line->result);
    else if (line->kind == LINE_ACCESS)
        write_access(self, line);
    else if (line->kind == LINE_FENCE)
        write_fence(self, line);
    else if (line->kind == LINE_IF)
        SAY(self, "if (%s %s %s) {\n", first, opcode_table[op].sign, second);
    else if (line->kind == LINE_WHILE)
        SAY(self, "if (!(%s %s %s)) break;\nif (++turns > MOST_TURNS) { abandoned = 1; break; }\n",
            first, opcode_table[op].sign, second);
    else
        SAY(self, line->kind == LINE_ELSE   ? "} else {\n"
                  : line->kind == LINE_LOOP ? "for (;;) {\n"
                                            : "}\n");
}

/* Writes a thread's code between two barriers, and returns the regions of the second. */
static unsigned write_phase(kernel_writer *self, uint32_t thread, uint32_t phase)
{
    const litmus_ast_thread *own = &self->plan->ast->threads[thread];
    uint32_t passed = 0;
    unsigned regions = 0;
    SAY(self, "if (thread == %u) {\n", thread);
    for (size_t i = 0; i < own->lines.count && passed <= phase; i++) {
        const litmus_ast_line *line = &own->lines.items[i];
        if (line->kind == LINE_BARRIER)
            regions = passed++ == phase ? line->step.regions : 0;
        else if (passed == phase)
            write_line(self, line);
    }
    SAY(self, "}\n");
    return regions;
}

/* The first thread of a group copies its local locations from and to global memory. */
static void write_local_copies(kernel_writer *self, const char *format)
{
    SAY(self, "barrier(CLK_LOCAL_MEM_FENCE);\n");
    for (uint32_t t = 0; t < self->code->threads.count; t++) {
        for (uint32_t i = 0; self->plan->rank_of[t] == 0 && i < self->code->objects.count; i++) {
            const program_object *object = &self->code->objects.items[i];
            if (self->plan->owner_of[i] == self->plan->group_of[t])
                SAY(self, "if (thread == %u) for (int i = %u; i < %u; i++) %s;\n", t,
                    object->first_location, object->first_location + object->element_count, format);
        }
    }
    SAY(self, "barrier(CLK_LOCAL_MEM_FENCE);\n");
}

/* The groups of an instance wait a little for each other, so that its threads overlap. */
static void write_start(kernel_writer *self)
{
    SAY(self, "if (0");
    for (uint32_t t = 0; self->plan->group_count > 1 && t < self->code->threads.count; t++)
        if (self->plan->rank_of[t] == 0)
            SAY(self, " || thread == %u", t);
    SAY(self,
        ") {\natomic_inc(&record[%d]);\n"
        "for (int i = 0; i < 400 && ((volatile global int *)record)[%d] < %u; i++) {}\n}\n"
        "for (int i = 0; i < (thread < 0 ? 8 * stress : stress); i++)\n"
        "scratch[((round + i) * 7 + stride) * 16 %% %d] = i & 1 ? i : scratch[i * 16 %% %d];\n",
        RECORD_GATE, RECORD_GATE, self->plan->group_count, HARNESS_SCRATCH_INTS,
        HARNESS_SCRATCH_INTS);
}

static void write_kernel(kernel_writer *self)
{
    const final_condition *asked = &self->plan->ast->test->asked;
    size_t threads = self->code->threads.count;
    bool has_local = false;
    uint32_t registers = 0;
    for (size_t i = 0; i < self->code->objects.count; i++)
        has_local |= self->plan->owner_of[i] != NO_INDEX;
    for (size_t t = 0; t < threads; t++)
        if (self->plan->ast->threads[t].register_count > registers)
            registers = self->plan->ast->threads[t].register_count;
    SAY(self,
        "#define GLOBAL(l) memory[((l) * per_round * rounds + instance) * stride]\n"
        "#define LOCAL(l) tile[(l) * %u + role / %zu %% %u]\n#define MOST_TURNS 2000\n"
        "kernel void litmus(global int *memory, global const int *roles, global int *records,\n"
        "volatile global int *scratch, int per_round, int rounds, int stride, int stress) {\n"
        "local int tile[%u];\n"
        "const int role = roles[get_global_id(0)], thread = role < 0 ? -1 : role %% %zu;\n"
        "for (int round = 0; round < rounds; round++) {\n"
        "const int instance = round * per_round + max(role, 0) / %zu;\n"
        "global int *record = records + instance * %zu;\nint abandoned = 0, turns = 0;\n",
        self->plan->lanes, threads, self->plan->lanes,
        has_local ? self->code->location_count * self->plan->lanes : 1, threads, threads,
        RECORD_TERMS + asked->term_count);
    for (uint32_t i = 0; i < registers; i++)
        SAY(self, "int r%u = 0;\n", i);
    if (has_local)
        write_local_copies(self, "LOCAL(i) = GLOBAL(i)");
    else
        SAY(self, "barrier(CLK_LOCAL_MEM_FENCE);\n");
    write_start(self);
    for (uint32_t phase = 0; phase < self->plan->phase_count; phase++) {
        unsigned regions = 0;
        for (uint32_t t = 0; t < threads; t++)
            regions |= write_phase(self, t, phase);
        if (phase + 1 < self->plan->phase_count)
            SAY(self, "barrier(%s);\n", flags_of(regions));
    }
    for (size_t i = 0; i < asked->term_count; i++)
        if (asked->terms[i].thread != NO_INDEX && asked->terms[i].index != NO_INDEX)
            SAY(self, "if (thread == %u) record[%zu] = r%u;\n", asked->terms[i].thread,
                RECORD_TERMS + i, asked->terms[i].index);
    SAY(self, "if (thread >= 0) atomic_inc(&record[abandoned ? %d : %d]);\n", RECORD_ABANDONED,
        RECORD_FINISHED);
    if (has_local)
        write_local_copies(self, "GLOBAL(i) = LOCAL(i)");
    SAY(self, "}\n}\n");
}

bool harness_write(harness *made, arena *mem, error_info *err)
{
    kernel_writer self = {{made->ast, .mem = mem, .err = err}, made, &made->ast->test->code};
    write_kernel(&self);
    return (made->source = writer_finish(&self.to)) != NULL;
}
