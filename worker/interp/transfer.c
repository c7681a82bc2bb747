/* Copies and image accesses: each is a series of plain accesses, any of which may stop. */
#include "worker/interp/parts.h"

static bool finish(machine *self)
{
    self->transfer.is_active = false;
    return true;
}

static bool use_addresses(machine *self, const operation *op, uint32_t first, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (!machine_use_address(self, op, &self->registers[first + i]))
            return false;
    return true;
}

static int64_t advance(int64_t pointer, uint64_t bytes)
{
    return (int64_t)((uint64_t)pointer + bytes);
}

/* A copy that touches no shared memory moves whole words, since no other item can see its pieces.
 */
static uint32_t piece_size(const machine *self, const operation *op, uint64_t rest)
{
    bool is_seen = machine_is_shared(self->plan, self->registers[op->a].bits) ||
                   machine_is_shared(self->plan, self->registers[op->b].bits);
    uint32_t size = is_seen ? op->size : sizeof(uint64_t);
    while (size > rest)
        size /= 2;
    return size;
}

static bool use_as_copied(machine *self, const operation *op, uint32_t size)
{
    transfer_state *copy = &self->transfer;
    if (!(copy->held.taint & TAINT_UNWRITTEN))
        return true;
    uint32_t used = fault_bytes_used_by_copy(
        self->plan->code, op->step, advance(self->registers[op->a].bits, copy->done),
        advance(self->registers[op->b].bits, copy->done), copy->done, size);
    return !(copy->held.taint & used) || machine_use(self, FAULT_USE_IN_STORE, &copy->held, size);
}

bool machine_copy(machine *self, const operation *op)
{
    transfer_state *copy = &self->transfer;
    if (!copy->is_active) {
        if (!use_addresses(self, op, op->a, 1) || !use_addresses(self, op, op->b, 1) ||
            !use_addresses(self, op, op->c, 1) || !machine_check_addresses(self, op, 2))
            return false;
        *copy = (transfer_state){.is_active = true};
    } else if (copy->is_holding && self->request.stop != FAULT_NOTICED) {
        copy->held = cell_narrow(self->answer, self->request.size);
    } else if (self->request.stop == FAULT_OUT_OF_BOUNDS) {
        return finish(self); /* the rest of a wild length could take for ever */
    }
    uint64_t length = (uint64_t)self->registers[op->c].bits;
    while (copy->done < length) {
        uint64_t start = copy->done;
        uint32_t size = piece_size(self, op, length - start);
        if (!copy->is_holding) {
            copy->is_holding = true;
            if (!machine_read(self, advance(self->registers[op->b].bits, start), size, &copy->held))
                return false;
        }
        int64_t to = advance(self->registers[op->a].bits, start);
        if (!use_as_copied(self, op, size))
            return false;
        cell value = copy->held;
        *copy = (transfer_state){.is_active = true, .done = start + size};
        if (!machine_write(self, to, size, value))
            return false;
    }
    return finish(self);
}

typedef struct {
    uint32_t index; /* of the object */
    const program_object *object;
    image_layout seen;
    uint32_t piece; /* bytes of a pixel in one access */
    int64_t place[3];
} image_access;

/* Adds a piece to the pixel, and the pixel to the colour once it is whole. */
static void gather(transfer_state *read, const image_access *access, const image_tap *taps,
                   cell piece)
{
    const image_layout *image = &access->seen;
    memcpy(read->pixel + read->done % image->pixel_size, &piece.bits, access->piece);
    read->held.taint = taint_join(read->held.taint, piece.taint);
    read->done += access->piece;
    if (read->done % image->pixel_size == 0)
        image_blend(image, taps, read->done / image->pixel_size - 1, read->pixel, read->colour);
}

static bool read_image(machine *self, const operation *op, const image_access *access)
{
    transfer_state *read = &self->transfer;
    uint64_t pixel_size = access->seen.pixel_size;
    image_tap taps[IMAGE_MAX_TAPS];
    uint64_t length = image_sample(access->object, op->step, access->place,
                                   (uint32_t)self->registers[op->c].bits, taps) *
                      pixel_size;
    if (read->is_active)
        gather(read, access, taps, cell_narrow(self->answer, access->piece));
    else
        *read = (transfer_state){.is_active = true};
    while (read->done < length) {
        int64_t offset = taps[read->done / pixel_size].offset;
        cell piece = {0};
        if (offset >= 0 &&
            !machine_read(self,
                          pointer_make(access->index, offset + (int64_t)(read->done % pixel_size)),
                          access->piece, &piece))
            return false;
        gather(read, access, taps, piece);
    }
    /* The size and the format of a guessed image shape every colour, even that of its border. */
    if (access->object->is_open)
        read->held.taint |= TAINT_OPEN;
    for (uint32_t i = 0; i < 4; i++)
        self->registers[op->result + i] =
            (cell){image_component_bits(read->colour[i], op->step->type),
                   taint_smear(read->held.taint, op->size)};
    return finish(self);
}

static bool encode_colour(machine *self, const operation *op, const image_layout *image)
{
    double colour[4];
    uint32_t taint = 0;
    for (uint32_t i = 0; i < 4; i++) {
        cell *component = &self->registers[op->c + i];
        if (image_has_component(image, i) &&
            !machine_use(self, FAULT_USE_IN_STORE, component, op->size))
            return false;
        taint = taint_join(taint, image_has_component(image, i) ? component->taint
                                                                : component->taint & TAINT_OPEN);
        colour[i] = image_component_value(image, component->bits, op->step->type);
    }
    self->transfer =
        (transfer_state){.is_active = true, .held.taint = taint_smear(taint, sizeof(int64_t))};
    image_encode(image, colour, self->transfer.pixel);
    return true;
}

static bool fault(machine *self, uint32_t object, int64_t offset, uint32_t size, bool is_write)
{
    self->request.fault =
        (item_fault){FAULT_OUTSIDE_OBJECT, NO_INDEX, object, size, offset, .is_write = is_write};
    return machine_halt(self, FAULT_OUT_OF_BOUNDS);
}

static bool write_image(machine *self, const operation *op, const image_access *access)
{
    const image_layout *image = &access->seen;
    uint64_t offset = 0;
    bool is_inside = image_locate(&access->object->image, op->step, access->place, &offset);
    if (!is_inside && !access->object->is_unbounded)
        return fault(self, access->index, (int64_t)offset, image->pixel_size, true);
    if (!is_inside) {
        /* The image's size is a guess, and it has decided that this write goes nowhere. */
        if (!self->open_address)
            self->open_address = op->step;
        return true;
    }
    transfer_state *write = &self->transfer;
    if (!write->is_active && !encode_colour(self, op, image))
        return false;
    while (write->done < image->pixel_size) {
        int64_t pointer = pointer_make(access->index, (int64_t)(offset + write->done));
        cell piece = {0, write->held.taint};
        memcpy(&piece.bits, write->pixel + write->done, access->piece);
        write->done += access->piece;
        if (!machine_write(self, pointer, access->piece, cell_narrow(piece, access->piece)))
            return false;
    }
    return finish(self);
}

bool machine_image(machine *self, const operation *op)
{
    bool is_write = op->step->op == OP_IMAGE_WRITE;
    if (!use_addresses(self, op, op->a, 1) || !use_addresses(self, op, op->b, 3) ||
        !use_addresses(self, op, op->c, !is_write))
        return false;
    uint32_t index = pointer_object(self->registers[op->a].bits);
    const program_object *objects = self->plan->code->objects.items;
    if (index >= self->plan->object_count || objects[index].image.width == 0) {
        for (uint32_t i = 0; !is_write && i < 4; i++)
            self->registers[op->result + i] = (cell){0};
        return fault(self, NO_INDEX, 0, op->size, is_write);
    }
    const cell *at = &self->registers[op->b];
    image_layout seen = image_as_accessed(&objects[index].image, op->step);
    image_access access = {index,
                           &objects[index],
                           seen,
                           image_piece_size(&seen),
                           {at[0].bits, at[1].bits, at[2].bits}};
    return is_write ? write_image(self, op, &access) : read_image(self, op, &access);
}
