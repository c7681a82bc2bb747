/* A spot for a barrier is the start of a line that all items reach together, and that lies on every
 * path between the two accesses that has no barrier yet. It is sought in the function where the
 * call stacks of the two accesses first differ. */
#include "worker/findings/barrier_place.h"

#include "worker/findings/uniformity.h"

#include <string.h>

enum { MOST_SPOTS_TRIED = 256 };

typedef struct {
    const program_function *function;
    const function_uniformity *uniform;
    uint8_t regions;
    uint32_t *came_from, *queue; /* of the last walk */
    uint32_t *way;
} finder;

typedef struct {
    bool passes_barriers, turns_back;
    barrier_spot added;
} walk_rules;

bool call_path_add_outer(call_path *path, const instruction *step, arena *mem)
{
    if (!LIST_ADD(mem, *path, step))
        return false;
    memmove(path->items + 1, path->items, (path->count - 1) * sizeof(const instruction *));
    path->items[0] = step;
    return true;
}

size_t call_paths_parting(const call_path paths[2])
{
    size_t depth = 0;
    while (depth + 1 < paths[0].count && paths[0].items[depth] == paths[1].items[depth])
        depth++;
    return depth;
}

static const flow_block *block_at(const finder *self, uint32_t at)
{
    return &self->uniform->graph.blocks[self->uniform->graph.block_of[at]];
}

static uint32_t successor(const finder *self, uint32_t at, int side)
{
    const flow_block *block = block_at(self, at);
    if (at + 1 < block->end)
        return side == 0 ? at + 1 : NO_INDEX;
    uint32_t next = block->successors[side];
    return next == NO_INDEX ? NO_INDEX : self->uniform->graph.blocks[next].first;
}

static bool is_barrier(const finder *self, const instruction *step)
{
    return step->op == OP_BARRIER && step->group == SCOPE_WORK_GROUP &&
           (step->regions & self->regions);
}

static bool may_step(const finder *self, walk_rules rules, uint32_t at, uint32_t next)
{
    const instruction *step = &self->function->code[next];
    bool is_back = next == block_at(self, next)->first &&
                   block_at(self, next)->rank <= block_at(self, at)->rank;
    return (is_back ? rules.turns_back : step != rules.added.before) &&
           (rules.passes_barriers || !is_barrier(self, step));
}

/* Whether a way leads from one instruction to another. It leaves the shortest in `came_from`. */
static bool leads_to(const finder *self, uint32_t from, uint32_t to, walk_rules rules)
{
    memset(self->came_from, 0xff, self->function->length * sizeof *self->came_from);
    self->queue[0] = from;
    for (size_t head = 0, tail = 1; head < tail && self->came_from[to] == NO_INDEX; head++) {
        uint32_t at = self->queue[head];
        for (int side = 0; side < 2; side++) {
            uint32_t next = successor(self, at, side);
            if (next != NO_INDEX && self->came_from[next] == NO_INDEX &&
                may_step(self, rules, at, next)) {
                self->came_from[next] = at;
                self->queue[tail++] = next;
            }
        }
    }
    return self->came_from[to] != NO_INDEX;
}

static bool on_one_line(const instruction *a, const instruction *b)
{
    return a->line == b->line && a->file == b->file;
}

/* A function starts by setting its constants, each with the line of its first use. */
static bool starts_line(const finder *self, uint32_t at)
{
    const instruction *code = self->function->code;
    for (uint32_t earlier = at; earlier-- > 0;)
        if (on_one_line(&code[earlier], &code[at]) &&
            !opcode_has(code[earlier].op, OPCODE_CONSTANT))
            return false;
    return code[at].line != 0 && code[at].op != OP_JUMP;
}

static bool heads_loop(const finder *self, uint32_t at)
{
    const flow_graph *graph = &self->uniform->graph;
    const flow_block *block = block_at(self, at);
    return at == block->first && block->loop != NO_INDEX &&
           graph->loops.items[block->loop].header == graph->block_of[at];
}

static const instruction *parted_at(const finder *self, uint32_t at)
{
    uint32_t block = self->uniform->graph.block_of[at];
    return heads_loop(self, at) ? self->uniform->entry_parted_by[block]
                                : self->uniform->parted_by[block];
}

static uint32_t loop_depth(const finder *self, uint32_t at)
{
    uint32_t depth = 0;
    for (uint32_t loop = block_at(self, at)->loop; loop != NO_INDEX; depth++)
        loop = self->uniform->graph.loops.items[loop].parent;
    return depth - heads_loop(self, at);
}

/* Whether it heads a loop that has no test at its top, as `do` has none. */
static bool starts_body(const finder *self, uint32_t at)
{
    const instruction *code = self->function->code;
    const flow_block *block = block_at(self, at);
    const instruction *last = &code[block->end - 1];
    if (!heads_loop(self, at) || last->op != OP_JUMP_IF_ZERO || !on_one_line(&code[at], last))
        return heads_loop(self, at);
    for (int side = 0; side < 2; side++)
        if (!flow_loop_contains(&self->uniform->graph, block->loop, block->successors[side]))
            return false;
    return true;
}

/* The start of a statement that spans several lines. Its operands, on the later lines, are computed
 * first, so the instruction with the first line comes later. */
static const instruction *first_line_of(const finder *self, uint32_t at, uint32_t from)
{
    const instruction *code = self->function->code;
    const instruction *first = &code[at];
    for (uint32_t later = at + 1; later < block_at(self, at)->end; later++)
        if (code[later].file == first->file && code[later].line < first->line &&
            code[later].line > code[from].line)
            first = &code[later];
    return first;
}

static barrier_spot spot_at(const finder *self, uint32_t at, uint32_t from, uint32_t to)
{
    const instruction *code = self->function->code;
    if (parted_at(self, at))
        return (barrier_spot){0};
    if (starts_line(self, at))
        return (barrier_spot){&code[at],
                              starts_body(self, at) ? BEFORE_LOOP_OF_BODY : BEFORE_STATEMENT};
    bool shares_line = at == to && from < to && on_one_line(&code[from], &code[to]);
    return (barrier_spot){shares_line ? &code[at] : NULL, BEFORE_ACCESS};
}

/* Whether it is the first statement behind a branch whose other side can end without it. */
static bool opens_body(const finder *self, uint32_t at)
{
    const instruction *code = self->function->code;
    uint32_t first = block_at(self, at)->first;
    for (uint32_t earlier = first; earlier < at; earlier++)
        if (code[earlier].line != 0 && !opcode_has(code[earlier].op, OPCODE_CONSTANT) &&
            !on_one_line(&code[earlier], &code[at]))
            return false;
    for (uint32_t branch = 0; branch < self->function->length; branch++) {
        if (code[branch].op != OP_JUMP_IF_ZERO ||
            (successor(self, branch, 0) != first && successor(self, branch, 1) != first))
            continue;
        leads_to(self, branch, first, (walk_rules){true, true, {&code[first]}});
        for (uint32_t end = 0; end < self->function->length; end++)
            if (code[end].op == OP_RETURN && self->came_from[end] != NO_INDEX)
                return true;
    }
    return false;
}

/* The spot that is in the fewest loops, and of those the last. False if no way needs one. */
static bool find_spot(const finder *self, uint32_t from, uint32_t to, barrier_spot *best)
{
    *best = (barrier_spot){0};
    if (!leads_to(self, from, to, (walk_rules){.turns_back = true}))
        return false;
    size_t length = 0;
    for (uint32_t at = to; length == 0 || at != from; at = self->came_from[at])
        self->way[length++] = at;
    uint32_t least_depth = UINT32_MAX;
    const instruction *code = self->function->code;
    for (size_t i = 0, tried = 0; i < length && tried < MOST_SPOTS_TRIED && least_depth > 0; i++) {
        uint32_t at = self->way[i];
        bool is_amid_line = at != to && at > 0 && on_one_line(&code[at - 1], &code[at]);
        if (is_amid_line || loop_depth(self, at) >= least_depth)
            continue;
        barrier_spot spot = spot_at(self, at, from, to);
        tried += spot.before != NULL;
        if (spot.before && !leads_to(self, from, to, (walk_rules){false, true, spot})) {
            *best = (barrier_spot){first_line_of(self, at, from), spot.kind,
                                   spot.kind == BEFORE_STATEMENT && opens_body(self, at)};
            /* The line of such a loop is not known, so a statement before it is a better spot. */
            least_depth = loop_depth(self, at) + (spot.kind == BEFORE_LOOP_OF_BODY);
        }
    }
    return true;
}

static const instruction *branch_over(const finder *self, uint32_t at)
{
    return self->uniform->parted_by[self->uniform->graph.block_of[at]];
}

/* A statement's store has the line of its `=`, and comes after its loads from later lines. */
static bool is_one_statement(const instruction *first, const instruction *second,
                             const instruction *second_access)
{
    bool may_give_value = first->op == OP_LOAD || first->op == OP_IMAGE_READ ||
                          first->op == OP_CALL || first->op == OP_UPDATE;
    return may_give_value && second_access->op != OP_LOAD && first->file == second->file &&
           first->line != 0 &&
           (second->line < first->line ||
            (second->line == first->line && second->column <= first->column));
}

static barrier_place place_between(const finder *self, uint32_t first, uint32_t second)
{
    barrier_place place = {PLACE_UNKNOWN};
    const uint32_t ends[] = {first, second};
    size_t count = 0;
    for (size_t side = 0; side < 2 - (first == second); side++) {
        if (!find_spot(self, ends[side], ends[!side], &place.spots[count]))
            continue;
        if (!place.spots[count].before) {
            const instruction *branch = branch_over(self, ends[!side]);
            branch = branch ? branch : branch_over(self, ends[side]);
            return (barrier_place){branch ? PLACE_WITHIN_BRANCH : PLACE_UNKNOWN, .branch = branch};
        }
        place.kind = PLACE_FOUND;
        count += count == 0 || place.spots[0].before != place.spots[1].before;
    }
    if (count < 2)
        place.spots[1] = (barrier_spot){0};
    return place;
}

static barrier_place place_at_depth(const finder *self, const call_path paths[2], size_t depth)
{
    const instruction *code = self->function->code;
    const uint32_t ends[] = {(uint32_t)(paths[0].items[depth] - code),
                             (uint32_t)(paths[1].items[depth] - code)};
    for (size_t side = 0; ends[0] != ends[1] && side < 2; side++) {
        uint32_t first = ends[side];
        uint32_t second = ends[!side];
        if (!leads_to(self, first, second, (walk_rules){.passes_barriers = true}))
            continue;
        if (!is_one_statement(&code[first], &code[second],
                              paths[!side].items[paths[!side].count - 1]))
            return place_between(self, first, second);
        barrier_place place = {PLACE_ONE_STATEMENT};
        find_spot(self, second, first, &place.spots[0]);
        return place;
    }
    const instruction *branch = branch_over(self, ends[0]);
    if (ends[0] != ends[1] && branch && branch == branch_over(self, ends[1]))
        return (barrier_place){PLACE_OTHER_SIDES, .branch = branch};
    return place_between(self, ends[0], ends[1]);
}

/* If a function has a barrier between the accesses, they are in two turns of a loop that calls it.
 */
barrier_place barrier_place_find(const program *code, uint32_t kernel, const call_path paths[2],
                                 uint8_t regions)
{
    arena *mem = arena_create(NULL);
    const function_uniformity *uniform = mem ? uniformity_find(code, kernel, mem) : NULL;
    size_t depth = call_paths_parting(paths);
    barrier_place place = {PLACE_UNKNOWN};
    for (size_t left = depth + 1; uniform && place.kind == PLACE_UNKNOWN && left-- > 0;) {
        size_t index = left ? (size_t)paths[0].items[left - 1]->immediate : kernel;
        const program_function *function = &code->functions.items[index];
        size_t room = function->length + 1;
        uint32_t *lists = ARENA_NEW(mem, uint32_t, 3 * room);
        if (lists)
            place = place_at_depth(&(finder){function, &uniform[index], regions, lists,
                                             lists + room, lists + 2 * room},
                                   paths, left);
    }
    arena_destroy(mem);
    return place;
}

const instruction *barrier_place_parted_by(const program *code, uint32_t kernel,
                                           const instruction *step)
{
    arena *mem = arena_create(NULL);
    const function_uniformity *uniform = mem ? uniformity_find(code, kernel, mem) : NULL;
    const instruction *branch = NULL;
    for (size_t i = 0; uniform && i < code->functions.count; i++) {
        const program_function *function = &code->functions.items[i];
        size_t at = ((uintptr_t)step - (uintptr_t)function->code) / sizeof *step;
        if (at < function->length && uniform[i].parted_by)
            branch = uniform[i].parted_by[uniform[i].graph.block_of[at]];
    }
    arena_destroy(mem);
    return branch;
}
