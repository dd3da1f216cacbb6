/* A context's queues, and what is known of the commands on them.
 *
 * A queue numbers its own commands. Each command also takes a time from one clock, which ticks once
 * for every command of the process and needs no lock. Times order commands against what concerns all
 * queues: memory that is freed at time T is reused once every command up to T has ended. */
#ifndef UCL_QUEUE_STATE_H
#define UCL_QUEUE_STATE_H

#include "platform/device.h"
#include "support/object.h"
#include "support/spinlock.h"

enum { UCL_NAME_SIZE = 48, UCL_MAX_FAILURES = 32 };
#define UCL_NO_TIME UINT64_MAX

/* The commands of a queue up to a number; or, with no queue, those of all queues up to a time. */
struct ucl_work {
    struct ucl_queue *queue;
    uint64_t last;
};

struct ucl_outcome {
    cl_int status; /* negative if the command failed */
    bool several;  /* the driver's answer was for this command and some after it */
    char name[UCL_NAME_SIZE];
};

/* A command that failed, and that no wait has reported yet. */
struct ucl_failure {
    const struct ucl_queue *queue; /* NULL if any wait may report it */
    uint64_t number, time;
    struct ucl_outcome outcome;
};

/* A closed queue stays in its context's list, to be opened again, and its numbers go on. So the list
 * needs no lock, and an event can name its queue for as long as it lives. */
struct ucl_queue {
    struct ucl_queues *all;
    struct ucl_queue *next;

    /* Held across a command's enqueue, which can block. Only commands on this queue wait for it. */
    struct ucl_mutex submit_lock;
    _Atomic uint64_t submitting; /* at most the time of the command that holds it, or UCL_NO_TIME */
    size_t room;                 /* places in the ring that are surely free */
    unsigned unreaped;           /* commands since it last reaped */
    _Atomic uint64_t last_any;   /* the number of the last command that may use any shared memory */
    uint64_t lazy;               /* the number of the last launch whose event got no cl_event */
    _Atomic uint64_t dropped; /* the number of the last command whose event was dropped while pending */
    _Atomic uint64_t host_write; /* ordinary host memory may change until this command has ended */
    struct ucl_region *relay;    /* see memory/relay.h; made on demand */
    uint64_t moves_seen;         /* how many moves of shared memory it is ordered behind */

    /* Guards changes to all below. */
    struct ucl_mutex lock;
    _Atomic(cl_command_queue) raw; /* NULL while it is closed */
    atomic_size_t users;
    bool timing;
    bool out_of_order;     /* then each piece has an event, which tells of no other command */
    bool traced;           /* the trace has its name; the profile's lock guards this */
    atomic_bool shared;    /* other code may put commands on it */
    atomic_bool abandoned; /* by that code and by its users; its last fence is queued */
    atomic_bool unflushed;
    _Atomic uint64_t issued, ended; /* numbers: all commands up to `ended` have */
    _Atomic uint64_t oldest;        /* the time of the first pending command, or UCL_NO_TIME */
    _Atomic uint64_t covered;       /* what others queued before this time has ended */
    _Atomic uint64_t finished;      /* a number up to which other code's clFinish has waited */
    struct ucl_pending *ring;       /* oldest first */
    size_t head, count, capacity;
};

struct ucl_queues {
    struct ucl_object *owner; /* the context */
    const struct ucl_device *device;
    cl_context raw;
    struct ucl_queue *main;
    struct ucl_queue *service; /* the library's own: moves of shared memory, USMCL_CHECK's copies */
    struct ucl_queue *_Atomic peer; /* for this context's part in another's copies; made on demand */
    _Atomic uint64_t peer_fence;    /* the last command there that every queue has to follow */
    struct ucl_profile *profile;    /* NULL unless it is kept */
    struct ucl_hook *hooks;         /* fixed once the context is open */

    struct ucl_mutex open_lock; /* held to open or adopt a queue */
    struct ucl_queue *_Atomic first;
    _Atomic uint64_t unsettled; /* a command on `main` that its caller takes to have ended */
    atomic_size_t shared_count;
    atomic_size_t busy;       /* commands being submitted, and pending pieces */
    _Atomic uint64_t horizon; /* the last answer of ucl_queues_horizon */

    struct ucl_spinlock failure_lock;
    atomic_size_t failure_count;
    struct ucl_failure failures[UCL_MAX_FAILURES];
};

static inline bool ucl_queues_idle(const struct ucl_queues *all) {
    return !all->busy;
}

#endif
