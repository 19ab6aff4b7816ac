#include "diagnose/build/reconfigure.h"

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

static bool has_setting(const struct build_folder *build, const char *name)
{
	for_each (struct build_setting, setting, build->settings)
		if (str_eq(setting->name, name))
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
	    has_setting(review->build, "CCCL_DIR"))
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
		    !str_matches(setting->name, "CMAKE_INSTALL_*|CMAKE_PREFIX_PATH"))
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

static bool is_set_by_file(const struct build_review *review, const char *name)
{
	struct view view = stack_view(review->stack, "/");

	for_each (struct assignment, assignment, view_cmake_paths(&view))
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

	for_each (struct build_setting, setting, review->build->settings) {
		const char *name = setting->name;
		const char *value = is_set_by_file(review, name)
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

struct step_list steps_to_reconfigure(const struct build_review *review)
{
	const struct build_folder *build = review->build;
	/* Meson's --wipe would take a file in the build folder with it. */
	const char *file = build->system == BUILD_CMAKE ? path_join(build->dir, "cudacfg.cmake")
	                                                : str_fmt("%s.cudacfg.ini", build->dir);

	if (build->system == BUILD_OTHER)
		return STEPS(step_advise("configure and build it again under: %s",
		                         command_of(review, "run", STRLIST("--"))));
	return STEPS(step_manual(
		str_fmt("%s && %s", command_of(review, "write", STRLIST(file)),
	                build->system == BUILD_CMAKE ? cmake_command(review, file)
	                                             : meson_command(review, file)),
		"a path that the project's own files spell out has to be changed there"));
}
