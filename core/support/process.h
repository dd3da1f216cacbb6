/* What drivers do to the whole process: they break fork, and they replace signal handlers. */
#ifndef UCL_SUPPORT_PROCESS_H
#define UCL_SUPPORT_PROCESS_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

/* True in a child that was forked after ucl_process_uses_driver(). */
extern bool ucl_forked;
void ucl_process_uses_driver(void);

/* True once exit() may have torn a driver down; nothing is given back to one after that. */
extern atomic_bool ucl_exiting;

struct ucl_signals {
    struct sigaction actions[32];
    stack_t stack; /* the calling thread's, for handlers */
};

/* Says whether the handler that a library installed for a signal has to stay. */
typedef bool ucl_signal_filter(int signal, const char *library);

/* Every save needs its restore. */
void ucl_signals_save(struct ucl_signals *saved);
void ucl_signals_restore(const struct ucl_signals *saved, ucl_signal_filter *needed);

#endif
