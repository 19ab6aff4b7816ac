#include "diagnose/build/rebuild.h"

#include "base/path.h"
#include "base/text.h"

#define MAKE_COMMAND "make *|gmake *"

/* The first row that matches the command counts. */
static const struct forcing {
	const char *command;
	const char *options;      /* that make it compile again */
	const char *if_installed; /* further ones, after a command that has succeeded */
} forcings[] = {
	{ MAKE_COMMAND, "-B", NULL },
	{ "uv pip install *", "--no-cache", "--reinstall --no-deps" },
	{ "pip* install *|python* -m pip install *", "--no-cache-dir",
	  "--force-reinstall --no-deps" },
	{ "uv sync *", "--no-cache", "--reinstall" },
	{ "cmake --build *", "--clean-first", NULL },
	{ "nvcc *|*cc *|*++ *|clang *|go *|*setup.py *", NULL, NULL },
};

static const struct forcing *forcing_for(struct strlist command)
{
	const char *line = str_fmt("%s %s ", path_name(command.items[0]),
	                           strlist_join(strlist_after(command, 1), " "));

	for (size_t i = 0; i < ARRAY_SIZE(forcings) && !strlist_has(command, "--"); i++)
		if (str_matches(line, forcings[i].command))
			return &forcings[i];
	return NULL;
}

/* setuptools builds a module again only if its file is older than its sources. */
static const char *backdating_of_modules(const struct observed *observed)
{
	struct machine *machine = observed->calls->machine;
	struct strlist words = STRLIST("touch", "-d", "2000-01-01", "--");
	size_t own = words.count;

	for_each (const char, path, observed->products)
		if (str_has(path, "/build/lib.") && fs_exists(machine, path))
			list_add(&words, path_from(machine->cwd, path));
	return words.count > own ? str_fmt("%s && ", shell_join(words)) : "";
}

/* A make that some other command starts takes its arguments from MAKEFLAGS. */
static const char *as_makeflags(struct strlist variables)
{
	struct strlist words = STRLIST("-B");

	for_each (const char, setting, variables)
		list_add(&words, str_replace(setting, " ", "\\ "));
	return str_fmt("MAKEFLAGS=%s", strlist_join(words, " "));
}

struct step *step_to_rebuild(const struct observed *observed, struct rebuild rebuild)
{
	const struct forcing *forcing = forcing_for(rebuild.command);
	struct strlist words = STRLIST("cudacfg", "run");
	struct strbuf line = { 0 };

	strlist_add_all(&words, observed->review.options);
	strlist_add_all(&words, STRLIST(observed->is_strict ? "--strict" : NULL, "--"));
	strlist_add_all(&words, rebuild.command);
	if (forcing) {
		strlist_add_all_new(&words, strlist_split(forcing->options, " "));
		strlist_add_all_new(
			&words,
			strlist_split(observed->has_failed ? NULL : forcing->if_installed, " "));
	}
	if (forcing && str_eq(forcing->command, MAKE_COMMAND))
		strlist_add_all(&words, rebuild.make_variables);
	else if (rebuild.make_variables.count)
		list_add(&rebuild.variables, as_makeflags(rebuild.make_variables));
	strbuf_add(&line, backdating_of_modules(observed));
	for_each (const char, setting, rebuild.variables)
		strbuf_addf(&line, "%s=%s ", str_until(setting, "="),
		            shell_quote(str_after(setting, "=")));
	strbuf_add(&line, shell_join(words));
	return step_manual(line.data, forcing || rebuild.make_variables.count
	                                      ? NULL
	                                      : "before that, remove what the last build made");
}
