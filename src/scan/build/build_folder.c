#include "scan/build/build_folder.h"

#include <jansson.h>
#include <limits.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "scan/build/ninja.h"

enum {
	WORD_OVERHEAD = 16 /* what a word counts beyond its letters, since it takes more memory */
};

const char *build_file_text(struct build_folder *build, const char *path)
{
	const char *real = str_or(fs_real(build->machine, path), path);
	const char *kept = map_get(&build->texts, real);

	if (build->error.message)
		return NULL;
	if (kept)
		return kept;

	const char *text = fs_read_user_text(build->machine, path, MAX_BUILD_FILE, &build->error);

	if (!text)
		return NULL;
	text = text_with_unix_lines(text);
	build->read += strlen(text);
	map_put(&build->texts, real, (char *)text);
	return text;
}

/* Variables can double each other, and every command can name the same response file. */
bool build_may_grow(struct build_folder *build, size_t length)
{
	if (build->error.message)
		return false;
	build->grown += length;
	if (build->grown > MAX_BUILD_FILE)
		return fail(&build->error, "the commands in %s are larger than the limit of %d MiB",
		            build->dir, MAX_BUILD_FILE / MIB);
	return build->grown / MAX_BUILD_GROWTH <= build->read ||
	       fail(&build->error,
	            "the commands in %s grow past the limit of %d times the size of its files",
	            build->dir, MAX_BUILD_GROWTH);
}

/* The text of a file that a build may lack, counted anew each time; or NULL. */
static const char *text_if_there(struct build_folder *build, const char *path)
{
	struct stat status;
	const char *text = fs_stat(build->machine, path, &status) && S_ISREG(status.st_mode)
	                           ? build_file_text(build, path)
	                           : NULL;

	return text && build_may_grow(build, strlen(text)) ? text : NULL;
}

static const char *response_file(struct strlist words, size_t at)
{
	if (at && str_matches(words.items[at - 1], "--options-file|-optf"))
		return words.items[at];
	if (str_matches(words.items[at], "--options-file=*|-optf=*"))
		return str_after(words.items[at], "=");
	return str_skip(words.items[at], "@");
}

/* The items of a line such as set(NAME "a;b"), set(NAME [==[a;b]==]) or set(NAME a;b ). */
static struct strlist set_in_script(const char *script, const char *name)
{
	const char *value = str_or(str_after(script, str_fmt("\nset(%s ", name)), "");
	const char *line = str_until(value, "\n");
	const char *end = str_starts(line, "[==[") ? strstr(line, "]==]") : strstr(line, ") #");
	const char *inner = str_ndup(line, end ? (size_t)(end - line) : 0);
	struct strlist items = { 0 };

	for_each (const char, item, strlist_split(str_or(str_skip(inner, "[==["), inner), ";\""))
		if (*str_trim(item))
			list_add(&items, str_trim(item));
	return items;
}

/* The old FindCUDA calls nvcc from a script for each source. Other commands stay as they are. */
static struct strlist behind_script(struct build_folder *build, const char *dir,
                                    struct strlist words)
{
	const char *path = words.count > 2 && str_eq(words.items[words.count - 2], "-P")
	                           ? words.items[words.count - 1]
	                           : "";
	const char *script = str_matches(path, "*_generated_*.cmake")
	                             ? text_if_there(build, path_join(dir, path))
	                             : NULL;
	struct strlist call = set_in_script(script, "CUDA_NVCC_EXECUTABLE");

	if (!call.count)
		return words;
	strlist_add_prefixed(&call, "-ccbin=", set_in_script(script, "CUDA_HOST_COMPILER"));
	strlist_add_all(&call, set_in_script(script, "source_file"));
	for_each (const char, name, STRLIST("nvcc_flags", "CUDA_NVCC_FLAGS"))
		strlist_add_all(&call, shell_split(strlist_join(set_in_script(script, name), " ")));
	strlist_add_prefixed(&call, "-I", set_in_script(script, "CUDA_NVCC_INCLUDE_DIRS"));
	strlist_add_prefixed(&call, "-D", set_in_script(script, "CUDA_NVCC_COMPILE_DEFINITIONS"));
	return call;
}

/* To a program such as curl, @FILE may name any kind of file. */
static bool is_binary(struct build_folder *build, const char *path)
{
	char start[KIB];
	ssize_t length = fs_read_start(build->machine, path, start, sizeof(start));

	return length > 0 && memchr(start, '\0', (size_t)length) &&
	       !encoding_is_utf16(text_encoding(start, (size_t)length));
}

static void add_words(struct build_folder *build, struct build_command *command,
                      struct strlist words, int depth)
{
	for (size_t i = 0; i < words.count && build_may_grow(build, WORD_OVERHEAD); i++) {
		const char *file = response_file(words, i);
		const char *path = file ? path_join(command->dir, file) : NULL;
		const char *text =
			path && !is_binary(build, path) ? text_if_there(build, path) : NULL;

		if (!text)
			list_add(&command->words, words.items[i]);
		else if (depth < MAX_BUILD_NESTING)
			add_words(build, command, shell_split(text), depth + 1);
		else
			fail(&build->error,
			     "%s: response files are nested deeper than the limit of %d", path,
			     MAX_BUILD_NESTING);
	}
}

/* The folder is joined to every relative path of a command, so its length is limited. */
static bool is_valid_dir(struct build_folder *build, const char *dir)
{
	return strlen(dir) < PATH_MAX || fail(&build->error,
	                                      "a command in %s runs in a folder whose path is "
	                                      "longer than the limit of %d bytes",
	                                      build->dir, PATH_MAX - 1);
}

void build_add_command(struct build_folder *build, const char *dir, struct strlist words)
{
	struct build_command *command = MAKE(struct build_command, .dir = dir);

	words = behind_script(build, dir, words);
	add_words(build, command, words, 0);
	/* CMake fails over such a library or folder, but only after it has written the commands. */
	for_each (const char, word, command->words)
		if (str_ends(word, "-NOTFOUND") && str_matches(word, "-[lI]*")) {
			strlist_add_new(&build->not_found, path_name(word + strlen("-l")));
			build->is_unfinished = true;
		}
	if (words.count > 2 && str_eq(words.items[1], "--internal") &&
	    str_eq(path_name(words.items[0]), "meson"))
		build->tool = words.items[0];
	if (str_matches(strlist_join(words, " "), "*/cmake *-G*") &&
	    !fs_same(build->machine, dir, build->dir) && map_first_visit(&build->known_dirs, dir))
		list_add(&build->inner_dirs, dir);
	if (command->words.count)
		list_add(&build->commands, command);
}

void build_add_line(struct build_folder *build, const char *dir, const char *line)
{
	struct strlist words = { 0 };

	for_each (const char, word, shell_split(str_fmt("%s &&", line))) {
		if (!str_eq(word, "&&")) {
			list_add(&words, word);
			continue;
		}
		if (words.count == 2 && str_eq(words.items[0], "cd"))
			dir = path_join(dir, words.items[1]);
		else
			build_add_command(build, dir, words);
		if (!is_valid_dir(build, dir))
			return;
		words = (struct strlist){ 0 };
	}
}

static struct strlist lines_of(struct build_folder *build, const char *path)
{
	return strlist_split(text_if_there(build, path), "\n");
}

static struct map make_variables(struct build_folder *build, const char *path)
{
	struct map variables = { 0 };

	for_each (const char, line, lines_of(build, path))
		if (str_matches(line, "[A-Z]*=*"))
			map_put(&variables, str_until(line, " \t:="),
			        str_trim(str_after(line, "=")));
	return variables;
}

static const char *with_variables(struct build_folder *build, const char *line,
                                  const struct map *variables)
{
	struct strbuf text = { 0 };

	for (const char *at; (at = strstr(line, "$("));) {
		size_t length = strcspn(at + 2, "$)");
		const char *value =
			at[2 + length] == ')' ? map_get(variables, str_ndup(at + 2, length)) : NULL;

		strbuf_add_bytes(&text, line, (size_t)(at - line));
		strbuf_add(&text, value && build_may_grow(build, strlen(value)) ? value : "$(");
		line = at + 2 + (value ? length + 1 : 0);
	}
	strbuf_add(&text, line);
	return str_replace(text.data, "$$", "$");
}

/* Each compile line of build.make names three variables of flags.make, as $(CXX_INCLUDES). */
static void read_make_target(struct build_folder *build, const char *dir)
{
	struct map variables = make_variables(build, path_join(dir, "flags.make"));

	for_each (const char, line, lines_of(build, path_join(dir, "build.make")))
		if (str_matches(line, "\t*_FLAGS) *-c *|\t* -P *_generated_*|\tcd *cmake *-G*"))
			build_add_line(build, build->dir, with_variables(build, line, &variables));
	for_each (const char, line, lines_of(build, path_join(dir, "link.txt")))
		build_add_line(build, path_dir(path_dir(dir)), line);
}

/* A folder that was copied or moved still lists the old places, which may be gone. */
static void read_make_targets(struct build_folder *build, const char *path)
{
	struct map seen = { 0 };

	for_each (const char, line, lines_of(build, path)) {
		const char *dir = fs_real(build->machine, str_trim(line));

		if (dir && map_first_visit(&seen, dir))
			read_make_target(build, str_trim(line));
	}
}

/* NULL for a NULL text. `error` is for a text that is no JSON. */
static json_t *load_json(struct build_folder *build, const char *text, const char *path,
                         struct error *error)
{
	size_t objects = 0;
	json_error_t problem;

	for (const char *at = text; at && (at = strpbrk(at, "[{")); at++)
		objects++;
	if (objects > MAX_BUILD_OBJECTS) {
		fail(&build->error, "%s has more than the limit of %d objects and lists", path,
		     MAX_BUILD_OBJECTS);
		return NULL;
	}

	json_t *json = text ? json_loads(text, 0, &problem) : NULL;

	if (text && !json)
		fail(error, "%s:%d: %s", path, problem.line, problem.text);
	return json;
}

static const char *text_of(const json_t *json)
{
	return json_is_string(json) ? str_dup(json_string_value(json)) : NULL;
}

static struct strlist texts_of(const json_t *json)
{
	struct strlist texts = STRLIST(text_of(json));

	for (size_t i = 0; i < json_array_size(json); i++)
		strlist_add(&texts, text_of(json_array_get(json, i)));
	return texts;
}

static bool add_compile_command(struct build_folder *build, const json_t *entry)
{
	const char *dir =
		path_join(build->dir, str_or(text_of(json_object_get(entry, "directory")), "."));
	const char *line = text_of(json_object_get(entry, "command"));
	struct strlist words = texts_of(json_object_get(entry, "arguments"));

	if (!is_valid_dir(build, dir))
		return true;
	if (words.count)
		build_add_command(build, dir, words);
	else if (line)
		build_add_line(build, dir, line);
	return words.count || line;
}

static void read_compile_commands(struct build_folder *build, const char *path)
{
	struct error *error = &build->error;
	json_t *entries = load_json(build, build_file_text(build, path), path, error);

	if (entries && !json_is_array(entries))
		fail(error, "%s is not a list of compile commands", path);
	for (size_t i = 0; !error->message && i < json_array_size(entries); i++)
		if (!add_compile_command(build, json_array_get(entries, i)))
			fail(error, "%s: entry %zu has neither a command nor arguments", path,
			     i + 1);
	json_decref(entries);
}

static void add_setting(struct build_folder *build, const char *name, struct strlist values)
{
	if (name)
		list_add(&build->settings, MAKE(struct build_setting, name, values));
}

struct strlist build_values(const struct build_folder *build, const char *name)
{
	for_each (struct build_setting, setting, build->settings)
		if (str_eq(setting->name, name))
			return setting->values;
	return (struct strlist){ 0 };
}

static void read_cmake_cache(struct build_folder *build, const char *path)
{
	for_each (const char, line, strlist_split(build_file_text(build, path), "\n")) {
		line = str_trim(line);
		build->tool = str_or(str_skip(line, "CMAKE_COMMAND:INTERNAL="), build->tool);
		if (str_matches(line, "[A-Za-z_]*=*") &&
		    !str_matches(line, "*:INTERNAL=*|*:STATIC=*"))
			add_setting(build, str_trim(str_until(line, ":=")),
			            strlist_split(str_trim(str_after(line, "=")), ";"));
	}
}

/* The commands are elsewhere, so a file that Meson has left half written does no harm. */
static json_t *load_meson_file(struct build_folder *build, const char *name)
{
	const char *path = str_fmt("%s/meson-info/%s", build->dir, name);

	return load_json(build, text_if_there(build, path), path, NULL);
}

static void read_meson_info(struct build_folder *build)
{
	json_t *options = load_meson_file(build, "intro-buildoptions.json");
	json_t *info = load_meson_file(build, "meson-info.json");

	for (size_t i = 0; i < json_array_size(options); i++) {
		const json_t *option = json_array_get(options, i);
		const char *name = text_of(json_object_get(option, "name"));

		if (str_eq(text_of(json_object_get(option, "section")), "user") ||
		    str_matches(name, MESON_BUILT_INS))
			add_setting(build, name, texts_of(json_object_get(option, "value")));
	}
	build->source_dir =
		text_of(json_object_get(json_object_get(info, "directories"), "source"));
	json_decref(options);
	json_decref(info);
}

static const char *file_in(const struct build_folder *build, const char *name)
{
	const char *path = path_join(build->dir, name);

	return fs_exists(build->machine, path) ? path : NULL;
}

static void read_commands(struct build_folder *build)
{
	const char *ninja = file_in(build, "build.ninja");
	const char *targets = file_in(build, "CMakeFiles/TargetDirectories.txt");

	build->has_links = ninja || (targets && file_in(build, "Makefile"));
	build->is_unfinished = !build->has_links && build->system != BUILD_OTHER;
	if (ninja)
		build_read_ninja(build, ninja);
	else if (build->has_links)
		read_make_targets(build, targets);
	else if (file_in(build, "compile_commands.json"))
		read_compile_commands(build, file_in(build, "compile_commands.json"));
	else if (!build->is_unfinished)
		fail(&build->error,
		     "%s is not a configured build folder: it has no CMakeCache.txt, build.ninja "
		     "or compile_commands.json",
		     build->dir);
}

struct build_folder *build_read(struct machine *machine, const char *path, struct error *error)
{
	bool is_dir = fs_is_dir(machine, path);

	if (!fs_exists(machine, path)) {
		fail_errno(error, "read", path);
		return NULL;
	}

	struct build_folder *build = MAKE(struct build_folder, machine, BUILD_OTHER,
	                                  .dir = is_dir ? path : path_dir(path));

	if (file_in(build, "meson-info")) {
		build->system = BUILD_MESON;
		read_meson_info(build);
	} else if (file_in(build, "CMakeCache.txt")) {
		build->system = BUILD_CMAKE;
		read_cmake_cache(build, file_in(build, "CMakeCache.txt"));
	}
	if (is_dir || str_matches(path_name(path), "CMakeCache.txt|build.ninja|Makefile"))
		read_commands(build);
	else
		read_compile_commands(build, path);
	if (!build->error.message)
		return build;
	fail(error, "%s", build->error.message);
	return NULL;
}
