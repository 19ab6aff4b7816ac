/*
 * Theano's compile cache. A module's key leaves out the -L folders and the files' contents, so a
 * module that was linked against one cuDNN is reused after a change to another.
 */
#include "theano/merge.h"

#include "base/path.h"
#include "base/text.h"
#include "scan/binary/identity.h"

static const char *other_cudnn_of(const struct inventory *inventory, const char *module,
                                  const struct cudnn *cudnn)
{
	struct elf_file *file = library_headers(inventory, module);
	struct object object = { .file = file, .origin = path_dir(module) };
	struct lookup lookup;

	for_each (const char, name, file->needed) {
		if (!str_starts(name, "libcudnn.so"))
			continue;
		if (!str_eq(name, cudnn->library->soname))
			return name;
		if ((file->rpath || file->runpath) &&
		    loader_search(inventory->loader, &object, name, false, &lookup) &&
		    str_matches(lookup.via, "rpath|runpath") &&
		    !fs_same(inventory->machine, lookup.path, cudnn->library->path))
			return lookup.path;
	}
	return NULL;
}

static const char *cache_dir(const struct machine *machine, const struct theano *theano,
                             const char *compile_dir)
{
	const char *dir =
		str_or(theano_flag(machine, theano, "global.base_compiledir"), compile_dir);

	return dir ? fs_absolute(machine, dir)
	           : env_home_path(machine, theano->facts->is_aesara ? ".aesara" : ".theano");
}

const char *theano_stale_cache(const struct inventory *inventory, const struct theano *theano,
                               const char *compile_dir, const struct cudnn *cudnn)
{
	struct machine *machine = inventory->machine;
	const char *dir = cache_dir(machine, theano, compile_dir);

	if (!dir || !cudnn)
		return NULL;
	for_each (const char, module, fs_glob(machine, dir, "compiledir*/*/*.so")) {
		const char *other = other_cudnn_of(inventory, module, cudnn);

		if (other)
			return str_fmt("%s was linked against %s", module, other);
	}
	return NULL;
}

struct step *theano_cache_step(struct machine *machine, const struct theano *theano,
                               const char *compile_dir)
{
	const char *dir = cache_dir(machine, theano, compile_dir);
	struct strlist commands = { 0 };

	/* The base folder may be one that holds much else, so only Theano's own are moved. */
	for_each (const char, cache, fs_glob(machine, dir, "compiledir*")) {
		const char *aside = path_join(dir, str_fmt("stale-%s", path_name(cache)));

		while (fs_exists(machine, aside))
			aside = str_fmt("%s~", aside);
		list_add(&commands, shell_join(STRLIST("mv", cache, aside)));
	}
	return step_manual(strlist_join(commands, " && "), NULL);
}
