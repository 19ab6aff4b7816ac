/* The part of edits.h for pyproject.toml, pixi.toml and the metadata of a script. */
#include "packages/files/edits.h"

#include "base/path.h"
#include "base/pool.h"
#include "catalog/products.h"
#include "packages/files/manifest.h"
#include "packages/spec.h"

/* The arrays of requirements, and the tables with a key for each package. */
#define ARRAYS                                                                                     \
	"dependencies|project.dependencies|project.optional-dependencies.*|dependency-groups.*|"   \
	"tool.uv.*-dependencies|tool.pdm.dev-dependencies.*"
#define POETRY_TABLES                                                                              \
	"tool.poetry.dependencies|tool.poetry.*[.-]dependencies|tool.poetry.dev-dependencies"
#define PIXI_TABLES "dependencies|*.dependencies|pypi-dependencies|*.pypi-dependencies"
#define FOR_OTHER_SYSTEMS "*target.osx*|*target.win*"

#define LINUX_ONLY "sys_platform == 'linux'"

/* A script's metadata as TOML, with every byte in its place and blanks for the rest. */
static struct toml_value_list values_of_script(const char *text)
{
	char *toml = str_dup(text);
	bool is_inside = false;

	for (char *line = toml; *line; line += strspn(line, "\r\n")) {
		size_t length = strcspn(line, "\r\n");
		bool is_fence = str_starts(line, "# ///");

		is_inside = is_fence ? str_starts(line, "# /// script") : is_inside;
		memset(line, ' ', is_inside && !is_fence ? 1 : length);
		line += length;
	}

	struct toml_value_list values = toml_values(toml);

	for_each (struct toml_value, value, values)
		value->document = text;
	return values;
}

static struct spot *spot_of_item(const struct toml_value *item)
{
	size_t quote = strspn(item->document + item->start, "\"'") > 2 ? 3 : 1;
	struct spot *spot = spot_at(item->document, item->start + quote, item->end - quote, false);

	if (spot)
		spot->entry->marker = str_after(item->text, ";");
	return spot;
}

static bool is_of_conda(const struct toml_value *table)
{
	return !str_matches(table->path, POETRY_TABLES "|*pypi-dependencies");
}

static const char *text_of(const struct toml_value *table, const char *key)
{
	return toml_member(table, key) ? toml_member(table, key)->text : NULL;
}

/* `value` is the package's member of `table`, or one of Poetry's choices for it. */
static struct spot *spot_of_member(const struct toml_value *table, const char *name,
                                   const struct toml_value *value)
{
	const char *range = str_or(value->text, text_of(value, "version"));
	const char *spec = poetry_spec(str_or(range, ""));
	const char *platform = text_of(value, "platform");
	struct requirement *entry =
		is_of_conda(table)
			? entry_parse_conda(str_fmt("%s %s", name, str_or(range, "*")))
			: entry_parse(str_fmt("%s%s", name,
	                                      strrchr(spec, '|') ? strrchr(spec, '|') + 1 : spec));

	/* Such a member only names the source for an entry of [project]. */
	if (!entry || (platform && !str_has(platform, "linux")) ||
	    (!range && text_of(value, "source")))
		return NULL;
	entry->marker = text_of(value, "markers");
	return MAKE(struct spot, value->document, entry, value->key_start, .end = value->end);
}

static void add_spot(struct spot_list *spots, struct spot *spot, const struct toml_value *value)
{
	if (!spot)
		return;
	spot->value = value;
	list_add(spots, spot);
}

static bool is_table_of_packages(const struct toml_value *value, const char *path)
{
	bool is_pixis =
		str_eq(path_name(path), "pixi.toml") || str_starts(value->path, "tool.pixi.");

	return value->kind == TOML_TABLE && !str_matches(value->path, FOR_OTHER_SYSTEMS) &&
	       str_matches(value->path, is_pixis ? PIXI_TABLES : POETRY_TABLES);
}

static struct spot_list spots_in_toml(const char *text, const char *path)
{
	struct spot_list spots = { 0 };

	for_each (struct toml_value, value,
	          str_ends(path, ".py") ? values_of_script(text) : toml_values(text)) {
		if (value->text && !value->key && str_matches(value->path, ARRAYS))
			add_spot(&spots, spot_of_item(value), value);
		if (!value->key || !is_table_of_packages(value->parent, path))
			continue;
		if (value->kind != TOML_ARRAY)
			add_spot(&spots, spot_of_member(value->parent, value->key, value), value);
		for_each (struct toml_value, choice, value->members)
			if (value->kind == TOML_ARRAY)
				add_spot(&spots, spot_of_member(value->parent, value->key, choice),
				         choice);
	}
	return spots;
}

static bool is_item(const struct spot *spot)
{
	return !spot->value->key && spot->value->text;
}

/* A pin with a tag would fail on the other systems that a project's tool locks for. */
static struct requirement untagged(const struct requirement *ask, const struct spot *spot)
{
	struct requirement plain = *ask;

	plain.tag = spot->entry->tag ? ask->tag : NULL;
	return plain;
}

static const char *range_of(const struct requirement *ask, const struct spot *spot)
{
	struct requirement plain = untagged(ask, spot);
	const char *version = entry_version(&plain);
	bool is_poetrys = str_starts(spot->value->path, "tool.poetry.");

	return toml_quote(!version     ? str_or(*ask->spec ? ask->spec : NULL, "*")
	                  : is_poetrys ? version
	                               : str_fmt("==%s", version));
}

static const char *extras_of(const struct requirement *ask)
{
	return ask->extras.count ? str_replace(toml_array(ask->extras), "_", "-") : NULL;
}

/* The project has to stay installable on the systems for which NVIDIA has no wheels. */
static const char *marker_for(const struct requirement *ask)
{
	return !ask->build && is_framework_part(ask->name) ? LINUX_ONLY : NULL;
}

static const char *member_for(const struct requirement *ask, const struct spot *spot)
{
	const char *more = ask->build && *ask->build ? str_fmt("build = %s", toml_quote(ask->build))
	                   : extras_of(ask)          ? str_fmt("extras = %s", extras_of(ask))
	                   : marker_for(ask) && str_starts(spot->value->path, "tool.poetry.") &&
	                                   !str_eq(ask->name, spot->entry->name)
	                           ? "platform = \"linux\""
	                           : NULL;

	return more ? str_fmt("{ version = %s, %s }", range_of(ask, spot), more)
	            : range_of(ask, spot);
}

static const char *key_for(const struct requirement *ask)
{
	const char *name = str_or(ask->written, str_replace(ask->name, "_", "-"));

	return strchr(name, '.') ? toml_quote(name) : name;
}

/* The same value after an edit within it. */
static const struct toml_value *found_again(const char *text, const struct toml_value *value)
{
	for_each (struct toml_value, again, toml_values(text))
		if (again->start == value->start && str_eq(again->path, value->path) &&
		    again->kind == value->kind)
			return again;
	return value;
}

static const char *change_table(const struct spot *spot, const struct requirement *ask)
{
	const struct toml_value *table = spot->value;
	const char *text = toml_set(table, "version", range_of(ask, spot));
	bool has_build = ask->build && *ask->build;

	if (extras_of(ask))
		text = toml_set(found_again(text, table), "extras", extras_of(ask));
	if (has_build)
		text = toml_set(found_again(text, table), "build", toml_quote(ask->build));
	for_each (const char, key, STRLIST("url", "path", has_build ? "channel" : NULL))
		if (toml_member(found_again(text, table), key))
			text = toml_remove(toml_member(found_again(text, table), key));
	return text;
}

static const char *change_in_toml(const struct spot *spot, const struct requirement *ask)
{
	const struct toml_value *value = spot->value;
	struct requirement plain = untagged(ask, spot);

	if (is_item(spot))
		return spot_change(spot, &plain);

	const char *text =
		value->text ? toml_replace(value, member_for(ask, spot)) : change_table(spot, ask);
	size_t key = (value->key ? value : value->parent)->key_start;

	return str_eq(ask->name, spot->entry->name)
	               ? text
	               : splice(text, key, key + strcspn(text + key, " =]"), key_for(ask));
}

static const char *add_in_toml(const struct spot *spot, const struct requirement *ask)
{
	const struct toml_value *value =
		spot->value->key || is_item(spot) ? spot->value : spot->value->parent;
	struct requirement plain = untagged(ask, spot);

	if (is_item(spot))
		return toml_add_after(value,
		                      toml_quote(spot_text_beside(spot, &plain, marker_for(ask))));
	if (value->kind == TOML_TABLE && value->document[value->start] != '{')
		return toml_set_in(spot->text, value->parent->path, key_for(ask),
		                   member_for(ask, spot));
	return toml_add_after(value, str_fmt("%s = %s", key_for(ask), member_for(ask, spot)));
}

static const char *remove_in_toml(const struct spot *spot)
{
	return toml_remove(spot->value);
}

/* The first text that is the address of an index for one kind of PyTorch, other than `kept`. */
static const struct toml_value *tagged_address(const char *text, const char *used, const char *kept)
{
	for_each (struct toml_value, value, toml_values(text))
		if (index_tag(value->text) && str_eq(index_tag(value->text), index_tag(used)) &&
		    !str_eq(value->text, kept))
			return value;
	return NULL;
}

/* A mention of an index by its name, in its own table or in a package's source. */
static const struct toml_value *mention_of(const char *text, const char *name)
{
	for_each (struct toml_value, value, toml_values(text))
		if (str_eq(value->text, name) && str_matches(value->key, "index|source|name") &&
		    str_starts(value->path, "tool."))
			return value;
	return NULL;
}

/* An array goes with its only item, and a table with its only member. */
static const char *remove_whole(const struct toml_value *value)
{
	while (value->parent->members.count == 1 &&
	       (value->parent->kind == TOML_ARRAY ? value->document[value->start] != '['
	                                          : value->document[value->parent->start] == '{'))
		value = value->parent;
	return toml_remove(value);
}

static const char *without_index(const char *text, const char *used)
{
	for (const struct toml_value *address; (address = tagged_address(text, used, NULL));) {
		const char *name =
			str_eq(address->key, "url") ? text_of(address->parent, "name") : NULL;

		text = remove_whole(str_eq(address->key, "url") ? address->parent : address);
		for (const struct toml_value *mention; name && (mention = mention_of(text, name));)
			text = remove_whole(str_starts(mention->path, "tool.uv.sources.")
			                            ? mention->parent
			                            : mention);
	}
	return text;
}

static const char *with_other_index(const char *text, const char *used, const char *index)
{
	for (const struct toml_value *address; (address = tagged_address(text, used, index));) {
		const char *name = str_or(text_of(address->parent, "name"), "");
		const char *renamed = str_replace(name, index_tag(used), index_tag(index));

		text = toml_replace(address, toml_quote(index));
		for (const struct toml_value *mention;
		     !str_eq(name, renamed) && (mention = mention_of(text, name));)
			text = toml_replace(mention, toml_quote(renamed));
	}
	return text;
}

/* Gives the package's own table a further member, and makes that table if need be. */
static const char *with_member(const char *text, const char *path, const char *name,
                               const char *table, const char *key, const char *value)
{
	for_each (struct spot, spot, spots_in_toml(text, path)) {
		if (is_item(spot) || !str_eq(spot->entry->name, name))
			continue;
		return spot->value->text
		               ? toml_replace(spot->value,
		                              str_fmt("{ version = %s, %s = %s }",
		                                      toml_quote(spot->value->text), key, value))
		               : toml_set(spot->value, key, value);
	}
	return toml_set_in(text, table, name, str_fmt("{ %s = %s }", key, value));
}

static const char *with_new_index(const char *text, const struct package_listing *asked,
                                  const struct revision *revision)
{
	const char *name = toml_quote(str_fmt("pytorch-%s", index_tag(revision->index)));
	const char *address = toml_quote(revision->index);
	const char *head = str_fmt("name = %s\nurl = %s\n", name, address);
	bool is_poetrys = manifest_is_for("poetry", asked);
	struct strlist packages = { 0 };

	for_each (struct amendment, amendment, revision->amendments)
		strlist_add(&packages,
		            amendment->ask && amendment->ask->tag ? amendment->ask->name : NULL);
	if (manifest_is_for("pdm", asked))
		return toml_append(text, str_fmt("[[tool.pdm.source]]\n%sinclude_packages = %s",
		                                 head, toml_array(packages)));
	for_each (const char, package, packages)
		text = asked->conda_cuda
		               ? with_member(text, asked->file, package,
		                             "tool.pixi.pypi-dependencies", "index", address)
		       : is_poetrys
		               ? with_member(text, asked->file, package, "tool.poetry.dependencies",
		                             "source", name)
		               : toml_set_in(text, "tool.uv.sources", package,
		                             str_fmt("{ index = %s, marker = \"" LINUX_ONLY "\" }",
		                                     name));
	if (asked->conda_cuda)
		return text;
	return toml_append(
		text, is_poetrys
			      ? str_fmt("[[tool.poetry.source]]\n%spriority = \"explicit\"", head)
			      : str_fmt("[[tool.uv.index]]\n%sexplicit = true", head));
}

static const char *with_python(const char *text, const char *spec)
{
	for_each (const char, path,
	          STRLIST("project.requires-python", "tool.poetry.dependencies.python"))
		if (toml_value_at(text, path))
			text = toml_replace(toml_value_at(text, path), toml_quote(spec));
	return text;
}

static const char *pixi_tables_in(const char *path)
{
	return str_eq(path_name(path), "pixi.toml") ? "" : "tool.pixi.";
}

/* It goes where the present one stands, or else into the feature that has the CUDA packages. */
static const char *with_pixi_cuda(const char *text, const char *path, const char *present,
                                  const char *cuda)
{
	const char *holder = pixi_tables_in(path);

	for_each (struct toml_value, value, toml_values(text))
		if (str_eq(value->text, present) &&
		    str_matches(value->path, "*system-requirements.cuda|*platforms.cuda*"))
			return toml_replace(value, toml_quote(cuda));
	for_each (struct spot, spot, spots_in_toml(text, path)) {
		const char *feature = str_after(spot->value->path, "feature.");

		if (feature && str_eq(spot->entry->name, "cuda_version"))
			return toml_set_in(text,
			                   str_fmt("%sfeature.%s.system-requirements", holder,
			                           str_until(feature, ".")),
			                   "cuda", toml_quote(cuda));
	}
	return toml_set_in(text, str_fmt("%ssystem-requirements", holder), "cuda",
	                   toml_quote(cuda));
}

static const char *revise_toml(const char *text, const char *path,
                               const struct package_listing *asked, const struct revision *revision)
{
	const char *pixi = pixi_tables_in(path);
	const char *used = listing_tagged_index(asked);

	if (revision->changes_index && used)
		text = revision->index ? with_other_index(text, used, revision->index)
		                       : without_index(text, used);
	if (!str_eq(path, asked->file))
		return text;
	if (revision->index && !used)
		text = with_new_index(text, asked, revision);
	if (revision->conda_cuda)
		text = with_pixi_cuda(text, path, asked->conda_cuda, revision->conda_cuda);
	for_each (const char, table, STRLIST("workspace", "project")) {
		const struct toml_value *channels =
			toml_value_at(text, str_fmt("%s%s.channels", pixi, table));

		if (revision->channel && channels)
			text = splice(text, channels->start + 1, channels->start + 1,
			              str_fmt("%s, ", toml_quote(revision->channel)));
	}
	return revision->python_spec ? with_python(text, revision->python_spec) : text;
}

const struct edit_syntax toml_edits = { spots_in_toml, change_in_toml, add_in_toml, remove_in_toml,
	                                revise_toml };
