/* What has to be tried before a driver's coarse SVM is protected. */
#include "memory/trial.h"
#include "memory/mapping.h"
#include "os/signals.h"

enum { SIZE = 2 * UCL_PAGE };

static struct ucl_mutex lock; /* one trial at a time has these two */
static char *_Atomic pages;
static atomic_bool touched;

bool ucl_trial_is_at(const void *address) {
    const char *start = pages;
    return start && ucl_offset(address, start) < SIZE;
}

bool ucl_trial_mend(const void *address) {
    if (!ucl_trial_is_at(address))
        return false;
    touched = true;
    return ucl_vm_protect(pages, SIZE, UCL_READ_WRITE);
}

static int32_t map(const struct ucl_migration *migration, struct ucl_place place, size_t size) {
    return ucl_move_now(migration, place, size, true);
}

static int32_t unmap(const struct ucl_migration *migration, struct ucl_place place, size_t size) {
    return ucl_move_now(migration, place, size, false);
}

static int32_t move_there_and_back(const struct ucl_migration *migration, struct ucl_place place,
                                   size_t size) {
    UCL_TRY(map(migration, place, size));
    return unmap(migration, place, size);
}

static int32_t copy(const struct ucl_migration *migration, struct ucl_place place, size_t size) {
    cl_command_queue queue = migration->memory->queues->service->raw;
    const struct ucl_place half = {place.pointer + size / 2, place.region};
    UCL_TRY(ucl_svm_provider.copy(&migration->memory->providers, queue, half, place, size / 2,
                                  UCL_NO_WAITS, NULL));
    return UCL_DRIVER(clFinish, queue);
}

/* Sets *unseen unless the driver's own threads need the host's pages for the work. */
static int32_t
try_behind_protection(int32_t (*work)(const struct ucl_migration *, struct ucl_place, size_t),
                      const struct ucl_migration *migration, struct ucl_place place, bool *unseen) {
    touched = false;
    pages = place.pointer;
    *unseen = ucl_vm_protect(pages, SIZE, UCL_NO_ACCESS);
    int32_t status = work(migration, place, SIZE);
    *unseen &= !touched;
    ucl_vm_protect(pages, SIZE, UCL_READ_WRITE);
    pages = NULL;
    return status;
}

static int32_t try_all(struct ucl_migration *migration, const struct ucl_region *region) {
    struct ucl_memory *memory = migration->memory;
    const struct ucl_place place = {region->origin + ucl_gap_to(region->origin, UCL_PAGE), region};
    bool works_unseen = false, maps_unseen = false, unmaps_unseen = false;
    UCL_TRY(move_there_and_back(migration, place, SIZE));
    for (int tries = 0; !memory->moves_whole &&
                        move_there_and_back(
                            migration, (struct ucl_place){place.pointer + UCL_PAGE, region}, UCL_PAGE);)
        memory->moves_whole = ++tries == 2;
    if (migration->protection == UCL_UNPROTECTED)
        return 0;
    ucl_faults_arm();
    UCL_TRY(try_behind_protection(copy, migration, place, &works_unseen));
    UCL_TRY(try_behind_protection(map, migration, place, &maps_unseen));
    /* NVIDIA 580 reads the pages of a small unmap in the calling thread. */
    UCL_TRY(try_behind_protection(unmap, migration, place, &unmaps_unseen));
    migration->protection = !works_unseen    ? UCL_UNPROTECTED
                            : !maps_unseen   ? UCL_OPEN_FOR_MOVES
                            : !unmaps_unseen ? UCL_READ_FOR_UNMAPS
                                             : UCL_PROTECTED;
    if (!works_unseen)
        ucl_warn("the driver of %s needs the host's pages of shared memory, so they cannot be moved by "
                 "page fault; call usmcl_host_access after each command that may use them",
                 memory->queues->device->info.name);
    return 0;
}

/* The region stays until the context ends, since a driver's free may wait for the device. */
int32_t ucl_trial_run(struct ucl_migration *migration) {
    const struct ucl_backend *backend = ucl_backend_of(migration->memory, USMCL_KIND_SHARED);
    struct ucl_region region = {.backend = backend, .size = SIZE + UCL_PAGE};
    if (!migration->trial.origin) {
        UCL_TRY(backend->provider->allocate(&region, UCL_PAGE, 0));
        migration->trial = region;
    }
    ucl_mutex_lock(&lock);
    int32_t status = try_all(migration, &migration->trial);
    ucl_mutex_unlock(&lock);
    return status;
}
