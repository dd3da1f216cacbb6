/* Runs an operation again and again, while each driver call, command and allocation fails in turn. */
#ifndef USMCL_FAULTS_SWEEP_H
#define USMCL_FAULTS_SWEEP_H

#include "../conformance/support.h"
#include "strict.h"

enum { WORDS = 96, BYTES = WORDS * sizeof(uint32_t) };

/* What an operation works on. */
struct stage {
    usmcl_context context;
    usmcl_queue queue; /* a second one */
    uint32_t kind;
    uint32_t *words;     /* WORDS of that kind, each 1; the host has access where it can */
    usmcl_kernel add;    /* with KERNELS: as in struct kernels */
    usmcl_kernel follow; /* likewise */
    /* What the operation makes goes here, and is released for it. */
    void *pointers[3];
    usmcl_event events[3];
    usmcl_queue queues[1];
    usmcl_program programs[3];
    usmcl_kernel kernels[1];
    usmcl_context other;
    void *other_pointer;
};

/* It gives the status of its first call that fails, or WRONG if all succeed with a wrong result. It
 * may not assert, since that can allocate. */
typedef int32_t operation(struct stage *stage);
enum { WRONG = 1000 };

#define STEP(call)                                                                                     \
    do {                                                                                               \
        const int32_t step_status = (call);                                                            \
        if (step_status)                                                                               \
            return step_status;                                                                        \
    } while (0)
#define EXPECT(condition) STEP((condition) ? 0 : WRONG)

/* Steps that compare WORDS words with a value: in host memory, and through a copy. */
int32_t all_are(const uint32_t *words, uint32_t value);
int32_t read_as(usmcl_context context, const void *pointer, uint32_t value);

enum { PLAIN = 0, KERNELS = 1 };

/* After each failure: the error has a message, other memory is intact, the operation then works, and
 * no driver object or heap block is left. */
void sweep(operation *operate, uint32_t kind, unsigned needs);

/* The ways to fail. Each starts at the nth chance. */
enum fault { ONE_CALL, ALL_CALLS, ONE_ALLOCATION, ALL_ALLOCATIONS, ONE_COMMAND, FAULTS };

void fault_begin(enum fault fault, int nth);
/* Gives the function that failed first, or NULL if there were fewer chances. */
const char *fault_end(void);

#endif
