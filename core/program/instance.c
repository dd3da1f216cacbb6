/* The cl_kernels behind one kernel. */
#include "program/instance.h"
#include <stdlib.h>
#include <string.h>

static struct ucl_instance *allocate(const struct ucl_instances *all) {
    return calloc(1, sizeof(struct ucl_instance) + all->parameter_count * sizeof(struct ucl_setting));
}

static void release(const struct ucl_instances *all, struct ucl_instance *instance) {
    if (instance->raw && instance->raw != all->primary)
        ucl_cl.clReleaseKernel(instance->raw);
}

int32_t ucl_instances_open(struct ucl_instances *all) {
    if (!(all->first = allocate(all)))
        return ucl_fail_memory();
    all->first->raw = all->primary;
    return 0;
}

void ucl_instances_close(struct ucl_instances *all) {
    for (struct ucl_instance *instance; (instance = all->first); free(instance)) {
        all->first = instance->next;
        release(all, instance);
    }
}

int32_t ucl_instance_renew(const struct ucl_instances *all, struct ucl_instance *instance) {
    cl_int code = 0;
    cl_kernel fresh = ucl_cl.clCreateKernel(all->program, all->name, &code);
    UCL_TRY(ucl_driver(code, "clCreateKernel"));
    release(all, instance);
    instance->raw = fresh;
    instance->declared = (struct ucl_declared){0};
    for (uint32_t i = 0; i < all->parameter_count; i++)
        ucl_unbind(&instance->settings[i].bound);
    memset(instance->settings, 0, all->parameter_count * sizeof *instance->settings);
    return 0;
}

static int32_t add(struct ucl_instances *all, struct ucl_instance **instance) {
    struct ucl_instance *fresh = allocate(all);
    int32_t status = fresh ? ucl_instance_renew(all, fresh) : ucl_fail_memory();
    if (status) {
        free(fresh);
        return status;
    }
    ucl_spin_lock(&fresh->lock);
    struct ucl_instance *second = all->first->next;
    do
        fresh->next = second;
    while (!atomic_compare_exchange_weak(&all->first->next, &second, fresh));
    *instance = fresh;
    return 0;
}

static void forget(const struct ucl_instances *all, struct ucl_instance *instance, bool lent) {
    bool in_other_hands = lent && instance->raw == all->primary;
    for (uint32_t i = 0; i < all->parameter_count; i++) {
        struct ucl_setting *setting = &instance->settings[i];
        *setting = (struct ucl_setting){.had_address = setting->had_address || in_other_hands};
    }
    if (in_other_hands)
        ucl_declared_forget(&instance->declared);
}

int32_t ucl_instance_take(struct ucl_instances *all, const void *signature,
                          struct ucl_instance **instance) {
    struct ucl_instance *taken = all->first;
    /* What a borrower has set on the primary, such as an extension's property, must reach launches. */
    bool lent = atomic_load_explicit(&all->lent, memory_order_relaxed);
    if (lent)
        ucl_spin_lock(&taken->lock);
    while (!lent && taken && !ucl_spin_try(&taken->lock))
        taken = taken->next;
    if (!taken)
        UCL_TRY(add(all, &taken));
    if (lent || taken->signature != signature)
        forget(all, taken, lent);
    taken->signature = signature;
    *instance = taken;
    return 0;
}

void ucl_instance_give(const struct ucl_instances *all, struct ucl_instance *instance) {
    for (uint32_t i = 0; i < all->parameter_count; i++)
        ucl_unbind(&instance->settings[i].bound);
    ucl_spin_unlock(&instance->lock);
}
