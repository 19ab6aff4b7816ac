/* Choosing among the formats that `write` knows. */
#ifndef CUDACFG_CLI_FORMATS_H
#define CUDACFG_CLI_FORMATS_H

#include "emit/format.h"

const struct format *format_named(const char *name, struct error *error);
const struct format *format_of_path(const char *path, struct error *error);
struct strlist format_names(void);

#endif
