/* Keeps a driver from reading a copy's source too early. */
#include "memory/relay.h"
#include "memory/piece.h"
#include "platform/quirks.h"
#include <stdlib.h>

#define MOST_READ_EARLY (64 * UCL_KIB)
#define RELAY_SIZE (MOST_READ_EARLY + UCL_PAGE)

/* USM on such a driver is the layer's, which has relays of its own. */
static bool is_read_early(const struct ucl_device *device, const struct ucl_target *to,
                          struct ucl_place from, size_t size) {
    return device->quirks & UCL_QUIRK_READS_SMALL_SOURCES_EARLY && size <= MOST_READ_EARLY &&
           !from.region && to->place.region && to->kind != USMCL_KIND_HOST &&
           to->place.region->backend->provider != &ucl_usm_provider;
}

static bool host_memory_may_change(const struct ucl_queues *all) {
    const struct ucl_queue *queue = all->first;
    while (queue && !queue->shared && queue->ended >= queue->host_write)
        queue = queue->next;
    return queue;
}

static int32_t make_relay(const struct ucl_memory *memory, struct ucl_queue *queue) {
    const struct ucl_backend *pinned = ucl_backend_of(memory, USMCL_KIND_HOST);
    struct ucl_region *relay = malloc(sizeof *relay);
    if (!relay)
        return ucl_fail_memory();
    *relay = (struct ucl_region){pinned->provider ? pinned : ucl_backend_of(memory, USMCL_KIND_DEVICE),
                                 .size = RELAY_SIZE};
    int32_t status = relay->backend->provider->allocate(relay, 1, 0);
    if (!status) {
        queue->relay = relay;
        return 0;
    }
    free(relay);
    return ucl_fail(status, "%s, for %zu bytes that the copy has to go through", ucl_cause(),
                    (size_t)RELAY_SIZE);
}

/* Without pinned memory the relay is on the device, and is loaded from scratch memory that is too large to be
 * read early. */
int32_t ucl_relay(struct ucl_memory *memory, struct ucl_command *command, const struct ucl_target *to,
                  struct ucl_place *from, size_t size) {
    struct ucl_queue *queue = command->queue;
    if (!is_read_early(queue->all->device, to, *from, size) || !host_memory_may_change(queue->all))
        return 0;
    if (!queue->relay)
        UCL_TRY(make_relay(memory, queue));
    if (queue->out_of_order) /* its last user must end first */
        UCL_TRY(UCL_DRIVER(clEnqueueBarrierWithWaitList, queue->raw, 0, NULL, NULL));
    const struct ucl_place source = *from;
    *from = (struct ucl_place){queue->relay->origin, queue->relay};
    if (queue->relay->backend->kind == USMCL_KIND_HOST)
        return ucl_transfer_piece(memory, command, *from, source, size);
    const struct ucl_place scratch = {command->scratch = calloc(1, RELAY_SIZE), NULL};
    if (!scratch.pointer)
        return ucl_fail_memory();
    UCL_TRY(ucl_transfer_piece(memory, command, scratch, source, size));
    return ucl_transfer_piece(memory, command, *from, scratch, RELAY_SIZE);
}

void ucl_relays_close(struct ucl_memory *memory) {
    for (struct ucl_queue *queue = memory->queues->first; queue; queue = queue->next) {
        if (queue->relay)
            queue->relay->backend->provider->release(queue->relay);
        free(queue->relay);
    }
}
