/*
 * Theano's compile cache. A module's key leaves out the -L folders and the files' contents, so a
 * module that was linked against one cuDNN is reused after a change to another.
 */
#include "theano/merge.h"

#include "base/path.h"
#include "resolve/process.h"
#include "scan/identity.h"

static const char *other_cudnn_of(const struct inventory *inventory, const char *module,
                                  const struct cudnn *cudnn)
{
	struct elf_file *file = library_open(inventory, module);
	struct object object = { .file = file, .origin = path_dir(module) };
	struct lookup lookup;

	elf_file_close(file);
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

const char *theano_stale_cache(const struct inventory *inventory, const struct theano *theano,
                               const char *compile_dir, const struct cudnn *cudnn)
{
	struct machine *machine = inventory->machine;
	const char *dir =
		str_or(theano_flag(machine, theano, "global.base_compiledir"), compile_dir);

	dir = dir ? fs_absolute(machine, dir)
	          : env_home_path(machine, theano->facts->is_aesara ? ".aesara" : ".theano");
	if (!dir || !cudnn)
		return NULL;
	for_each (const char, module, fs_glob(machine, dir, "compiledir*/*/*.so")) {
		const char *other = other_cudnn_of(inventory, module, cudnn);

		if (other)
			return str_fmt("%s was linked against %s", module, other);
	}
	return NULL;
}

/* The command imports Theano, so it has to keep a broken GPU set-up out of the way. */
const char *theano_purge_command(const struct theano *theano)
{
	return str_fmt("%s=device=cpu %s-cache purge", theano->flags_variable,
	               theano->facts->is_aesara ? "aesara" : "theano");
}
