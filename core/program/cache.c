/* Built programs on disk. An entry is its whole key and then a saved program, in a file that is
 * named by the key's hash. */
#include "program/cache.h"
#include "os/environment.h"
#include "platform/quirks.h"
#include "program/load.h"
#include "program/package.h"
#include "program/save.h"
#include "support/hash.h"
#include "support/number.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SUFFIX ".usmcl"
#define LIMIT (256 * UCL_MIB)

static bool find_folder(char path[UCL_PATH_SIZE]) {
    const char *chosen = ucl_trusted_variable("USMCL_CACHE");
    char caches[UCL_PATH_SIZE];
    if (chosen)
        return strcmp(chosen, "0") != 0 && strcmp(chosen, "off") != 0 &&
               snprintf(path, UCL_PATH_SIZE, "%s", chosen) < UCL_PATH_SIZE;
    return ucl_user_cache_folder(caches) &&
           snprintf(path, UCL_PATH_SIZE, "%s/usmcl", caches) < UCL_PATH_SIZE;
}

static void add(struct ucl_text *key, const void *bytes, size_t size) {
    ucl_text_append(key, &size, sizeof size);
    ucl_text_append(key, bytes, size);
}

static void add_string(struct ucl_text *key, const char *string) {
    add(key, string, strlen(string));
}

/* Why the program has no key, or NULL. */
static const char *obstacle(const struct ucl_program *program) {
    static const char *const outside[] = {"__DATE__", "__TIME", "__has_include"};
    const struct ucl_source *source = &program->source;
    char folder[UCL_PATH_SIZE];
    if (!(program->context->device->quirks &
          (UCL_QUIRK_NO_PROGRAM_CACHE | UCL_QUIRK_SLOW_PROGRAM_CACHE)))
        return "usmcl leaves caching to this driver";
    if (program->is_object)
        return "it is an object";
    if (!find_folder(folder))
        return "USMCL_CACHE turns the cache off, or there is no folder for it";
    for (size_t i = 0; source->texts.size && i < sizeof outside / sizeof *outside; i++)
        if (ucl_bytes_contain(source->texts.data, source->texts.size, outside[i]))
            return "the source has __DATE__, __TIME__, __TIMESTAMP__ or __has_include";
    return source->manifest.failed ? "memory was short" : source->incomplete;
}

/* Intel's CPU runtime and PoCL take their targets and their compilers' settings from these. */
static void add_setting(void *key, const char *variable) {
    if (!strncmp(variable, "CL_CONFIG_", strlen("CL_CONFIG_")) ||
        !strncmp(variable, "POCL_", strlen("POCL_")))
        add_string(key, variable);
}

static bool begin_key(const struct ucl_program *program, const char *format, struct ucl_text *key) {
    const struct ucl_device *device = program->context->device;
    if (obstacle(program))
        return false;
    ucl_text_printf(key, "usmcl %d, %s\n%s\n%s\n%s\n%s\n", USMCL_VERSION, format, device->info.platform,
                    device->info.name, device->info.version, device->info.driver_version);
    if (program->reaches_large)
        add_string(key, "large allocations");
    if (!ucl_environment_visit(add_setting, key))
        key->failed = true;
    return true;
}

void ucl_cache_key_source(const struct ucl_program *program, struct ucl_text *key) {
    const struct ucl_source *source = &program->source;
    if (!begin_key(program, "source", key))
        return;
    add(key, source->flags.data, source->flags.size);
    for (size_t i = 0; i < source->folder_count; i++)
        add_string(key, source->folders[i].path);
    add(key, source->code.data, source->code.size);
    add(key, source->manifest.data, source->manifest.size);
    add(key, source->texts.data + source->own_size, source->texts.size - source->own_size);
}

void ucl_cache_key_spirv(const struct ucl_program *program, const usmcl_part *module,
                         const usmcl_program_options *options, struct ucl_text *key) {
    if (!begin_key(program, "SPIR-V", key))
        return;
    add_string(key, options->options ? options->options : "");
    add(key, options->constants, options->constant_count * sizeof *options->constants);
    add(key, module->data, module->size);
}

static bool find_entry(const struct ucl_text *key, char *folder, char *path) {
    return key->size && !key->failed && find_folder(folder) &&
           snprintf(path, UCL_PATH_SIZE, "%s/%016" PRIx64 SUFFIX, folder,
                    ucl_hash(key->data, key->size)) < UCL_PATH_SIZE;
}

static bool load(struct ucl_program *program, const struct ucl_text *key,
                 const struct ucl_text *entry) {
    if (entry->size <= key->size || memcmp(entry->data, key->data, key->size) != 0)
        return false;
    usmcl_part package = {entry->data + key->size, entry->size - key->size};
    return ucl_package_claimed(&package) && !ucl_program_from_binary(program, &package, NULL);
}

bool ucl_cache_load(struct ucl_program *program, const struct ucl_text *key) {
    char folder[UCL_PATH_SIZE], path[UCL_PATH_SIZE];
    struct ucl_file_info info;
    /* An entry is machine code, so another user's is never run. */
    if (!find_entry(key, folder, path) || ucl_file_describe(path, &info) || !info.is_own ||
        info.size > LIMIT)
        return false;
    struct ucl_text entry = {0};
    bool loaded = !ucl_text_read_file(&entry, path) && load(program, key, &entry);
    free(entry.data);
    if (loaded) {
        ucl_file_touch(path);
        program->why_not_cached = "";
    }
    ucl_log(UCL_LOG_INFO, "the program cache %s %s", loaded ? "gave" : "cannot use", path);
    return loaded;
}

struct file {
    char name[32];
    int64_t used_ns;
    uint64_t size;
};

static void note_file(void *list, const char *path) {
    struct file file = {0};
    struct ucl_file_info info;
    const char *name = path + ucl_path_folder_size(path);
    if (strlen(name) >= sizeof file.name || ucl_file_describe(path, &info))
        return;
    memcpy(file.name, name, strlen(name) + 1);
    file.used_ns = info.modified_ns;
    file.size = info.size;
    ucl_text_append(list, &file, sizeof file);
}

static int newest_first(const void *left, const void *right) {
    const struct file *a = left, *b = right;
    return (a->used_ns < b->used_ns) - (a->used_ns > b->used_ns);
}

/* Removes the least recently used entries beyond the limit. Files that a killed process left half
 * written have our suffix too, so they are removed in the same way. */
static void evict(const char *folder) {
    struct ucl_text list = {0};
    (void)ucl_folder_list(folder, SUFFIX, note_file, &list);
    struct file *files = (struct file *)list.data;
    size_t count = files ? list.size / sizeof *files : 0;
    if (count)
        qsort(files, count, sizeof *files, newest_first);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        char path[UCL_PATH_SIZE];
        if ((total += files[i].size) > LIMIT &&
            snprintf(path, sizeof path, "%s/%s", folder, files[i].name) < UCL_PATH_SIZE)
            ucl_file_remove(path);
    }
    free(list.data);
}

/* Where the driver's own cache is merely slow, a large program's binary costs more than it saves. */
static bool pays(const struct ucl_program *program, const struct ucl_text *key) {
    enum { FEW_KERNELS = 8, SMALL_KEY = 16 << 10 };
    return program->context->device->quirks & UCL_QUIRK_NO_PROGRAM_CACHE ||
           (program->catalog.count <= FEW_KERNELS && key->size <= SMALL_KEY);
}

/* Gives why it could not, or "". */
static const char *store(struct ucl_program *program, const struct ucl_text *key) {
    char folder[UCL_PATH_SIZE], path[UCL_PATH_SIZE];
    if (!find_entry(key, folder, path))
        return "the cache's path is too long, or memory was short";
    if (!pays(program, key))
        return "this driver's own cache serves so large a program better";
    const char *reason = "the driver gives no binary of it, or too large a one";
    struct ucl_text entry = {0}, package = {0};
    if (!ucl_program_pack(program, &package) && key->size + package.size <= LIMIT / 4) {
        ucl_text_append(&entry, key->data, key->size);
        ucl_text_append(&entry, package.data, package.size);
    }
    if (entry.size && !entry.failed) {
        int error = ucl_file_replace(path, entry.data, entry.size);
        reason = error ? "the cache's folder cannot be written" : "";
        if (error)
            ucl_log(UCL_LOG_INFO, "the program cache cannot write to %s: %s", folder, strerror(error));
        else
            evict(folder);
    }
    free(package.data);
    free(entry.data);
    return reason;
}

void ucl_cache_store(struct ucl_program *program, const struct ucl_text *key) {
    const char *reason = obstacle(program);
    (void)snprintf(program->gap, sizeof program->gap, "%s", reason ? reason : store(program, key));
    program->why_not_cached = program->gap;
}
