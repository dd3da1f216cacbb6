/* Joins a program's parts or files, as people save them, into one clean text. */
#include "source/read.h"
#include "source/include.h"
#include "source/options.h"
#include "support/hash.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Makes the compiler's messages name the part, and count lines from its start. */
static void add_origin(struct ucl_text *code, const char *origin) {
    ucl_text_printf(code, "#line 1 \"");
    for (const char *at = origin; *at; at++) {
        const bool is_awkward = (unsigned char)*at < ' ' || strchr("\"\\?", *at);
        ucl_text_append(code, ucl_path_is_separator(*at) ? "/" : is_awkward ? "_" : at, 1);
    }
    ucl_text_printf(code, "\"\n");
}

static int32_t add_code(struct ucl_source *source, const char *text, size_t size, const char *origin,
                        bool label) {
    while (size && !text[size - 1])
        size--;
    if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
        return ucl_fail(USMCL_ERROR_VALUE, "%s is UTF-16; save it as UTF-8", origin);
    const char *zero = memchr(text, 0, size);
    if (zero)
        return ucl_fail(USMCL_ERROR_VALUE,
                        "%s is not text: byte %td is 0. SPIR-V and binaries have formats of their own",
                        origin, zero - text);
    if (label)
        add_origin(&source->code, origin);
    size_t mark = ucl_mark_size(text, size);
    ucl_text_append(&source->code, text + mark, size - mark);
    /* Two, in case the last line ends in a backslash. */
    ucl_text_printf(&source->code, "\n\n");
    return 0;
}

static int32_t add_file(struct ucl_source *source, const usmcl_part *part, bool label) {
    char *path = ucl_string_copy(part->size ? part->data : "", part->size);
    if (!path)
        return ucl_fail_memory();
    struct ucl_text file = {0};
    int32_t status = ucl_text_read_file(&file, path);
    if (!status)
        status = add_code(source, ucl_text_string(&file), file.size, path, label);
    if (!status) {
        path[ucl_path_folder_size(path)] = 0;
        status = ucl_source_add_folder(source, *path ? path : ".", true);
    }
    free(file.data);
    free(path);
    return status;
}

int32_t ucl_source_read(struct ucl_source *source, const usmcl_part *parts, size_t count,
                        const usmcl_program_options *options) {
    ucl_text_printf(&source->flags, UCL_KEEP_SIGNATURES);
    for (size_t i = 0; i < count; i++) {
        char origin[32] = "the source";
        if (count > 1)
            (void)snprintf(origin, sizeof origin, "part %zu", i + 1);
        if (options->format == USMCL_FORMAT_FILE)
            UCL_TRY(add_file(source, &parts[i], count > 1 || !source->bare));
        else
            UCL_TRY(
                add_code(source, parts[i].size ? parts[i].data : "", parts[i].size, origin, count > 1));
    }
    for (size_t i = 0; i < options->include_path_count; i++) {
        if (!options->include_paths || !options->include_paths[i])
            return ucl_fail(USMCL_ERROR_VALUE, "include path %zu must not be NULL", i + 1);
        UCL_TRY(ucl_source_add_folder(source, options->include_paths[i], true));
    }
    UCL_TRY(ucl_source_add_options(source, options->options ? options->options : ""));
    ucl_source_add_text(source, ucl_text_string(&source->code), source->code.size);
    UCL_TRY(ucl_source_add_includes(source));
    /* A driver's own cache may be keyed on the text and options alone, and miss an edited header. */
    size_t included = source->texts.size - source->own_size;
    if (included)
        ucl_text_printf(&source->flags, " -DUSMCL_INCLUDED_%016" PRIx64,
                        ucl_hash(source->texts.data + source->own_size, included));
    return source->code.failed || source->flags.failed ? ucl_fail_memory() : 0;
}
