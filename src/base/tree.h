/*
 * TOML, YAML and INI files, read into Jansson's values so that one set of calls serves them all.
 * A tree lasts as long as the process. A failure names the file and the line, and never quotes the
 * text, which may hold a password.
 */
#ifndef CUDACFG_TREE_H
#define CUDACFG_TREE_H

#include <jansson.h>

#include "base/error.h"
#include "base/list.h"

/* Integers and flags keep their types. A fraction, a date or a time becomes null. */
json_t *tree_from_toml(const char *text, const char *name, struct error *error);

/* The first document. Every scalar is a text, so that "3.10" stays what it is. */
json_t *tree_from_yaml(const char *text, const char *name, struct error *error);

/*
 * As Python's configparser reads it: an object for each section. A key is in lower case with
 * hyphens for underscores, and a value keeps its further lines.
 */
json_t *tree_from_ini(const char *text);

/* NULL if the text is not JSON. */
json_t *tree_from_json(const char *text);

/* The value at a path of keys such as "tool.uv.sources", or NULL. "" is the tree itself. */
json_t *tree_at(const json_t *tree, const char *path);

/* The text there, or NULL for anything else. */
const char *tree_text(const json_t *tree, const char *path);

/* The items of the array there. Any other value counts as an array of one. */
LIST_OF(tree_list, json_t);
struct tree_list tree_items(const json_t *tree, const char *path);

/* Those of the items that are texts. */
struct strlist tree_texts(const json_t *tree, const char *path);

/* The keys of the object there, in the file's order for YAML and sorted for TOML. */
struct strlist tree_keys(const json_t *tree, const char *path);

/* A text, or a list of them, as a value of TOML. */
const char *toml_quote(const char *text);
const char *toml_array(struct strlist texts);

/* Makes a tree last as the others do. It may be NULL. */
json_t *tree_keep(json_t *tree);

/* Frees every tree, for a program that calls pool_release(). */
void trees_release(void);

#endif
