/* Allocates shared memory, and asks about a pointer into it. */
#include <stdio.h>
#include <usmcl.h> /* needs no OpenCL header */

int main(void) {
    usmcl_context ctx;
    void *y;
    usmcl_pointer_info info = {.struct_size = sizeof info};
    if (usmcl_context_create(NULL /* selector */, &ctx) ||
        usmcl_alloc(ctx, USMCL_KIND_SHARED, 4000, NULL /* options */, &y) ||
        usmcl_pointer_query(ctx, (char *)y + 8, &info)) {
        fprintf(stderr, "%s\n", usmcl_last_message());
        return 1;
    }
    printf("%s, %zu bytes, based %s\n", info.kind == USMCL_KIND_SHARED ? "shared" : "not shared",
           info.size, info.base == y ? "at y" : "elsewhere");
    usmcl_free(ctx, y);
    usmcl_context_release(ctx);
    return 0;
}
