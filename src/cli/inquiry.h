/* cudacfg advise for any package: a list is made of the question, and searched as for a fix. */
#ifndef CUDACFG_CLI_INQUIRY_H
#define CUDACFG_CLI_INQUIRY_H

#include "cli/question.h"
#include "repair/search.h"

#define NO_FILE "the command line"

struct inquiry {
	const struct context *context;
	const struct question *question;
	struct resolver *resolver;
	struct package_listing blank;
	struct strlist files;
	struct requirement_list entries; /* that are added to those of the files */
	const struct list_review *start; /* of the newest releases */
};

bool answer_by_search(const struct context *context, const struct question *question,
                      struct answer *answer, struct error *error);

/* The rest is shared with inquiry_answer.c. */

/* `kept` may be NULL. Without `knows_python`, other Pythons are tried. NULL on failure. */
const struct list_review *review_newest(const struct inquiry *inquiry,
                                        const struct package_listing *kept, bool knows_python,
                                        struct error *error);

/* From the start. `keeps_ranges` holds the search to the versions that the user has asked for. */
struct search_result search_within(const struct inquiry *inquiry, bool keeps_ranges);

/* Searches, and gives the command with its reasons, or else the user's options. */
struct answer search_for_answer(struct inquiry *inquiry);

#endif
