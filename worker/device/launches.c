#include "worker/device/launches.h"

#include "common/base/deadline.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { MEMORY, ROLES, RECORDS, SCRATCH, BUFFER_COUNT };
enum {
    WIDEST_SUB_GROUP = 64,
    NARROWEST_WARP = 32,
    LARGEST_STRIDE = 16,
    MOST_STRESS = 8,
    USUAL_INSTANCES = 16384,
    MOST_MEMORY_INTS = 16 << 20
};

typedef struct {
    harness *plan;
    const launch_request *request;
    const program *code;
    const final_condition *asked;
    arena *mem;
    error_info *err;
    unsigned short random[3];

    uint32_t slots; /* for threads, in each lane of a group */
    uint32_t teams, groups, rounds, instances;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem buffers[BUFFER_COUNT];
    int32_t *host[BUFFER_COUNT];
    size_t lengths[BUFFER_COUNT];
    uint32_t *group_order, *lane_order;
    int64_t *values;
} launcher;

static bool succeeded(const launcher *self, cl_int status, const char *doing)
{
    return status == CL_SUCCESS ||
           error_set(self->err, ERROR_SYSTEM, NO_POS, "%s could not %s: OpenCL's error %d",
                     self->request->device->name, doing, status);
}

static uint32_t random_below(launcher *self, uint32_t limit)
{
    return (uint32_t)(erand48(self->random) * limit);
}

static void shuffle(launcher *self, uint32_t *items, uint32_t count, bool keeps_order)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = keeps_order ? i : random_below(self, i + 1);
        items[i] = items[other];
        items[other] = i;
    }
}

/* A CPU runs few groups at once, and a group's items in turn. So it gets one team, whose groups
 * take their instances in the same order. A GPU gets many, and groups that only make traffic. */
static bool choose_sizes(launcher *self)
{
    const opencl_device *device = self->request->device;
    harness *plan = self->plan;
    self->slots = plan->widest_group;
    while (self->request->shares_sub_group && self->slots & (self->slots - 1))
        self->slots++;
    plan->lanes = (size_t)self->slots * WIDEST_SUB_GROUP <= device->largest_group ? WIDEST_SUB_GROUP
                                                                                  : NARROWEST_WARP;
    if ((size_t)self->slots * plan->lanes > device->largest_group ||
        (self->request->shares_sub_group && self->slots > NARROWEST_WARP))
        return error_set(self->err, ERROR_UNSUPPORTED, NO_POS,
                         "%s has no room for %u threads in this placement", device->name,
                         plan->widest_group);
    uint32_t most = MOST_MEMORY_INTS / LARGEST_STRIDE / (self->code->location_count + 1);
    most = most < USUAL_INSTANCES ? most : USUAL_INSTANCES;
    self->teams = device->is_cpu ? 1 : device->compute_units / plan->group_count + 1;
    self->teams = self->teams <= most / plan->lanes ? self->teams : most / plan->lanes + 1;
    self->groups = self->teams * plan->group_count + (device->is_cpu ? 0 : self->teams);
    self->rounds = (most - 1) / (self->teams * plan->lanes) + 1;
    self->instances = self->teams * plan->lanes * self->rounds;
    assert(self->instances > 0 && self->slots >= plan->widest_group);
    self->lengths[MEMORY] =
        (size_t)self->instances * self->code->location_count * LARGEST_STRIDE + 1;
    self->lengths[ROLES] = (size_t)self->groups * self->slots * plan->lanes;
    self->lengths[RECORDS] = self->instances * (RECORD_TERMS + self->asked->term_count);
    self->lengths[SCRATCH] = HARNESS_SCRATCH_INTS;
    return true;
}

static bool explain_failed_build(const launcher *self)
{
    enum { LONGEST_LOG = 1 << 20 };
    char *log = ARENA_NEW(self->mem, char, LONGEST_LOG + 1);
    if (!log)
        return error_no_memory(self->err);
    self->request->api->GetProgramBuildInfo(self->program, self->request->device->id,
                                            CL_PROGRAM_BUILD_LOG, LONGEST_LOG, log, NULL);
    return error_set(self->err, ERROR_SYSTEM, NO_POS, "%s could not compile the test: %s",
                     self->request->device->name, log);
}

static bool open_launcher(launcher *self)
{
    const opencl_api *api = self->request->api;
    const opencl_device *device = self->request->device;
    cl_int status = CL_SUCCESS;
    self->context = api->CreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        self->queue = api->CreateCommandQueue(self->context, device->id, 0, &status);
    if (status == CL_SUCCESS)
        self->program =
            api->CreateProgramWithSource(self->context, 1, &self->plan->source, NULL, &status);
    if (!succeeded(self, status, "be opened"))
        return false;
    const char *flags =
        arena_format(self->mem, "-w -cl-std=%s",
                     self->plan->atomics == ATOMICS_EXPLICIT ? device->standard : "CL1.2");
    if (api->BuildProgram(self->program, 1, &device->id, flags, NULL, NULL) != CL_SUCCESS)
        return explain_failed_build(self);
    self->kernel = api->CreateKernel(self->program, "litmus", &status);
    self->group_order = ARENA_NEW(self->mem, uint32_t, self->groups);
    self->lane_order = ARENA_NEW(self->mem, uint32_t, self->plan->lanes);
    self->values = ARENA_NEW(self->mem, int64_t, self->asked->term_count + 1);
    bool has_memory = self->group_order && self->lane_order && self->values;
    for (uint32_t i = 0; status == CL_SUCCESS && i < BUFFER_COUNT; i++) {
        self->host[i] = ARENA_NEW(self->mem, int32_t, self->lengths[i]);
        has_memory &= self->host[i] != NULL;
        self->buffers[i] = api->CreateBuffer(self->context, CL_MEM_READ_WRITE,
                                             self->lengths[i] * sizeof(int32_t), NULL, &status);
        if (status == CL_SUCCESS)
            status = api->SetKernelArg(self->kernel, i, sizeof(cl_mem), &self->buffers[i]);
    }
    return succeeded(self, status, "prepare the kernel") &&
           (has_memory || error_no_memory(self->err));
}

/* The loader answers a NULL handle with an error code, and does nothing. */
static void close_launcher(const launcher *self)
{
    const opencl_api *api = self->request->api;
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        api->ReleaseMemObject(self->buffers[i]);
    api->ReleaseKernel(self->kernel);
    api->ReleaseProgram(self->program);
    api->ReleaseCommandQueue(self->queue);
    api->ReleaseContext(self->context);
}

static void assign_roles(launcher *self)
{
    const harness *plan = self->plan;
    bool is_packed = self->request->shares_sub_group;
    uint32_t threads = (uint32_t)self->code->threads.count;
    uint32_t turn = random_below(self, self->slots);
    bool is_reversed = random_below(self, 2);
    memset(self->host[ROLES], -1, self->lengths[ROLES] * sizeof(int32_t));
    shuffle(self, self->group_order, self->groups, false);
    for (uint32_t team = 0; team < self->teams; team++) {
        for (uint32_t t = 0; t < threads; t++) {
            size_t group = self->group_order[team * plan->group_count + plan->group_of[t]];
            uint32_t slot = (plan->rank_of[t] + turn) % self->slots;
            slot = is_reversed ? self->slots - 1 - slot : slot;
            int32_t *roles = self->host[ROLES] + group * self->slots * plan->lanes;
            shuffle(self, self->lane_order, plan->lanes,
                    is_packed || self->request->device->is_cpu);
            for (uint32_t lane = 0; lane < plan->lanes; lane++) {
                uint32_t item = is_packed ? lane * self->slots + slot : slot * plan->lanes + lane;
                assert(roles[item] < 0);
                roles[item] =
                    (int32_t)((team * plan->lanes + self->lane_order[lane]) * threads + t);
            }
        }
    }
}

static int32_t *cell(const launcher *self, uint32_t location, uint32_t instance, uint32_t stride)
{
    return &self->host[MEMORY][((size_t)location * self->instances + instance) * stride];
}

static bool launch_once(launcher *self, uint32_t stride)
{
    const opencl_api *api = self->request->api;
    for (uint32_t location = 0; location < self->code->location_count; location++) {
        const program_object *object = program_object_at(self->code, location);
        int32_t initial = (int32_t)program_initial_value(object, location - object->first_location);
        for (uint32_t i = 0; i < self->instances; i++)
            *cell(self, location, i, stride) = initial;
    }
    memset(self->host[RECORDS], 0, self->lengths[RECORDS] * sizeof(int32_t));
    assign_roles(self);
    const uint32_t numbers[] = {self->instances / self->rounds, self->rounds, stride,
                                random_below(self, 2) * random_below(self, MOST_STRESS + 1)};
    size_t bytes[BUFFER_COUNT], local = (size_t)self->slots * self->plan->lanes;
    cl_int status = CL_SUCCESS;
    for (uint32_t i = 0; status == CL_SUCCESS && i < BUFFER_COUNT; i++) {
        size_t length = self->lengths[i];
        bytes[i] = (i == MEMORY ? length / LARGEST_STRIDE * stride + 1 : length) * sizeof(int32_t);
        status = api->EnqueueWriteBuffer(self->queue, self->buffers[i], CL_TRUE, 0, bytes[i],
                                         self->host[i], 0, NULL, NULL);
    }
    for (uint32_t i = 0; status == CL_SUCCESS && i < sizeof numbers / sizeof *numbers; i++)
        status = api->SetKernelArg(self->kernel, BUFFER_COUNT + i, sizeof *numbers, &numbers[i]);
    if (status == CL_SUCCESS)
        status = api->EnqueueNDRangeKernel(self->queue, self->kernel, 1, NULL,
                                           &self->lengths[ROLES], &local, 0, NULL, NULL);
    for (uint32_t i = MEMORY; status == CL_SUCCESS && i <= RECORDS; i += RECORDS - MEMORY)
        status = api->EnqueueReadBuffer(self->queue, self->buffers[i], CL_TRUE, 0, bytes[i],
                                        self->host[i], 0, NULL, NULL);
    return succeeded(self, status, "run the kernel");
}

static bool count_instance(launcher *self, histogram *seen, uint32_t instance, uint32_t stride)
{
    const final_condition *asked = self->asked;
    const int32_t *record = self->host[RECORDS] + instance * (RECORD_TERMS + asked->term_count);
    if ((size_t)record[RECORD_FINISHED] + (size_t)record[RECORD_ABANDONED] !=
        self->code->threads.count)
        return error_set(self->err, ERROR_SYSTEM, NO_POS, "%s did not run each thread once",
                         self->request->device->name);
    seen->runs++;
    for (size_t i = 0; i < asked->term_count; i++) {
        const condition_term *term = &asked->terms[i];
        self->values[i] = term->thread == NO_INDEX && term->index != NO_INDEX
                              ? *cell(self, term->index, instance, stride)
                              : record[RECORD_TERMS + i];
    }
    if (record[RECORD_ABANDONED] ||
        (asked->filter && !final_condition_satisfied(asked->filter, self->values))) {
        (*(record[RECORD_ABANDONED] ? &seen->unfinished : &seen->filtered))++;
        return true;
    }
    size_t size = asked->shown_count * sizeof *self->values;
    uint32_t state = index_map_find(&seen->states, self->values, size);
    if (state == NO_INDEX) {
        void *kept = arena_copy(self->mem, self->values, asked->shown_count + 1, sizeof(int64_t));
        state = kept ? index_map_add(&seen->states, self->mem, kept, size) : NO_INDEX;
        if (state == NO_INDEX || !LIST_ADD(self->mem, seen->counts, 0))
            return error_no_memory(self->err);
    }
    seen->counts.items[state]++;
    return true;
}

bool launches_run(histogram *seen, harness *plan, const launch_request *request, arena *mem,
                  error_info *err)
{
    static const uint32_t strides[] = {1, 4, LARGEST_STRIDE};
    const litmus_test *test = plan->ast->test;
    launcher self = {plan, request, &test->code, &test->asked, mem, err};
    memcpy(self.random, &request->seed, sizeof self.random);
    *seen = (histogram){0};
    bool ok = choose_sizes(&self) && harness_write(plan, mem, err) && open_launcher(&self);
    while (ok && seen->runs < request->runs && deadline_now() < request->deadline) {
        uint32_t stride = strides[random_below(&self, sizeof strides / sizeof *strides)];
        ok = launch_once(&self, stride);
        for (uint32_t i = 0; ok && i < self.instances && seen->runs < request->runs; i++)
            ok = count_instance(&self, seen, i, stride);
    }
    close_launcher(&self);
    return ok;
}
