/* The way back from a fix: an environment's pins in a file, and the command that restores them. */
#ifndef CUDACFG_UNDO_H
#define CUDACFG_UNDO_H

#include "remedy/step.h"

struct undo {
	const struct python *python; /* as it was */
	struct step_list restores;   /* one for each installer that the fix uses */
};

/* Writes all pins, since an installer changes more than it is asked for. The files stay. */
bool undo_save(struct undo *undo, struct machine *machine, const struct python *python,
               struct step_list steps, struct error *error);

/* Saves a private copy of a project's file, which may hold a token. Returns its path, or NULL. */
const char *undo_save_file(struct machine *machine, const char *path, const struct strbuf *bytes,
                           struct error *error);

/* For before the change: it installs what the files hold. */
const char *undo_command(const struct undo *undo);

/* For after it: also takes away what has come, and mends what that has overwritten. */
const char *undo_command_now(const struct undo *undo);

#endif
