#include "scan/python/metadata.h"

#include <ctype.h>
#include <jansson.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"

enum {
	MAX_MARKER_DEPTH = 16
};

/* An environment marker of PEP 508, while it is read. */
struct marker {
	const char *at;
	const char *processor;
	struct version python;
	bool names_extra;
	bool is_invalid, is_too_deep;
};

static const char *next_word(struct marker *marker)
{
	const char *at = marker->at + strspn(marker->at, " \t");
	size_t length = strspn(at, SPEC_OPERATORS);

	if (*at == '"' || *at == '\'')
		length = (size_t)(strchrnul(at + 1, *at) - at) + (strchr(at + 1, *at) != NULL);
	else if (*at == '(' || *at == ')')
		length = 1;
	else if (!length)
		length = strcspn(at, " \t()<>=!~\"'");
	marker->at = at + length;
	return str_ndup(at, length);
}

static bool takes_word(struct marker *marker, const char *word)
{
	const char *before = marker->at;

	if (str_eq(next_word(marker), word))
		return true;
	marker->at = before;
	return false;
}

static bool is_quoted(const char *word)
{
	return str_matches(word, "\"*\"|'*'");
}

/* The relation that holds when the two sides change places. */
static const char *mirrored(const char *relation)
{
	if (*relation != '<' && *relation != '>')
		return relation;
	return str_fmt("%c%s", *relation == '<' ? '>' : '<', relation + 1);
}

/* Whatever is not known of the machine is taken to hold. */
static bool comparison_holds(struct marker *marker)
{
	const char *left = next_word(marker);
	bool negated = takes_word(marker, "not");
	const char *written = next_word(marker);
	const char *right = next_word(marker);
	bool is_reversed = is_quoted(left);
	const char *variable = is_reversed ? right : left;
	const char *relation = is_reversed ? mirrored(written) : written;
	const char *value = strlist_join(strlist_split(is_reversed ? left : right, "\"'"), "");
	const char *known[][2] = { { "sys_platform", "linux" },
		                   { "platform_system", "Linux" },
		                   { "os_name", "posix" },
		                   { "implementation_name", "cpython" },
		                   { "platform_python_implementation", "CPython" },
		                   { "platform_machine", marker->processor } };

	marker->names_extra |= str_eq(variable, "extra");
	marker->is_invalid |= !str_matches(variable, "[a-z]*") ||
	                      !is_quoted(is_reversed ? left : right) ||
	                      !str_matches(relation, "in|[<>]|[<>=!~]=|===");
	if (str_matches(variable, "python*_version") && marker->python.count &&
	    !str_eq(relation, "in"))
		return version_matches(marker->python, str_fmt("%s%s", relation, value));
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!str_eq(variable, known[i][0]))
			continue;
		if (!str_eq(relation, "in"))
			return str_eq(value, known[i][1]) == str_starts(relation, "==");
		return (is_reversed ? str_has(known[i][1], value) : str_has(value, known[i][1])) !=
		       negated;
	}
	return true;
}

static bool marker_holds(struct marker *marker, int depth)
{
	bool any = false;

	do {
		bool all = true;

		do {
			if (!takes_word(marker, "(")) {
				all &= comparison_holds(marker);
			} else if (depth < MAX_MARKER_DEPTH) {
				all &= marker_holds(marker, depth + 1);
				marker->is_invalid |= !takes_word(marker, ")");
			} else {
				marker->is_invalid = marker->is_too_deep = true;
			}
		} while (takes_word(marker, "and"));
		any |= all;
	} while (takes_word(marker, "or"));
	return any;
}

/* One that cannot be read, as when its brackets are nested too deep, is taken to hold. */
static bool whole_marker_holds(struct marker *marker)
{
	bool holds = marker_holds(marker, 0);

	marker->is_invalid |= *next_word(marker) != '\0';
	return holds || marker->is_invalid;
}

static void add_requirement(struct requirement_list *list, struct requirement fields)
{
	if (strlen(fields.spec) > MAX_SPEC)
		fields.spec = "";
	list_add(list, NEW(struct requirement));
	*list->items[list->count - 1] = fields;
}

void requirement_add(struct requirement_list *list, const char *name, const char *spec)
{
	add_requirement(list, (struct requirement){ name, spec, false });
}

bool marker_applies(const char *text, const char *processor, struct version python)
{
	return whole_marker_holds(&(struct marker){ text, processor, .python = python });
}

const char *marker_flaw(const char *text)
{
	struct marker marker = { text, .processor = "" };

	whole_marker_holds(&marker);
	if (marker.is_too_deep)
		return str_fmt("its brackets are nested deeper than the limit of %d",
		               MAX_MARKER_DEPTH);
	return marker.is_invalid ? "it is not a comparison such as sys_platform == \"linux\""
	                         : NULL;
}

/* A line reads NAME[EXTRAS] (SPEC); MARKER, and may have an address in place of the spec. */
static void add_wheel_requirement(struct requirement_list *list, const char *line,
                                  struct marker marker)
{
	size_t length = strcspn(line, " (<>=!~;[@");
	const char *rest = str_until(line + length, ";");
	const char *spec =
		strlist_join(strlist_split(str_or(str_after(rest, "]"), rest), " ()"), "");

	marker.at = str_after(line, ";");
	/* To an installer, any other name would be an option. */
	if (isalnum((unsigned char)line[0]) && (!marker.at || whole_marker_holds(&marker)))
		add_requirement(list,
		                (struct requirement){ package_name_tidy(str_ndup(line, length)),
		                                      strpbrk(spec, "@/:") ? "" : spec,
		                                      marker.names_extra });
}

static struct requirement_list wheel_requirements(const struct inventory *inventory,
                                                  const struct python *python,
                                                  const struct package *package)
{
	struct marker marker = { .processor = inventory->platform->processor->name,
		                 .python = python->version };
	const char *text = fs_read_list(
		inventory->machine,
		path_join(package->record,
	                  str_ends(package->record, ".dist-info") ? "METADATA" : "PKG-INFO"));
	struct requirement_list list = { 0 };

	for_each (const char, line, metadata_values(text, "Requires-Dist"))
		add_wheel_requirement(&list, line, marker);
	return list;
}

/* The record also lists every file, so only the one array is parsed. Its items read NAME SPEC. */
static void add_conda_requirements(struct requirement_list *list, const char *record,
                                   const char *key)
{
	const char *rest = str_or(str_after(record, str_fmt("\"%s\"", key)), "");

	rest += strspn(rest, ": \t\r\n");

	json_t *array =
		json_loadb(rest, strnlen(rest, MAX_TEXT_FILE), JSON_DISABLE_EOF_CHECK, NULL);

	for (size_t i = 0; i < json_array_size(array); i++) {
		struct strlist words =
			strlist_split(json_string_value(json_array_get(array, i)), " ");
		const char *spec = words.count > 1 ? words.items[1] : "*";

		if (words.count)
			add_requirement(list,
			                (struct requirement){ package_name_tidy(words.items[0]),
			                                      str_eq(spec, "*") ? ""
			                                      : isdigit((unsigned char)spec[0])
			                                              ? str_fmt("=%s", spec)
			                                              : spec,
			                                      !str_eq(key, "depends") });
	}
	json_decref(array);
}

static struct requirement_list conda_requirements(struct machine *machine,
                                                  const struct python *python,
                                                  const struct package *package)
{
	struct requirement_list list = { 0 };
	const char *parts = "";

	for_each (struct framework, framework, python->frameworks)
		if (framework->package == package)
			parts = str_or(framework->facts->conda_parts, "");
	for_each (struct package, part, python->conda_packages) {
		if (!str_eq(part->name, package->name) && !str_matches(part->name, parts))
			continue;

		const char *record = fs_read_in_passing(machine, part->record);

		add_conda_requirements(&list, record, "depends");
		add_conda_requirements(&list, record, "constrains");
	}
	return list;
}

struct requirement_list package_requirements(const struct inventory *inventory,
                                             const struct python *python,
                                             const struct package *package)
{
	struct machine *machine = inventory->machine;
	struct requirement_list *list = map_get(&python->memory->requirements, package->record);

	if (list)
		return *list;
	map_put(&python->memory->requirements, package->record,
	        list = NEW(struct requirement_list));
	*list = python->conda_packages.count && str_eq(package_installer(machine, package), "conda")
	                ? conda_requirements(machine, python, package)
	                : wheel_requirements(inventory, python, package);
	return *list;
}

const struct requirement *requirement_on(struct requirement_list requirements, const char *name)
{
	name = package_name_tidy(name);
	for_each (struct requirement, requirement, requirements)
		if (str_eq(requirement->name, name))
			return requirement;
	return NULL;
}

/* Releases are compared by their numbers alone, so a term about a pre-release is rounded off. */
static bool term_allows(const char *term, const char *version)
{
	size_t length = strspn(term, SPEC_OPERATORS "0123456789.*");
	const char *tag = str_after(term, "+");

	if (tag && strchr(version, '+') && str_starts(term, "==") &&
	    !str_eq(tag, str_after(version, "+")))
		return false;
	if (term[length] && term[0] == '!')
		return true;

	char *plain = str_ndup(term, length - (term[length] && length && term[length - 1] == '.'));

	if (term[length] && term[0] == '>' && term[1] != '=')
		plain = str_fmt(">=%s", plain + 1);
	return !version_spec_check(plain, NULL) || version_matches(version_parse(version), plain);
}

bool requirement_allows(const struct requirement *requirement, const char *version)
{
	for_each (const char, choice, strlist_fields(requirement->spec, "|")) {
		bool allows = true;

		for_each (const char, term, strlist_split(choice, ","))
			allows &= term_allows(term, version);
		if (allows)
			return true;
	}
	return !*requirement->spec || !version_parse(version).count;
}

/* Of two extras that ask for different versions, nothing says which was installed. */
const struct requirement *requirement_broken(struct requirement_list requirements, const char *name,
                                             const char *version)
{
	const struct requirement *broken = NULL;
	bool is_allowed = false;

	for_each (struct requirement, requirement, requirements) {
		if (!str_eq(requirement->name, name))
			continue;
		if (requirement_allows(requirement, version))
			is_allowed |= requirement->is_optional;
		else if (!requirement->is_optional)
			return requirement;
		else
			broken = requirement;
	}
	return is_allowed ? NULL : broken;
}

const char *requirement_text(const struct requirement *requirement)
{
	return str_fmt("%s%s", str_replace(requirement->name, "_", "-"), requirement->spec);
}

struct package_list packages_needing(const struct inventory *inventory, const struct python *python,
                                     const char *name)
{
	struct package_list users = { 0 };

	for_each (struct package, package, python->packages)
		if (requirement_on(package_requirements(inventory, python, package), name))
			list_add(&users, package);
	return users;
}
