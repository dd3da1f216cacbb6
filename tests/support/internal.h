/* What the harness's own files share. */
#ifndef USMCL_TESTS_INTERNAL_H
#define USMCL_TESTS_INTERNAL_H

#include "harness.h"

/* How a parent names the body that its child runs, and how the child says that it skipped. */
#define CHILD_OPTION "--child"
#define SKIP_PREFIX "skipped, for lack of "
enum { CHILD_SKIPPED = 77 };

/* A child's output holds only what its body wrote. */
extern bool test_in_child;

void test_context_close(void);

#endif
