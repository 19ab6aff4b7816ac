/* The files that cudacfg writes. A new one is a row in format.c and a file in templates/. */
#ifndef CUDACFG_FORMAT_H
#define CUDACFG_FORMAT_H

#include "emit/template.h"
#include "emit/view.h"

/* The text of a file that depends only on the target. `old` is what the file holds, or "". */
typedef const char *format_of_target(const struct target *target, const char *old, const char *path,
                                     struct error *error);

struct format {
	const char *name;
	const char *paths;    /* |-separated patterns of the absolute paths that imply it */
	const char *template; /* NULL for a folder, and for a file of the user's that is merged */
	const struct syntax *syntax;
	const char *usual_path;      /* below ~, $CONDA_PREFIX (@) or the working folder; or NULL */
	const char *first_line;      /* that must come before our mark, or NULL */
	const char *aliases;         /* other names, separated by |; or NULL */
	format_of_target *of_target; /* in place of a template, for a file that needs no stack */
	bool holds_link_flags;
	bool is_for_projects; /* it names a prefix of links, unless the stack is one already */
	bool is_folder;       /* it is that prefix */
	bool keeps_old;       /* that function keeps the rest of the old file */
};

LIST_OF(format_list, const struct format);

struct format_list template_formats(void);

/* Whether it is an rc file, into which a stack is merged. */
bool format_is_merged(const struct format *format);

/* Where such a file goes when no path is given, or NULL. */
const char *format_usual_path(const struct format *format, const struct machine *machine);

/* A sentence if the file's consumer will not look where it lies; or NULL. */
const char *format_placement_note(const struct format *format, struct machine *machine,
                                  const char *path);

/* `template_path` overrides the template; so does a file in the user's templates folder. */
const char *format_render(const struct format *format, const struct view *view,
                          const char *template_path, struct error *error);

/* The line that marks a file as generated, and whether a file's text bears it. */
const char *format_mark(void);
bool format_is_ours(const char *text);

/* What templates can name. */
struct map *view_scope(const struct view *view);

#endif
