#include "worker/ir/printer.h"

#include "common/report/terminal.h"
#include "worker/ir/fault.h"
#include "worker/ir/retry_loop.h"
#include "worker/ir/scalar.h"

#include <inttypes.h>

#define PUT(self, ...) terminal_text((self)->to, COLOUR_PLAIN, __VA_ARGS__)

typedef struct {
    const terminal_writer *to;
    const program *code;
    bool *is_named;          /* each object */
    bool *is_reached;        /* each function */
    uint32_t *queue, queued; /* the reached functions, in the order of their first calls */
} printer;

static const char *const types[] = {"i8", "i16", "i32", "i64", "int", "ptr", "f16", "f32", "f64"};
static const char *const spaces[] = {"global", "constant", "local", "private"};
static const char *const collectives[COLLECTIVE_COUNT] = {
    "reduce", "inclusive_scan", "exclusive_scan", "ballot", "match", "shuffle", "broadcast"};
static const char *const meetings[MEETING_COUNT] = {NULL,     "aligned",   "unaligned",
                                                    "masked", "converged", "opportunistic"};
static const char *const queries[QUERY_COUNT] = {
    "global_id",          "local_id",        "group_id",
    "global_size",        "local_size",      "enqueued_local_size",
    "group_count",        "global_offset",   "dimensions",
    "global_linear_id",   "local_linear_id", "sub_group_size",
    "max_sub_group_size", "sub_group_count", "sub_group_id",
    "sub_group_local_id", "image_width",     "image_height",
    "image_depth",        "image_order",     "image_format",
    "image_row_size",     "pointer_space",   "object_size"};

static void put_registers(const printer *self, const char *before, register_range range)
{
    if (range.count > 0)
        PUT(self, "%sr%u", before, range.first);
    if (range.count > 1)
        PUT(self, "..r%u", range.first + range.count - 1);
}

static void put_object(const printer *self, uint32_t index)
{
    self->is_named[index] = true;
    PUT(self, " @%u(%s)", index, self->code->objects.items[index].name);
}

static void put_origin(const printer *self, uint32_t origin)
{
    if (origin < self->code->objects.count)
        put_object(self, origin);
    else if (origin >= ORIGIN_FIRST_SOURCE && origin != NO_INDEX)
        PUT(self, " source=%u", origin - ORIGIN_FIRST_SOURCE);
}

static void put_function(printer *self, uint32_t index)
{
    if (!self->is_reached[index])
        self->queue[self->queued++] = index;
    self->is_reached[index] = true;
    PUT(self, " #%u(%s)", index, self->code->functions.items[index].name);
}

static const char *const syncs[SYNC_COUNT] = {"grid",
                                              "named_arrive",
                                              "named_wait",
                                              "mbarrier_init",
                                              "mbarrier_invalidate",
                                              "mbarrier_arrive",
                                              "mbarrier_test",
                                              "copy",
                                              "copy_commit",
                                              "copy_wait",
                                              "copy_arrive"};

static void put_immediate(printer *self, const instruction *step)
{
    immediate_kind kind = opcode_table[step->op].immediate;
    int64_t value = step->immediate;
    if (kind == IMMEDIATE_TARGET ||
        (kind == IMMEDIATE_NUMBER && !opcode_has(step->op, OPCODE_ACCESS)))
        PUT(self, " %s%" PRId64,
            kind == IMMEDIATE_TARGET  ? "-> "
            : step->op == OP_CONSTANT ? ""
                                      : "* ",
            value);
    else if (kind == IMMEDIATE_OBJECT)
        put_object(self, (uint32_t)value);
    else if (kind == IMMEDIATE_ORIGIN)
        put_origin(self, (uint32_t)value - 1);
    else if (kind == IMMEDIATE_FUNCTION)
        put_function(self, (uint32_t)value);
    else if (kind == IMMEDIATE_SCALAR_FUNCTION)
        PUT(self, " %s%s from=%s", scalar_name(value), value & SCALAR_SECOND ? ".second" : "",
            types[step->operand_type]);
    else if (kind == IMMEDIATE_QUERY || kind == IMMEDIATE_COLLECTIVE)
        PUT(self, " %s", (kind == IMMEDIATE_QUERY ? queries : collectives)[value]);
    else if (kind == IMMEDIATE_SYNC)
        PUT(self, " %s", syncs[value]);
    else if (instruction_fails_assertion(step))
        PUT(self, value == STOP_AT_TRAP ? " trap" : " assertion");
}

static void put_name(const printer *self, const char *key, const char *name)
{
    if (name)
        PUT(self, " %s%s", key, name);
}

static void put_qualifiers(const printer *self, const instruction *step)
{
    if (step->op == OP_UPDATE || (step->op == OP_COLLECTIVE && step->immediate < COLLECTIVE_BALLOT))
        put_name(self, "", opcode_table[step->update].name);
    else if (step->update)
        PUT(self, " update=%#x", step->update);
    put_name(self, "", program_order_name(step->order));
    put_name(self, "on_failure=", program_order_name(step->failure_order));
    put_name(self, "scope=", program_scope_name(step->scope));
    put_name(self, "group=", program_scope_name(step->group));
    put_name(self, "meeting=", meetings[step->meeting]);
    put_name(self, "regions=", program_regions_name(step->regions));
    put_name(self, "", step->may_fail ? "weak" : step->result_unused ? "unused" : NULL);
    put_name(self, "", step->is_in_assumption ? "in_assumption" : NULL);
    put_name(self, "", step->is_asynchronous ? "asynchronous" : NULL);
    if (step->alignment)
        PUT(self, step->alignment_lead ? " align=%u+%u" : " align=%u", step->alignment,
            step->alignment_lead);
    if (step->tags)
        PUT(self, " tags=%#x", step->tags);
    if (step->origin)
        put_origin(self, step->origin);
}

static void put_instruction(printer *self, const instruction *step)
{
    bool writes = instruction_writes(step).count > 0;
    put_registers(self, "", instruction_writes(step));
    PUT(self, "%s%s", writes ? " = " : "", opcode_table[step->op].name);
    if (writes ? step->op != OP_CALL : opcode_has(step->op, OPCODE_WRITES))
        PUT(self, ".%s", types[step->type]);
    for (int operand = 0; operand < OPERAND_COUNT; operand++)
        put_registers(self, operand ? ", " : " ", instruction_reads(step, operand));
    put_immediate(self, step);
    put_qualifiers(self, step);
}

static void put_code(printer *self, uint32_t index)
{
    const program_function *function = &self->code->functions.items[index];
    PUT(self, "function");
    put_function(self, index);
    terminal_line(self->to, ", %u registers", function->register_count);
    source_pos shown = NO_POS;
    for (uint32_t at = 0; at < function->length; at++) {
        source_pos here = program_position(self->code, &function->code[at]);
        /* Constants are all set at the top, far from the lines that use them. */
        opcode op = function->code[at].op;
        if (here.line && op != OP_CONSTANT && op != OP_ADDRESS &&
            (here.line != shown.line || here.file != shown.file)) {
            PUT(self, "  ; %s:%u", here.file, here.line);
            terminal_end_with_source(self->to, shown = here);
        }
        PUT(self, "%6u  ", at);
        put_instruction(self, &function->code[at]);
        terminal_end(self->to);
    }
}

static bool put_retry_loops(const printer *self, uint32_t index, arena *scratch)
{
    const program_function *function = &self->code->functions.items[index];
    flow_graph graph;
    if (!flow_build(&graph, function, scratch))
        return false;
    for (uint32_t loop = 0; loop < graph.loops.count; loop++) {
        retry_loop found;
        if (!retry_loop_find(self->code, function, &graph, loop, &found, scratch))
            return false;
        if (!found.is_retry)
            continue;
        PUT(self, "  retry loop around %u", found.exchange);
        put_name(self, "commutes_as=", opcode_table[found.commutes_as].name);
        terminal_end(self->to);
    }
    return true;
}

bool printer_write_kernel(const printer_target *target, const program *code,
                          const kernel_entry *kernel, arena *scratch)
{
    const terminal_writer *to = &(terminal_writer){
        target->out, false, target->source, target->headers, target->header_count, target->lines};
    printer self = {to, code, ARENA_NEW(scratch, bool, code->objects.count + 1),
                    ARENA_NEW(scratch, bool, code->functions.count),
                    ARENA_NEW(scratch, uint32_t, code->functions.count)};
    if (!self.is_named || !self.is_reached || !self.queue)
        return false;
    PUT(&self, "kernel %s in %s runs", kernel->name, code->file);
    put_function(&self, kernel->function);
    terminal_end(to);
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const kernel_parameter *each = &kernel->parameters.items[i];
        PUT(&self, "  parameter %s in", each->name ? each->name : "?");
        if (each->variable)
            put_object(&self, each->variable - 1);
        else
            put_registers(&self, " ", (register_range){each->first_register, 1});
        terminal_end(to);
    }
    for (uint32_t i = 0; i < self.queued; i++) {
        put_code(&self, self.queue[i]);
        if (!put_retry_loops(&self, self.queue[i], scratch))
            return false;
    }
    for (size_t i = 0; i < code->objects.count; i++) {
        const program_object *each = &code->objects.items[i];
        if (self.is_named[i])
            terminal_line(to, "object @%zu(%s), %s, %" PRIu64 " bytes%s", i, each->name,
                          spaces[each->space], each->size, each->has_any_length ? " or more" : "");
    }
    terminal_end(to);
    return true;
}
