/* What fix says and asks about snapshots: before a change, after it, and for --undo. */
#ifndef CUDACFG_CLI_WAY_BACK_H
#define CUDACFG_CLI_WAY_BACK_H

#include "cli/cli.h"
#include "remedy/undo.h"

/* Sets `agrees`, and asks for that unless `is_confirmed`. Fails without a terminal. */
bool ask(const char *question, bool is_confirmed, bool *agrees, struct error *error);

/*
 * Before the subject is judged: fails if another run is changing it, or if a killed run has left it
 * half changed. In that case --apply offers, on a terminal, to roll back and go on.
 */
bool way_back_check(const struct options *options, struct error *error);

/* Takes the lock and holds interrupts. Unless it fails, call way_back_leave(). */
bool way_back_enter(struct undo *undo, struct error *error);
void way_back_leave(struct undo *undo);

/* Takes the snapshot. `census` may be NULL, with the cause in `error`. */
bool way_back_save(struct undo *undo, const struct census *census, bool installer_overwrites,
                   struct error *error);

/* Puts the files back, and says so with the cause, which is a clause. */
void way_back_take(struct undo *undo, const char *cause);

/*
 * Marks the change as finished, says how to undo it, and returns that command. If it cannot be
 * marked, it is taken back, and the result is NULL.
 */
const char *way_back_keep(struct undo *undo);

/* fix --undo */
int undo_command(const struct options *options);

#endif
