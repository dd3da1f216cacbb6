/* The entry point for the report. */
#include "report/report.h"
#include "entry.h"

static int32_t report_get(uint32_t format, const char **text) {
    UCL_NEED(text);
    return ucl_report(format, text);
}

/* Not UCL_ENTRY, which refuses a forked child: the report says that instead. */
int32_t usmcl_report_get(uint32_t format, const char **text) {
    size_t depth = ucl_pin_depth();
    return ucl_leave(__func__, depth, report_get(format, text));
}
