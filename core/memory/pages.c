/* Cutting blocks into spans of whole pages, and joining free ones again. */
#include "memory/pages.h"
#include <stdlib.h>

static void put_in_bin(struct ucl_span *span) {
    LIST_INSERT_HEAD(&span->block->heap->bins[ucl_step_below(span->size / UCL_PAGE)], span, link);
}

int32_t ucl_pages_open(struct ucl_block *block, bool paged) {
    if (paged &&
        !(block->pages = (struct ucl_span **)calloc(block->size / UCL_PAGE, sizeof(struct ucl_span *))))
        return ucl_fail_memory();
    if (!(block->first = malloc(sizeof *block->first)))
        return ucl_fail_memory();
    *block->first = (struct ucl_span){.start = block->start, .size = block->size, .block = block};
    if (paged) {
        put_in_bin(block->first);
        block->heap->shared_bytes += block->size;
    }
    return 0;
}

void ucl_pages_close(struct ucl_block *block) {
    if (block->pages)
        block->heap->shared_bytes -= block->size;
    for (struct ucl_span *span = block->first, *after; span; span = after) {
        after = span->after;
        if (block->pages && !span->slots)
            LIST_REMOVE(span, link);
        if (span->slots != &span->only)
            free(span->slots);
        free(span);
    }
}

struct ucl_span *ucl_pages_find(struct ucl_heap *heap, size_t size, size_t alignment) {
    enum { TRIES_IN_A_BIN = 8 };
    for (unsigned bin = ucl_step_below(size / UCL_PAGE); bin < UCL_BINS; bin++) {
        struct ucl_span *span = LIST_FIRST(&heap->bins[bin]);
        for (int tries = 0; span && tries < TRIES_IN_A_BIN; tries++, span = LIST_NEXT(span, link))
            if (ucl_gap_to(span->start, alignment) + size <= span->size)
                return span;
    }
    return NULL;
}

static void set_pages(struct ucl_span *span, struct ucl_span *owner) {
    struct ucl_span **pages =
        span->block->pages + ucl_offset(span->start, span->block->start) / UCL_PAGE;
    for (size_t i = 0, count = span->size / UCL_PAGE; i < count; i++)
        pages[i] = owner;
}

static void link_in(struct ucl_span *span) {
    *(span->before ? &span->before->after : &span->block->first) = span;
    if (span->after)
        span->after->before = span;
    put_in_bin(span);
}

int32_t ucl_pages_take(struct ucl_span *span, size_t size, size_t alignment) {
    size_t gap = ucl_gap_to(span->start, alignment), rest = span->size - gap - size;
    struct ucl_span *head = gap ? malloc(sizeof *head) : NULL,
                    *tail = rest ? malloc(sizeof *tail) : NULL;
    if ((gap && !head) || (rest && !tail)) {
        free(head);
        free(tail);
        return ucl_fail_memory();
    }
    LIST_REMOVE(span, link);
    struct ucl_block *block = span->block;
    if (head) {
        *head = (struct ucl_span){span->start, gap, .block = block, span->before, span};
        link_in(head);
    }
    span->start += gap;
    span->size = size;
    if (tail) {
        *tail = (struct ucl_span){span->start + size, rest, .block = block, span, span->after};
        link_in(tail);
    }
    set_pages(span, span);
    return 0;
}

static void swallow_next(struct ucl_span *span) {
    struct ucl_span *next = span->after;
    span->size += next->size;
    span->after = next->after;
    if (span->after)
        span->after->before = span;
    free(next);
}

void ucl_pages_give(struct ucl_span *span) {
    if (span->slots != &span->only)
        free(span->slots);
    span->slots = NULL;
    if (!span->block->pages)
        return;
    set_pages(span, NULL);
    if (span->after && !span->after->slots) {
        LIST_REMOVE(span->after, link);
        swallow_next(span);
    }
    if (span->before && !span->before->slots) {
        span = span->before;
        LIST_REMOVE(span, link);
        swallow_next(span);
    }
    put_in_bin(span);
}
