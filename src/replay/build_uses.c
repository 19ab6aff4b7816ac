#include "replay/build_uses.h"

#include "base/path.h"
#include "base/pool.h"
#include "host/toolchain.h"
#include "replay/includes.h"
#include "scan/binary/identity.h"

#define COMPILERS                                                                                  \
	"nvcc|cc|c++|*-cc|*-c++|*gcc|*gcc-[0-9]*|*g++|*g++-[0-9]*|*clang*|mpic*|nvc|nvc++|icx|"    \
	"icpx|ld|ld.*"

enum {
	MAX_LAUNCHER_WORDS = 2 /* as in `ccache nvcc` */
};

struct replay {
	const struct inventory *inventory;
	struct machine *machine;
	const struct build_folder *build;
	struct build_use_list uses;
	struct map seen;
	struct map linked; /* the libraries of components */
	struct map directives;
	struct map walks_by_flags;
	LIST_OF(walk_list, struct include_walk) walks;
};

/* One command of a compiler. */
struct call {
	const char *dir;
	struct strlist words;
	const char *nvcc;                              /* or NULL */
	struct strlist own_include_dirs, own_lib_dirs; /* that nvcc adds to the flags */
	struct strlist rpath;
	struct map rpath_followed; /* a set: the libraries that were looked for there */
};

bool is_stack_library(const char *name)
{
	return str_matches(name, "lib*.so|lib*.so.*|lib*.a") && !is_library_of(name, "libcuda") &&
	       (is_cuda_library(name) || is_toolkit_file(FILE_LIBRARY, name));
}

bool is_main_library(const char *name)
{
	const struct component *component = component_of(name);

	return component && strlist_has(component_links(component), library_stem(name));
}

static void add_use(struct replay *replay, struct build_use use)
{
	const char *key = use.path;

	/* One of Thrust's many headers stands for its folder. */
	if (use.kind == FILE_HEADER && use.path)
		key = path_join(use.dir, str_until(use.name, "/"));
	if (map_first_visit(&replay->seen, str_or(fs_real(replay->machine, key), use.name)))
		list_add(&replay->uses, COPY(&use));
}

/* The values of an option in each of its spellings: -I DIR, -IDIR and -I=DIR. */
static struct strlist values_of(const struct call *call, const char *options)
{
	struct strlist values = { 0 };

	for_each (const char, option, strlist_split(options, " "))
		for_each (const char, value, flag_dirs(call->words, option))
			strlist_add_all(&values,
			                call->nvcc ? strlist_split(value + (value[0] == '='), ",")
			                           : STRLIST(value + (value[0] == '=')));
	return values;
}

/* Only those that exist, each once: every name is looked for in all of them. */
static struct strlist dirs_of(struct machine *machine, const struct call *call, const char *options,
                              struct strlist later)
{
	struct strlist dirs = { 0 };
	struct map seen = { 0 };

	for_each (const char, value, values_of(call, options)) {
		const char *dir = path_tidy(path_join(call->dir, value));

		if (fs_exists(machine, dir) && map_first_visit(&seen, fs_real(machine, dir)))
			list_add(&dirs, dir);
	}
	strlist_add_all(&dirs, later);
	return dirs;
}

/* The linker's own words, out of -Wl,A,B and -Xlinker A. */
static struct strlist unwrapped(struct strlist words)
{
	struct strlist plain = { 0 };

	for_each (const char, word, words) {
		const char *list = str_or(str_skip(word, "-Wl,"), str_skip(word, "-Xlinker="));

		if (list)
			strlist_add_all(&plain, strlist_split(list, ","));
		else if (!str_eq(word, "-Xlinker"))
			list_add(&plain, word);
	}
	return plain;
}

/* Prefixes are skipped, because one may have been rewritten for another stack since. */
static const char *first_among(struct machine *machine, struct strlist dirs, const char *pattern)
{
	for_each (const char, dir, dirs) {
		if (dir[0] != '/' || is_prefix_of_links(machine, path_dir(dir)))
			continue;

		const char *path = strlist_first(fs_glob(machine, dir, pattern));

		if (path)
			return path;
	}
	return NULL;
}

/*
 * An rpath that is left from another stack gives the program that one's file; or if that is of
 * another major, whichever the system has.
 */
static void follow_rpath(struct replay *replay, struct call *call, const char *library)
{
	struct strlist dirs = call->rpath;

	if (!dirs.count || !map_first_visit(&call->rpath_followed, library))
		return;

	struct elf_file *file = library_headers(replay->inventory, library);

	if (!file->soname || !library_stem(file->soname))
		return;

	const char *path = str_or(
		first_among(replay->machine, dirs, file->soname),
		first_among(replay->machine, dirs, str_fmt("%s.so.*", library_stem(file->soname))));

	if (path)
		add_use(replay, (struct build_use){ FILE_LIBRARY, path_name(path), path, VIA_RPATH,
		                                    .dir = path_dir(path) });
}

bool is_empty_archive(struct machine *machine, const char *path)
{
	struct stat status;

	return fs_stat(machine, path, &status) && status.st_size == sizeof(EMPTY_ARCHIVE) - 1;
}

/* A project's own libcublas_helpers.a lies in its build folder, or is yet to be made. */
static void add_library(struct replay *replay, struct call *call, struct build_use use)
{
	const char *real = fs_real(replay->machine, use.path);
	const struct component *component = component_of(use.name);

	if (!is_main_library(use.name) &&
	    (!real || path_within(real, fs_real(replay->machine, replay->build->dir))))
		return;
	if (is_empty_archive(replay->machine, real))
		return;
	if (component)
		map_first_visit(&replay->linked, component->library);
	add_use(replay, use);
	if (real && !str_ends(real, ".a"))
		follow_rpath(replay, call, real);
}

static void replay_link(struct replay *replay, struct call *call)
{
	struct strlist dirs =
		dirs_of(replay->machine, call, "-L --library-path", call->own_lib_dirs);
	struct map searched = { 0 };

	for_each (const char, value, values_of(call, "-rpath --rpath"))
		strlist_add_all(&call->rpath, strlist_split(value, ":"));
	for_each (const char, word, call->words)
		if (word[0] != '-' && is_stack_library(path_name(word)) && strchr(word, '/'))
			add_library(replay, call,
			            (struct build_use){ FILE_LIBRARY, path_name(word),
			                                .path = path_join(call->dir, word) });
	for_each (const char, name, values_of(call, "-l")) {
		const char *file = name[0] == ':' ? name + 1 : str_fmt("lib%s.so", name);

		if ((!is_stack_library(file) && !is_stack_library(str_fmt("lib%s.a", name))) ||
		    !map_first_visit(&searched, name))
			continue;

		const struct lookup *lookup = linker_find(replay->inventory->platform, dirs, name);

		add_library(replay, call,
		            (struct build_use){ FILE_LIBRARY,
		                                lookup->path ? path_name(lookup->path) : file,
		                                lookup->path, lookup->via, .dir = lookup->dir });
	}
}

static struct include_walk *walk_for(struct replay *replay, const struct call *call,
                                     enum language language)
{
	struct strlist plain =
		dirs_of(replay->machine, call, "-I --include-path", call->own_include_dirs);
	struct strlist system =
		dirs_of(replay->machine, call, "-isystem --system-include", (struct strlist){ 0 });
	struct strlist macros = values_of(call, "-D");
	const char *key = str_fmt("%d\n%s\n%s\n%s\n%s", language, str_or(call->nvcc, ""),
	                          strlist_join(plain, ":"), strlist_join(system, ":"),
	                          strlist_join(macros, " "));
	struct include_walk *walk = map_get(&replay->walks_by_flags, key);

	if (walk)
		return walk;
	walk = MAKE(struct include_walk, replay->machine,
	            compiler_route(replay->inventory->platform, language, plain, system),
	            .directives = &replay->directives);
	strlist_add_all(&macros, STRLIST(call->nvcc ? "__CUDACC__" : NULL,
	                                 call->nvcc ? "__NVCC__" : NULL, "__linux__"));
	for_each (const char, macro, macros)
		macro_define(&walk->macros, leading_name(macro), str_or(str_after(macro, "="), "1"),
		             CERTAINLY);
	if (language == LANGUAGE_CXX)
		macro_define(&walk->macros, "__cplusplus", NULL, CERTAINLY);
	map_put(&replay->walks_by_flags, key, walk);
	list_add(&replay->walks, walk);
	return walk;
}

static void replay_sources(struct replay *replay, const struct call *call, enum language language,
                           struct strlist sources)
{
	if (!sources.count)
		return;

	struct include_walk *walk = walk_for(replay, call, language);

	for_each (const char, source, sources)
		if (call->nvcc && str_ends(source, ".cu"))
			includes_add(walk, "/", "cuda_runtime.h");
	for_each (const char, header, values_of(call, "-include --pre-include"))
		includes_add(walk, call->dir, header);
	for_each (const char, source, sources)
		includes_follow(walk, path_join(call->dir, source));
}

static void replay_compile(struct replay *replay, const struct call *call)
{
	struct strlist in_c = { 0 };
	struct strlist in_cxx = { 0 };

	for_each (const char, word, call->words)
		if (word[0] != '-' && str_matches(word, SOURCES))
			strlist_add(str_ends(word, ".c") ? &in_c : &in_cxx, word);
	replay_sources(replay, call, LANGUAGE_C, in_c);
	replay_sources(replay, call, LANGUAGE_CXX, in_cxx);
}

/* Called through a prefix, nvcc takes the prefix's folders for its own. */
static void take_nvcc(struct replay *replay, struct call *call, const char *word)
{
	const char *path =
		strchr(word, '/') ? path_join(call->dir, word) : fs_which(replay->machine, word);
	const char *top = path ? path_dir(path_dir(path)) : NULL;
	const struct toolkit *toolkit = inventory_toolkit_of(replay->inventory, path);

	call->nvcc = str_or(path, word);
	if (top && toolkit && !is_prefix_of_links(replay->machine, top)) {
		call->own_include_dirs = toolkit->install.include_dirs;
		call->own_lib_dirs = toolkit->install.lib_dirs;
	} else if (top) {
		call->own_include_dirs =
			STRLIST(path_join(top, "include"), path_join(top, LIVE_INCLUDE));
		call->own_lib_dirs = STRLIST(path_join(top, "lib64"));
	}
	add_use(replay, (struct build_use){ FILE_PROGRAM, "nvcc", path,
	                                    .via = strchr(word, '/') ? NULL : "PATH" });
}

const char *compiler_of(const struct build_command *command)
{
	for (size_t i = 0; i < command->words.count && i <= MAX_LAUNCHER_WORDS; i++)
		if (str_matches(path_name(command->words.items[i]), COMPILERS) &&
		    !str_matches(command->words.items[i], "-*|*clang-[ft]*"))
			return command->words.items[i];
	return NULL;
}

bool build_compiles(const struct build_folder *build)
{
	for_each (struct build_command, command, build->commands)
		if (compiler_of(command))
			return true;
	return false;
}

static void replay_command(struct replay *replay, const struct build_command *command)
{
	struct call call = { command->dir, .words = unwrapped(command->words) };
	const char *compiler = compiler_of(command);

	if (!compiler)
		return;
	if (str_eq(path_name(compiler), "nvcc"))
		take_nvcc(replay, &call, compiler);
	for_each (const char, root, values_of(&call, "--cuda-path"))
		take_nvcc(replay, &call, path_join(root, "bin/nvcc"));
	replay_link(replay, &call);
	replay_compile(replay, &call);
}

/* Under a condition that cannot be decided, a header counts if the build links its library. */
static void add_headers(struct replay *replay, struct inclusion_list inclusions, bool doubtful_ones)
{
	for_each (struct inclusion, inclusion, inclusions) {
		const struct lookup *lookup = inclusion->lookup;
		const struct component *component = component_of_header(lookup->name);
		bool is_linked = component && map_get(&replay->linked, component->library);
		bool is_doubtful = !inclusion->is_certain && !(lookup->path && is_linked);

		if (is_doubtful == doubtful_ones && (lookup->path || !is_doubtful))
			add_use(replay, (struct build_use){ FILE_HEADER, lookup->name, lookup->path,
			                                    lookup->via, lookup->dir,
			                                    .is_doubtful = is_doubtful });
	}
}

struct build_use_list build_uses(const struct inventory *inventory,
                                 const struct build_folder *build)
{
	struct replay replay = { inventory, inventory->machine, .build = build };

	for_each (struct build_command, command, build->commands)
		replay_command(&replay, command);
	/* The old FindCUDA calls nvcc from scripts of its own. */
	for_each (struct build_setting, setting, build->settings)
		if (str_eq(setting->name, "CUDA_NVCC_EXECUTABLE") &&
		    str_starts(strlist_first(setting->values), "/"))
			take_nvcc(&replay, &(struct call){ .dir = build->dir },
			          setting->values.items[0]);
	/* A file's first use is the one that is kept, so the doubtful ones go last. */
	for_each (struct include_walk, walk, replay.walks)
		add_headers(&replay, walk->found, false);
	for_each (struct include_walk, walk, replay.walks)
		add_headers(&replay, walk->found, true);
	return replay.uses;
}
