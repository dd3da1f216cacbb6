/* A growing string, and small helpers for names. */
#include "support/text.h"
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(struct ucl_text *text, size_t more) {
    if (more > SIZE_MAX / 4 - text->size)
        text->failed = true;
    if (text->failed || text->size + more < text->capacity)
        return !text->failed;
    size_t capacity = 2 * (text->size + more) + 64;
    char *data = realloc(text->data, capacity);
    text->failed = !data;
    if (data) {
        text->data = data;
        text->capacity = capacity;
    }
    return data;
}

void ucl_text_append(struct ucl_text *text, const void *bytes, size_t size) {
    if (!make_room(text, size))
        return;
    if (size)
        memcpy(text->data + text->size, bytes, size);
    text->size += size;
    text->data[text->size] = 0;
}

void ucl_text_printf(struct ucl_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (!make_room(text, length))
        return;
    va_start(arguments, format);
    (void)vsnprintf(text->data + text->size, length + 1, format, arguments);
    va_end(arguments);
    text->size += length;
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

size_t ucl_name_distance(const char *a, const char *b) {
    enum { COMPARED = 127 };
    size_t row[COMPARED + 1], rows = strnlen(a, COMPARED), columns = strnlen(b, COMPARED);
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; i < rows; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < columns; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = least(replaced, least(row[j], diagonal) + 1);
        }
    }
    return row[columns];
}

int32_t ucl_split(char *list, const char *separators, const char ***items, size_t *count) {
    size_t most = 1;
    for (const char *at = list; (at = strpbrk(at, separators)); at++)
        most++;
    *count = 0;
    *items = (const char **)calloc(most, sizeof **items);
    if (!*items)
        return ucl_fail_memory();
    char *rest = NULL;
    for (char *item = strtok_r(list, separators, &rest); item; item = strtok_r(NULL, separators, &rest))
        (*items)[(*count)++] = item;
    return 0;
}
