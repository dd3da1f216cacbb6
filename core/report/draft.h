/* A report while it is written, and the parts that write into it. */
#ifndef UCL_REPORT_DRAFT_H
#define UCL_REPORT_DRAFT_H

#include "report/writer.h"

struct ucl_report {
    struct ucl_writer out;
    struct ucl_text problems; /* each with its NUL; they are written last */
};

/* Notes what is wrong, and what to do about it. */
#define UCL_PROBLEM(report, ...)                                                                       \
    (ucl_text_printf(&(report)->problems, __VA_ARGS__), ucl_text_append(&(report)->problems, "", 1))

/* Writes the loader and its drivers, and explains a machine with no device. Call it after discovery. */
void ucl_report_drivers(struct ucl_report *report, bool has_devices);

#endif
