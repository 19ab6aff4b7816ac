/* Reading an open file whole. */
#ifndef CUDACFG_FILE_H
#define CUDACFG_FILE_H

#include "base/error.h"

/* Reads the rest of a descriptor, up to `limit` bytes. `name` is for the message. */
bool fd_read_all(int fd, const char *name, size_t limit, struct strbuf *bytes, struct error *error);

/* The same in place of what `bytes` held, and in its memory if that is large enough. */
bool fd_read_over(int fd, const char *name, size_t limit, struct strbuf *bytes,
                  struct error *error);

#endif
