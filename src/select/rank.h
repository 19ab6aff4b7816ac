/* The inside of selection: which of two consistent pairs is the better. */
#ifndef CUDACFG_RANK_H
#define CUDACFG_RANK_H

#include "select/candidate.h"

struct pair {
	const struct request *request;
	const struct python *python;
	const struct candidate *candidate;
	const struct install *toolkit;
	const struct cudnn *cudnn;
	const int *scores;
	size_t order; /* of discovery, which settles a tie the same way every time */
};

LIST_OF(ranking, struct pair);

void ranking_add(struct ranking *ranking, const struct fitting *fitting,
                 const struct candidate *candidate, const struct cudnn *cudnn);
/* Puts the best first. */
void ranking_sort(struct ranking *ranking);

/* Whether it would beat every pair that replaces a part with one that nothing points at. */
bool pair_beats_all_unnamed(const struct pair *pair);

/* Why one pair beats another; NULL if it is because the environment points to it. */
const char *ranking_reason(const struct pair *winner, const struct pair *loser);

#endif
