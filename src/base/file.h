/* Reading and writing whole files of the host, and reading its links. */
#ifndef CUDACFG_FILE_H
#define CUDACFG_FILE_H

#include <sys/types.h>

#include "base/error.h"

/* Fails with that message, and with errno set to EFBIG. */
bool fail_too_large(const char *name, size_t limit, struct error *error);

/* Reads the rest of a descriptor, up to `limit` bytes. `name` is for the message. */
bool fd_read_all(int fd, const char *name, size_t limit, struct strbuf *bytes, struct error *error);

/* The same in place of what `bytes` held, and in its memory if that is large enough. */
bool fd_read_over(int fd, const char *name, size_t limit, struct strbuf *bytes,
                  struct error *error);

/* The same for a path. A link at its end is not followed, and a FIFO does not block. */
bool read_file(const char *path, size_t limit, struct strbuf *bytes, struct error *error);

/* Writes a whole file in place, for scratch folders that nobody else reads. */
bool write_file(const char *path, const char *content, mode_t mode, struct error *error);

/* False, with errno set, on failure. */
bool write_all(int fd, const char *bytes, size_t length);
/* Closes the descriptor. Keeps the errno of the first failure, before the close or in it. */
bool close_after(int fd, bool succeeded);

/* A link's target as it is written; or NULL with errno set, to EINVAL if it is not a link. */
const char *read_link(const char *path);
/* Unlike realpath(), this also follows a link whose target is yet to be written. */
const char *follow_links(const char *path);

#endif
