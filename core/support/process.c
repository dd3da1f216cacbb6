/* What drivers do to the whole process: they break fork, and they replace signal handlers. */
#include "support/process.h"
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>

bool ucl_forked;
atomic_bool ucl_exiting;

static void note_fork(void) {
    ucl_forked = true;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

void ucl_process_uses_driver(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
}

enum { SIGNALS = sizeof((struct ucl_signals){0}.actions) / sizeof(struct sigaction) };

/* Overlapping saves share the first one's picture; a later one could see the driver's handlers. */
static pthread_mutex_t signals_lock = PTHREAD_MUTEX_INITIALIZER;
static struct ucl_signals picture;
static size_t open_saves;

void ucl_signals_save(struct ucl_signals *saved) {
    pthread_mutex_lock(&signals_lock);
    if (open_saves++ == 0)
        for (int signal = 1; signal < SIGNALS; signal++)
            sigaction(signal, NULL, &picture.actions[signal]);
    *saved = picture;
    pthread_mutex_unlock(&signals_lock);
    sigaltstack(NULL, &saved->stack);
}

static Dl_info library_of(const void *code) {
    Dl_info library;
    return dladdr(code, &library) ? library : (Dl_info){0};
}

/* Another thread may have set a handler meanwhile. The program, and libraries that had one before,
 * are not the driver. */
static bool is_host(const struct ucl_signals *saved, const void *library) {
    if (library == library_of((void *)getauxval(AT_ENTRY)).dli_fbase) // NOLINT(performance-*)
        return true;
    for (int signal = 1; signal < SIGNALS; signal++)
        if (library == library_of((void *)saved->actions[signal].sa_handler).dli_fbase)
            return true;
    return false;
}

void ucl_signals_restore(const struct ucl_signals *saved, ucl_signal_filter *needed) {
    for (int signal = 1; signal < SIGNALS; signal++) {
        struct sigaction now;
        if (sigaction(signal, NULL, &now) || now.sa_handler == saved->actions[signal].sa_handler)
            continue;
        Dl_info library = library_of((void *)now.sa_handler);
        if (library.dli_fbase && !is_host(saved, library.dli_fbase) &&
            !needed(signal, basename(library.dli_fname)))
            sigaction(signal, &saved->actions[signal], NULL);
    }
    /* LLVM replaces one that it finds too small, but its owner may count on it. */
    if (!saved->stack.ss_flags)
        sigaltstack(&saved->stack, NULL);
    pthread_mutex_lock(&signals_lock);
    open_saves--;
    pthread_mutex_unlock(&signals_lock);
}
