/* Image reads and writes, as plain accesses of pixels, with concrete coordinates and colours. */
#include "worker/search/axiomatic/paths/item.h"

/* Returns the pixel's taint. */
static uint32_t read_pixel(item_run *run, uint32_t object, const image_layout *image,
                           int64_t offset, uint8_t *pixel)
{
    uint32_t taint = 0;
    for (uint32_t at = 0; offset >= 0 && at < image->pixel_size; at += image_piece_size(image)) {
        item_value piece =
            item_load(run, pointer_make(object, offset + at), image_piece_size(image));
        if (piece.formula)
            item_use(run, &piece, FAULT_USE_IN_BRANCH, image_piece_size(image));
        int64_t bits = item_settle(run, piece);
        memcpy(pixel + at, &bits, image_piece_size(image));
        taint = taint_join(taint, piece.taint);
    }
    if (offset >= 0 && item_has_unfenced_write(run, pointer_make(object, offset)))
        taint = taint_join(taint, taint_from(run->frame->step->origin));
    return taint;
}

static void read_image(item_run *run, uint32_t object, const int64_t place[3])
{
    const instruction *step = run->frame->step;
    const program_object *whole = &run->code->objects.items[object];
    image_tap taps[IMAGE_MAX_TAPS];
    uint32_t count = image_sample(whole, step, place, (uint32_t)item_address(run, step->c), taps);
    image_layout seen = image_as_accessed(&whole->image, step);
    double blend[4] = {0};
    /* The size and the format of a guessed image shape every colour, even that of its border. */
    uint32_t taint = whole->is_open ? TAINT_OPEN : 0;
    for (uint32_t tap = 0; tap < count; tap++) {
        uint8_t pixel[IMAGE_MAX_PIXEL_SIZE] = {0};
        taint = taint_join(taint, read_pixel(run, object, &seen, taps[tap].offset, pixel));
        image_blend(&seen, taps, tap, pixel, blend);
    }
    for (uint32_t i = 0; i < 4; i++) {
        int64_t bits = image_component_bits(blend[i], step->type);
        run->frame->registers[step->result + i] =
            (item_value){bits, taint_smear(taint, program_type_size(step->type)), 0};
    }
}

/* Returns the pixel's taint. */
static uint32_t encode_colour(item_run *run, const image_layout *image, uint8_t *pixel)
{
    const instruction *step = run->frame->step;
    double colour[4] = {0};
    uint32_t taint = 0;
    for (uint32_t i = 0; i < 4; i++) {
        item_value *component = &run->frame->registers[step->c + i];
        if (!image_has_component(image, i))
            continue;
        /* Making a formula concrete loses its taint, so that counts as a branch on it. */
        item_use(run, component, component->formula ? FAULT_USE_IN_BRANCH : FAULT_USE_IN_STORE,
                 program_type_size(step->type));
        taint = taint_join(taint, component->taint);
        colour[i] = image_component_value(image, item_settle(run, *component), step->type);
    }
    image_encode(image, colour, pixel);
    return taint;
}

static void write_image(item_run *run, uint32_t object, const int64_t place[3])
{
    const program_object *whole = &run->code->objects.items[object];
    const image_layout seen = image_as_accessed(&whole->image, run->frame->step), *image = &seen;
    uint64_t offset = 0;
    bool is_inside = image_locate(&whole->image, run->frame->step, place, &offset);
    if (!is_inside && !whole->is_unbounded)
        item_add_note(run,
                      (path_note){.fault = {FAULT_OUTSIDE_OBJECT, NO_INDEX, object,
                                            image->pixel_size, (int64_t)offset, .is_write = true}});
    /* The write is dropped only because of the image's guessed size. */
    if (!is_inside && whole->is_unbounded)
        item_use(run, &(item_value){.taint = TAINT_OPEN}, FAULT_USE_IN_ADDRESS, 0);
    uint8_t pixel[IMAGE_MAX_PIXEL_SIZE] = {0};
    uint32_t taint = is_inside ? encode_colour(run, image, pixel) : 0;
    for (uint32_t at = 0; is_inside && at < image->pixel_size; at += image_piece_size(image)) {
        item_value piece = {.taint = taint_smear(taint, image_piece_size(image))};
        memcpy(&piece.bits, pixel + at, image_piece_size(image));
        item_store(run, pointer_make(object, (int64_t)(offset + at)), image_piece_size(image),
                   piece);
    }
}

void item_access_image(item_run *run)
{
    const instruction *step = run->frame->step;
    bool is_write = step->op == OP_IMAGE_WRITE;
    uint32_t object = pointer_object(item_address(run, step->a));
    int64_t place[3];
    for (uint32_t i = 0; i < 3; i++)
        place[i] = item_address(run, step->b + i);
    if (object < run->code->objects.count && run->code->objects.items[object].image.width > 0) {
        (is_write ? write_image : read_image)(run, object, place);
        return;
    }
    item_add_note(run, (path_note){.fault = fault_of_access(run->code, FAULT_OUTSIDE_OBJECT, 0, 0,
                                                            is_write)});
    for (uint32_t i = 0; !is_write && i < 4; i++)
        run->frame->registers[step->result + i] = (item_value){0};
}
