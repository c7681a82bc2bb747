/* Textures and surfaces, which are images. A handle is a pointer to one. */
#include "worker/front/llvm/cuda/calls.h"
#include "worker/front/llvm/parts.h"
#include "worker/ir/image.h"

enum { COMPONENTS = 4, AXES = 3 };

static uint32_t image_of(lowering *self)
{
    return cuda_integer(self, 0, TYPE_I64);
}

static uint32_t place_of(lowering *self, uint32_t count)
{
    uint32_t place[AXES];
    for (uint32_t i = 0; i < AXES; i++)
        place[i] = i < count ? llvm_scalar(self, 1 + i) : ir_constant(self->ir, 0);
    return ir_gather(self->ir, place, AXES);
}

static value_type colour_type(lowering *self, const llvm_type *type)
{
    if (type->lane_count != COMPONENTS || (type->scalar != TYPE_I32 && type->scalar != TYPE_F32))
        llvm_mistyped(self);
    return type->scalar;
}

static void read_image(lowering *self, uint32_t axes, uint32_t sampler)
{
    instruction step = {OP_IMAGE_READ,
                        .type = colour_type(self, llvm_result_type(self)),
                        .operand_type = cuda_operand_type(self, 1),
                        .a = image_of(self),
                        .b = place_of(self, axes),
                        .c = ir_constant(self->ir, sampler),
                        .origin = ir_origin(self->ir, CAUSE_UNFENCED_PIXEL)};
    step.result = ir_neighbours(self->ir, COMPONENTS);
    ir_emit(self->ir, step);
    llvm_value result = llvm_result(self);
    for (uint32_t i = 0; i < COMPONENTS; i++)
        result.registers[i] = step.result + i;
}

static void lower_sample(lowering *self, cuda_call call)
{
    static const cuda_word shapes[] = {{"1d", 1}, {"2d", 2}, {"3d", 3}, {NULL, -1}};
    uint32_t axes = (uint32_t)cuda_word_among(self, call, shapes);
    read_image(self, AXES,
               axes * SAMPLER_OWN_AXES | SAMPLER_ADDRESS_CLAMP_TO_EDGE |
                   (cuda_has_word(call, "normalized") ? SAMPLER_NORMALIZED_COORDS : 0));
}

/* A fetch past either end of linear memory gives zero. */
static void lower_fetch(lowering *self, cuda_call call)
{
    (void)call;
    read_image(self, 1, SAMPLER_ADDRESS_CLAMP | SAMPLER_FILTER_NEAREST);
}

/* The operands are the handle, three coordinates, any channels to write, how many channels there
 * are, the bytes of each, and what happens outside the surface. The last three are constants. */
static void lower_surface(lowering *self, cuda_call call)
{
    bool reads = call.argument;
    uint32_t first = 1 + AXES + !reads;
    int64_t count = 0, size = 0, outside = 0;
    if (!llvm_operand_is_constant(self, first, &count) ||
        !llvm_operand_is_constant(self, first + 1, &size) ||
        !llvm_operand_is_constant(self, first + 2, &outside) || (uint64_t)outside > SURFACE_DROPS ||
        colour_type(self, reads ? llvm_result_type(self) : llvm_operand_type(self, 1 + AXES)) !=
            TYPE_I32)
        llvm_mistyped(self);
    cuda_surface_place place = {image_of(self), .outside = outside,
                                .pixel = image_raw_pixel((uint8_t)count, (uint8_t)size)};
    if (!image_is_raw_pixel(place.pixel))
        llvm_fail(self, ERROR_UNSUPPORTED, "a surface's access of this size is not supported");
    for (uint32_t i = 0; i < AXES; i++)
        place.at[i] = cuda_integer(self, 1 + i, TYPE_I32);
    uint32_t channels =
        reads ? ir_neighbours(self->ir, COMPONENTS)
              : ir_gather(self->ir, llvm_operand(self, 1 + AXES).registers, COMPONENTS);
    cuda_access_surface(self->ir, place, reads, channels);
    if (!reads)
        return;
    llvm_value result = llvm_result(self);
    for (uint32_t i = 0; i < COMPONENTS; i++)
        result.registers[i] = channels + i;
}

static void lower_handle(lowering *self, cuda_call call)
{
    (void)call;
    llvm_give(self, llvm_scalar(self, 0));
}

bool cuda_writes_surfaces(const lowering *self)
{
    return LLVMGetNamedFunction(self->request->code, "__phasecheck_surface.write");
}

/* Images are a region of their own, which only a module that writes one should pay for. */
void cuda_order_surfaces(lowering *self)
{
    if (cuda_writes_surfaces(self))
        ir_latest(self->ir)->step.regions |= REGION_IMAGE;
}

static bool holds_image(lowering *self, const data_type *type)
{
    ir_step(self->ir);
    if (type->kind == DATA_ARRAY)
        return holds_image(self, type->element);
    for (uint32_t i = 0; type->kind == DATA_STRUCT && i < type->count; i++)
        if (holds_image(self, type->members[i].type))
            return true;
    return type->kind == DATA_IMAGE;
}

void llvm_check_cuda_input(lowering *self, const char *name, const data_type *type)
{
    const data_type *memory = type && type->kind == DATA_POINTER ? type->element : type;
    if (memory && type->kind != DATA_IMAGE && holds_image(self, memory))
        llvm_fail(self, ERROR_UNSUPPORTED,
                  "%s holds textures or surfaces in memory, which is not supported; pass each as "
                  "an argument or in a variable of its own",
                  name ? name : "an argument");
}

/* The variable's object is the image itself, so that it is stated and guessed as an argument is. */
bool llvm_lower_cuda_handle(lowering *self)
{
    LLVMValueRef variable = llvm_without_casts(llvm_source(self, 0));
    if (self->target == TARGET_SPIR || !LLVMIsAGlobalVariable(variable))
        return false;
    int64_t address = llvm_global_address(self, variable);
    program_object *object = &self->module->code.objects.items[pointer_object(address)];
    if (!object->type || object->type->kind != DATA_IMAGE || object->space == SPACE_LOCAL ||
        llvm_result_type(self)->size != sizeof address)
        return false;
    object->space = SPACE_GLOBAL;
    llvm_give(self, ir_address(self->ir, address));
    return true;
}

const cuda_rule cuda_texture_rules[] = {
    {"texture.sample", lower_sample},        {"texture.fetch", lower_fetch},
    {"texture.handle", lower_handle},        {"surface.read", lower_surface, true},
    {"surface.write", lower_surface, false}, {NULL}};
