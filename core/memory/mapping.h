/* Host mappings: the parts of migrating shared memory that the host has. Every other page of it is
 * protected. All these functions need the migration's lock, but for the last. */
#ifndef UCL_MEMORY_MAPPING_H
#define UCL_MEMORY_MAPPING_H

#include "memory/state.h"
#include "platform/quirks.h"

/* What one driver map covers: whole pages, or one slot of a page that is split. */
struct ucl_mapping {
    struct ucl_range range;
    struct ucl_block *block;
    bool present; /* its bytes are on the host, or a queued command brings them */
    bool queued;  /* that command may not have ended */
    bool open;    /* its pages are accessible */
    bool pinned;  /* a slot whose view usmcl_host_access has promised, so its page must stay open */
};

static inline struct ucl_range ucl_pages_around(struct ucl_range range) {
    return (struct ucl_range){range.start - (uintptr_t)range.start % UCL_PAGE,
                              range.end + ucl_gap_to(range.end, UCL_PAGE)};
}

static inline bool ucl_unmaps_read_pages(const struct ucl_migration *migration) {
    return migration->protection == UCL_READ_FOR_UNMAPS || migration->protection == UCL_OPEN_FOR_MOVES;
}

/* Whether a move to the device may take the host's bytes before a queued move to the host has brought them. */
static inline bool ucl_moves_read_early(const struct ucl_migration *migration) {
    return migration->memory->queues->device->quirks & UCL_QUIRK_READS_SMALL_SOURCES_EARLY &&
           ucl_backend_of(migration->memory, USMCL_KIND_SHARED)->provider == &ucl_buffer_provider;
}

/* The bytes that move with an allocation. */
struct ucl_range ucl_extent_of(const struct ucl_memory *memory, const struct ucl_found *found);

/* The position of the first mapping that ends after an address. */
size_t ucl_mapping_position(const struct ucl_migration *migration, const char *address);
/* The mapping at a position, if it starts before the range ends. */
static inline struct ucl_mapping *ucl_mapping_in(const struct ucl_migration *migration, size_t position,
                                                 struct ucl_range range) {
    return position < migration->count && migration->mappings[position].range.start < range.end
               ? &migration->mappings[position]
               : NULL;
}

/* How many unbroken stretches of open pages the process has. Each costs two of the system's mappings. */
size_t ucl_open_stretches(void);
/* How many open mappings border on the one at a position. */
int ucl_open_neighbours(const struct ucl_migration *migration, size_t position);

/* The range, widened to hold every mapping that overlaps it. */
struct ucl_range ucl_mappings_around(const struct ucl_migration *migration, struct ucl_range range);
/* Whether a slot's page has one mapping for each slot of that size. */
bool ucl_page_is_split(const struct ucl_migration *migration, struct ucl_range slot);
/* Enters absent mappings of at most `step` bytes for what a range has none of. */
int32_t ucl_mappings_plan(struct ucl_migration *migration, struct ucl_block *block,
                          struct ucl_range range, size_t step);
/* Brings a range's absent mappings to the host. The second then opens their pages. */
int32_t ucl_mappings_fetch(struct ucl_migration *migration, struct ucl_range range);
int32_t ucl_mappings_open(struct ucl_migration *migration, struct ucl_range range);
/* Starts to bring a range that has no mapping, behind its protection. A fetch ends that. */
int32_t ucl_mappings_read_ahead(struct ucl_migration *migration, struct ucl_block *block,
                                struct ucl_range range);
/* Whether an eviction of the range has to wait for the migration's `queued` work first. */
bool ucl_mappings_are_busy(const struct ucl_migration *migration, struct ucl_range range);
/* Protects the mappings that overlap a range, and sends them to the device: ahead of a command, or with
 * NULL at once. */
int32_t ucl_mappings_evict(struct ucl_migration *migration, struct ucl_range range,
                           struct ucl_command *command);
/* Makes a move of one mapping a piece of a command, on its own queue. */
int32_t ucl_mapping_queue(struct ucl_migration *migration, struct ucl_mapping *mapping, bool to_host,
                          struct ucl_command *command);
int32_t ucl_migration_protect(const struct ucl_migration *migration, struct ucl_range range,
                              enum ucl_access access);
/* Moves bytes on the service queue, and waits for that. */
int32_t ucl_move_now(const struct ucl_migration *migration, struct ucl_place place, size_t size,
                     bool to_host);

/* For a block on its way to the driver. */
void ucl_mappings_forget(struct ucl_block *block);

#endif
