/* Images and samplers. In IR with typed pointers, only the mangled name tells an image's shape. */
#include "worker/front/llvm/opencl/opencl.h"
#include "worker/ir/image.h"

/* The numbers in target("spirv.Image", void, ...), and in LLVM 15's __spirv_Image__void_1_0_... */
enum { IMAGE_SHAPE, IMAGE_IS_DEPTH, IMAGE_IS_ARRAY, IMAGE_IS_MULTISAMPLED, IMAGE_NUMBERS };

static builtin_image image_of_shape(unsigned shape, bool is_array)
{
    return (builtin_image){.dimensions = shape == SpvDim3D   ? 3
                                         : shape == SpvDim2D ? 2
                                                             : 1,
                           .is_array = is_array && shape != SpvDim3D};
}

bool opencl_image_named(const char *name, builtin_image *image)
{
    static const opencl_word shapes[] = {
        {"image1d", SpvDim1D}, {"image2d", SpvDim2D}, {"image3d", SpvDim3D}, {NULL}};
    int64_t shape = 0;
    if (opencl_take_word(&name, shapes, &shape)) {
        *image = image_of_shape(shape, strstr(name, "array") != NULL);
        return true;
    }
    const char *numbers = strstr(name, "Image__void_");
    if (!numbers || !opencl_take(&numbers, "Image__void_") || strlen(numbers) < 2UL * IMAGE_NUMBERS)
        return false;
    *image = image_of_shape(numbers[0] - '0', numbers[2L * IMAGE_IS_ARRAY] == '1');
    return true;
}

bool opencl_image_typed(LLVMTypeRef type, builtin_image *image)
{
    if (LLVMGetTypeKind(type) != LLVMTargetExtTypeKind ||
        !strstr(LLVMGetTargetExtTypeName(type), "Image") ||
        LLVMGetTargetExtTypeNumIntParams(type) < IMAGE_NUMBERS)
        return false;
    *image = image_of_shape(LLVMGetTargetExtTypeIntParam(type, IMAGE_SHAPE),
                            LLVMGetTargetExtTypeIntParam(type, IMAGE_IS_ARRAY));
    return true;
}

static builtin_image image_in(lowering *self, const opencl_call *call, LLVMValueRef operand)
{
    const char *name = call->parameters[0].name;
    builtin_image image;
    opencl_take(&name, "ocl_");
    if (strstr(name, "msaa"))
        llvm_fail(self, ERROR_UNSUPPORTED, "a multisampled image is not supported");
    if (!opencl_image_typed(LLVMTypeOf(operand), &image) && !opencl_image_named(name, &image))
        llvm_mistyped(self);
    image.pointer = llvm_at(self, llvm_value_of(self, operand), 0);
    return image;
}

static builtin_image image_of(lowering *self, const opencl_call *call)
{
    return image_in(self, call, llvm_source(self, 0));
}

static builtin_vector coordinates_at(lowering *self, builtin_image image, uint32_t index)
{
    builtin_vector at = opencl_vector(self, index, 0);
    if (at.count < image.dimensions + image.is_array)
        llvm_mistyped(self);
    return at;
}

static void read_pixel(lowering *self, builtin_image image, uint32_t sampler, uint32_t index,
                       builtin_pixels pixels)
{
    builtin_vector at = coordinates_at(self, image, index), result = opencl_result(self);
    if (result.count > 4)
        llvm_mistyped(self);
    builtin_read_image(self->ir, image, sampler, at, pixels, result);
}

static void write_pixel(lowering *self, builtin_image image, uint32_t index, builtin_pixels pixels)
{
    builtin_vector at = coordinates_at(self, image, 1);
    builtin_write_image(self->ir, image, at, pixels, opencl_spreadable(self, index, 4));
}

/* An image has one level, so operands that choose among levels mean nothing. */
static void lower_read(lowering *self, const opencl_call *call, int64_t pixels)
{
    builtin_image image = image_of(self, call);
    bool is_sampled = llvm_operand_count(self) > 2;
    read_pixel(self, image, is_sampled ? llvm_scalar(self, 1) : NO_INDEX, 1 + is_sampled, pixels);
}

static void lower_write(lowering *self, const opencl_call *call, int64_t pixels)
{
    write_pixel(self, image_of(self, call), llvm_operand_count(self) > 3 ? 3 : 2, pixels);
}

static void lower_query(lowering *self, const opencl_call *call, int64_t query)
{
    uint32_t image = image_of(self, call).pointer;
    llvm_give(self, ir_query(self->ir, query, llvm_result_type(self)->scalar, image));
}

/* get_image_dim pads with zeros, where SPIR-V goes on with the number of layers. */
static void lower_sizes(lowering *self, const opencl_call *call, int64_t has_layers)
{
    builtin_image image = image_of(self, call);
    builtin_vector result = opencl_result(self);
    for (uint32_t i = 0; i < result.count; i++)
        result.registers[i] = i < image.dimensions || has_layers
                                  ? builtin_image_size(self->ir, image, i, result.type)
                                  : ir_constant(self->ir, 0);
}

static uint32_t sampler_of(lowering *self, uint32_t flags)
{
    int64_t known = 0;
    if (!ir_is_constant(self->ir, flags, &known) || known & SAMPLER_FILTER_LINEAR)
        return flags;
    return ir_constant(self->ir, known | SAMPLER_FILTER_NEAREST);
}

static void lower_sampler(lowering *self, const opencl_call *call, int64_t detail)
{
    (void)call;
    (void)detail;
    llvm_give(self, sampler_of(self, llvm_scalar(self, 0)));
}

static const opencl_rule rules[] = {
    {"read_imagef", lower_read, PIXELS_OF_ANY_SIGN},
    {"read_imageh", lower_read, PIXELS_OF_ANY_SIGN},
    {"read_imagei", lower_read, PIXELS_SIGNED},
    {"read_imageui", lower_read, PIXELS_UNSIGNED},
    {"write_imagef", lower_write, PIXELS_OF_ANY_SIGN},
    {"write_imageh", lower_write, PIXELS_OF_ANY_SIGN},
    {"write_imagei", lower_write, PIXELS_SIGNED},
    {"write_imageui", lower_write, PIXELS_UNSIGNED},
    {"get_image_width", lower_query, QUERY_IMAGE_WIDTH},
    {"get_image_height", lower_query, QUERY_IMAGE_HEIGHT},
    {"get_image_depth", lower_query, QUERY_IMAGE_DEPTH},
    {"get_image_array_size", lower_query, QUERY_IMAGE_DEPTH},
    {"get_image_channel_order", lower_query, QUERY_IMAGE_ORDER},
    {"get_image_channel_data_type", lower_query, QUERY_IMAGE_FORMAT},
    {"get_image_dim", lower_sizes, false},
    {"__translate_sampler_initializer", lower_sampler},
    {NULL},
};

bool opencl_lower_image(lowering *self, const opencl_call *call)
{
    return opencl_lower_by(self, rules, call);
}

static builtin_pixels pixels_at(lowering *self, uint32_t index)
{
    int64_t operands = index < llvm_operand_count(self) ? llvm_constant_operand(self, index) : 0;
    return builtin_pixels_of(operands);
}

/* An image with its sampler is no value here, so the read looks at the call that joined them. */
static void read_sampled(lowering *self, const opencl_call *call)
{
    LLVMValueRef joined = LLVMIsACallInst(llvm_source(self, 0));
    if (!joined || LLVMGetNumArgOperands(joined) != 2 ||
        !strstr(llvm_symbol(self, LLVMGetCalledValue(joined)), "__spirv_SampledImage"))
        llvm_fail(self, ERROR_UNSUPPORTED,
                  "a sampled image must come straight from __spirv_SampledImage");
    builtin_image image = image_in(self, call, LLVMGetOperand(joined, 0));
    read_pixel(self, image, llvm_at(self, llvm_value_of(self, LLVMGetOperand(joined, 1)), 0), 1,
               pixels_at(self, 2));
}

/* SPIR-V counts orders and formats from 0, and OpenCL from CL_R and CL_SNORM_INT8. */
static void lower_channels(lowering *self, const opencl_call *call, int64_t query)
{
    uint32_t number = ir_query(self->ir, query, TYPE_I32, image_of(self, call).pointer);
    llvm_give(self, ir_binary_with(self->ir, OP_SUBTRACT, TYPE_I32, number,
                                   query == QUERY_IMAGE_ORDER ? CL_R : CL_SNORM_INT8));
}

static void lower_spirv_access(lowering *self, const opencl_call *call, int64_t code)
{
    if (code == SpvOpImageRead)
        read_pixel(self, image_of(self, call), NO_INDEX, 1, pixels_at(self, 2));
    else if (code == SpvOpImageWrite)
        write_pixel(self, image_of(self, call), 2, pixels_at(self, 3));
    else if (code == SpvOpImageSampleExplicitLod)
        read_sampled(self, call);
    else
        llvm_give(self, llvm_scalar(self, 0));
}

static const opencl_rule spirv_rules[] = {
    {"ImageRead", lower_spirv_access, SpvOpImageRead},
    {"ImageWrite", lower_spirv_access, SpvOpImageWrite},
    {"ImageSampleExplicitLod", lower_spirv_access, SpvOpImageSampleExplicitLod},
    {"SampledImage", lower_spirv_access, SpvOpSampledImage},
    {"ImageQuerySize", lower_sizes, true},
    {"ImageQuerySizeLod", lower_sizes, true},
    {"ImageQueryOrder", lower_channels, QUERY_IMAGE_ORDER},
    {"ImageQueryFormat", lower_channels, QUERY_IMAGE_FORMAT},
    {NULL},
};

/* The name may go on with the result's type, as in ImageRead_Rfloat4. */
bool opencl_lower_spirv_image(lowering *self, const opencl_call *call)
{
    opencl_call plain = *call;
    plain.name = llvm_keep_text(self, call->name, strcspn(call->name, "_"));
    return opencl_lower_by(self, spirv_rules, &plain);
}
