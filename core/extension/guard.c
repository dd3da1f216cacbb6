/* Stops arguments that would overrun an array or hurt the pool. Prototypes do not say which count
 * belongs to which pointer, so this goes by the way that Khronos names and orders parameters. */
#include "extension/frame.h"
#include "memory/memory.h"
#include <inttypes.h>
#include <string.h>

/* The elements that the driver will touch behind a pointer, and what says so. */
struct reach {
    uint64_t count;
    const char *reason; /* NULL if nothing does */
};

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

static bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text), size = strlen(end);
    return length >= size && !strcmp(text + length - size, end);
}

static bool is_number(const struct ucl_slot *slot) {
    return ucl_type_is_integer(ucl_slot_passed(slot));
}

static struct reach reach_of(const struct ucl_frame *frame, size_t index) {
    return (struct reach){frame->arguments[index].word.natural,
                          frame->signature->parameters[index].name};
}

/* `pattern` goes with pattern_size, handle_ptr with handle_size, and the rest with `size`. */
static struct reach bytes_reached(const struct ucl_frame *frame, const char *name) {
    const struct ucl_prototype *signature = frame->signature;
    size_t stem = strlen(name) - (ends_with(name, "_ptr") ? strlen("_ptr") : 0);
    struct reach reach = {0};
    for (size_t i = 0; i < signature->count; i++) {
        const char *other = signature->parameters[i].name;
        if (!is_number(&signature->parameters[i]))
            continue;
        if (!strncmp(other, name, stem) && !strcmp(other + stem, "_size"))
            return reach_of(frame, i);
        if (!strcmp(other, "size") || !strcmp(other, "length"))
            reach = reach_of(frame, i);
    }
    return reach;
}

/* A count goes with the pointer after it and the inputs that follow; work_dim with outputs too. */
static struct reach elements_reached(const struct ucl_frame *frame, size_t index) {
    const struct ucl_slot *slots = frame->signature->parameters, *slot = &slots[index];
    if (ends_with(slot->name, "origin") || !strcmp(slot->name, "region"))
        return (struct reach){3, "an origin or a region"};
    size_t first = index;
    while (first && slots[first - 1].is_pointer)
        first--;
    if (first && is_number(&slots[first - 1])) {
        const char *count = slots[first - 1].name;
        bool is_listed = first == index || slot->is_const || !strcmp(slot->name, "handles_ret");
        if (!strcmp(count, "work_dim") || (starts_with(count, "num_") && is_listed))
            return reach_of(frame, first - 1);
    }
    /* A count that comes last has no pointer after it. */
    if (index + 2 == frame->signature->count && is_number(slot + 1) &&
        starts_with(slot[1].name, "num_"))
        return reach_of(frame, index + 1);
    return (struct reach){1, NULL};
}

/* Some counted inputs lack their const. num_entries counts the room for an output. */
static bool is_output(const struct ucl_frame *frame, size_t index) {
    const struct ucl_slot *slot = &frame->signature->parameters[index];
    bool is_counted = index && is_number(slot - 1) && starts_with(slot[-1].name, "num_");
    return !slot->is_const && (!is_counted || !strcmp(slot[-1].name, "num_entries"));
}

static int32_t check_extent(const struct ucl_slot *slot, const struct ucl_argument *argument,
                            struct reach reach) {
    size_t size = ucl_slot_size(slot->type), held = argument->extent / (size ? size : 1);
    if (!argument->has_extent || held >= reach.count || (!reach.reason && !argument->word.pointer))
        return 0;
    return ucl_fail(USMCL_ERROR_VALUE, "it holds %zu %s, but %s needs %" PRIu64, held,
                    size ? "items" : "bytes", reach.reason ? reach.reason : "the function",
                    reach.count);
}

static int32_t check_not_pooled(const void *pointer) {
    if (pointer && ucl_pointer_is_pooled(pointer))
        return ucl_fail(USMCL_ERROR_POINTER,
                        "%p is memory that usmcl owns, and the driver would free the pool's whole "
                        "block; free it through usmcl",
                        pointer);
    return 0;
}

int32_t ucl_frame_guard(const struct ucl_frame *frame, size_t index) {
    const struct ucl_slot *slot = &frame->signature->parameters[index];
    const struct ucl_argument *argument = &frame->arguments[index];
    if (!slot->is_pointer || slot->is_properties || !strcmp(slot->name, "user_data"))
        return 0;
    if (argument->array && argument->extent && is_output(frame, index))
        return ucl_fail(USMCL_ERROR_TYPE, "the function writes there, and what it wrote into a list "
                                          "would be lost; pass an array or a reference");
    bool is_bytes = slot->type == USMCL_TYPE_UNKNOWN, is_text = slot->type == USMCL_TYPE_INT8;
    /* A struct's size is unknown, and no other parameter gives it. */
    struct reach reach = {0};
    if (is_bytes && strstr(slot->type_name, "void"))
        reach = bytes_reached(frame, slot->name);
    else if (!is_bytes)
        reach = is_text ? (struct reach){1, NULL} : elements_reached(frame, index);
    UCL_TRY(check_extent(slot, argument, reach));

    if (!strstr(frame->signature->function.name, "Free"))
        return 0;
    if (is_bytes)
        return check_not_pooled(argument->word.pointer);
    if (slot->type == UCL_TYPE_ADDRESS && argument->word.pointer)
        for (uint64_t i = 0; i < reach.count; i++)
            UCL_TRY(check_not_pooled(((void *const *)argument->word.pointer)[i]));
    return 0;
}
