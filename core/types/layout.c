/* Described structs, each kept once. */
#include "types/layout.h"
#include "os/thread.h"
#include "support/hash.h"
#include "support/number.h"
#include "types/number.h"
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST ((uint64_t)1 << 48)
enum { BUCKETS = 1024, CHUNK = 1024, CHUNKS = 4096 };

/* `bytes` holds all of the layout with no pointer in it, so equal layouts have equal bytes. */
struct record {
    struct record *next;
    uint32_t type, depth;
    struct ucl_text bytes;
    usmcl_layout layout;
    usmcl_field fields[];
};

static struct ucl_mutex lock; /* held to add one; readers need none */
static struct record *buckets[BUCKETS], **chunks[CHUNKS];
static _Atomic uint32_t record_count;

static const struct record *record_of(uint32_t type) {
    uint32_t index = type - UCL_FIRST_LAYOUT;
    return index < record_count ? chunks[index / CHUNK][index % CHUNK] : NULL;
}

const usmcl_layout *ucl_layout_of(uint32_t type) {
    const struct record *record = record_of(type);
    return record ? &record->layout : NULL;
}

uint64_t ucl_field_stride(const usmcl_field *field) {
    return ucl_type_is_number(field->type) ? ucl_type_size(field->type, field->lanes)
           : field->type                   ? ucl_layout_of(field->type)->size
                                           : 1;
}

uint64_t ucl_field_count(const usmcl_field *field) {
    uint64_t count = 1;
    for (uint32_t i = 0; i < field->rank; i++)
        if (__builtin_mul_overflow(count, field->shape[i], &count) || count > LARGEST)
            count = LARGEST + 1;
    return count;
}

void ucl_field_print_type(struct ucl_text *text, const usmcl_field *field) {
    const usmcl_layout *layout = ucl_layout_of(field->type);
    ucl_text_printf(text, "%s",
                    layout                               ? *layout->name ? layout->name : "struct"
                    : field->flags & USMCL_FIELD_POINTER ? "pointer"
                    : field->flags & USMCL_FIELD_ENUM    ? "enum"
                    : field->type                        ? ucl_type_name(field->type)
                                                         : "byte");
    if (field->lanes > 1)
        ucl_text_printf(text, "%u", field->lanes);
    for (uint32_t i = 0; i < field->rank; i++)
        ucl_text_printf(text, "[%" PRIu64 "]", field->shape[i]);
}

static int32_t check_field(const usmcl_field *field, uint64_t room, uint32_t *depth) {
    const struct record *nested = record_of(field->type);
    if (field->type && !ucl_type_is_number(field->type) && !nested)
        return ucl_fail(USMCL_ERROR_VALUE, "%u is no number's type, nor a described struct's",
                        field->type);
    if (ucl_type_is_number(field->type) ? !ucl_lanes_exist(field->lanes) : field->lanes != 1)
        return ucl_fail(USMCL_ERROR_VALUE, "its type cannot have %u lanes", field->lanes);
    if (field->flags > USMCL_FIELD_ENUM || (field->flags && !ucl_type_is_integer(field->type)))
        return ucl_fail(USMCL_ERROR_VALUE, "its type cannot have the flags 0x%x", field->flags);
    if (field->rank > UCL_MAX_RANK || (field->rank && !field->shape))
        return ucl_fail(USMCL_ERROR_VALUE, "an array needs a shape, of at most %d lengths",
                        UCL_MAX_RANK);
    uint64_t size = 0;
    if (__builtin_mul_overflow(ucl_field_count(field), ucl_field_stride(field), &size) ||
        field->offset > room || size > room - field->offset)
        return ucl_fail(USMCL_ERROR_VALUE, "it runs past the struct's %" PRIu64 " bytes", room);
    if (nested && nested->depth >= *depth && (*depth = nested->depth + 1) > UCL_MAX_NESTING)
        return ucl_fail(USMCL_ERROR_VALUE, "structs nest more than %d deep", UCL_MAX_NESTING);
    return 0;
}

static int32_t check(const usmcl_layout *layout, uint32_t *depth) {
    if (layout->size > LARGEST)
        return ucl_fail(USMCL_ERROR_VALUE, "no struct has %" PRIu64 " bytes", layout->size);
    if (layout->alignment > UINT32_MAX || layout->alignment & (layout->alignment - 1))
        return ucl_fail(USMCL_ERROR_VALUE, "%" PRIu64 " is not an alignment", layout->alignment);
    if (layout->field_count && !layout->fields)
        return ucl_fail(USMCL_ERROR_VALUE, "'fields' must not be NULL");
    for (size_t i = 0; i < layout->field_count; i++) {
        const usmcl_field *field = &layout->fields[i];
        if (check_field(field, layout->size, depth))
            return ucl_fail(USMCL_ERROR_VALUE, "field %zu ('%s'): %s", i + 1,
                            field->name ? field->name : "", ucl_cause());
    }
    return 0;
}

/* Each gives the offset of what it appends, which is a multiple of eight. */
static size_t put(struct ucl_text *bytes, const void *data, size_t size) {
    size_t at = bytes->size;
    ucl_text_append(bytes, size ? data : "", size);
    ucl_text_append(bytes, &(uint64_t){0}, ucl_round_up(size, 8) - size);
    return at;
}

static size_t put_name(struct ucl_text *bytes, const char *name) {
    return name ? put(bytes, name, strlen(name) + 1) : put(bytes, "", 1);
}

static struct record *make_record(const usmcl_layout *layout) {
    struct record *record = calloc(1, sizeof *record + layout->field_count * sizeof(usmcl_field));
    if (!record)
        return NULL;
    struct ucl_text *bytes = &record->bytes;
    put_name(bytes, layout->name);
    put(bytes, (uint64_t[]){layout->size, layout->alignment}, 2 * sizeof(uint64_t));
    for (size_t i = 0; i < layout->field_count; i++) {
        usmcl_field field = layout->fields[i];
        field.name = NULL;
        field.shape = NULL;
        put(bytes, &field, sizeof field);
        field.name = (const char *)put_name(bytes, layout->fields[i].name);
        field.shape = (uint64_t *)put(bytes, layout->fields[i].shape, field.rank * sizeof *field.shape);
        record->fields[i] = field;
    }
    for (size_t i = 0; !bytes->failed && i < layout->field_count; i++) {
        usmcl_field *field = &record->fields[i];
        field->name = bytes->data + (size_t)field->name;
        field->shape = field->rank ? (void *)(bytes->data + (size_t)field->shape) : NULL;
    }
    record->layout = (usmcl_layout){sizeof record->layout, bytes->data,  record->fields,
                                    layout->field_count,   layout->size, layout->alignment};
    return record;
}

/* Gives the equal record that is kept, which may be this one; or NULL if memory is short. */
static const struct record *keep(struct record *record) {
    const struct ucl_text *bytes = &record->bytes;
    struct record **bucket = &buckets[ucl_hash(bytes->data, bytes->size) % BUCKETS];
    for (const struct record *known = *bucket; known; known = known->next)
        if (known->bytes.size == bytes->size && !memcmp(known->bytes.data, bytes->data, bytes->size))
            return known;
    uint32_t index = record_count, chunk = index / CHUNK;
    if (chunk == CHUNKS ||
        (!chunks[chunk] && !(chunks[chunk] = (struct record **)calloc(CHUNK, sizeof **chunks))))
        return NULL;
    record->type = UCL_FIRST_LAYOUT + index;
    record->next = *bucket;
    *bucket = chunks[chunk][index % CHUNK] = record;
    record_count = index + 1;
    return record;
}

int32_t ucl_layout_define(const usmcl_layout *layout, uint32_t *type) {
    uint32_t depth = 1;
    UCL_TRY(check(layout, &depth));
    struct record *record = make_record(layout);
    if (!record)
        return ucl_fail_memory();
    record->depth = depth;
    ucl_mutex_lock(&lock);
    const struct record *kept = record->bytes.failed ? NULL : keep(record);
    ucl_mutex_unlock(&lock);
    if (kept)
        *type = kept->type;
    if (kept != record) {
        free(record->bytes.data);
        free(record);
    }
    return kept ? 0 : ucl_fail_memory();
}
