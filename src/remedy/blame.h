/* Evidence and fixes for a variable or a file that is at fault. */
#ifndef CUDACFG_BLAME_H
#define CUDACFG_BLAME_H

#include "host/lookup.h"
#include "remedy/finding.h"
#include "scan/inventory.h"

/* Adds the line of a shell start-up file that puts `part` into the variable, if one does. */
void blame_variable(struct finding *finding, struct machine *machine, const char *variable,
                    const char *part);

/* Whether a variable, rather than a file's own paths or the system, gave the search its result. */
bool won_by_variable(const struct lookup *lookup);

/*
 * Makes that variable's entry the finding's fault, and taking it out the fix. With the file that
 * should have won, every other entry that stands in its way goes too.
 */
void blame_search(struct finding *finding, struct machine *machine, const struct lookup *lookup,
                  const char *wanted);

/* The fault that findings share when they blame the folder in which a search found that file. */
struct fault fault_in_folder_of(struct machine *machine, const char *path);

/* "PATH (cuDNN 9.1.0 for CUDA 12)", or only the path if it belongs to no known install. */
const char *describe_file(const struct inventory *inventory, const char *path);

#endif
