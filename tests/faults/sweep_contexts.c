/* Opening contexts and copying between them, under each failure in turn. */
#include "sweep.h"

static int32_t open_and_copy(struct stage *stage) {
    STEP(usmcl_context_create(NULL, &stage->other));
    STEP(usmcl_alloc(stage->other, USMCL_KIND_DEVICE, BYTES, NULL, &stage->other_pointer));
    STEP(usmcl_copy(stage->other, stage->other_pointer, stage->words, BYTES));
    return read_as(stage->other, stage->other_pointer, 1);
}

TEST(opening_a_context_and_copying_to_it_survive_each_failure) {
    sweep(open_and_copy, USMCL_KIND_DEVICE, PLAIN);
}
