/* What the files of the strict layer share. One recursive lock guards all of it. */
#ifndef STRICT_LAYER_H
#define STRICT_LAYER_H

#include "strict.h"
#include <CL/cl_layer.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The driver underneath. */
extern cl_icd_dispatch next;

/* The replacement for clName is called on_clName. */
#define HOOK(function) (table->function = on_##function)
#define CALLED (__func__ + sizeof "on_" - 1)

void hook_buffers(cl_icd_dispatch *table);
void hook_devices(cl_icd_dispatch *table);
void hook_kernels(cl_icd_dispatch *table);
void hook_objects(cl_icd_dispatch *table);
void hook_programs(cl_icd_dispatch *table);
void hook_queues(cl_icd_dispatch *table);
void hook_svm(cl_icd_dispatch *table);
void hook_extensions(cl_icd_dispatch *table);

/* ---- control.c ---- */

enum personality { AS_POCL, AS_CUSTOM, AS_NVIDIA, AS_DISCRETE, AS_ROCM, AS_RUSTICL, AS_CLVK, AS_XE2 };
enum hold { HOLD_NONE, HOLD_UNTIL_FLUSH, HOLD_UNTIL_WAIT, HOLD_ALL };

/* What a call needs of the device. */
enum feature {
    CORE = 0,
    USM = 1 << 0,
    FINE_SVM = 1 << 1,
    SVM = 1 << 2,
    ADDRESSES = 1 << 3,
    SPIRV = 1 << 4,
    OPENCL_2 = 1 << 5,
    COMPILER = 1 << 6,
    CONCURRENT = 1 << 7, /* access to shared USM */
};

/* What some drivers demand beyond the specification. */
enum rule {
    FIRST_BYTE_MAPS = 1 << 0,
    ONE_COPY = 1 << 1,
    NO_NULL_VALUE = 1 << 2,
    STAGED_COPIES = 1 << 3,
    SEPARATE_BUFFERS = 1 << 4,
    EARLY_COPIES = 1 << 5,
};

extern struct settings {
    enum personality device;
    enum hold hold;
    unsigned hidden; /* enum feature bits */
    unsigned rules;  /* enum rule bits */
    uint64_t cap, memory, address, linger;
    bool lazy, reuse, cpu, usm_1_2;
} settings;

static inline bool has(unsigned features) {
    return !(settings.hidden & features);
}

static inline bool follows(enum rule rule) {
    return settings.rules & rule;
}

void lock(void);
void unlock(void);
static inline void unlock_at_exit(const bool *held) {
    (void)held;
    unlock();
}
/* Holds the lock to the end of the block. */
#define LOCKED __attribute__((cleanup(unlock_at_exit), unused)) const bool held = (lock(), true)

void report(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Counts a call that is never made to fail. */
void count_call(const char *function);
/* Counts a call, and gives the error that it must return, if any. */
cl_int admit(const char *function, unsigned needs);
/* Keeps an enqueue that the setting `block` names inside the call. Call it without the lock. */
void block_if_named(const char *function);
/* Whether every call is failing. */
bool is_lost(void);
/* The status with which the command that is being queued must end; 0 lets it run. */
cl_int injected_failure(const char *function);
/* For results that the layer cannot do without. */
void *must(void *result);

/* Stores a status for a call that returns an object, and gives NULL. */
static inline void *refuse(cl_int status, cl_int *error) {
    if (error)
        *error = status;
    return NULL;
}

#define ADMIT(needs)                                                                                   \
    do {                                                                                               \
        cl_int refused = admit(CALLED, needs);                                                         \
        if (refused)                                                                                   \
            return refused;                                                                            \
    } while (0)

/* For a function with a parameter `error`. */
#define ADMIT_CREATION(needs)                                                                          \
    do {                                                                                               \
        cl_int refused = admit(CALLED, needs);                                                         \
        if (refused)                                                                                   \
            return refuse(refused, error);                                                             \
    } while (0)

/* ---- device.c ---- */

/* The last parameters of every clGet...Info. */
#define QUERY_PARAMETERS size_t room, void *value, size_t *size_out
#define QUERY room, value, size_out

cl_int answer(const void *data, size_t size, QUERY_PARAMETERS);
bool device_is_of(cl_device_type type);
#define ANSWER(type, ...) answer(&(type){__VA_ARGS__}, sizeof(type), QUERY)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, QUERY)

/* ---- object.c ---- */

enum type { CONTEXT, QUEUE, BUFFER, PROGRAM, KERNEL, EVENT, TYPE_COUNT };

/* The first member of the record of an OpenCL object. */
struct object {
    void *raw;
    enum type type;
    size_t references;                   /* the application's */
    void (*drop)(struct object *object); /* runs in place of free() after the last one */
};

extern int64_t live_objects[TYPE_COUNT];

/* Records a new object in `size` zeroed bytes; a NULL object gives NULL. */
void *object_add(enum type type, void *raw, size_t size, void (*drop)(struct object *));
void object_enter(struct object *object);
/* Reports, and gives NULL, if the application holds no such object. */
void *object_get(enum type type, void *raw, const char *function);

/* ---- allocation.c and poison.c ---- */

enum kind {
    COARSE_SVM = 1 << 0,
    FINE_GRAINED_SVM = 1 << 1,
    HOST_USM = 1 << 2,
    DEVICE_USM = 1 << 3,
    SHARED_USM = 1 << 4,
    PLAIN_BUFFER = 1 << 5,   /* kernels get it only as a cl_mem */
    ADDRESS_BUFFER = 1 << 6, /* cl_ext_buffer_device_address */
    FIXED_BUFFER = 1 << 7,   /* NVIDIA's: every kernel reaches its address */
    PINNED_BUFFER = 1 << 8,  /* clCreateBufferNV's: every kernel reaches its mapped pointer */
    ANY_SVM = COARSE_SVM | FINE_GRAINED_SVM,
    ANY_USM = HOST_USM | DEVICE_USM | SHARED_USM,
    INDIRECT =
        DEVICE_USM | FIXED_BUFFER, /* poisoned, and reached through a flag or with no declaration */
};

struct region {
    size_t offset, size;
    cl_map_flags flags;
    char *pointer; /* what the map returned */
};

struct allocation {
    struct allocation *next, **link;
    enum kind kind;
    cl_context context;
    uint64_t serial;
    char *base; /* NULL if it has no address */
    size_t size;
    cl_mem buffer;   /* retained */
    char *host_copy; /* the CL_MEM_USE_HOST_PTR memory of a device that does not work in place */
    struct region *mapped;
    size_t mapped_count;
    size_t handles;    /* the application's cl_mems, or 1 for a pointer that is not freed */
    size_t overlays;   /* the application's CL_MEM_USE_HOST_PTR buffers over a pointer */
    size_t commands;   /* unfinished ones that use it */
    size_t by_address; /* those among them for which the driver does not keep it alive */
    size_t unmaps;     /* those among them that unmap */
    bool charged, device_only, poisoned;
    bool guarded;        /* the application protects the pages that it has not mapped */
    bool guarded_to_end; /* also the last one */
    bool ever_unmapped;  /* on NVIDIA */
    bool only_on_host;   /* under ONE_COPY: the device's copy is out of date */
    struct fragment *fragments;
};

extern int64_t live_allocations, live_bytes, peak_bytes;

bool memory_fits(size_t size);
struct allocation *allocation_add(enum kind kind, cl_context context, void *base, size_t size);
/* Counts it against the cap, if it is not counted yet. */
bool allocation_charge(struct allocation *allocation);
struct allocation *allocation_at(const void *pointer);
/* Drops one of the application's handles. */
void allocation_release(struct allocation *allocation, const char *function);
/* Releases the allocation that starts at `pointer`; true if the driver may now free it. */
bool pointer_free(cl_context context, void *pointer, unsigned kinds, const char *function);
/* Forgets it if nothing holds it. */
void allocation_collect(struct allocation *allocation);
struct region *region_over(struct allocation *allocation, size_t offset, size_t size);
struct region *region_at(struct allocation *allocation, const void *pointer);
void region_remove(struct allocation *allocation, struct region *region);
/* Shows the device's copy of what unfinished commands may touch, and poisons the rest. */
void allocations_settle(void);
/* Call it before held work starts. */
void allocations_open_for_work(void);
/* For work that a user event starts: the application may have closed pages since it was queued. */
void allocations_reopen(void);

/* Marks a fresh allocation as one whose unmapped bytes only commands may touch. */
void poison_adopt(struct allocation *allocation);
void poison_abandon(struct allocation *allocation);
void poison_set(struct allocation *allocation, bool poisoned);
void poison_inspect(void);
/* Call it when bytes have been unmapped. */
void poison_extend(struct allocation *allocation);
bool page_is_protected(const void *address);
/* Raises the fault of a protected page. Its handler may call OpenCL, so the lock must not be held. */
void page_touch(const void *address);
/* Protects the whole pages of a range. */
void pages_protect(char *start, char *end);

/* ---- queue.c and command.c ---- */

enum { CLOCKED_QUEUES = 64 };

/* For each queue, the number of the last command that is ordered before something. */
struct clock {
    uint64_t last[CLOCKED_QUEUES];
};

struct queue {
    struct object object;
    struct queue *next;
    cl_context context;
    size_t slot; /* in clocks; the order of queues beyond CLOCKED_QUEUES is not checked */
    bool in_order, flushed;
    cl_event gate; /* the user event that holds its work back */
    uint64_t first_held;
    size_t indirect_commands; /* commands that may touch INDIRECT memory without naming it */
    cl_int unseen; /* NVIDIA's: the failure of a launch with no event, which the next event shows */
    struct clock clock;
    struct command *oldest, **end;
};

struct use {
    struct allocation *allocation;
    bool by_address;
};

/* A command, and the record of its event. */
struct command {
    struct object object;
    struct command *next;
    const char *function;
    struct queue *queue; /* NULL once it has ended, and for a user event */
    uint64_t number;
    struct clock clock;
    cl_int status;  /* of the call so far; the functions below do nothing after an error */
    cl_int failure; /* that its event shows */
    cl_event raw, *waits;
    cl_uint wait_count;
    struct use *uses;
    size_t use_count;
    uint64_t kernel; /* the serial of the one that it launches */
    bool indirect, has_wait_list;
    void *staged;           /* the source as it was during the call */
    struct region unmapped; /* of uses[0] */
};

extern struct queue *queues;

void queues_reap(void);
/* Call it when the application has learnt that commands have ended. */
void queues_observe(void);
/* Blocks until the commands that are now on a context's queues have ended. */
void queues_finish(cl_context context, const char *function);
/* Starts what the setting of `hold` no longer holds. */
void queues_resume(void);
/* Whether no command can run, not even one that is queued now. */
bool queues_are_held(void);
/* Blocks until the commands in a clock, which include `queue`'s, can run. Call it with the lock
 * held once. */
void queue_demand(struct queue *queue, struct clock clock, const char *function);

/* The last parameters of every clEnqueue... */
#define ORDER_PARAMETERS cl_uint wait_count, const cl_event *waits, cl_event *event
#define BEGIN(needs) command_begin(CALLED, needs, queue, wait_count, waits)
#define RUN(command, function, ...)                                                                    \
    do {                                                                                               \
        if (command_ready(command))                                                                    \
            (command)->status = function((command)->queue->object.raw, __VA_ARGS__,                    \
                                         (command)->wait_count, (command)->waits, &(command)->raw);    \
    } while (0)

/* Takes the lock, which command_end gives back. */
struct command *command_begin(const char *function, unsigned needs, cl_command_queue raw,
                              cl_uint wait_count, const cl_event *waits);
void command_hold(struct command *command, struct allocation *allocation, bool by_address);
/* The device reads or writes these bytes. */
void command_touch(struct command *command, struct allocation *allocation, size_t offset, size_t size,
                   bool by_address);
/* The same for a pointer, which the call takes as host memory unless it is one of `kinds`. */
void command_touch_pointer(struct command *command, const void *pointer, size_t size, unsigned kinds);
/* Under two of the rules: gives the source that the copy must read, and sets *blocking if the call must. */
const void *command_stage(struct command *command, const void *to, const void *from, size_t size,
                          cl_bool *blocking);
void command_reach_indirectly(struct command *command);
void command_map(struct command *command, struct allocation *allocation, struct region region);
/* Finds the region, and leaves it to command_end to remove. */
void command_unmap(struct command *command, struct allocation *allocation, const void *pointer);
/* False if the driver must not get the command. */
bool command_ready(struct command *command);
/* With no wait list, a marker or a barrier waits for all earlier commands. The gate would count as a list. */
void command_follow_all(struct command *command);
/* Queues a marker in the command's place. */
void command_mark(struct command *command);
cl_int command_end(struct command *command, cl_bool blocking, cl_event *event);
/* Blocks until it ends. Call it with the lock held once. */
void command_await(struct command *command, const char *function);
void command_retire(struct command *command);
/* The kinds of memory that unfinished commands may touch without naming them. */
unsigned commands_reach(cl_context context);

/* ---- moves.c ---- */

enum move { MAP, UNMAP, MIGRATE };

/* Touches the host's pages that the driver would. Call it without the lock. */
void move_touch_pages(enum move move, const void *pointer, size_t size);
/* Under ONE_COPY, a command that reads an allocation fetches the host's copy, and one that only writes
 * drops it. */
void move_for_use(struct command *command, struct allocation *allocation);
void move_for_write(struct command *command, const void *pointer, size_t size);

/* ---- reuse.c ---- */

void reuse_remember(cl_program raw);
/* NULL unless the text is the remembered one. */
cl_program reuse_load(cl_context context, const char *text, cl_int *error);

/* ---- buffer.c, kernel.c and program.c ---- */

struct buffer {
    struct object object;
    struct allocation *allocation;
    size_t offset, size;
};

struct buffer *buffer_find(cl_mem raw);
cl_mem on_clCreateBufferNV(cl_context context, cl_mem_flags flags, cl_bitfield location, size_t size,
                           void *host, cl_int *error);

struct built_in {
    const char *name, *function; /* as the application knows it, and as PoCL does */
    size_t max_size[3];
};

extern const char built_in_names[];

cl_kernel kernel_add(cl_kernel raw, const struct built_in *built_in);
/* A parameter whose signature was not kept counts as global. */
cl_kernel_arg_address_qualifier kernel_space(cl_kernel kernel, cl_uint index);
cl_int kernel_set_pointer(cl_kernel raw, cl_uint index, const void *pointer, unsigned kinds,
                          const char *function);

#endif
