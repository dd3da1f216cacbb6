/* Waiting for commands. No lock is held meanwhile. A negative timeout never expires. */
#ifndef UCL_QUEUE_WAIT_H
#define UCL_QUEUE_WAIT_H

#include "queue/command.h"

/* Waits for the commands up to `number` on the queue with that serial, or on UCL_ALL_QUEUES. It
 * leaves a failed command for the waits below to report. */
int32_t ucl_settle(struct ucl_timeline *timeline, uint64_t serial, uint64_t number, int64_t timeout_ns);
/* The same, and it reports. */
int32_t ucl_wait(struct ucl_timeline *timeline, uint64_t serial, uint64_t number, int64_t timeout_ns);

int32_t ucl_timeline_wait(struct ucl_timeline *timeline, int64_t timeout_ns);
/* Afterwards, a command on the default queue comes after all work so far. */
int32_t ucl_wait_for_other_queues(struct ucl_timeline *timeline);
int32_t ucl_queue_wait(struct ucl_queue *queue, int64_t timeout_ns);
int32_t ucl_event_wait(struct ucl_event *event, int64_t timeout_ns);
int32_t ucl_event_poll(struct ucl_event *event, bool *ended);
int32_t ucl_event_elapsed(struct ucl_event *first, struct ucl_event *last, uint64_t *nanoseconds);

#endif
