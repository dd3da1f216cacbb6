/* Writes one tree of named values, as indented text or as JSON. */
#ifndef UCL_REPORT_WRITER_H
#define UCL_REPORT_WRITER_H

#include "support/text.h"

enum ucl_group {
    UCL_RECORD, /* named values */
    UCL_LIST,   /* in text, an item to a line */
    UCL_WORDS   /* in text, all on one line */
};

/* Start from {.json = ...}, and open a record. The items of a list have NULL for their name. */
struct ucl_writer {
    struct ucl_text text;
    bool json;
    bool empty; /* the innermost group has nothing yet */
    int depth;
    enum ucl_group groups[8];
};

void ucl_write_open(struct ucl_writer *writer, const char *name, enum ucl_group group);
void ucl_write_close(struct ucl_writer *writer);
/* The value may be NULL, and need not be UTF-8. */
void ucl_write_string(struct ucl_writer *writer, const char *name, const char *value);
void ucl_write_number(struct ucl_writer *writer, const char *name, uint64_t value);
void ucl_write_flag(struct ucl_writer *writer, const char *name, bool value);
/* Writes the word of each bit that is set; the words end with NULL. */
void ucl_write_bits(struct ucl_writer *writer, const char *name, uint64_t bits,
                    const char *const *words);

#endif
