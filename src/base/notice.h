/* For the lower layers, which do not print: what the user should hear, though it is no error. */
#ifndef CUDACFG_NOTICE_H
#define CUDACFG_NOTICE_H

#include "base/str.h"

typedef void notice_printer(const char *format, ...) PRINTF_LIKE(1, 2);

/* Until this is called, notices are dropped. */
void notices_go_to(notice_printer *printer);
void notice(const char *sentence);

#endif
