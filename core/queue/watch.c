/* Calls back when work has ended. One watcher serves a queue at a time, and lasts as long as the process. */
#include "queue/watch.h"
#include "os/process.h"
#include "platform/quirks.h"
#include "queue/settle.h"
#include "support/list.h"
#include <stdlib.h>

struct watch {
    struct ucl_link link;
    struct ucl_event *event;
    void (*call)(void *data); /* NULL once it is withdrawn */
    void *data;
    bool is_users;
};

struct watcher {
    struct watcher *next;
    struct ucl_thread thread;
    struct ucl_condition changed;
    struct ucl_list watches; /* of one queue, or of one context as a whole; the earliest work first */
    const struct watch *calling;
    bool busy;
};

static struct ucl_mutex lock;
static struct watcher *watchers;
static _Thread_local const struct watcher *self;

static struct watch *first_of(const struct watcher *watcher) {
    return (struct watch *)watcher->watches.first;
}

/* Waits for one command at a time, since a watch on an earlier one may come meanwhile. Gives true if the
 * event has ended, or the driver cannot say. */
static bool advance(const struct ucl_event *event) {
    struct ucl_work step = event->work;
    if (ucl_work_ended(event->all, step))
        return true;
    uint64_t next = step.queue ? step.queue->ended + 1 : ucl_queues_horizon(event->all).ours;
    step.last = next < step.last ? next : step.last;
    /* A patient wait shares its worker with a binding's steps. A second blocked thread would slow the kernel. */
    const struct ucl_patience endless = {ucl_now(), INT64_MAX};
    bool shares = event->all->device->quirks & UCL_QUIRK_WAITERS_WORK;
    return ucl_settle(event->all, step, shares ? &endless : NULL) != 0;
}

static void finish(struct watcher *watcher, struct watch *watch) {
    void (*call)(void *) = watch->is_users && ucl_exiting ? NULL : watch->call;
    watcher->calling = watch;
    ucl_mutex_unlock(&lock);
    if (call)
        call(watch->data);
    ucl_mutex_lock(&lock);
    watcher->calling = NULL;
    ucl_list_remove(&watcher->watches, &watch->link);
    ucl_condition_wake_all(&watcher->changed);
    ucl_mutex_unlock(&lock);
    ucl_release(&watch->event->object);
    free(watch);
    ucl_mutex_lock(&lock);
}

static void run_watcher(void *argument) {
    struct watcher *watcher = argument;
    self = watcher;
    ucl_mutex_lock(&lock);
    for (;;) {
        while (!(watcher->busy = first_of(watcher)))
            ucl_condition_wait(&watcher->changed, &lock, USMCL_FOREVER);
        struct watch *watch = first_of(watcher);
        ucl_mutex_unlock(&lock);
        bool ended = advance(watch->event);
        ucl_mutex_lock(&lock);
        if (ended)
            finish(watcher, watch);
    }
}

/* A user's callback may wait for a command that one of ours is to set going, so they share no thread. */
static struct watcher *watcher_for(const struct ucl_event *event, bool is_users) {
    struct watcher *idle = NULL;
    for (struct watcher *watcher = watchers; watcher; watcher = watcher->next) {
        const struct watch *watch = first_of(watcher);
        if (watch && watch->is_users == is_users && watch->event->all == event->all &&
            watch->event->work.queue == event->work.queue)
            return watcher;
        idle = watch ? idle : watcher;
    }
    if (idle || !(idle = calloc(1, sizeof *idle)))
        return idle;
    ucl_condition_init(&idle->changed);
    if (!ucl_thread_start(&idle->thread, run_watcher, idle)) {
        free(idle);
        return NULL;
    }
    idle->next = watchers;
    return watchers = idle;
}

int32_t ucl_watch(struct ucl_event *event, void (*call)(void *data), void *data, bool is_users) {
    struct watch *watch = malloc(sizeof *watch);
    if (!watch)
        return ucl_fail_memory();
    *watch = (struct watch){.event = event, .call = call, .data = data, .is_users = is_users};
    ucl_mutex_lock(&lock);
    struct watcher *watcher = watcher_for(event, is_users);
    if (watcher) {
        struct ucl_link *before = watcher->watches.last;
        while (before && ((struct watch *)before)->event->work.last > event->work.last)
            before = before->previous;
        ucl_retain(&event->object);
        ucl_list_insert(&watcher->watches, &watch->link, before,
                        before ? before->next : watcher->watches.first);
        watcher->busy = true;
        ucl_condition_wake_all(&watcher->changed);
    }
    ucl_mutex_unlock(&lock);
    if (watcher)
        return 0;
    free(watch);
    return ucl_fail(USMCL_ERROR_OUT_OF_MEMORY, "the system has no room for another thread");
}

static bool matches(const struct watch *watch, const struct ucl_event *event, const void *data) {
    return watch && watch->is_users && watch->event == event && watch->data == data;
}

void ucl_watch_withdraw(const struct ucl_event *event, const void *data) {
    ucl_mutex_lock(&lock);
    for (struct watcher *watcher = watchers; watcher; watcher = watcher->next) {
        for (struct ucl_link *link = watcher->watches.first; link; link = link->next)
            if (matches((struct watch *)link, event, data))
                ((struct watch *)link)->call = NULL;
        while (watcher != self && matches(watcher->calling, event, data))
            ucl_condition_wait(&watcher->changed, &lock, USMCL_FOREVER);
    }
    ucl_mutex_unlock(&lock);
}

bool ucl_watchers_busy(void) {
    bool busy = false;
    ucl_mutex_lock(&lock);
    for (const struct watcher *watcher = watchers; watcher; watcher = watcher->next)
        busy |= watcher->busy && watcher != self;
    ucl_mutex_unlock(&lock);
    return busy;
}
