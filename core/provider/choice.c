/* Choosing a provider for each kind of memory, and for each copy. */
#include "provider/choice.h"
#include "os/environment.h"
#include "platform/quirks.h"
#include "provider/bridge.h"
#include "support/name.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PROVIDERS = 3 };
static const struct ucl_provider *const usual_order[PROVIDERS] = {&ucl_usm_provider, &ucl_svm_provider,
                                                                  &ucl_buffer_provider};
static const struct ucl_provider *const svm_last[PROVIDERS] = {&ucl_usm_provider, &ucl_buffer_provider,
                                                               &ucl_svm_provider};

static int32_t read_forced(const struct ucl_provider **forced) {
    const char *name = ucl_variable("USMCL_PROVIDER");
    if (!name || !*name)
        return 0;
    for (size_t i = 0; i < PROVIDERS; i++)
        if (ucl_same_name(name, usual_order[i]->name))
            *forced = usual_order[i];
    return *forced
               ? 0
               : ucl_fail(USMCL_ERROR_VALUE, "USMCL_PROVIDER is '%s'; use usm, svm or buffer", name);
}

/* Takes the first provider whose pointers can be stored in data, or else the first that works. */
static int32_t choose(struct ucl_providers *all, uint32_t kind, const struct ucl_provider *forced) {
    struct ucl_backend *chosen = &all->kinds[kind];
    bool avoid_svm = kind == USMCL_KIND_DEVICE && all->device->quirks & UCL_QUIRK_SLOW_SVM;
    for (size_t i = 0; i < PROVIDERS && !(chosen->features & USMCL_FEATURE_STORABLE); i++) {
        struct ucl_backend offer = {.provider = (avoid_svm ? svm_last : usual_order)[i],
                                    .all = all,
                                    .kind = kind,
                                    .argument_alignment = 1,
                                    .overlay = &all->overlays[kind]};
        if (forced && offer.provider != forced)
            continue;
        int32_t status = offer.provider->open(&offer);
        if (status == USMCL_ERROR_UNSUPPORTED) {
            size_t used = strlen(chosen->refusal);
            (void)snprintf(chosen->refusal + used, sizeof chosen->refusal - used, "%s%s%s: %s",
                           used ? "; " : "", forced ? "USMCL_PROVIDER=" : "", offer.provider->name,
                           ucl_cause());
        } else if (status) {
            return status;
        } else if (!chosen->provider || offer.features & USMCL_FEATURE_STORABLE) {
            *chosen = offer;
        }
    }
    ucl_log(UCL_LOG_INFO, "%s memory on %s: %s", ucl_kind_name(kind), all->device->info.name,
            chosen->provider ? chosen->provider->name : chosen->refusal);
    return 0;
}

static int32_t make_complete_event(struct ucl_providers *all) {
    cl_int code = 0;
    all->complete = ucl_cl.clCreateUserEvent(all->raw, &code);
    UCL_TRY(ucl_driver(code, "clCreateUserEvent"));
    return UCL_DRIVER(clSetUserEventStatus, all->complete, CL_COMPLETE);
}

bool ucl_limit_can_be_lifted(const struct ucl_device *device) {
    return device->quirks & UCL_QUIRK_LARGE_ALLOCATIONS_ON_REQUEST &&
           device->info.max_allocation < device->info.global_memory;
}

int32_t ucl_providers_open(struct ucl_providers *all, const struct ucl_device *device, cl_context raw,
                           uint32_t flags) {
    bool lift = flags & USMCL_CONTEXT_LARGE_ALLOCATIONS && ucl_limit_can_be_lifted(device);
    *all = (struct ucl_providers){.device = device,
                                  .raw = raw,
                                  .max_allocation =
                                      lift ? device->info.global_memory : device->info.max_allocation};
    all->borrowed_buffers =
        (struct ucl_backend){&ucl_buffer_provider, all, USMCL_KIND_DEVICE,
                             .argument_alignment = (uint32_t)device->base_alignment};
    all->borrowed_svm = (struct ucl_backend){&ucl_svm_provider, all, USMCL_KIND_DEVICE,
                                             .argument_alignment = 1, .overlay = &all->overlays[0]};
    const struct ucl_provider *forced = NULL;
    if (!(flags & UCL_CONTEXT_OF_LAYER))
        UCL_TRY(read_forced(&forced));
    if (device->quirks & UCL_QUIRK_STAGES_COPIES)
        UCL_TRY(make_complete_event(all));
    for (uint32_t kind = USMCL_KIND_HOST; kind < UCL_KINDS; kind++)
        UCL_TRY(choose(all, kind, forced));
    const struct ucl_backend *essential = &all->kinds[USMCL_KIND_DEVICE];
    if (!essential->provider)
        return ucl_fail(USMCL_ERROR_UNSUPPORTED, "%s can have no memory: %s", device->info.name,
                        essential->refusal);
    return 0;
}

void ucl_providers_close(struct ucl_providers *all) {
    ucl_bridge_close(all);
    for (size_t i = 0; i < PROVIDERS; i++)
        if (usual_order[i]->close)
            usual_order[i]->close(all);
    if (all->program)
        ucl_cl.clReleaseProgram(all->program);
    if (all->complete)
        ucl_cl.clReleaseEvent(all->complete);
}

/* No silent change of provider: buffers may cost a program its stored pointers. */
int32_t ucl_provider_failed(const struct ucl_provider *provider, int32_t status) {
    if (status >= 0 || provider == &ucl_buffer_provider)
        return status;
    return ucl_fail(status, "%s; if this driver's %s never works, set USMCL_PROVIDER=buffer",
                    ucl_cause(), provider->name);
}

/* A context's own providers can copy between each other's regions, but not to and from any borrowed one. */
static bool need_a_bridge(const struct ucl_region *to, const struct ucl_region *from) {
    if (!to || !from || !(ucl_region_is_borrowed(to) || ucl_region_is_borrowed(from)))
        return false;
    const struct ucl_provider *target = to->backend->provider, *source = from->backend->provider;
    return target != source && target->rank(to) && source->rank(from);
}

int32_t ucl_providers_copy(struct ucl_providers *all, cl_command_queue queue, struct ucl_place to,
                           struct ucl_place from, size_t size, struct ucl_waits waits,
                           cl_event *event) {
    if (need_a_bridge(to.region, from.region))
        return ucl_bridge_copy(all, queue, to, from, size, waits, event);
    /* Between two plain host addresses any provider will do, and shared memory's is the most direct. */
    const struct ucl_provider *best = all->kinds[USMCL_KIND_SHARED].provider;
    if (!best)
        best = all->kinds[USMCL_KIND_DEVICE].provider;
    int best_rank = 0;
    const struct ucl_region *sides[] = {to.region, from.region};
    for (size_t i = 0; i < 2; i++) {
        int rank = sides[i] ? sides[i]->backend->provider->rank(sides[i]) : 0;
        if (rank > best_rank) {
            best = sides[i]->backend->provider;
            best_rank = rank;
        }
    }
    return ucl_provider_failed(
        best, best->copy(all, queue, to, from, size, ucl_copy_waits(all, waits), event));
}
