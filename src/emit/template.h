/*
 * Templates, in a small part of Mustache's syntax. docs/write.md describes it for users.
 *
 * Every value is a list of texts. Whatever a template puts in is quoted for its format, and a text
 * that the format cannot hold is refused, so no template can get the quoting wrong.
 */
#ifndef CUDACFG_TEMPLATE_H
#define CUDACFG_TEMPLATE_H

#include "base/error.h"
#include "base/list.h"
#include "base/map.h"

LIST_OF(scope_list, struct map);

struct value {
	struct strlist texts;
	struct scope_list records; /* for sections whose body has names of its own */
};

/* A scope maps names to values. */
void scope_set(struct map *scope, const char *name, struct strlist texts);
void scope_set_records(struct map *scope, const char *name, struct scope_list records);

struct syntax {
	const char *name;
	const char *(*quote)(const char *text);
	const char *separator; /* between the texts of a list */
	const char *forbidden; /* characters that it cannot hold, besides line breaks */
};

/* `origin` names the template in messages. */
const char *template_render(const char *template, const char *origin, const struct map *scope,
                            const struct syntax *syntax, struct error *error);

#endif
