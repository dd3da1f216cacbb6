/* Writes and reads a saved program. Numbers take eight bytes; strings end in a NUL.
 *
 * Format 2 is format 1 with more at the end of each parameter, of each kernel and of the catalog. A described
 * struct has a number within the package, from UCL_FIRST_LAYOUT, and its layout follows its first use. */
#include "program/package.h"
#include "support/hash.h"
#include "types/number.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char magic[8] = "\x89usmcl\r\n";
enum { FORMAT = 2 };
enum { OBJECT = 1, FLUSHES_DENORMALS = 2, REACHES_LARGE = 4 };
enum { SIGNLESS = 1, OPAQUE = 2 };

static void put(struct ucl_text *bytes, uint64_t number) {
    ucl_text_append(bytes, &number, sizeof number);
}

static void put_string(struct ucl_text *bytes, const char *string) {
    ucl_text_append(bytes, string, strlen(string) + 1);
}

/* `seen` holds the types of the described structs that are written, as uint32_t. */
static void put_type(struct ucl_text *bytes, struct ucl_text *seen, uint32_t type) {
    const usmcl_layout *layout = ucl_layout_of(type);
    size_t count = seen->size / sizeof type, index = 0;
    while (layout && index < count && ((const uint32_t *)seen->data)[index] != type)
        index++;
    put(bytes, layout ? UCL_FIRST_LAYOUT + index : type);
    if (!layout || index < count)
        return;
    ucl_text_append(seen, &type, sizeof type);
    if ((bytes->failed |= seen->failed))
        return;
    put_string(bytes, layout->name);
    put(bytes, layout->size);
    put(bytes, layout->alignment);
    put(bytes, layout->field_count);
    for (const usmcl_field *field = layout->fields; field < layout->fields + layout->field_count;
         field++) {
        put_string(bytes, field->name);
        put(bytes, field->offset);
        put_type(bytes, seen, field->type);
        put(bytes, field->lanes);
        put(bytes, field->flags);
        put(bytes, field->rank);
        ucl_text_append(bytes, field->shape, field->rank * sizeof *field->shape);
    }
}

static void put_names(struct ucl_text *bytes, struct ucl_text *seen,
                      const struct ucl_type_names *names) {
    put(bytes, names->complete);
    put(bytes, names->count);
    for (size_t i = 0; i < names->count; i++) {
        put_string(bytes, names->all[i].name);
        put_string(bytes, names->all[i].problem ? names->all[i].problem : "");
        put_type(bytes, seen, names->all[i].box);
        put_type(bytes, seen, names->all[i].target_box);
    }
}

static void put_entry(struct ucl_text *bytes, struct ucl_text *seen, const struct ucl_entry *entry) {
    const struct ucl_signature *signature = entry->signature;
    put_string(bytes, entry->name);
    put_string(bytes, entry->attributes ? entry->attributes : "");
    put(bytes, signature->known ? signature->count : 0);
    put(bytes, signature->known);
    put(bytes, entry->verdict.blind);
    for (uint32_t i = 0; signature->known && i < signature->count; i++) {
        const struct ucl_parameter *parameter = &signature->parameters[i];
        put_string(bytes, parameter->name);
        put_string(bytes, parameter->type_name);
        put(bytes, parameter->space);
        put(bytes, parameter->qualifiers);
        put(bytes, parameter->element.type);
        put(bytes, parameter->element.lanes);
        put(bytes, parameter->element.size);
        put(bytes, parameter->element.alignment);
        put(bytes, (parameter->element.signless ? SIGNLESS : 0) | (parameter->opaque ? OPAQUE : 0));
        put_type(bytes, seen, parameter->element.layout);
    }
    put(bytes, entry->preferred_multiple);
    put(bytes, entry->verdict.private_bytes);
    put_string(bytes, entry->verdict.reason);
}

void ucl_package_write(const struct ucl_package *package, struct ucl_text *bytes) {
    size_t start = bytes->size;
    struct ucl_text seen = {0};
    ucl_text_append(bytes, magic, sizeof magic);
    put(bytes, FORMAT);
    put_string(bytes, package->platform);
    put_string(bytes, package->device);
    put_string(bytes, package->driver);
    put_string(bytes, package->log);
    put(bytes, (package->is_object ? OBJECT : 0) |
                   (package->flushes_denormals ? FLUSHES_DENORMALS : 0) |
                   (package->reaches_large ? REACHES_LARGE : 0));
    put(bytes, package->catalog.count);
    for (size_t i = 0; i < package->catalog.count; i++)
        put_entry(bytes, &seen, &package->catalog.entries[i]);
    put_names(bytes, &seen, &package->catalog.types);
    free(seen.data);
    ucl_text_append(bytes, package->binary.data, package->binary.size);
    if (!bytes->failed)
        put(bytes, ucl_hash(bytes->data + start, bytes->size - start));
}

struct reader {
    const char *at;
    size_t left;
    bool bad;
    uint64_t format;
    struct ucl_text seen; /* the types of the described structs so far; 0 for one that is being read */
    unsigned depth;
};

static uint64_t get(struct reader *reader, uint64_t most) {
    uint64_t number = 0;
    reader->bad |= reader->left < sizeof number;
    if (reader->bad)
        return 0;
    memcpy(&number, reader->at, sizeof number);
    reader->at += sizeof number;
    reader->left -= sizeof number;
    reader->bad = number > most;
    return reader->bad ? 0 : number;
}

static const char *get_string(struct reader *reader) {
    const char *string = reader->at;
    size_t size = strnlen(string, reader->left);
    reader->bad |= size == reader->left;
    if (reader->bad)
        return "";
    reader->at += size + 1;
    reader->left -= size + 1;
    return string;
}

static int32_t get_type(struct reader *reader, uint32_t *type);

static int32_t get_layout(struct reader *reader, uint32_t *type) {
    usmcl_layout layout = {.name = get_string(reader)};
    layout.size = get(reader, UINT64_MAX);
    layout.alignment = get(reader, UINT64_MAX);
    layout.field_count = get(reader, reader->left / sizeof(usmcl_field));
    usmcl_field *fields = calloc(layout.field_count + 1, sizeof *fields);
    uint64_t(*shapes)[UCL_MAX_RANK] = calloc(layout.field_count + 1, sizeof *shapes);
    int32_t status = fields && shapes ? 0 : ucl_fail_memory();
    for (size_t i = 0; !status && i < layout.field_count; i++) {
        fields[i].name = get_string(reader);
        fields[i].offset = get(reader, UINT64_MAX);
        status = get_type(reader, &fields[i].type);
        fields[i].lanes = (uint32_t)get(reader, UINT32_MAX);
        fields[i].flags = (uint32_t)get(reader, UINT32_MAX);
        fields[i].rank = (uint32_t)get(reader, UCL_MAX_RANK);
        fields[i].shape = shapes[i];
        for (uint32_t axis = 0; axis < fields[i].rank; axis++)
            shapes[i][axis] = get(reader, UINT64_MAX);
    }
    layout.fields = fields;
    if (!status && !reader->bad)
        status = ucl_layout_define(&layout, type);
    free(fields);
    free(shapes);
    return status;
}

static int32_t get_type(struct reader *reader, uint32_t *type) {
    size_t count = reader->seen.size / sizeof *type;
    uint64_t number = get(reader, UCL_FIRST_LAYOUT + count), index = number - UCL_FIRST_LAYOUT;
    *type = number < UCL_FIRST_LAYOUT ? (uint32_t)number
            : index < count           ? ((const uint32_t *)reader->seen.data)[index]
                                      : 0;
    if (index != count || (reader->bad |= reader->depth == UCL_MAX_NESTING))
        return 0;
    ucl_text_append(&reader->seen, type, sizeof *type);
    reader->depth++;
    UCL_TRY(reader->seen.failed ? ucl_fail_memory() : get_layout(reader, type));
    reader->depth--;
    ((uint32_t *)reader->seen.data)[index] = *type;
    return 0;
}

static bool is_box(uint32_t type) {
    return ucl_layout_of(type) && ucl_layout_of(type)->field_count == 1;
}

static int32_t get_names(struct reader *reader, struct ucl_type_names *names) {
    names->complete = get(reader, 1);
    for (uint64_t count = get(reader, UINT32_MAX); count && !reader->bad; count--) {
        struct ucl_type_name name = {.name = (char *)get_string(reader)};
        const char *problem = get_string(reader);
        name.problem = *problem ? (char *)problem : NULL;
        UCL_TRY(get_type(reader, &name.box));
        UCL_TRY(get_type(reader, &name.target_box));
        reader->bad |=
            (!name.problem && !is_box(name.box)) || (name.target_box && !is_box(name.target_box));
        UCL_TRY(ucl_type_names_add(names, &name));
    }
    return 0;
}

static int32_t get_parameter(struct reader *reader, struct ucl_parameter *parameter) {
    struct ucl_element *element = &parameter->element;
    parameter->name = strdup(get_string(reader));
    parameter->type_name = strdup(get_string(reader));
    parameter->space = (uint32_t)get(reader, USMCL_SPACE_LOCAL);
    parameter->qualifiers = (uint32_t)get(reader, UINT32_MAX);
    element->type = (uint32_t)get(reader, USMCL_TYPE_STRUCT);
    element->lanes = (uint32_t)get(reader, 16);
    element->size = get(reader, UINT64_MAX);
    element->alignment = (uint32_t)get(reader, UINT32_MAX);
    uint64_t bits = get(reader, SIGNLESS | OPAQUE);
    element->signless = bits & SIGNLESS;
    parameter->opaque = bits & OPAQUE;
    if (ucl_type_is_number(element->type))
        reader->bad |= !ucl_lanes_exist(element->lanes) ||
                       element->size != ucl_type_size(element->type, element->lanes);
    if (reader->format >= 2)
        UCL_TRY(get_type(reader, &element->layout));
    const usmcl_layout *layout = ucl_layout_of(element->layout);
    reader->bad |= element->layout &&
                   !(layout && element->type == USMCL_TYPE_STRUCT && layout->size == element->size);
    return parameter->name && parameter->type_name ? 0 : ucl_fail_memory();
}

static int32_t get_entry(struct reader *reader, struct ucl_catalog *catalog) {
    struct ucl_entry *entry;
    const char *name = get_string(reader), *attributes = get_string(reader);
    uint32_t count = (uint32_t)get(reader, reader->left / sizeof(uint64_t));
    UCL_TRY(ucl_catalog_add(catalog, name, count, &entry));
    if (!(entry->attributes = strdup(attributes)))
        return ucl_fail_memory();
    entry->signature->known = get(reader, 1);
    entry->verdict.blind = get(reader, 1);
    for (uint32_t i = 0; i < count; i++)
        UCL_TRY(get_parameter(reader, &entry->signature->parameters[i]));
    reader->bad |= count && !entry->signature->known;
    const char *reason = "release 1.0 saved it as not to be rounded, and kept no reason";
    if (reader->format >= 2) {
        entry->preferred_multiple = get(reader, SIZE_MAX);
        entry->verdict.private_bytes = get(reader, UINT64_MAX);
        reason = get_string(reader);
    }
    (void)snprintf(entry->verdict.reason, sizeof entry->verdict.reason, "%s", reason);
    return 0;
}

static int32_t get_catalog(struct reader *reader, struct ucl_catalog *catalog) {
    for (uint64_t count = get(reader, UINT32_MAX); count && !reader->bad; count--)
        UCL_TRY(get_entry(reader, catalog));
    return reader->format >= 2 ? get_names(reader, &catalog->types) : 0;
}

bool ucl_package_claimed(const usmcl_part *bytes) {
    size_t differences = 0;
    for (size_t i = 0; i < sizeof magic && i < bytes->size; i++)
        differences += ((const char *)bytes->data)[i] != magic[i];
    return differences <= 2;
}

int32_t ucl_package_read(const usmcl_part *bytes, struct ucl_package *package) {
    *package = (struct ucl_package){0};
    uint64_t sum = 0;
    struct reader reader = {.bad = bytes->size < sizeof magic + sizeof sum};
    if (!reader.bad) {
        size_t size = bytes->size - sizeof sum;
        memcpy(&sum, (const char *)bytes->data + size, sizeof sum);
        reader = (struct reader){(const char *)bytes->data + sizeof magic, size - sizeof magic,
                                 .bad = sum != ucl_hash(bytes->data, size)};
    }
    if (reader.bad)
        return ucl_fail(USMCL_ERROR_VALUE, "the binary of %zu bytes is truncated or damaged",
                        bytes->size);
    if (!(reader.format = get(&reader, FORMAT)))
        return ucl_fail(USMCL_ERROR_UNSUPPORTED, "another version of usmcl saved this binary");
    package->platform = get_string(&reader);
    package->device = get_string(&reader);
    package->driver = get_string(&reader);
    package->log = get_string(&reader);
    uint64_t bits = get(&reader, OBJECT | FLUSHES_DENORMALS | REACHES_LARGE);
    package->is_object = bits & OBJECT;
    package->flushes_denormals = bits & FLUSHES_DENORMALS;
    package->reaches_large = bits & REACHES_LARGE;
    int32_t status = get_catalog(&reader, &package->catalog);
    free(reader.seen.data);
    UCL_TRY(status);
    package->binary = (usmcl_part){reader.at, reader.left};
    return reader.bad || !reader.left ? ucl_fail(USMCL_ERROR_VALUE, "the binary is damaged") : 0;
}
