/* Writes a small test as litmus text. The laws write millions, so nothing here uses printf. */
#include "common/testgen/small_test.h"

/* Adds each string, up to a NULL. */
static void add_all(byte_buffer *out, const char *const *texts)
{
    for (; *texts; texts++)
        bytes_add_text(out, *texts);
}

#define ADD(out, ...) add_all(out, (const char *const[]){__VA_ARGS__, NULL})

static const char *const numerals[16] = {"0", "1", "2",  "3",  "4",  "5",  "6",  "7",
                                         "8", "9", "10", "11", "12", "13", "14", "15"};

static void add_location(byte_buffer *out, const small_test *test, size_t index)
{
    static const char *const names[SMALL_TEST_NAMES] = {"x", "y", "z", "w"};
    const small_test_location *place = &test->locations[index];
    if (place->phase)
        ADD(out, names[place->whole], numerals[place->phase]);
    else
        ADD(out, names[index]);
}

static void add_value(byte_buffer *out, const small_test_step *step)
{
    if (step->source)
        ADD(out, "(r", numerals[step->source - 1], " ^ r", numerals[step->source - 1], ") + ");
    ADD(out, numerals[step->value]);
}

static void add_order_and_scope(byte_buffer *out, const small_test_step *step)
{
    static const char *const orders[] = {"", "relaxed", "acquire", "release", "acq_rel", "seq_cst"};
    static const char *const scopes[] = {"device", "work_group", "all_svm_devices"};
    ADD(out, ", memory_order_", orders[step->order], ", memory_scope_", scopes[step->scope], ")");
}

static void add_access(byte_buffer *out, const small_test *test, const small_test_step *step)
{
    static const char *const calls[] = {"load", "store", "exchange"};
    bool is_plain = step->order == AS_PLAIN;
    if (is_plain)
        ADD(out, "*");
    else
        ADD(out, "atomic_", calls[step->kind], "_explicit(");
    add_location(out, test, step->location);
    if (step_writes(step)) {
        ADD(out, is_plain ? " = " : ", ");
        add_value(out, step);
    }
    if (!is_plain)
        add_order_and_scope(out, step);
}

static void add_statement(byte_buffer *out, const small_test *test, const small_test_step *step)
{
    static const char *const flags[] = {"", "CLK_GLOBAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE",
                                        "CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE"};
    if (step->target)
        ADD(out, "int r", numerals[step->target - 1], " = ");
    switch (step->kind) {
    case STEP_IF:
        ADD(out, "if (r", numerals[step->source - 1], " == ", numerals[step->value], ") {\n");
        return;
    case STEP_BARRIER:
        ADD(out, "B", numerals[step->value], ": barrier(", flags[step->regions], ")");
        break;
    case STEP_FENCE:
        ADD(out, "atomic_work_item_fence(", flags[step->regions]);
        add_order_and_scope(out, step);
        break;
    case STEP_COPY:
        ADD(out, "r", numerals[step->source - 1]);
        break;
    default:
        add_access(out, test, step);
    }
    ADD(out, ";\n");
}

static void indent(byte_buffer *out, unsigned depth)
{
    for (unsigned i = 0; i <= depth; i++)
        ADD(out, "  ");
}

static void close_branches(byte_buffer *out, unsigned *depth)
{
    while (*depth > 0) {
        indent(out, --*depth);
        ADD(out, "}\n");
    }
}

static void add_thread(byte_buffer *out, const small_test *test, const small_test_thread *thread)
{
    unsigned used = 0;
    EACH_STEP (thread, step)
        used |= (unsigned)step_is_access(step) << step->location;
    ADD(out, "\nP", numerals[thread - test->threads], "@wg ", numerals[thread->group], ", dev ",
        numerals[thread->device], " (");
    for (size_t i = 0; i < test->location_count; i++) {
        if (!(used >> i & 1))
            continue;
        ADD(out, used & ((1U << i) - 1) ? ", " : "",
            test->locations[i].is_local ? "local " : "global ",
            test->locations[i].is_declared_plain ? "int* " : "atomic_int* ");
        add_location(out, test, i);
    }
    ADD(out, ") {\n");
    unsigned depth = 0;
    EACH_STEP (thread, step) {
        if (step->kind == STEP_BARRIER)
            close_branches(out, &depth);
        indent(out, depth);
        add_statement(out, test, step);
        depth += step->kind == STEP_IF;
    }
    close_branches(out, &depth);
    ADD(out, "}\n");
}

static void add_terms(byte_buffer *out, const small_test *test)
{
    const char *joint = "\nlocations [";
    EACH_THREAD (test, thread) {
        EACH_STEP (thread, step) {
            if (step->target) {
                ADD(out, joint, numerals[thread - test->threads], ":r", numerals[step->target - 1]);
                joint = "; ";
            }
        }
    }
    for (size_t i = 0; i < test->location_count && !test->locations[i].phase; i++) {
        ADD(out, joint);
        add_location(out, test, i);
        joint = "; ";
    }
    ADD(out, ";]\n");
}

/* Returns `joint` if it wrote nothing, and otherwise the " /\ " that a further term needs. */
static const char *add_final_values(byte_buffer *out, const small_test *test, bool of_phases,
                                    const char *joint)
{
    for (size_t i = 0; i < test->location_count; i++) {
        if (test->locations[i].wanted && of_phases == (test->locations[i].phase > 0)) {
            ADD(out, joint);
            add_location(out, test, i);
            ADD(out, " = ", numerals[test->locations[i].wanted - 1]);
            joint = " /\\ ";
        }
    }
    return joint;
}

static void add_condition(byte_buffer *out, const small_test *test)
{
    add_terms(out, test);
    if (*add_final_values(out, test, true, "filter (") == ' ')
        ADD(out, ")\n");
    const char *joint = "exists (";
    EACH_THREAD (test, thread) {
        EACH_STEP (thread, step) {
            if (step->wanted) {
                ADD(out, joint, numerals[thread - test->threads], ":r", numerals[step->target - 1],
                    " = ", numerals[step->wanted - 1]);
                joint = " /\\ ";
            }
        }
    }
    ADD(out, *add_final_values(out, test, false, joint) == ' ' ? ")\n" : "exists (true)\n");
}

void small_test_write(byte_buffer *out, const small_test *test, const char *title,
                      const char *comment)
{
    ADD(out, "OPENCL ", title, "\n");
    if (comment)
        ADD(out, "(* ", comment, " *)\n");
    ADD(out, "{");
    for (size_t i = 0; i < test->location_count; i++) {
        ADD(out, " [");
        add_location(out, test, i);
        ADD(out, "] = ", numerals[test->locations[i].initial], ";");
    }
    ADD(out, " }\n");
    EACH_THREAD (test, thread)
        add_thread(out, test, thread);
    add_condition(out, test);
}
