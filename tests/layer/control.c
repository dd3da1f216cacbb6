/* The layer's entry points, settings, counters, reports and injected failures. */
#include "layer.h"
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

cl_icd_dispatch next;
struct settings settings = {.hold = HOLD_UNTIL_FLUSH};

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static struct {
    uint64_t call, repeat, command; /* countdowns */
    char only[64];
    cl_int code;
    const char *hit;
} failing = {.code = CL_OUT_OF_RESOURCES};

static struct {
    char next[64]; /* the function whose next call blocks, "any", or empty */
    int64_t threads;
    uint64_t releases;
    pthread_cond_t released;
} blocking = {.released = PTHREAD_COND_INITIALIZER};

static struct {
    const char *function;
    int64_t count;
} calls[128];

static bool keep_reports;
static char first_report[512];
static int64_t report_count;

void lock(void) {
    pthread_mutex_lock(&mutex);
}

void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static _Noreturn void stop(const char *why, const char *what) {
    fprintf(stderr, "strict layer: %s%s\n", why, what);
    abort();
}

void *must(void *result) {
    if (!result)
        stop("out of memory", "");
    return result;
}

void report(const char *format, ...) {
    LOCKED;
    char text[sizeof first_report];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!keep_reports)
        stop(text, "");
    report_count++;
    if (!first_report[0])
        memcpy(first_report, text, sizeof text);
}

const char *strict_take_report(void) {
    LOCKED;
    static char taken[sizeof first_report];
    memcpy(taken, first_report, sizeof taken);
    first_report[0] = '\0';
    return taken[0] ? taken : NULL;
}

/* ---- Calls ---- */

void count_call(const char *function) {
    LOCKED;
    size_t at = 0;
    while (calls[at].function && calls[at].function != function)
        at++;
    calls[at].function = function;
    calls[at].count++;
}

static bool targeted(const char *function) {
    return !failing.only[0] || !strcmp(function, failing.only);
}

cl_int admit(const char *function, unsigned needs) {
    LOCKED;
    count_call(function);
    if (!has(needs)) {
        report("%s needs a capability that the device lacks", function);
        return CL_INVALID_OPERATION;
    }
    if (!failing.call || !targeted(function) || --failing.call)
        return CL_SUCCESS;
    if (failing.repeat) {
        failing.repeat--;
        failing.call = 1;
    }
    if (!failing.hit)
        failing.hit = function;
    return failing.code;
}

void block_if_named(const char *function) {
    LOCKED;
    if (strcmp(blocking.next, "any") != 0 && strcmp(blocking.next, function) != 0)
        return;
    blocking.next[0] = '\0';
    blocking.threads++;
    for (uint64_t seen = blocking.releases; blocking.releases == seen;)
        pthread_cond_wait(&blocking.released, &mutex);
}

bool is_lost(void) {
    return failing.hit && failing.repeat && !failing.only[0];
}

cl_int injected_failure(const char *function) {
    if (!failing.command || !targeted(function) || --failing.command)
        return CL_SUCCESS;
    failing.hit = function;
    return failing.code;
}

const char *strict_failed_call(void) {
    LOCKED;
    return failing.hit;
}

int64_t strict_count(const char *what) {
    LOCKED;
    queues_reap();
    int64_t unfinished = 0, called = 0;
    for (struct queue *queue = queues; queue; queue = queue->next)
        for (struct command *command = queue->oldest; command; command = command->next)
            unfinished++;
    for (size_t at = 0; calls[at].function; at++)
        if (!strcmp(what, "calls") || !strcmp(what, calls[at].function))
            called += calls[at].count;
    const struct {
        const char *name;
        int64_t value;
    } counters[] = {
        {"contexts", live_objects[CONTEXT]}, {"queues", live_objects[QUEUE]},
        {"buffers", live_objects[BUFFER]},   {"programs", live_objects[PROGRAM]},
        {"kernels", live_objects[KERNEL]},   {"events", live_objects[EVENT]},
        {"allocations", live_allocations},   {"bytes", live_bytes},
        {"peak-bytes", peak_bytes},          {"unfinished", unfinished},
        {"reports", report_count},           {"calls", called},
        {"blocked", blocking.threads},
    };
    for (size_t at = 0; at < sizeof counters / sizeof *counters; at++)
        if (!strcmp(what, counters[at].name))
            return counters[at].value;
    if (strncmp(what, "cl", 2) != 0)
        stop("unknown counter ", what);
    return called;
}

/* ---- Settings ---- */

static unsigned choice(const char *value, const char *const *names) {
    for (unsigned at = 0; names[at]; at++)
        if (!strcmp(value, names[at]))
            return at;
    stop("unknown value ", value);
}
#define CHOICE(...) choice(value, (const char *const[]){__VA_ARGS__, NULL})

static int64_t number(const char *value) {
    char *unit;
    int64_t amount = strtoll(value, &unit, 0);
    if (unit == value)
        stop("not a number: ", value);
    return amount * ((int64_t)1 << (10 * choice(unit, (const char *const[]){"", "K", "M", "G", NULL})));
}

static void play(enum personality device) {
    static const unsigned lacks[] = {
        [AS_POCL] = 0,
        [AS_CUSTOM] = SPIRV | COMPILER,
        [AS_NVIDIA] = USM | FINE_SVM | ADDRESSES | SPIRV,
        [AS_DISCRETE] = USM | FINE_SVM | SVM | ADDRESSES | SPIRV | OPENCL_2,
        [AS_ROCM] = USM | ADDRESSES | SPIRV,
        [AS_RUSTICL] = USM | FINE_SVM | SPIRV,
        [AS_CLVK] = USM | FINE_SVM | SVM | ADDRESSES | SPIRV,
        [AS_XE2] = FINE_SVM | ADDRESSES | SPIRV | CONCURRENT,
    };
    static const unsigned rules[] = {[AS_NVIDIA] = EARLY_COPIES,
                                     [AS_ROCM] = FIRST_BYTE_MAPS,
                                     [AS_RUSTICL] = ONE_COPY,
                                     [AS_CLVK] = NO_NULL_VALUE,
                                     [AS_XE2] = STAGED_COPIES};
    settings.rules = rules[device];
    settings.device = device;
    settings.hidden = lacks[device];
    settings.lazy = device == AS_NVIDIA;
    settings.usm_1_2 = device == AS_XE2;
}

static void block(const char *function) {
    if (!strcmp(function, "none")) {
        blocking.next[0] = '\0';
        blocking.threads = 0;
        blocking.releases++;
        pthread_cond_broadcast(&blocking.released);
    } else if (!strcmp(function, "any") || !strncmp(function, "clEnqueue", strlen("clEnqueue"))) {
        snprintf(blocking.next, sizeof blocking.next, "%s", function);
    } else {
        stop("only an enqueue can block, not ", function);
    }
}

static void apply(const char *name, const char *value) {
    static const unsigned hideable[] = {USM, FINE_SVM, SVM | FINE_SVM, ADDRESSES, CONCURRENT};
    if (!strcmp(name, "device")) {
        play(CHOICE("pocl", "custom", "nvidia", "discrete", "rocm", "rusticl", "clvk", "xe2"));
    } else if (!strcmp(name, "rule")) {
        settings.rules |= 1U << CHOICE("first-byte-maps", "one-copy", "no-null-value", "staged-copies",
                                       "separate-buffers", "early-copies");
    } else if (!strcmp(name, "hide")) {
        settings.hidden |= hideable[CHOICE("usm", "fine-svm", "svm", "addresses", "concurrent")];
    } else if (!strcmp(name, "usm")) {
        settings.usm_1_2 = CHOICE("1.0", "1.2");
    } else if (!strcmp(name, "hold")) {
        settings.hold = CHOICE("none", "flush", "wait", "all");
        queues_resume();
    } else if (!strcmp(name, "block")) {
        block(value);
    } else if (!strcmp(name, "cap")) {
        settings.cap = number(value);
        peak_bytes = live_bytes;
    } else if (!strcmp(name, "lazy")) {
        settings.lazy = CHOICE("0", "1");
    } else if (!strcmp(name, "linger")) {
        settings.linger = number(value);
    } else if (!strcmp(name, "cpu")) {
        settings.cpu = CHOICE("0", "1");
    } else if (!strcmp(name, "reuse")) {
        settings.reuse = CHOICE("0", "1");
    } else if (!strcmp(name, "memory")) {
        settings.memory = number(value);
    } else if (!strcmp(name, "address")) {
        settings.address = number(value);
    } else if (!strcmp(name, "fail") || !strcmp(name, "fail-command")) {
        memset(&failing, 0, sizeof failing);
        failing.code = CL_OUT_OF_RESOURCES;
        *(strcmp(name, "fail") ? &failing.command : &failing.call) = number(value);
    } else if (!strcmp(name, "repeat")) {
        failing.repeat = number(value);
    } else if (!strcmp(name, "only")) {
        snprintf(failing.only, sizeof failing.only, "%s", value);
    } else if (!strcmp(name, "code")) {
        failing.code = (cl_int)number(value);
    } else if (!strcmp(name, "reports")) {
        keep_reports = CHOICE("abort", "keep");
    } else {
        stop("unknown setting ", name);
    }
}

static void apply_all(const char *list) {
    char *copy = must(strdup(list)), *rest;
    for (char *item = strtok_r(copy, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        char *value = strchr(item, '=');
        if (!value)
            stop("a setting needs a value: ", item);
        *value = '\0';
        apply(item, value + 1);
    }
    free(copy);
}

static void read_environment(void) {
    static bool done;
    const char *list = getenv("USMCL_STRICT");
    if (list && !done)
        apply_all(list);
    done = true;
}

void strict_set(const char *list) {
    LOCKED;
    read_environment();
    apply_all(list);
}

/* ---- What the loader calls ---- */

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
STRICT_EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size_out) {
    switch (name) {
    case CL_LAYER_API_VERSION: return ANSWER(cl_layer_api_version, CL_LAYER_API_VERSION_100);
    case CL_LAYER_NAME: return ANSWER_TEXT("usmcl strict layer");
    default: return CL_INVALID_VALUE;
    }
}

STRICT_EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *driver, cl_uint *count_out,
                                 const cl_icd_dispatch **table_out) {
    static cl_icd_dispatch table;
    if (count < sizeof table / sizeof(void *))
        stop("the OpenCL loader is older than OpenCL 3.0", "");
    LOCKED;
    next = *driver;
    read_environment();
    hook_buffers(&table);
    hook_devices(&table);
    hook_kernels(&table);
    hook_objects(&table);
    hook_programs(&table);
    hook_queues(&table);
    hook_svm(&table);
    hook_extensions(&table);
    *count_out = sizeof table / sizeof(void *);
    *table_out = &table;
    return CL_SUCCESS;
}

STRICT_EXPORT cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *driver,
                                               cl_uint *count_out, const cl_icd_dispatch **table_out,
                                               const cl_properties *properties) {
    (void)properties;
    return clInitLayer(count, driver, count_out, table_out);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
