/*
 * The inside of a part's child, which has the libraries loaded already. It ends by printing one
 * line: PART_OUTCOME, a status as stage_status_name() spells it, and a sentence.
 * After an error on a GPU, a line with PART_FREE_MIB and a number comes first.
 */
#ifndef CUDACFG_PART_H
#define CUDACFG_PART_H

#include "prove/proof.h"

#define PART_OUTCOME "outcome "
#define PART_FREE_MIB "free-mib "

_Noreturn void part_conclude(enum stage_status status, const char *detail);

/* Fills a function pointer, or concludes that the part has failed. */
void part_bind(const char *name, void *pointer);

/* For the lists of functions in abi.h. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define PART_DECLARE(result, name, parameters) static result(*name) parameters;
#define PART_BIND(result, name, parameters) part_bind(#name, &(name));

#endif
