#include "packages/listing.h"

#include <ctype.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "packages/matchspec.h"
#include "packages/wheel.h"

#define ONLY_IN_CONDA "pytorch|pytorch_[cg]pu|pytorch_cuda|cuda_version|cudatoolkit|cudnn|libcudnn"
#define ONLY_ON_PYPI "torch|nvidia_*_cu1[0-9]|cupy_cuda*|onnxruntime_gpu"
#define NO_BREAK_SPACE "\xc2\xa0"

/* pip takes any start of an option's name that no other option has. */
static const struct {
	const char *name, *shortest;
	char letter;
} pip_options[] = {
	{ "--requirement", "--requirem", 'r' }, { "--constraint", "--cons", 'c' },
	{ "--index-url", "--i", 'i' },          { "--extra-index-url", "--ex", 'f' },
	{ "--find-links", "--f", 'f' },         { "--editable", "--ed", 'e' },
};

struct line {
	const char *text, *file;
	size_t number;
	bool is_constraint;
};

/* A file's name tells all. For conda it reads NAME-VERSION-BUILD. */
static struct requirement *requirement_for_file(const char *address)
{
	const struct wheel *wheel = wheel_at(address);
	struct strlist parts = strlist_split(file_name_in(address), "-");

	if (wheel)
		return requirement_parse(str_fmt("%s==%s", wheel->name, wheel->version));
	if (parts.count < 3 || !str_matches(file_name_in(address), "*.conda|*.tar.bz2"))
		return NULL;
	return matchspec_parse(
		str_fmt("%s %s %s", strlist_join(strlist_from(parts.items, parts.count - 2), "-"),
	                parts.items[parts.count - 2], parts.items[parts.count - 1]));
}

static struct requirement *completed(struct requirement *entry)
{
	const struct requirement *file = entry->url ? requirement_for_file(entry->url) : NULL;
	const char *spec = str_replace(file ? file->spec : entry->spec, "===", "==");

	entry->tag = strchr(spec, '+') ? str_until(strchr(spec, '+') + 1, ",") : NULL;
	entry->spec = entry->tag ? str_replace(spec, str_fmt("+%s", entry->tag), "") : spec;
	entry->build = file ? file->build : entry->build;
	/* That is how an export of conda's marks a wheel. */
	if (str_eq(entry->build, "pypi_0"))
		entry->build = NULL;
	return entry;
}

struct requirement *entry_parse(const char *text)
{
	struct requirement *entry = requirement_parse(text);

	/* In a list for pip, "torch 2.4.1" is a slip and not conda's syntax. */
	if (!entry && (entry = matchspec_parse(text)) && strchr(text, ' ') &&
	    str_matches(entry->name, ONLY_ON_PYPI))
		return NULL;
	return entry ? completed(entry) : NULL;
}

bool entry_is_source(const struct requirement *entry)
{
	return entry->url && !*entry->spec;
}

static bool add_lines(struct package_listing *listing, const char *text, struct line line,
                      struct error *error);

static const char *place_of(const struct line *line)
{
	return str_fmt("%s:%zu", line->file, line->number);
}

static bool include(struct package_listing *listing, const struct line *from, const char *name,
                    bool is_constraint, struct error *error)
{
	const char *path = path_tidy(path_join(path_dir(from->file), name));
	struct error cause;

	if (str_has(name, "://")) {
		list_add(&listing->remote, place_of(from));
		return true;
	}
	if (!map_first_visit(
		    &listing->files,
		    str_fmt("%d%s", is_constraint, str_or(fs_real(listing->machine, path), path))))
		return true;
	if (listing->files.count > MAX_LIST_FILES)
		return fail(error, "%s: the list includes more than the limit of %d files",
		            place_of(from), MAX_LIST_FILES);

	const char *text = fs_read_user_text(listing->machine, path, MAX_LIST, &cause);

	if (!text)
		return fail(error, "%s: %s", place_of(from), cause.message);
	return add_lines(listing, text, (struct line){ NULL, path, 0, is_constraint }, error);
}

/*
 * The planner compares each term of a package with every other, so their number is limited. Its
 * builds for other CUDAs count as the same package.
 */
static bool count_mention(struct package_listing *listing, const struct line *line,
                          const struct requirement *entry, struct error *error)
{
	const char *name = str_matches(entry->name, "*_cu[0-9]*|*_cuda[0-9]*")
	                           ? str_until(entry->name, "0123456789")
	                           : entry->name;
	size_t *terms = map_get(&listing->mentions, name);

	if (strlen(entry->spec) > MAX_SPEC)
		return fail(error, "%s: the versions of %.60s are longer than the limit of %d KiB",
		            place_of(line), entry->written, MAX_SPEC / KIB);
	if (!terms)
		map_put(&listing->mentions, name, terms = NEW(size_t));
	*terms += strlist_fields(entry->spec, ",|").count;
	return *terms <= MAX_SPEC_TERMS ||
	       fail(error, "%s: %.60s has more than the limit of %d requirements", place_of(line),
	            entry->written, MAX_SPEC_TERMS);
}

static bool add_entry(struct package_listing *listing, const struct line *line,
                      struct requirement *entry, struct error *error)
{
	if (!entry) {
		list_add(&listing->unread, place_of(line));
		return true;
	}
	if (line->text[0] != '-' &&
	    !map_first_visit(&listing->added, str_fmt("%d%s", line->is_constraint, line->text)))
		return true;
	entry->is_optional = line->is_constraint;
	list_add(&listing->entries, entry);
	return count_mention(listing, line, entry, error);
}

/* A folder or an address, which may name its package at the end: #egg=NAME. */
static struct requirement *entry_of_place(const char *place)
{
	const char *egg = str_after(place, "#egg=");
	struct requirement *entry = requirement_for_file(place);

	if (!entry && egg)
		entry = requirement_parse(str_ndup(egg, strspn(egg, PACKAGE_NAME_CHARACTERS)));
	if (!entry)
		return NULL;
	entry->url = place;
	return completed(entry);
}

static bool refuse(const struct line *line, const char *text, struct error *error)
{
	const char *hint =
		"a requirements file, or the output of pip freeze or conda list --export";

	if (str_matches(line->file, "*.toml|*.lock|*Pipfile"))
		hint = "the output of uv export or poetry export, for a project";
	else if (str_matches(line->file, "*.yml|*.yaml"))
		hint = "the output of conda list --export, for a conda environment";
	return fail(error, "%s: '%.60s' is not a requirement such as torch==2.4.1; give %s",
	            place_of(line), text, hint);
}

/* The short form of an option that changes the choice, or 0. */
static char option_letter(const char *option)
{
	for (size_t i = 0; i < ARRAY_SIZE(pip_options); i++)
		if (option[0] == '-' && (option[1] == pip_options[i].letter ||
		                         (str_starts(pip_options[i].name, option) &&
		                          str_starts(option, pip_options[i].shortest))))
			return pip_options[i].letter;
	return 0;
}

static bool add_option(struct package_listing *listing, const struct line *line, char letter,
                       const char *value, struct error *error)
{
	if (letter == 'i')
		listing->index = value;
	else if (letter == 'f')
		list_add(&listing->extra_indexes, value);
	else if (letter == 'e')
		return add_entry(listing, line, entry_of_place(value), error);
	else
		return include(listing, line, value, line->is_constraint || letter == 'c', error);
	return true;
}

/* One line may hold several options. Those that do not change the choice are passed over. */
static bool add_options(struct package_listing *listing, const struct line *line,
                        struct error *error)
{
	struct strlist words = shell_split(line->text);

	/* An item of YAML or Markdown, "- torch", must not pass for an option. */
	if (!str_matches(line->text, "-[rcifeCZ]*|--[a-z]*"))
		return refuse(line, line->text, error);
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		size_t length = str_starts(word, "--") ? strcspn(word, "=") : strnlen(word, 2);
		const char *option = str_ndup(word, length);

		if (!option_letter(option))
			continue;

		const char *value =
			word[length] ? word + length + (word[length] == '=') : words.items[++i];

		if (!value)
			return fail(error, "%s: %s needs a value", place_of(line), option);
		if (!add_option(listing, line, option_letter(option), value, error))
			return false;
	}
	return true;
}

/* Of several lines on one package whose markers cannot be decided, only the first counts. */
static bool add_if_marker_holds(struct package_listing *listing, const struct line *line,
                                struct requirement *entry, const char *marker, struct error *error)
{
	struct error cause = { 0 };
	enum truth holds = marker_holds(marker, &listing->markers, &cause);

	if (cause.message)
		return fail(error, "%s: cannot read the marker '%.60s' after the semicolon: %s",
		            place_of(line), marker, cause.message);
	listing->for_others += holds == NEVER;
	if (holds == NEVER ||
	    (holds == POSSIBLY && entry && map_get(&listing->undecided, entry->name)))
		return true;
	if (holds == POSSIBLY && entry)
		map_put(&listing->undecided, entry->name, str_dup(place_of(line)));
	return add_entry(listing, line, entry, error);
}

static bool add_requirement_line(struct package_listing *listing, const struct line *line,
                                 struct error *error)
{
	const char *text = str_replace(line->text, "\t", " ");
	const char *options = strstr(text, " --");

	text = options ? str_ndup(text, (size_t)(options - text)) : text;

	const char *marker = str_trim(str_or(str_after(text, ";"), ""));
	const char *requirement = str_trim(str_until(text, ";"));
	const char *first = str_until(requirement, "@ ");
	bool is_place = (strchr(first, '/') && !str_has(first, "::")) ||
	                str_matches(first, ".*|*.whl|*.tar.gz|*.zip|[$]{*");
	struct requirement *entry =
		is_place ? entry_of_place(requirement) : entry_parse(requirement);

	if (!entry && !is_place)
		return refuse(line, requirement, error);
	return *marker ? add_if_marker_holds(listing, line, entry, marker, error)
	               : add_entry(listing, line, entry, error);
}

/* A # starts a comment only at the start of a word, so that it can stand in an address. */
static const char *without_comment(const char *text)
{
	for (const char *at = text; (at = strchr(at, '#')); at++)
		if (at == text || isspace((unsigned char)at[-1]))
			return str_ndup(text, (size_t)(at - text));
	return text;
}

static bool add_line(struct package_listing *listing, struct line line, struct error *error)
{
	const char *platform = str_skip(line.text, "# platform: ");

	if (platform)
		listing->conda_platform = str_trim(platform);
	line.text = str_trim(without_comment(line.text));
	if (!*line.text || str_matches(line.text, "@EXPLICIT|List of packages in environment*"))
		return true;
	return line.text[0] == '-' ? add_options(listing, &line, error)
	                           : add_requirement_line(listing, &line, error);
}

static bool count_text(struct package_listing *listing, const char *text, const char *file,
                       struct error *error)
{
	listing->size += strlen(text);
	for (const char *at = text; *at; listing->lines++) {
		at += strcspn(at, "\r\n");
		at += (*at != '\0') + str_starts(at, "\r\n");
	}
	if (listing->size > MAX_LIST)
		return fail(error, "with %s, the list is larger than the limit of %d MiB", file,
		            MAX_LIST / MIB);
	return listing->lines <= MAX_LIST_LINES ||
	       fail(error, "with %s, the list is longer than the limit of %d lines", file,
	            MAX_LIST_LINES);
}

static bool add_lines(struct package_listing *listing, const char *text, struct line line,
                      struct error *error)
{
	if (!count_text(listing, text, line.file, error))
		return false;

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
		if (!add_line(listing, line, error))
			return false;
	}
	return true;
}

/*
 * A list that somebody wrote for conda has many lines that pip would take too. It shows by a line
 * in conda's syntax without a build, or by one of conda's own names. An export states each build.
 */
static bool is_written_for_conda(struct requirement *const *entries, size_t count)
{
	bool shows = false;

	for (size_t i = 0; i < count; i++) {
		const struct requirement *entry = entries[i];

		if (entry->build ? *entry->build != '\0' && !strchr(entry->build, '*')
		                 : entry->extras.count || entry->tag || entry->url ||
		                           str_matches(entry->name, ONLY_ON_PYPI))
			return false;
		shows |= entry->build || str_matches(entry->name, ONLY_IN_CONDA);
	}
	return shows;
}

static void mark_for_conda(struct requirement *const *entries, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!entries[i]->build || !*entries[i]->build)
			entries[i]->build = str_ends(entries[i]->name, "_cpu") ? "cpu" : "";
}

bool listing_add_text(struct package_listing *listing, const char *text, const char *name,
                      struct error *error)
{
	size_t before = listing->entries.count;

	map_first_visit(&listing->files,
	                str_fmt("0%s", str_or(fs_real(listing->machine, name), name)));
	if (!add_lines(listing, text, (struct line){ .file = name }, error))
		return false;

	size_t added = listing->entries.count - before;

	if (added && is_written_for_conda(listing->entries.items + before, added))
		mark_for_conda(listing->entries.items + before, added);
	return true;
}
