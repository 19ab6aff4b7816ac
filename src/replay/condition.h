/* What the preprocessor would make of an #if, as far as the macros that are known can tell. */
#ifndef CUDACFG_CONDITION_H
#define CUDACFG_CONDITION_H

#include "base/map.h"
#include "base/truth.h"

struct macro {
	enum truth is_defined;
	const char *value;
};

/* The identifier at the start of a text, after any spaces; or "". */
const char *leading_name(const char *text);

/* `macros` maps names to struct macro. A definition that may not be reached gives no value. */
void macro_define(struct map *macros, const char *name, const char *value, enum truth is_reached);

/* It knows defined, !, &&, ||, comparisons and whole numbers. Anything else gives POSSIBLY. */
enum truth condition_holds(const struct map *macros, const char *condition);

#endif
