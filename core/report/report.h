/* The report on this machine's OpenCL. */
#ifndef UCL_REPORT_REPORT_H
#define UCL_REPORT_REPORT_H

#include "support/error.h"

/* The format is a usmcl_report_format. The text lasts until this thread's next report. */
int32_t ucl_report(uint32_t format, const char **text);

#endif
