/* Special registers, and the other names that stand for a value. */
#include "worker/front/ptx/private.h"

uint32_t ptx_lane(ptx_reader *self)
{
    return ir_query_in(self->ir, QUERY_SUB_GROUP_LOCAL_ID, TYPE_I32, 0);
}

static uint32_t read_geometry(ptx_reader *self, const char *name)
{
    static const struct {
        const char *name;
        work_item_query query;
    } vectors[] = {{"%tid.", QUERY_LOCAL_ID},
                   {"%ntid.", QUERY_LOCAL_SIZE},
                   {"%ctaid.", QUERY_GROUP_ID},
                   {"%nctaid.", QUERY_GROUP_COUNT}};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) {
        size_t length = strlen(vectors[i].name);
        if (strncmp(name, vectors[i].name, length) == 0 && ptx_is_among(name + length, "x y z"))
            return ir_query_in(self->ir, vectors[i].query, TYPE_I32, name[length] - 'x');
    }
    return NO_INDEX;
}

static uint32_t read_lane_mask(ptx_reader *self, const char *name)
{
    static const struct {
        const char *name;
        int64_t shifted, added; /* the mask is `(shifted << lane) + added` */
    } masks[] = {{"%lanemask_eq", 1, 0},
                 {"%lanemask_lt", 1, -1},
                 {"%lanemask_le", 2, -1},
                 {"%lanemask_ge", -1, 0},
                 {"%lanemask_gt", -2, 0}};
    for (size_t i = 0; i < sizeof masks / sizeof *masks; i++) {
        if (strcmp(name, masks[i].name) != 0)
            continue;
        uint32_t moved = ptx_apply(self, SpvOpShiftLeftLogical, TYPE_I32,
                                   ir_constant(self->ir, masks[i].shifted), ptx_lane(self));
        return ptx_binary_with(self, OP_ADD, TYPE_I32, moved, masks[i].added);
    }
    return NO_INDEX;
}

/* For a cooperative launch, the driver passes the address of the grid's barrier in two halves. */
static uint32_t read_workspace(ptx_reader *self, bool is_high)
{
    int64_t pointer = pointer_make(ptx_grid_workspace(self), 0);
    return ptx_extract(self, TYPE_I64, ir_address(self->ir, pointer), TYPE_I32, is_high ? 32 : 0);
}

/* NO_INDEX if there is no such register of 32 bits. */
static uint32_t read_word(ptx_reader *self, const char *name)
{
    if (strcmp(name, "%laneid") == 0)
        return ptx_lane(self);
    if (self->module && ptx_is_among(name, "%envreg1 %envreg2"))
        return read_workspace(self, strcmp(name, "%envreg1") == 0);
    if (self->reserved_shared != NO_INDEX && strcmp(name, PTX_RESERVED_SHARED) == 0)
        return cuda_shorten_address(self->ir,
                                    ir_address(self->ir, pointer_make(self->reserved_shared, 0)));
    if (strcmp(name, "%dynamic_smem_size") == 0) {
        uint32_t start = ir_address(self->ir, pointer_make(ptx_dynamic_shared(self), 0));
        return ir_query(self->ir, QUERY_OBJECT_SIZE, TYPE_I32, start);
    }
    uint32_t value = read_geometry(self, name);
    return value != NO_INDEX ? value : read_lane_mask(self, name);
}

uint32_t ptx_read_name(ptx_reader *self, const ptx_argument *name, const ptx_type *type)
{
    static const char of_the_device[] =
        "%warpid %nwarpid %smid %nsmid %gridid %clock %clock_hi %clock64 %globaltimer "
        "%globaltimer_lo %globaltimer_hi %total_smem_size %pm0 %pm1 %pm2 %pm3 %pm4 %pm5 %pm6 %pm7";
    ptx_name known = self->names.items[name->index];
    if (name->is_negated || name->number || type->kind == KIND_PREDICATE)
        ptx_fail(self, ERROR_SYNTAX, "`%.80s` is not a declared register", known.text);
    if (known.function != NO_INDEX)
        return ptx_number(self, type->held, ptx_function_address(known.function));
    if (ptx_is_among(known.text, of_the_device))
        return cuda_unknown_value(self->ir, type->held);
    uint32_t word = read_word(self, known.text);
    if (word == NO_INDEX)
        ptx_fail(self, ERROR_UNSUPPORTED,
                 "`%.80s` is neither declared nor a special register that is supported",
                 known.text);
    return ptx_resize(self, type->held, TYPE_I32, false, word);
}
