#include "scan/modules/modulefile.h"

#include <sys/utsname.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "base/version.h"

enum {
	MAX_GUESSES = 2 /* unknown pieces in one path */
};

bool modulefile_spend(struct modulefile *module, size_t bytes)
{
	module->work += bytes;
	module->is_past_limit |= module->work > MAX_MODULE_WORK;
	return !module->is_past_limit;
}

bool modulefile_enter(struct modulefile *module)
{
	module->is_past_limit |= module->depth == MAX_MODULE_NESTING;
	module->depth += !module->is_past_limit;
	return !module->is_past_limit;
}

void modulefile_leave(struct modulefile *module)
{
	module->depth--;
}

static const char *counted(struct modulefile *module, const char *value)
{
	return value && modulefile_spend(module, strlen(value)) ? value : MODULE_UNKNOWN;
}

/* For cuda/12.4.1: 12.4.1, 12.4, 1241 and 124. */
static struct strlist spellings_of_version(const char *name)
{
	const char *full = path_name(name) + (path_name(name)[0] == '.');
	const char *release = str_or(version_text(version_first(version_parse(full), 2)), full);
	struct strlist spellings = { 0 };

	strlist_add_all_new(&spellings, STRLIST(full, release, str_replace(full, ".", ""),
	                                        str_replace(release, ".", "")));
	return spellings;
}

static bool has_any(const char *text, struct strlist parts)
{
	for_each (const char, part, parts)
		if (str_has(text, part))
			return true;
	return false;
}

/* A guess counts only if the path names this release, and so is not another module's. */
static void add_guesses(struct modulefile *module, const char *path, int guesses_left)
{
	const char *rest = str_after(path, MODULE_UNKNOWN);

	if (!rest && has_any(path, module->versions) && fs_exists(module->machine, path))
		list_add(&module->paths, path_tidy(path));
	if (!rest || !guesses_left ||
	    !modulefile_spend(module, module->guesses.count * strlen(path)))
		return;
	for_each (const char, guess, module->guesses)
		add_guesses(module, str_fmt("%s%s%s", str_until(path, MODULE_UNKNOWN), guess, rest),
		            guesses_left - 1);
}

static void note_paths(struct modulefile *module, const char *value)
{
	for_each (const char, entry, strlist_split(value, ":")) {
		if (entry[0] != '/' || !map_first_visit(&module->seen, entry) ||
		    str_matches(entry, "/|/usr|/usr/*bin|*/man|*/pkgconfig"))
			continue;
		if (str_has(entry, MODULE_UNKNOWN))
			add_guesses(module, entry, MAX_GUESSES);
		else
			list_add(&module->paths, path_tidy(entry));
	}
}

const char *modulefile_get(struct modulefile *module, const char *variable)
{
	return counted(module, map_get(&module->variables, variable));
}

void modulefile_set(struct modulefile *module, const char *variable, const char *value)
{
	map_put(&module->variables, variable, str_dup(value));
	note_paths(module, value);
}

static void read_text(struct modulefile *module, const char *text)
{
	if (text && modulefile_spend(module, strlen(text)))
		(str_ends(module->file, ".lua") ? modulefile_read_lua : modulefile_read_tcl)(
			module, text_with_unix_lines(text));
}

/* The functions of both languages. Each may return NULL for an unknown result. */

static const char *set_variable(struct modulefile *module, struct strlist arguments)
{
	modulefile_set(module, arguments.items[0], arguments.items[1]);
	return arguments.items[1];
}

static const char *append_to_variable(struct modulefile *module, struct strlist arguments)
{
	const char *name = arguments.items[0];

	modulefile_set(module, name,
	               str_fmt("%s%s", modulefile_get(module, name),
	                       strlist_join(strlist_after(arguments, 1), "")));
	return NULL;
}

static const char *set_environment(struct modulefile *module, struct strlist arguments)
{
	modulefile_set(module, str_fmt("env(%s)", arguments.items[0]), arguments.items[1]);
	return NULL;
}

static const char *get_environment(struct modulefile *module, struct strlist arguments)
{
	const char *own = map_get(&module->variables, str_fmt("env(%s)", arguments.items[0]));

	return str_or(str_or(own, env_get(module->machine, arguments.items[0])),
	              arguments.items[1]);
}

static const char *add_to_path(struct modulefile *module, struct strlist arguments)
{
	for_each (const char, argument, arguments)
		note_paths(module, argument);
	return NULL;
}

static const char *read_other_file(struct modulefile *module, struct strlist arguments)
{
	if (arguments.items[0][0] == '/' && modulefile_enter(module)) {
		read_text(module, fs_read_user_text(module->machine, arguments.items[0],
		                                    MAX_TEXT_FILE, NULL));
		modulefile_leave(module);
	}
	return NULL;
}

static const char *describe_module(struct modulefile *module, struct strlist arguments)
{
	return str_matches(arguments.items[0], "name|specified") ? module->name : NULL;
}

static const char *fill_format(struct modulefile *module, struct strlist arguments)
{
	struct strbuf text = { 0 };
	size_t next = 1;

	for (const char *at = arguments.items[0]; *at; at++) {
		if (*at == '%' && at[1] && next < arguments.count) {
			strbuf_add(&text, counted(module, arguments.items[next++]));
			at++;
		} else {
			strbuf_add_char(&text, *at);
		}
	}
	return strbuf_text(&text);
}

static const char *join_path(struct modulefile *module, struct strlist arguments)
{
	(void)module;
	return path_tidy(strlist_join(arguments, "/"));
}

static const char *in_lower_case(const char *text)
{
	return str_lower(text);
}

/* Replacing can multiply a text's size, so the worst case is paid for first. */
static const char *replaced(struct modulefile *module, const char *text, const char *from,
                            const char *to)
{
	return *from && modulefile_spend(module, strlen(text) / strlen(from) * strlen(to))
	               ? str_replace(text, from, to)
	               : NULL;
}

/* Only for a pattern that is plain text. */
static const char *replace_in_lua(struct modulefile *module, struct strlist arguments)
{
	const char *pattern = arguments.items[1];

	if (strpbrk(pattern, "([*+?^") || str_matches(pattern, "*%[a-z]*"))
		return NULL;
	return replaced(module, arguments.items[0],
	                str_replace(str_replace(pattern, "%", ""), "$", ""), arguments.items[2]);
}

static const char *replace_in_tcl(struct modulefile *module, struct strlist arguments)
{
	struct strlist pairs = shell_split(str_replace(arguments.items[0], "{}", "''"));
	const char *text = arguments.items[1];

	for (size_t i = 0; text && i + 1 < pairs.count; i += 2)
		text = modulefile_spend(module, strlen(text))
		               ? replaced(module, text, pairs.items[i], pairs.items[i + 1])
		               : NULL;
	return text;
}

static const char *unchanged(const char *text)
{
	return text;
}

static const struct {
	const char *names;
	size_t least_arguments;
	const char *(*call)(struct modulefile *module, struct strlist arguments);
	const char *(*convert)(const char *first_argument);
} functions[] = {
	{ "set", 2, .call = set_variable },
	{ "append", 2, .call = append_to_variable },
	{ "setenv|pushenv", 2, .call = set_environment },
	{ "getenv|os.getenv", 1, .call = get_environment },
	{ "prepend[-_]path|append[-_]path", 2, .call = add_to_path },
	{ "source|dofile|loadfile", 1, .call = read_other_file },
	{ "module-info", 1, .call = describe_module },
	{ "format|string.format", 1, .call = fill_format },
	{ "string.gsub", 3, .call = replace_in_lua },
	{ "string map", 2, .call = replace_in_tcl },
	{ "file join|pathJoin", 1, .call = join_path },
	{ "file dirname", 1, .convert = path_dir },
	{ "file tail", 1, .convert = path_name },
	{ "string tolower|string.lower", 1, .convert = in_lower_case },
	{ "file normalize|tostring", 1, .convert = unchanged },
};

const char *modulefile_call(struct modulefile *module, const char *function,
                            struct strlist arguments)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (arguments.count >= functions[i].least_arguments &&
		    str_matches(function, functions[i].names))
			return counted(module, functions[i].call
			                               ? functions[i].call(module, arguments)
			                               : functions[i].convert(arguments.items[0]));
	return modulefile_get(module, str_fmt("%s()", function));
}

static void predefine(struct modulefile *module)
{
	const char *const values[][2] = {
		{ "ModulesCurrentModulefile", module->file },
		{ "myFileName()", module->file },
		{ "myModuleFullName()", module->name },
		{ "myModuleUsrName()", module->name },
		{ "myModuleName()", path_dir(module->name) },
		{ "myModuleVersion()", path_name(module->name) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		map_put(&module->variables, values[i][0], str_dup(values[i][1]));
}

struct strlist modulefile_paths(struct machine *machine, const char *file, const char *name,
                                const char *text)
{
	struct modulefile module = { .machine = machine, .file = file, .name = name };
	struct utsname system;

	module.versions = spellings_of_version(name);
	module.guesses = STRLIST(name, path_dir(name), uname(&system) == 0 ? system.machine : NULL);
	strlist_add_all(&module.guesses, module.versions);
	predefine(&module);
	read_text(&module, text);
	if (module.is_past_limit)
		strlist_add_new(
			&machine->unread_modules,
			str_fmt("%s nests more than %d deep, or expands to more than %d MiB", file,
		                MAX_MODULE_NESTING, MAX_MODULE_WORK / MIB));
	return module.paths;
}
