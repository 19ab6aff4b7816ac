/* cudacfg.conf. man/cudacfg.conf.5 describes the keys. */
#ifndef CUDACFG_CLI_SETTINGS_H
#define CUDACFG_CLI_SETTINGS_H

#include "select/request.h"

struct settings {
	struct request request;
	struct strlist roots;
	struct strlist excluded;
	struct strlist silenced;
};

/*
 * Reads `path`, a file of the host; or if that is NULL, those of /etc/cudacfg.conf, the user's file
 * and ./cudacfg.conf that exist. A later file's values replace an earlier one's, and lists add up.
 */
bool settings_load(struct settings *settings, struct machine *machine, const char *path,
                   struct error *error);

#endif
