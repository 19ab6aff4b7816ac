/* Logic with three values, for conditions that depend on something unknown. */
#ifndef CUDACFG_TRUTH_H
#define CUDACFG_TRUTH_H

enum truth {
	NEVER,
	POSSIBLY,
	CERTAINLY,
};

static inline enum truth truth_and(enum truth a, enum truth b)
{
	return a < b ? a : b;
}

static inline enum truth truth_or(enum truth a, enum truth b)
{
	return a > b ? a : b;
}

static inline enum truth truth_not(enum truth truth)
{
	return (enum truth)(CERTAINLY - truth);
}

#endif
