#include "diagnose/build/reconfigure.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/text.h"
#include "emit/environment.h"

/* CMake's own modules find these again once they are gone from the cache. */
#define FOUND_BY_CMAKE                                                                             \
	"CUDA_CUDART|CUDA_NVCC_EXECUTABLE|CUDA_TOOLKIT_INCLUDE|CMAKE_CUDA_COMPILER|CMAKE_*_PATH"

static bool leads_to(const struct build_setting *setting, const struct build_use *use,
                     struct machine *machine)
{
	const char *dir = str_or(use->dir, path_dir(use->path));

	for_each (const char, value, setting->values)
		if (value[0] == '/' &&
		    (fs_same(machine, value, use->path) || fs_same(machine, value, dir)) &&
		    fs_exists(machine, value))
			return true;
	return false;
}

struct strlist settings_behind(const struct build_review *review, const struct build_use *use)
{
	struct strlist names = { 0 };

	for_each (struct build_setting, setting, review->build->settings)
		if (use->path &&
		    !str_matches(setting->name, "CMAKE_INSTALL_*|CUDAToolkit_*_DIR*") &&
		    leads_to(setting, use, review->build->machine))
			list_add(&names, setting->name);
	if (names.count || review->build->system != BUILD_CMAKE)
		return names;
	if (use->kind == FILE_PROGRAM)
		return STRLIST("CMAKE_CUDA_COMPILER");
	if (str_matches(use->name, "cub/*|thrust/*|cuda/*") &&
	    build_values(review->build, "CCCL_DIR").count)
		return STRLIST("CCCL_DIR");
	if (str_eq(use->via, VIA_RPATH))
		return STRLIST("CMAKE_EXE_LINKER_FLAGS");
	if (str_eq(use->via, "default") || !use->path)
		return STRLIST(use->kind == FILE_HEADER
		                       ? "CMAKE_<LANG>_STANDARD_INCLUDE_DIRECTORIES"
		                       : "CMAKE_EXE_LINKER_FLAGS");
	return STRLIST(is_toolkit_file(use->kind, use->name) ? "CUDAToolkit_ROOT" : NULL);
}

static bool holds_foreign(const struct build_review *review, const char *dir, struct strlist names)
{
	for_each (const char, name, names)
		if (fs_exists(review->build->machine, path_join(dir, name)) &&
		    !review_owns(review, path_join(dir, name)))
			return true;
	return false;
}

const char *place_in_prefix(const struct build_review *review, const char *value)
{
	const char *name = path_name(value);

	if (value[0] != '/' || review_owns(review, value) ||
	    str_matches(path_tidy(value), "/|/usr|/usr/local"))
		return NULL;
	if (str_eq(name, "nvcc"))
		return "bin/nvcc";
	if (is_stack_library(name))
		return library_stem(name) ? str_fmt("lib64/%s.so", library_stem(name))
		                          : path_join("lib64", name);
	if (!fs_is_dir(review->build->machine, value))
		return NULL;
	if (holds_foreign(review, value,
	                  STRLIST("cuda_runtime_api.h", "cudnn.h", "nccl.h", "cupti.h")))
		return "include";
	if (holds_foreign(review, value, STRLIST("libcudart.so", "libcudnn.so", "libnccl.so")))
		return "lib64";
	if (holds_foreign(review, value, STRLIST("nvcc")))
		return "bin";
	return holds_foreign(review, value,
	                     STRLIST("bin/nvcc", "include/cudnn.h", "include/cuda_runtime_api.h"))
	               ? "."
	               : NULL;
}

/*
 * The setting's value with the stack's place in front, or NULL if it leads to no other install.
 * A folder of the system's may serve other libraries too, so it is changed only by its name.
 */
static const char *better_value(const struct build_review *review,
                                const struct build_setting *setting, const char *root)
{
	bool is_about_cuda = str_matches(str_lower(setting->name), "*cu*|*nv*|*nccl*");

	for_each (const char, value, setting->values) {
		const char *place =
			is_about_cuda || !str_matches(value, "/usr/*") || str_has(value, "cu")
				? place_in_prefix(review, value)
				: NULL;

		if (place && (is_about_cuda || setting->values.count == 1) &&
		    !str_matches(setting->name,
		                 "CMAKE_INSTALL_*|CMAKE_PREFIX_PATH|" MESON_BUILT_INS))
			return path_join(root, place);
	}
	return NULL;
}

static const char *command_of(const struct build_review *review, const char *command,
                              struct strlist rest)
{
	struct strlist words = STRLIST("cudacfg", command);

	strlist_add_all(&words, review->options);
	strlist_add_all(&words, rest);
	return shell_join(words);
}

static const char *root_for(const struct build_review *review, const char *file)
{
	return stack_is_one_prefix(review->stack) ? review->stack->toolkit->install.root
	                                          : prefix_beside(file);
}

static bool is_set_by_file(struct assignment_list paths, const char *name)
{
	for_each (struct assignment, assignment, paths)
		if (str_eq(assignment->name, name))
			return true;
	return str_matches(name,
	                   "CUDACFG_*|CMAKE_*_STANDARD_INCLUDE_DIRECTORIES|CMAKE_BUILD_RPATH");
}

/* Whether a setting such as CCCL_DIR names a CMake package of another toolkit. */
static bool is_foreign_package(const struct build_review *review,
                               const struct build_setting *setting)
{
	const char *dir = strlist_first(setting->values);

	return str_ends(setting->name, "_DIR") && str_matches(dir, "/*/cmake/*") &&
	       str_matches(path_name(dir), "cccl|cub|thrust|libcudacxx|cudax|nvtx3") &&
	       holds_foreign(review, path_dir(path_dir(path_dir(dir))),
	                     STRLIST("include/cuda_runtime_api.h"));
}

/* Another release of the tool may refuse the project. */
static const char *tool_of(const struct build_folder *build, const char *name)
{
	return fs_exists(build->machine, build->tool) &&
	                       !fs_same(build->machine, build->tool, fs_which(build->machine, name))
	               ? build->tool
	               : name;
}

/* Unsetting the platform flag makes CMake detect the compilers again and keep the cache. */
static const char *cmake_command(const struct build_review *review, const char *file)
{
	struct strlist words =
		STRLIST(tool_of(review->build, "cmake"), "-UCMAKE_PLATFORM_INFO_INITIALIZED", "-U",
	                "CUDA_*_LIBRARY", "-U", "CUDAToolkit_*");
	struct strlist definitions = { 0 };
	struct view view = stack_view(review->stack, "/");
	struct assignment_list paths = view_cmake_paths(&view);

	for_each (struct build_setting, setting, review->build->settings) {
		const char *name = setting->name;
		const char *value = is_set_by_file(paths, name)
		                            ? NULL
		                            : better_value(review, setting, root_for(review, file));

		if (str_matches(name, "CUDA_*_LIBRARY|CUDAToolkit_*"))
			continue;
		if ((value && str_matches(name, FOUND_BY_CMAKE)) ||
		    is_foreign_package(review, setting))
			list_add(&words, str_fmt("-U%s", name));
		else if (value)
			list_add(&definitions, str_fmt("-D%s=%s", name, value));
	}
	strlist_add_all(&words, STRLIST("-C", file));
	strlist_add_all(&words, definitions);
	list_add(&words, review->build->dir);
	return shell_join(words);
}

static const char *meson_command(const struct build_review *review, const char *file)
{
	struct strlist words = STRLIST("--", tool_of(review->build, "meson"), "setup", "--wipe",
	                               "--native-file", file);

	for_each (struct build_setting, setting, review->build->settings)
		if (better_value(review, setting, root_for(review, file)))
			list_add(&words,
			         str_fmt("-D%s=%s", setting->name,
			                 better_value(review, setting, root_for(review, file))));
	strlist_add_all(&words, STRLIST(review->build->dir, review->build->source_dir));
	return command_of(review, "run", words);
}

const char *setting_text(const struct build_folder *build, const struct build_setting *setting)
{
	if (build->system == BUILD_CMAKE)
		return strlist_join(setting->values, ";");
	return strlist_join(setting->values, str_ends(setting->name, "_args") ? " " : ",");
}

/* Meson 1.0's setup ignores new compiler options, and its configure writes no commands. */
struct step *step_to_define(const struct build_folder *build, struct strlist definitions,
                            const char *remark)
{
	bool is_cmake = build->system == BUILD_CMAKE;
	const char *tool = tool_of(build, is_cmake ? "cmake" : "meson");
	struct strlist words = STRLIST(
		tool, is_cmake ? "-UCMAKE_PLATFORM_INFO_INITIALIZED" : "configure", build->dir);
	struct strlist setup =
		STRLIST(tool, "setup", "--reconfigure", build->dir, build->source_dir);

	strlist_add_prefixed(&words, "-D", definitions);
	return step_manual(
		strlist_join(STRLIST(shell_join(words), is_cmake ? NULL : shell_join(setup)),
	                     " && "),
		remark);
}

static const char *place_in_dir(struct machine *machine, const char *dir, const char *pattern)
{
	for_each (const char, name,
	          STRLIST("CMakeLists.txt", "meson.build", "Makefile", "setup.py")) {
		const char *path = path_join(dir, name);
		struct strlist lines = strlist_fields(
			str_or(fs_read_text(machine, path, MAX_TEXT_FILE), ""), "\n");

		for (size_t i = 0;
		     i < lines.count && !str_starts(lines.items[0], "# CMAKE generated"); i++)
			if (str_matches(lines.items[i], pattern) &&
			    *str_trim(lines.items[i]) != '#')
				return str_fmt("%s:%zu", str_or(fs_real(machine, path), path),
				               i + 1);
	}
	return NULL;
}

const char *place_in_project(const struct build_folder *build, const char *pattern)
{
	struct map seen = { 0 };
	const char *place = NULL;

	for_each (struct build_command, command, build->commands)
		for_each (const char, word, command->words) {
			const char *dir =
				word[0] != '-' && str_matches(word, SOURCES)
					? fs_real(build->machine, path_join(command->dir, word))
					: NULL;

			while (dir && !place && map_first_visit(&seen, dir = path_dir(dir)))
				place = place_in_dir(build->machine, dir, pattern);
		}
	return place;
}

/* The linker's flags of a folder that was configured with the stack's file, or under run. */
static const char *steering_flags(const struct build_review *review)
{
	struct strbuf flags = { 0 };

	for_each (struct build_setting, setting, review->build->settings)
		if (str_matches(setting->name, "CMAKE_EXE_LINKER_FLAGS|CUDACFG_LIBS|c*_link_args"))
			strbuf_addf(&flags, "%s ", strlist_join(setting->values, " "));
	for_each (const char, dir, review->stack->lib_dirs)
		if (!str_has(flags.data, dir))
			return "";
	return strbuf_text(&flags);
}

bool setting_is_forced(const struct build_folder *build, const char *name)
{
	return place_in_project(build, str_fmt("*[( ]%s *CACHE*FORCE*", name));
}

/* Whether configuring again would give a setting that leads to another install a new value. */
static bool has_foreign_setting(const struct build_review *review, const struct build_use *use,
                                const char *file)
{
	for_each (struct build_setting, setting, review->build->settings) {
		const char *better = better_value(review, setting, root_for(review, file));
		bool changes = str_matches(setting->name, "CUDA_*_LIBRARY|CUDAToolkit_*")
		                       ? use->path && leads_to(setting, use, review->build->machine)
		                       : (better && !strlist_has(setting->values, better)) ||
		                                 is_foreign_package(review, setting);

		if (changes && !setting_is_forced(review->build, setting->name))
			return true;
	}
	return false;
}

/* Where the project's own files spell out the folder of that file, or the install above it. */
static const char *place_of_use(const struct build_review *review, const struct build_use *use)
{
	const char *dir = path_tidy(str_or(use->dir, path_dir(use->path)));
	const char *place = place_in_project(review->build, str_fmt("*%s*", dir));

	return place || !str_has(path_dir(dir), "cu")
	               ? place
	               : place_in_project(review->build, str_fmt("*%s*", path_dir(dir)));
}

/* Whether the environment decides where the file comes from, and not the command. */
static bool is_searched_for(const struct build_use *use)
{
	return !use->path || (use->via && use->via[0] != '-' && !str_eq(use->via, VIA_RPATH));
}

/* False if the folder has the stack's settings already, and they do not reach that file. */
static bool gains_by_configuring(const struct build_review *review, const struct build_use *use,
                                 const char *file)
{
	const struct build_folder *build = review->build;
	const char *flags = steering_flags(review);
	bool had_run = str_has(flags, "-Xlinker -rpath=");
	bool has_file = *flags && (build_values(build, "CUDACFG_LIBS").count ||
	                           (!had_run && build_values(build, "cmake_prefix_path").count));

	/* A prefix may have been rewritten for another stack since. */
	if ((!had_run && !has_file) || has_foreign_setting(review, use, file) ||
	    (use->dir && is_prefix_of_links(build->machine, path_dir(use->dir))))
		return build->system != BUILD_OTHER;
	if (is_searched_for(use))
		return !has_file && review_counterpart(review, use->kind, use->name);
	/* Meson's dependency('cuda') ignores the file, but the fix is under run too. */
	return build->system == BUILD_MESON && !had_run && !fs_exists(build->machine, file) &&
	       !place_of_use(review, use);
}

/* NULL if installing the file is all that it takes. */
static struct step *step_beyond_settings(const struct build_review *review,
                                         const struct build_use *use)
{
	if (!is_searched_for(use))
		return step_advise(
			"its commands spell out %s; change that in %s", str_or(use->dir, use->path),
			str_or(place_of_use(review, use), "the project's own build files"));
	if (!review_counterpart(review, use->kind, use->name))
		return NULL;
	return step_advise(
		"its commands depend on the environment, so both build it and check it under: %s",
		command_of(review, "run", STRLIST("--")));
}

struct step_list steps_to_reconfigure(const struct build_review *review)
{
	const struct build_folder *build = review->build;
	bool is_cmake = build->system == BUILD_CMAKE;
	/* Meson's --wipe would take a file in the build folder with it. */
	const char *file = is_cmake ? path_join(build->dir, "cudacfg.cmake")
	                            : str_fmt("%s.cudacfg.ini", build->dir);
	struct step_list steps = { 0 };

	for_each (struct build_use, use, review->uses) {
		if (review_owns(review, use->path))
			continue;
		if (gains_by_configuring(review, use, file))
			return STEPS(step_manual(str_fmt("%s && %s",
			                                 command_of(review, "write", STRLIST(file)),
			                                 is_cmake ? cmake_command(review, file)
			                                          : meson_command(review, file)),
			                         "a path that the project's own files spell out "
			                         "has to be changed there"));
		steps_add_all(&steps, STEPS(step_beyond_settings(review, use)));
	}
	return steps_merge(steps);
}
