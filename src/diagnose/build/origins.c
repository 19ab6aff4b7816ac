#include "diagnose/build/origins.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/build/rebuild.h"
#include "diagnose/build/reconfigure.h"

#define NAME_LETTERS ALPHANUMERICS "_"
#define PATH_LETTERS ALPHANUMERICS "_/.+-"
#define ALWAYS_READ "*FLAGS|CC|CXX|LIBS|LDLIBS|*CMAKE_ARGS"

enum {
	MOST_LINES_SHOWN = 5
};

struct search {
	const struct observed *observed;
	struct finding *finding;
	struct rebuild next;
	struct strlist edits; /* FILE:LINE */
	struct map named;     /* a set: the variables that have a value for the next build */
	size_t lines;         /* that spell out another install */
};

/* A path starts a word, or follows -I or -L. $(ROOT)/include is only the end of one. */
static bool starts_path(const char *text, const char *at)
{
	return at == text || !strchr(PATH_LETTERS ")}", at[-1]) ||
	       (at - text > 1 && (!strncmp(at - 2, "-I", 2) || !strncmp(at - 2, "-L", 2) ||
	                          !strncmp(at - 2, ":-", 2)));
}

/* A folder such as /usr/lib serves other libraries too, so the stack's cannot replace it. */
static bool is_shared_folder(const char *path)
{
	return str_matches(path, "/usr/[bil]*|/usr/local/[bil]*") &&
	       !str_matches(path, "*cu[bd]*|*/nv*");
}

/* A toolkit's usual path counts even if nothing is there. */
static const char *place_for(const struct search *search, const char *path)
{
	const char *in_toolkit =
		str_or(str_skip(path, "/usr/local/cuda"), str_skip(path, "/opt/cuda"));

	if (!in_toolkit ||
	    fs_exists(search->observed->calls->machine,
	              str_ndup(path, (size_t)(in_toolkit - path) + strcspn(in_toolkit, "/"))))
		return is_shared_folder(path) ? NULL
		                              : place_in_prefix(&search->observed->review, path);
	in_toolkit += strspn(in_toolkit, "-.0123456789");
	return *in_toolkit == '/' && in_toolkit[1] ? path_tidy(in_toolkit + 1)
	       : strchr("/", *in_toolkit)          ? "."
	                                           : NULL;
}

/* The text with the stack's places for those of other installs; NULL if it names none. */
static const char *redirected(const struct search *search, const char *text)
{
	const char *home = env_get(search->observed->calls->machine, "HOME");
	struct strbuf better = { 0 };

	for_each (const char, spelling, STRLIST("$(HOME)", "${HOME}", "$HOME"))
		if (home && str_has(text, spelling))
			text = str_replace(text, spelling, home);

	const char *rest = text;

	for (const char *at = text; (at = strchr(at, '/'));) {
		size_t length = strspn(at, PATH_LETTERS);
		const char *path = str_ndup(at, length);
		const char *place = starts_path(text, at) ? place_for(search, path) : NULL;

		if (place) {
			strbuf_add_bytes(&better, rest, (size_t)(at - rest));
			strbuf_addf(&better, "%s%s", path_join(search->observed->root, place),
			            str_ends(path, "/") ? "/" : "");
			rest = at + length;
		}
		at += length;
	}
	return rest == text ? NULL : str_fmt("%s%s", better.data, rest);
}

/* The name that a line of a Makefile assigns to, or NULL. `sign` is set to what follows it. */
static const char *make_assignment(const char *line, const char **sign)
{
	const char *name = line + strspn(line, " \t");

	name = str_or(str_skip(name, "export "), name);

	size_t length = strspn(name, NAME_LETTERS);

	*sign = name + length + strspn(name + length, " \t");
	return length && str_matches(*sign, "=*|[:?+]=*|::=*") ? str_ndup(name, length) : NULL;
}

static size_t count_make_assignments(const struct search *search, const char *name)
{
	const char *sign;
	size_t count = 0;

	for_each (struct project_file, file, search->observed->files)
		if (file->is_makefile && str_has(file->text, name))
			for_each (const char, line, strlist_split(file->text, "\n"))
				count += str_eq(make_assignment(line, &sign), name);
	return count;
}

/* As in os.environ.get("NAME", ...), env::var("NAME") or ${NAME:-...}; or NULL. */
static const char *variable_read_by(const char *line)
{
	for_each (const char, marker, STRLIST("environ.get(", "getenv(", "env::var(", "${")) {
		const char *name = str_after(line, marker);

		if (!name)
			continue;
		name += strspn(name, "\"' ");

		size_t length = strspn(name, NAME_LETTERS);

		if (length && (marker[0] != '$' || str_starts(name + length, ":-")))
			return str_ndup(name, length);
	}
	return NULL;
}

static void add_setting(struct search *search, struct strlist *list, const char *name,
                        const char *value)
{
	if (map_first_visit(&search->named, name))
		list_add(list, str_fmt("%s=%s", name, value));
}

/* make's command line overrides every assignment, so a list of flags must have only one. */
static bool override_in_make(struct search *search, const char *name, const char *sign)
{
	const char *value = str_trim(str_until(str_after(sign, "="), "#"));
	bool is_one_path = value[0] == '/' && !value[strspn(value, PATH_LETTERS)];

	if (sign[0] == '+' || str_ends(value, "\\") || !redirected(search, value) ||
	    (!is_one_path && count_make_assignments(search, name) > 1))
		return false;
	add_setting(search, &search->next.make_variables, name, redirected(search, value));
	return true;
}

static void set_for_script(struct search *search, const char *name, const char *line)
{
	const char *value = strstr(redirected(search, line), search->observed->root);
	size_t root = strlen(search->observed->root);

	add_setting(search, &search->next.variables, name,
	            str_ndup(value, root + strspn(value + root, PATH_LETTERS)));
}

static void search_line(struct search *search, const struct project_file *file, size_t number,
                        const char *line)
{
	const char *place =
		str_fmt("%s:%zu", path_from(search->observed->calls->dir, file->path), number);
	const char *sign = "";
	const char *name =
		file->is_makefile ? make_assignment(line, &sign) : variable_read_by(line);
	bool is_default = name && (!file->is_makefile || sign[0] == '?');

	if (is_default && getenv(name))
		return;
	if (search->lines++ < MOST_LINES_SHOWN)
		finding_show(search->finding, "%s has: %.160s", place, str_trim(line));
	if (name && !file->is_makefile)
		set_for_script(search, name, line);
	else if (!name || !override_in_make(search, name, sign))
		list_add(&search->edits, place);
}

static void search_file(struct search *search, const struct project_file *file)
{
	size_t number = 0;

	for_each (const char, line,
	          strlist_fields(text_with_unix_lines(str_or(file->text, "")), "\n")) {
		const char *start = line + strspn(line, " \t");

		number++;
		if (!str_matches(start, "#*|//*") && redirected(search, start))
			search_line(search, file, number, line);
	}
}

static bool is_read_by_project(const struct search *search, const char *name)
{
	for_each (struct project_file, file, search->observed->files)
		if (strlen(name) > 2 && str_has(file->text, name) &&
		    !str_matches(name, "PATH|*PWD|HOME"))
			return true;
	return str_matches(name, ALWAYS_READ);
}

static void search_environment(struct search *search)
{
	for_each (const char, entry, search->observed->calls->machine->environment) {
		const char *name = str_until(entry, "=");
		const char *value = str_or(str_after(entry, "="), "");

		/* cudacfg may have mended the variable for the build already. */
		if (!is_read_by_project(search, name) || !redirected(search, value) ||
		    !redirected(search, str_or(getenv(name), "")))
			continue;
		finding_show(search->finding, "%s is %s", name, value);
		add_setting(search, &search->next.variables, name, redirected(search, value));
	}
}

static bool search_command(struct search *search)
{
	bool changes = false;

	for_each (const char, word, search->observed->command) {
		const char *better = redirected(search, word);

		if (better)
			finding_show(search->finding, "the command has: %s", word);
		if (better || strchr(word, '='))
			map_first_visit(&search->named, str_until(word, "="));
		list_add(&search->next.command, str_or(better, word));
		changes |= better != NULL;
	}
	return changes;
}

/* Whatever configure has found is in its Makefile and its headers, which make cannot change. */
static struct step *step_to_configure(const struct observed *observed)
{
	struct machine *machine = observed->calls->machine;
	const char *dir = NULL;
	struct strlist options = { 0 };

	for_each (struct project_file, file, observed->files)
		if (!dir && file->is_makefile &&
		    fs_exists(machine, path_join(path_dir(file->path), "config.status")))
			dir = path_dir(file->path);
	if (!dir)
		return NULL;
	for_each (const char, line,
	          strlist_split(fs_read_in_passing(machine, path_join(dir, "configure")), "\n"))
		if (str_matches(line, "  --with-*|  [A-Z][A-Z]*") &&
		    str_matches(str_lower(str_until(line + 2, " ")), "*cud[an]*|*nvcc*") &&
		    !str_matches(str_until(line + 2, " "), "[A-Z]*=*"))
			strlist_add_new(&options, str_until(line + 2, " =["));
	return step_advise(
		"run configure again under cudacfg run, and lead %s to %s; then do a clean build",
		options.count ? strlist_abridge(options, MOST_LINES_SHOWN) : "its option for CUDA",
		observed->root);
}

bool blame_origins(struct finding *finding, const struct observed *observed)
{
	struct search search = { observed, .finding = finding };
	bool changes = search_command(&search);
	struct step *configure = changes ? NULL : step_to_configure(observed);

	if (configure) {
		list_add(&finding->steps, configure);
		return true;
	}
	search_environment(&search);
	for_each (struct project_file, file, observed->files)
		search_file(&search, file);
	changes |= search.next.variables.count || search.next.make_variables.count;
	if (search.next.make_variables.count && strchr(observed->root, ' '))
		list_add(&finding->steps,
		         step_advise("make cannot take a path with a space; set XDG_DATA_HOME to a "
		                     "folder without one, and run this again for the fix"));
	else if (changes)
		list_add(&finding->steps, step_to_rebuild(observed, search.next));
	if (search.edits.count)
		list_add(&finding->steps,
		         step_advise("%sat %s, take the folder from the variable CUDA_HOME, and do "
		                     "a clean build",
		                     changes ? "if that is not enough: " : "",
		                     strlist_abridge(search.edits, MOST_LINES_SHOWN)));
	return changes || search.edits.count;
}
