/* The text of every answer has one order: the verdicts, why, what was checked, and what to type. */
#ifndef CUDACFG_CLI_SCREEN_H
#define CUDACFG_CLI_SCREEN_H

#include "cli/verdict.h"
#include "remedy/script.h"

struct screen {
	struct statement_list verdicts; /* may be empty, if the first finding says it all */
	struct finding_list findings;
	bool has_short_notes;       /* findings that are notes take one line each */
	struct strlist notes;       /* about what was checked, and what was not */
	struct strlist fix_remarks; /* to print with the fix */
};

/* The diagnosis's verdicts and notes, with those of its findings that are to be shown. */
struct screen screen_for(const struct diagnosis *diagnosis, struct finding_list shown);

void screen_print(FILE *stream, struct screen screen);

/* Its commands and comments, which a shell can read. */
void print_script(FILE *stream, size_t indent, struct script script);

/* The same after "Fix:", all of which can be pasted. Advice without a command is "help:" instead.
 */
void print_fix(FILE *stream, struct script script);

#endif
