/* Writing a revision into a project's own files, with their comments and layout kept. */
#ifndef CUDACFG_EDITS_H
#define CUDACFG_EDITS_H

#include "base/splice.h"
#include "packages/revision.h"

/* Both texts are UTF-8 without a byte-order mark. */
struct file_edit {
	const char *path;
	const char *old, *new;
};

LIST_OF(file_edit_list, struct file_edit);

/* Nothing is written. Fails, with a clause, if some part of the revision has no place to go. */
bool edits_for(const struct package_listing *asked, const struct revision *revision,
               struct file_edit_list *edits, struct error *error);

/* The rest is shared by the parts of this module. */

/* Where a text asks for one package. */
struct spot {
	const char *text;
	struct requirement *entry;
	size_t start, end;              /* of its name, extras and versions */
	const struct toml_value *value; /* that holds it; NULL for a line */
	bool has_hashes;
};

LIST_OF(spot_list, struct spot);

/* One kind of file. Each function that changes a text returns the new one. */
struct edit_syntax {
	struct spot_list (*spots)(const char *text, const char *path);
	const char *(*change)(const struct spot *spot, const struct requirement *ask);
	const char *(*add_after)(const struct spot *spot, const struct requirement *ask);
	const char *(*remove)(const struct spot *spot);
	/* All of the revision but its amendments, which come first. */
	const char *(*revise_rest)(const char *text, const char *path,
	                           const struct package_listing *asked,
	                           const struct revision *revision);
};

extern const struct edit_syntax line_edits, toml_edits;

/* The spot of the requirement that starts there and ends at `end` or at a marker; or NULL. */
struct spot *spot_at(const char *text, size_t start, size_t end, bool is_of_conda);

/* A new entry, with the marker of the one that it follows, or else with `marker`, which may be
 * NULL. */
const char *spot_text_beside(const struct spot *spot, const struct requirement *ask,
                             const char *marker);

/* The text with that requirement in the spot's place. */
const char *spot_change(const struct spot *spot, const struct requirement *ask);

#endif
