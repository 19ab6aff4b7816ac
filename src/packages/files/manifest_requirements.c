/* The part of manifest.h that reads requirements files, and the lists that pip and conda print. */
#include "packages/files/manifest.h"

#include <ctype.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "packages/pep440.h"
#include "packages/spec.h"

#define ONLY_IN_CONDA "pytorch_[cg]pu|pytorch_cuda|cuda_version|cudatoolkit|cudnn|libcudnn"
#define NO_BREAK_SPACE "\xc2\xa0"

/* The options that change the choice. pip takes any start of a name that no other option has. */
static const struct {
	const char *name, *shortest;
	char letter;
} pip_options[] = {
	{ "--requirement", "--requirem", 'r' },
	{ "--constraint", "--cons", 'c' },
	{ "--index-url", "--i", 'i' },
	{ "--pypi-url", "--py", 'i' },
	{ "--extra-index-url", "--ex", 'X' },
	{ "--find-links", "--f", 'f' },
	{ "--editable", "--ed", 'e' },
	{ "--no-index", "--no-i", 'N' },
	{ "--pre", "--pre", 'P' },
};

struct line {
	struct package_listing *listing;
	const char *text, *file;
	size_t number;
	bool is_constraint;
	bool is_embedded; /* in another kind of file, so that its number is unknown */
	bool is_in_table; /* it follows the heading of `pip list` or `conda list` */
};

static bool add_file(struct line line, struct error *error);

static const char *place_of(const struct line *line)
{
	return line->is_embedded ? line->file : str_fmt("%s:%zu", line->file, line->number);
}

/* The line is not quoted, because a mistyped address may hold a token. */
static bool refuse(const struct line *line, struct error *error)
{
	if (line->is_embedded)
		return manifest_refuse(line->file, line->text, "torch==2.4.1", error);
	return fail(error, "%s: this line is not a requirement such as torch==2.4.1",
	            place_of(line));
}

static bool include(const struct line *from, const char *name, bool is_constraint,
                    struct error *error)
{
	struct package_listing *listing = from->listing;
	const char *path = path_tidy(path_join(path_dir(from->file), name));

	if (str_has(name, "://") || str_has(name, "${")) {
		list_add(&listing->remote, place_of(from));
		return true;
	}
	if (!fs_exists(listing->machine, path))
		return fail(error, "%s: %s does not exist", place_of(from),
		            strchr(name, '@') ? "the file that this line includes" : path);
	if (listing->files.count >= MAX_LIST_FILES)
		return fail(error, "%s: the list includes more than the limit of %d files",
		            place_of(from), MAX_LIST_FILES);
	return add_file((struct line){ listing, .file = path, .is_constraint = is_constraint },
	                error);
}

/* pip takes a path from the working folder, which is usually the project's. */
static const char *path_in(const struct line *line, const char *name)
{
	struct machine *machine = line->listing->machine;

	name = str_or(str_skip(name, "file://"), str_or(str_skip(name, "file:"), name));
	if (str_has(name, "://"))
		return name;

	const char *dir = fs_absolute(machine, path_dir(line->file));

	if (str_eq(path_name(dir), "requirements") && !str_starts(name, ".."))
		dir = path_dir(dir);
	return fs_exists(machine, path_join(dir, name)) ? path_tidy(path_join(dir, name))
	                                                : fs_absolute(machine, name);
}

static bool add_entry(const struct line *line, struct requirement *entry, const char *marker,
                      struct error *error)
{
	struct error cause = { 0 };

	if (!entry) {
		if (listing_marker_holds(line->listing, marker, place_of(line), &cause) != NEVER)
			list_add(&line->listing->unread, place_of(line));
		return !cause.message || fail(error, "%s", cause.message);
	}
	if (entry->url)
		entry->url = path_in(line, entry->url);
	entry->marker = marker;
	entry->is_optional = line->is_constraint;
	return listing_add(line->listing, entry, place_of(line), error);
}

/* A folder, with extras as in ".[gpu]", or an address. */
static bool add_place(const struct line *line, const char *place, const char *marker,
                      struct error *error)
{
	struct package_listing *listing = line->listing;
	const char *dir = path_in(line, str_until(place, "[#"));
	struct strlist extras = { 0 };

	if (str_has(dir, "://") || !fs_is_dir(listing->machine, dir))
		return add_entry(line, entry_at(place), marker, error);
	add_tidy_names(&extras, strlist_split(str_after(place, "["), ", ]"));
	return listing_marker_holds(listing, marker, "", NULL) == NEVER ||
	       add_local_project(listing, dir, extras, place_of(line), error);
}

static char option_letter(const char *option)
{
	for (size_t i = 0; i < ARRAY_SIZE(pip_options); i++)
		if (option[0] == '-' &&
		    ((option[1] == pip_options[i].letter && islower((unsigned char)option[1])) ||
		     (str_starts(pip_options[i].name, option) &&
		      str_starts(option, pip_options[i].shortest))))
			return pip_options[i].letter;
	return 0;
}

static bool add_option(const struct line *line, char letter, const char *value, struct error *error)
{
	struct index_settings *indexes = &line->listing->indexes;

	if (letter == 'i')
		indexes->main = path_in(line, value);
	else if (letter == 'X')
		strlist_add_new(&indexes->extra, path_in(line, value));
	else if (letter == 'f')
		strlist_add_new(&indexes->links, path_in(line, value));
	else if (letter == 'e')
		return add_place(line, value, NULL, error);
	else
		return include(line, value, line->is_constraint || letter == 'c', error);
	return true;
}

/* One line may hold several options. */
static bool add_options(const struct line *line, struct error *error)
{
	struct index_settings *indexes = &line->listing->indexes;
	struct strlist words = shell_split(line->text);

	/* An item of YAML or Markdown, "- torch", must not pass for an option. */
	if (!str_matches(line->text, "-[rcifeCZ]*|--[a-z]*"))
		return refuse(line, error);
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		size_t length = str_starts(word, "--") ? strcspn(word, "=") : strnlen(word, 2);
		char letter = option_letter(str_ndup(word, length));

		indexes->has_none |= letter == 'N';
		indexes->allows_prereleases |= letter == 'P';
		if (!letter || letter == 'N' || letter == 'P')
			continue;

		const char *value =
			word[length] ? word + length + (word[length] == '=') : words.items[++i];

		if (!value)
			return fail(error, "%s: %.*s needs a value", place_of(line), (int)length,
			            word);
		if (!add_option(line, letter, value, error))
			return false;
	}
	return true;
}

/* Only a version is taken from a variable, so that no secret can end up in a request. */
static const char *with_versions_expanded(struct machine *machine, const char *text)
{
	const char *name = strpbrk(text, "@/") ? NULL : str_after(text, "${");
	const char *value = name ? env_get(machine, str_until(name, "}")) : NULL;

	if (!value || name - 2 == text || !strchr(SPEC_OPERATORS, name[-3]) ||
	    !strchr(value, '.') || !pep440_is_version(value))
		return text;
	return str_replace(text, str_fmt("${%s}", str_until(name, "}")), value);
}

/* pip ignores an index option that follows a requirement. */
static bool add_requirement_line(const struct line *line, struct error *error)
{
	const char *text =
		with_versions_expanded(line->listing->machine, str_replace(line->text, "\t", " "));
	const char *options = strstr(text, " -");

	if (str_matches(options, "* -[fi]*|* --find-links*|* --*index-url*"))
		list_add(&line->listing->ignored_options, place_of(line));
	text = options ? str_ndup(text, (size_t)(options - text)) : text;

	const char *marker = str_after(text, ";");
	const char *requirement = str_trim(str_until(text, ";"));
	const char *first = str_until(requirement, "@ ");

	if ((strchr(first, '/') && !str_has(first, "::")) ||
	    str_matches(first, ".*|*.whl|*.tar.gz|*.zip"))
		return add_place(line, requirement, marker, error);

	struct requirement *entry = entry_parse(requirement);

	if (!entry && !str_has(requirement, "${"))
		return refuse(line, error);
	if (entry && entry->url && fs_is_dir(line->listing->machine, path_in(line, entry->url)))
		return add_place(line,
		                 str_fmt("%s[%s]", entry->url, strlist_join(entry->extras, ",")),
		                 marker, error);
	return add_entry(line, entry, marker, error);
}

/* A row reads NAME VERSION for pip, and NAME VERSION BUILD [CHANNEL] for conda. */
static bool add_row(const struct line *line, struct error *error)
{
	struct strlist words = strlist_split(line->text, " \t");
	bool is_of_conda =
		words.count > 2 && *words.items[2] != '/' && !str_eq(words.items[2], "pypi_0");

	if (str_matches(line->text, "-*|\xe2\x94\x80*|[[]notice*|WARNING:*"))
		return true;

	struct requirement *entry =
		words.count < 2 ? NULL
		: is_of_conda   ? entry_parse_conda(strlist_join(strlist_from(words.items, 3), "="))
				: entry_pinned(words.items[0], words.items[1]);

	if (!entry)
		return refuse(line, error);
	entry->origin.index = is_of_conda ? words.items[3] : NULL;
	return add_entry(line, entry, NULL, error);
}

/* A # starts a comment only at the start of a word, so that it can stand in an address. */
static const char *without_comment(const char *text)
{
	for (const char *at = text; (at = strchr(at, '#')); at++)
		if (at == text || isspace((unsigned char)at[-1]))
			return str_ndup(text, (size_t)(at - text));
	return text;
}

static bool add_line(struct line *line, struct error *error)
{
	const char *platform = str_skip(line->text, "# platform: ");

	if (platform)
		line->listing->conda_platform = str_trim(platform);
	if (str_matches(line->text, "Package * Version*|Package Version*|Name * Version * Build*|# "
	                            "Name * Version * Build*")) {
		line->listing->is_complete = line->is_in_table = true;
		return true;
	}
	line->text = str_trim(without_comment(line->text));
	if (!*line->text || str_matches(line->text, "@EXPLICIT|List of packages in environment*"))
		return true;
	if (line->is_in_table)
		return add_row(line, error);
	return line->text[0] == '-' ? add_options(line, error) : add_requirement_line(line, error);
}

static bool add_lines(struct line line, const char *text, struct error *error)
{
	/* Text that is pasted from the web has no-break spaces. */
	struct strlist lines =
		strlist_fields(text_with_unix_lines(str_replace(text, NO_BREAK_SPACE, " ")), "\n");

	for (size_t i = 0; i < lines.count; i++) {
		struct strbuf whole = { 0 };
		const char *part = str_trim(lines.items[i]);

		line.number = i + 1;
		while (str_ends(part, "\\") && part[0] != '#') {
			strbuf_add_bytes(&whole, part, strlen(part) - 1);
			strbuf_add_char(&whole, ' ');
			part = i + 1 < lines.count ? str_trim(lines.items[++i]) : "";
		}
		strbuf_add(&whole, part);
		line.text = strbuf_text(&whole);
		if (!add_line(&line, error))
			return false;
	}
	return true;
}

static bool add_file(struct line line, struct error *error)
{
	struct package_listing *listing = line.listing;
	const char *real = str_or(fs_real(listing->machine, line.file), line.file);

	if (!map_first_visit(&listing->files, str_fmt("%d%s", line.is_constraint, real)))
		return true;

	const char *text = manifest_text(listing, line.file, error);

	return text && add_lines(line, text, error);
}

/* requirements.txt, dev-requirements.in or requirements/base.txt */
static bool is_named_for_pip(const char *path)
{
	return !str_has(path_name(path), "conda") &&
	       (str_has(path_name(path), "requirements") ||
	        str_eq(path_name(path_dir(path)), "requirements"));
}

/*
 * A list that somebody wrote for conda has many lines that pip would take too. It shows by a line
 * in conda's syntax without a build, or by one of conda's own names. An export states each build.
 * In a file that is named like pip's, "pytorch" is more likely a slip for "torch".
 */
static bool is_written_for_conda(const char *path, struct requirement *const *entries, size_t count)
{
	bool shows = false;

	for (size_t i = 0; i < count; i++) {
		const struct requirement *entry = entries[i];

		if (entry->build ? *entry->build != '\0' && !strchr(entry->build, '*')
		                 : entry->extras.count || entry->tag || entry->url ||
		                           str_matches(entry->name, ONLY_ON_PYPI))
			return false;
		shows |= entry->build || str_matches(entry->name, ONLY_IN_CONDA) ||
		         (!is_named_for_pip(path) && str_eq(entry->name, "pytorch"));
	}
	return shows;
}

bool read_requirements(struct package_listing *listing, const char *path, struct error *error)
{
	size_t before = listing->entries.count;

	if (!add_file((struct line){ listing, .file = path }, error))
		return false;

	struct requirement **added =
		listing->entries.count > before ? listing->entries.items + before : NULL;
	size_t count = listing->entries.count - before;
	bool is_for_conda = added && is_written_for_conda(path, added, count);

	for (size_t i = 0; is_for_conda && i < count; i++)
		added[i]->build = str_or(added[i]->build, "");
	listing->is_complete |= listing->conda_platform != NULL;
	return true;
}

bool read_constraints(struct package_listing *listing, const char *path, struct error *error)
{
	return add_file((struct line){ listing, .file = path, .is_constraint = true }, error);
}

bool add_requirement_lines(struct package_listing *listing, const char *text, const char *path,
                           struct error *error)
{
	return add_lines((struct line){ listing, .file = path, .is_embedded = true }, text, error);
}
