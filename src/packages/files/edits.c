#include "packages/files/edits.h"

#include "base/path.h"
#include "base/pool.h"
#include "packages/spec.h"

struct spot *spot_at(const char *text, size_t start, size_t end, bool is_of_conda)
{
	const char *whole = str_ndup(text + start, end - start);
	const char *requirement = str_trim(str_until(whole, ";"));
	struct requirement *entry =
		is_of_conda ? entry_parse_conda(requirement) : entry_parse(requirement);

	if (!entry && !(entry = entry_at(requirement)))
		return NULL;
	entry->marker = str_after(whole, ";");
	start += strspn(whole, " \t");
	return MAKE(struct spot, text, entry, start, .end = start + strlen(requirement));
}

static bool has_same_start(const struct requirement *entry, const struct requirement *ask)
{
	return str_eq(entry->name, ask->name) && !entry->url && !(ask->build && *ask->build) &&
	       str_eq(strlist_join(entry->extras, ","), strlist_join(ask->extras, ","));
}

const char *spot_change(const struct spot *spot, const struct requirement *ask)
{
	const struct requirement *entry = spot->entry;
	const char *old = str_ndup(spot->text + spot->start, spot->end - spot->start);
	const char *version = entry_version(entry);
	struct requirement spelt = *ask;

	if (has_same_start(entry, ask) && version && entry_version(ask) && str_ends(old, version))
		return splice(spot->text, spot->end - strlen(version), spot->end,
		              entry_version(ask));
	if (str_eq(entry->name, ask->name) && !entry->url)
		spelt.written = entry->written;
	if (entry->origin.index && has_same_start(entry, ask))
		spelt.written = str_fmt("%s::%s", entry->origin.index, entry->written);
	return splice(spot->text, spot->start, spot->end, entry_text(&spelt));
}

const char *spot_text_beside(const struct spot *spot, const struct requirement *ask,
                             const char *marker)
{
	marker = spot->entry->marker ? str_trim(spot->entry->marker) : marker;
	return marker ? str_fmt("%s; %s", entry_text(ask), marker) : entry_text(ask);
}

struct editing {
	const struct package_listing *asked;
	struct file_edit_list files;
	struct error *error;
};

static const struct edit_syntax *syntax_of(const struct file_edit *file)
{
	return str_matches(file->path, "*.toml|*.py") ? &toml_edits : &line_edits;
}

static bool applies(const struct editing *editing, const struct spot *spot)
{
	return !spot->entry->marker ||
	       marker_holds(spot->entry->marker, &editing->asked->markers, NULL) != NEVER;
}

static bool is_listed(const struct editing *editing, const struct spot *spot)
{
	for_each (struct requirement, entry, editing->asked->entries)
		if (str_eq(entry->name, spot->entry->name) &&
		    str_eq(entry->spec, spot->entry->spec))
			return true;
	return false;
}

/* An extra that is not installed may ask for another release, and is left as it is. */
static struct spot_list spots_of(const struct editing *editing, const struct file_edit *file,
                                 const char *name)
{
	struct spot_list named = { 0 };
	struct spot_list listed = { 0 };

	for_each (struct spot, spot, syntax_of(file)->spots(file->new, file->path)) {
		if ((name && !str_eq(spot->entry->name, name)) || !applies(editing, spot))
			continue;
		list_add(&named, spot);
		if (is_listed(editing, spot))
			list_add(&listed, spot);
	}
	return listed.count && !requirement_on(editing->asked->overrides, str_or(name, "")) ? listed
	                                                                                    : named;
}

/* An edit moves what follows it, so edits go from the last spot to the first, and read the text
 * again. */
static const struct spot *as_now(const struct file_edit *file, const struct spot *spot)
{
	for_each (struct spot, now, syntax_of(file)->spots(file->new, file->path))
		if (now->start == spot->start)
			return now;
	return spot;
}

static bool change_all(struct editing *editing, const struct amendment *amendment)
{
	bool is_found = false;

	for_each (struct file_edit, file, editing->files) {
		const struct edit_syntax *syntax = syntax_of(file);
		struct spot_list spots = spots_of(editing, file, amendment->old);

		for (size_t i = spots.count; i-- > 0; is_found = true) {
			const struct spot *spot = as_now(file, spots.items[i]);

			if (spot->has_hashes)
				return fail(editing->error,
				            "%s has hashes, so change the file that it was "
				            "compiled from",
				            path_name(file->path));
			file->new = amendment->ask ? syntax->change(spot, amendment->ask)
			                           : syntax->remove(spot);
		}
	}
	return is_found || fail(editing->error, "%s is listed in a form that cudacfg cannot edit",
	                        amendment->old);
}

static bool is_installed_from(const struct editing *editing, const struct spot *spot,
                              const struct file_edit *file, const struct requirement *ask)
{
	for_each (struct requirement, entry, editing->asked->entries)
		if (!entry->is_optional && str_eq(entry->name, spot->entry->name) &&
		    !entry->build == !ask->build && str_starts(entry->place, file->path))
			return !spot->value || !str_matches(spot->value->path, "tool.uv.[co]*");
	return false;
}

static const char *list_of(const struct spot *spot)
{
	if (!spot->value)
		return "";
	return spot->value->key    ? spot->value->parent->path
	       : spot->value->text ? spot->value->path
	                           : spot->value->parent->parent->path;
}

/* One of those entries in each extra or group that has any; or only the one in the main list. */
static struct spot_list anchors_in(const struct editing *editing, const struct file_edit *file,
                                   const struct requirement *ask, struct strlist names)
{
	struct spot_list anchors = { 0 };
	struct map lists = { 0 };

	for_each (struct spot, spot, spots_of(editing, file, NULL)) {
		if ((names.count && !strlist_has(names, spot->entry->name)) || spot->has_hashes ||
		    !is_installed_from(editing, spot, file, ask) ||
		    !map_first_visit(&lists, list_of(spot)))
			continue;
		if (!names.count ||
		    !str_matches(list_of(spot), "*optional-*|*group*|*feature.*|*dev-*")) {
			anchors = (struct spot_list){ 0 };
			list_add(&anchors, spot);
			break;
		}
		list_add(&anchors, spot);
	}
	return anchors;
}

/* A new entry follows the ones that bring it, and so is in the same file, extra or group. */
static bool add_one(struct editing *editing, const struct amendment *amendment)
{
	const struct strlist choices[] = { amendment->beside, { 0 } };

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		for_each (struct file_edit, file, editing->files) {
			struct spot_list anchors =
				anchors_in(editing, file, amendment->ask, choices[i]);

			for (size_t at = anchors.count; at-- > 0;)
				file->new = syntax_of(file)->add_after(
					as_now(file, anchors.items[at]), amendment->ask);
			if (anchors.count)
				return true;
		}
	}
	return fail(editing->error, "there is no list that cudacfg can add %s to",
	            entry_text(amendment->ask));
}

static void add_file(struct editing *editing, const char *place)
{
	const char *colon = strrchr(place, ':');
	const char *path = colon && str_to_int(colon + 1) > 0
	                           ? str_ndup(place, (size_t)(colon - place))
	                           : place;
	const char *text = map_get(editing->asked->texts, path);

	for_each (struct file_edit, file, editing->files)
		if (str_eq(file->path, path))
			return;
	if (text && !strlist_has(editing->asked->indexes.constraint_files, path))
		list_add(&editing->files, MAKE(struct file_edit, path, text, text));
}

/* Additions come first, since the entries that they follow may go. */
bool edits_for(const struct package_listing *asked, const struct revision *revision,
               struct file_edit_list *edits, struct error *error)
{
	struct editing editing = { asked, .error = error };
	struct amendment_list amendments = revision->amendments;

	add_file(&editing, asked->file);
	for_each (struct requirement, entry, asked->entries)
		add_file(&editing, str_or(entry->place, ""));
	for (size_t i = amendments.count; i-- > 0;)
		if (!amendments.items[i]->old && !add_one(&editing, amendments.items[i]))
			return false;
	for_each (struct amendment, amendment, amendments)
		if (amendment->old && !change_all(&editing, amendment))
			return false;
	for_each (struct file_edit, file, editing.files) {
		file->new = syntax_of(file)->revise_rest(file->new, file->path, asked, revision);
		if (str_ends(file->path, ".toml") && !tree_from_toml(file->new, file->path, NULL))
			return fail(error, "%s has a layout that cudacfg cannot edit",
			            path_name(file->path));
		if (!str_eq(file->new, file->old))
			list_add(edits, file);
	}
	return edits->count || fail(error, "the change is not in the project's files");
}
