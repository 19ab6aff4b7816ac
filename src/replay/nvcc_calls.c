#include "replay/nvcc_calls.h"

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "scan/binary/identity.h"

struct strlist nvcc_values(struct strlist words, const char *options)
{
	struct strlist values = { 0 };

	for (size_t i = 0; i < words.count; i++)
		if (words.items[i][0] == '-' &&
		    str_matches(str_until(words.items[i], "="), options))
			strlist_add(&values,
			            str_or(str_after(words.items[i], "="), words.items[i + 1]));
	return values;
}

const char *nvcc_value(struct strlist words, const char *options)
{
	struct strlist values = nvcc_values(words, options);

	return values.count ? values.items[values.count - 1] : NULL;
}

static struct nvcc *read_nvcc(const struct inventory *inventory, const char *path)
{
	struct nvcc *nvcc = MAKE(struct nvcc, .path = path);

	if (!str_ends(path, "/nvcc") || !(nvcc->toolkit = inventory_toolkit_of(inventory, path)))
		return nvcc;

	const char *ccbin = nvcc_variable(inventory, nvcc->toolkit, "NVCC_CCBIN");

	nvcc->arches = toolkit_arches_of(inventory, nvcc->toolkit);
	nvcc->before = STRLIST(*ccbin ? str_fmt("-ccbin=%s", ccbin) : NULL);
	strlist_add_all(&nvcc->before,
	                shell_split(nvcc_variable(inventory, nvcc->toolkit, "NVCC_PREPEND_FLAGS")));
	nvcc->after = shell_split(nvcc_variable(inventory, nvcc->toolkit, "NVCC_APPEND_FLAGS"));
	return nvcc;
}

static bool compiles_cuda(const struct build_command *command)
{
	for_each (const char, word, command->words)
		if (str_ends(word, ".cu"))
			return !str_matches(path_join(command->dir, word),
			                    "*/CompilerIdCUDA/*|*/CMakeTmp/*|*/CMakeScratch/*|"
			                    "*/meson-private/*");
	return str_matches(nvcc_value(command->words, "-x|--x"), "cu|cuda");
}

/* CMake tries nvcc at once, so a compiler or an architecture that it refuses leaves no commands. */
static struct build_command_list commands_from_cache(const struct build_folder *build)
{
	struct build_command *command = MAKE(struct build_command, .dir = build->dir);
	struct build_command_list commands = { 0 };

	strlist_add_all(&command->words, build_values(build, "CMAKE_CUDA_COMPILER"));
	strlist_add_prefixed(&command->words,
	                     "-ccbin=", build_values(build, "CMAKE_CUDA_HOST_COMPILER"));
	for_each (const char, arch, build_values(build, "CMAKE_CUDA_ARCHITECTURES"))
		list_add(&command->words,
		         str_fmt(str_matches(arch, "[0-9]*") ? "-code=%s" : "-arch=%s", arch));
	list_add(&command->words, "-x=cu");
	list_add(&commands, command);
	return commands;
}

struct nvcc_call_list nvcc_calls(const struct inventory *inventory,
                                 const struct build_folder *build)
{
	struct nvcc_call_list calls = { 0 };
	struct map known = { 0 };

	for_each (struct build_command, command,
	          build->is_unfinished ? commands_from_cache(build) : build->commands) {
		const char *word = compiles_cuda(command) ? compiler_of(command) : NULL;

		if (!word)
			continue;

		const char *path = strchr(word, '/')
		                           ? path_join(command->dir, word)
		                           : str_or(fs_which(inventory->machine, word), word);

		if (!map_get(&known, path))
			map_put(&known, path, read_nvcc(inventory, path));

		struct nvcc_call *call =
			MAKE(struct nvcc_call, map_get(&known, path), .dir = command->dir);

		strlist_add_all(&call->words, call->nvcc->before);
		strlist_add_all(&call->words, command->words);
		strlist_add_all(&call->words, call->nvcc->after);
		list_add(&calls, call);
	}
	return calls;
}
