/* Reads the files that a program includes. Drivers search in different orders, so every file that
 * an #include could mean is taken. */
#include "source/include.h"
#include "source/lexer.h"
#include "support/hash.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILES = 512 };

/* The folder is part of a file's identity: through a link in another folder, the same file's own
 * #include lines mean other files. */
struct identity {
    uint64_t volume, file, folder;
};

/* An #include, by the offset of its word in `texts`. */
struct directive {
    size_t word;
    size_t file; /* the first that it can mean: its number from 1, and in the end its text's offset */
    bool several;
};

struct search {
    struct ucl_source *source;
    struct directive directive;
    size_t count;
    struct identity identities[MAX_FILES];
    char *paths[MAX_FILES];
    size_t starts[MAX_FILES]; /* in `texts` */
};

static void note(struct directive *directive, size_t index) {
    directive->several |= directive->file && directive->file != index + 1;
    directive->file = directive->file ? directive->file : index + 1;
}

/* Notes the file if it exists. Its path is noted as NULL if memory is short. */
static void consider(struct search *search, const char *folder, int folder_size, const char *name,
                     int name_size) {
    char path[UCL_PATH_SIZE], parent[UCL_PATH_SIZE];
    struct ucl_file_info file, folder_info;
    int size = ucl_path_is_absolute(name)
                   ? snprintf(path, sizeof path, "%.*s", name_size, name)
                   : snprintf(path, sizeof path, "%.*s/%.*s", folder_size, folder, name_size, name);
    if (size >= UCL_PATH_SIZE || ucl_file_describe(path, &file) || file.is_folder)
        return;
    (void)snprintf(parent, sizeof parent, "%.*s", (int)ucl_path_folder_size(path), path);
    (void)ucl_file_describe(parent, &folder_info);
    struct identity identity = {file.volume, file.number, folder_info.number};
    for (size_t i = 0; i < search->count; i++)
        if (!memcmp(&search->identities[i], &identity, sizeof identity)) {
            ucl_text_printf(&search->source->manifest, "%s is file %zu\n", path, i);
            note(&search->directive, i);
            return;
        }
    if (search->count == MAX_FILES) {
        search->source->incomplete = "the source includes too many files";
        return;
    }
    note(&search->directive, search->count);
    search->identities[search->count] = identity;
    search->paths[search->count++] = strdup(path);
}

/* `at` follows the word "include"; `includer` is the path of the file that says so, or NULL. */
static void find(struct search *search, const char *at, const char *includer) {
    at += strspn(at, " \t");
    const char *name = at + 1;
    if (*at != '"' && *at != '<')
        return;
    char closer = *at == '"' ? '"' : '>';
    size_t size = strcspn(name, closer == '"' ? "\"\\\r\n" : ">\\\r\n");
    if (name[size] != closer || size >= UCL_PATH_SIZE)
        return;
    if (includer)
        consider(search, includer, (int)ucl_path_folder_size(includer) - 1, name, (int)size);
    for (size_t i = 0; i < search->source->folder_count; i++)
        consider(search, search->source->folders[i].path, UCL_PATH_SIZE, name, (int)size);
    consider(search, ".", 1, name, (int)size);
}

/* Dead branches count too. The preprocessor finds out whether a live #include was missed. */
static void follow(struct search *search, const char *text, const char *includer) {
    struct ucl_source *source = search->source;
    for (struct ucl_token token = ucl_token_first(text); token.kind;) {
        bool directive = token.starts_line && ucl_token_is(&token, "#");
        ucl_token_next(&token);
        if (!directive || token.starts_line || !ucl_token_is(&token, "include"))
            continue;
        search->directive = (struct directive){.word = (size_t)(token.at - source->texts.data)};
        find(search, token.at + token.size, includer);
        source->lacks_includes |= !search->directive.file;
        if (search->directive.file)
            ucl_text_append(&source->includes, &search->directive, sizeof search->directive);
        ucl_token_skip_line(&token);
    }
}

const char *ucl_source_included(const struct ucl_source *source, const char *word, bool *several) {
    const struct directive *directives = (const struct directive *)source->includes.data;
    for (size_t i = 0; i < source->includes.size / sizeof *directives; i++)
        if (source->texts.data + directives[i].word == word) {
            *several = directives[i].several;
            return source->texts.data + directives[i].file;
        }
    return NULL;
}

static int32_t add_file(struct search *search, const char *path) {
    struct ucl_source *source = search->source;
    struct ucl_text file = {0};
    size_t start = source->texts.size;
    int32_t status = path ? ucl_text_read_file(&file, path) : ucl_fail_memory();
    ucl_source_add_text(source, ucl_text_string(&file), file.size);
    if (path)
        ucl_text_printf(&source->manifest, "%s %016" PRIx64 "\n", path, ucl_hash(file.data, file.size));
    free(file.data);
    if (status == USMCL_ERROR_OUT_OF_MEMORY || source->texts.failed)
        return ucl_fail_memory();
    if (status)
        source->incomplete = "usmcl cannot read an included file";
    follow(search, source->texts.data + start, path);
    return 0;
}

int32_t ucl_source_add_includes(struct ucl_source *source) {
    struct search *search = source->texts.failed ? NULL : calloc(1, sizeof *search);
    if (!search)
        return ucl_fail_memory();
    search->source = source;
    source->own_size = source->texts.size;
    for (size_t at = 0; at < source->own_size; at += strlen(source->texts.data + at) + 1)
        follow(search, source->texts.data + at, NULL);
    int32_t status = 0;
    for (size_t i = 0; i < search->count; i++) {
        search->starts[i] = source->texts.size;
        if (!status)
            status = add_file(search, search->paths[i]);
        free(search->paths[i]);
    }
    struct directive *directives = (struct directive *)source->includes.data;
    for (size_t i = 0; i < source->includes.size / sizeof *directives; i++)
        directives[i].file = search->starts[directives[i].file - 1];
    free(search);
    return source->includes.failed ? ucl_fail_memory() : status;
}

int32_t ucl_source_unchanged(const struct ucl_source *source, bool *unchanged) {
    struct ucl_source again = {.folders = source->folders, .folder_count = source->folder_count};
    ucl_text_append(&again.texts, source->texts.data, source->own_size);
    int32_t status = ucl_source_add_includes(&again);
    *unchanged = !status && again.texts.size == source->texts.size &&
                 !memcmp(again.texts.data, source->texts.data, again.texts.size);
    free(again.texts.data);
    free(again.manifest.data);
    free(again.includes.data);
    return status;
}
