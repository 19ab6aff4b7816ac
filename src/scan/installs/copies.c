#include "scan/installs/copies.h"

#include "base/path.h"
#include "base/pool.h"
#include "scan/binary/identity.h"
#include "scan/installs/layout.h"

/* A component's main library; or where it has none, as NPP, the first of its parts. */
static struct strlist main_files(struct machine *machine, const char *dir,
                                 const struct component *component)
{
	struct strlist files = { 0 };
	const char *part = NULL;

	for_each (const char, name, library_names(machine, dir)) {
		if (!str_starts(name, component->library) || component_of(name) != component ||
		    !library_stem(name))
			continue;
		if (str_eq(library_stem(name), component_links(component).items[0]))
			list_add(&files, path_join(dir, name));
		part = str_or(part, path_join(dir, name));
	}
	return files.count ? files : STRLIST(part);
}

/* A toolkit made of wheels may keep their records in a dist-info folder of its own. */
static const struct owner *unpacked_wheel(struct machine *machine, const struct copy *copy)
{
	const char *records = path_join(path_dir(path_dir(copy->path)), "dist-info");
	const struct package *package = package_named(packages_in(machine, records),
	                                              component_wheel_pattern(copy->component));

	if (!package)
		return NULL;
	return MAKE(struct owner, PACKAGES_OF_PYTHON, package_name(package), package->version,
	            package_installer(machine, package), NULL);
}

/* PyTorch's package may hold a cuDNN, but its version is not cuDNN's. */
static bool is_own_package(const struct owner *owner, const struct component *component)
{
	if (owner->system == PACKAGES_OF_PYTHON)
		return str_matches(str_replace(owner->name, "-", "_"),
		                   component_wheel_pattern(component));
	return owner->system == PACKAGES_OF_CONDA && component->conda &&
	       str_ends(owner->name, component->conda);
}

static const struct cudnn *cudnn_of(const struct inventory *inventory, const char *path)
{
	return is_library_of(path, "libcudnn") ? inventory_cudnn_of(inventory, path) : NULL;
}

/* What the scan has read from the bytes comes first; names and records add to it. */
static struct version version_of(const struct inventory *inventory,
                                 const struct listed_copy *listed)
{
	const struct copy *copy = &listed->copy;
	const struct toolkit *toolkit = inventory_toolkit_of(inventory, copy->path);
	const struct copy *known =
		toolkit ? copy_among(toolkit->copies, copy->component->library) : NULL;
	const struct cudnn *cudnn = cudnn_of(inventory, copy->path);
	struct version version = library_name_version(fs_real(inventory->machine, copy->path));

	if (cudnn)
		version = cudnn->install.version;
	else if (known && fs_same(inventory->machine, known->path, copy->path))
		version = known->version;
	/* A SONAME's number alone is no release. */
	if (version.count < 2)
		version = (struct version){ 0 };
	if (listed->owner && is_own_package(listed->owner, copy->component))
		return version_refine(version, version_parse(listed->owner->version));
	return version;
}

static struct version cuda_of(const struct inventory *inventory, const struct listed_copy *listed)
{
	const char *path = listed->copy.path;
	const struct cudnn *cudnn = cudnn_of(inventory, path);
	const struct toolkit *toolkit = inventory_toolkit_of(inventory, path);
	const char *name = listed->owner ? listed->owner->name : "";
	struct version neighbour =
		toolkit ? toolkit->install.version : version_parse(str_after(path, "/nvidia/cu"));

	if (cudnn)
		return cudnn->built_for;
	if (str_matches(name, "*-cu[0-9][0-9]|*-cu[0-9][0-9]-libs"))
		return version_parse(strpbrk(name, "0123456789"));
	if (!neighbour.count && listed->owner && listed->owner->system == PACKAGES_OF_CONDA)
		neighbour = conda_cuda_version(inventory->machine, listed->owner->place);

	/* Use the SONAME's CUDA major if only one has that SONAME, or if the neighbour agrees. */
	const struct component *component = listed->copy.component;
	struct version newest = component_cuda_for(component, listed->copy.soname, neighbour);
	struct version before = { { newest.part[0] - 1 }, 1 };

	if (version_agrees(newest, neighbour, 1) ||
	    !version_agrees(component_cuda_for(component, listed->copy.soname, before), before, 1))
		return newest;
	return (struct version){ 0 };
}

static const char *header_near(struct machine *machine, const struct component *component,
                               const char *lib_dir, struct strlist include_dirs)
{
	struct strlist dirs = STRLIST(path_join(path_dir(lib_dir), "include"));

	/* Debian's folders bear the processor's triplet. */
	if (str_starts(lib_dir, "/usr/lib/") || str_starts(lib_dir, "/lib/"))
		dirs = STRLIST("/usr/include", path_join("/usr/include", path_name(lib_dir)));
	strlist_add_all(&dirs, include_dirs);
	for (size_t i = 0; component->header && i < dirs.count; i++)
		if (fs_exists(machine, path_join(dirs.items[i], component->header)))
			return path_join(fs_real(machine, dirs.items[i]), component->header);
	return NULL;
}

struct listed_copy *copy_at(const struct inventory *inventory, const struct component *component,
                            const char *path)
{
	struct machine *machine = inventory->machine;
	struct elf_file *file = library_headers(inventory, path);
	const char *soname = str_or(file->soname, path_name(path));

	if (file->status != ELF_USABLE)
		return NULL;

	struct listed_copy *listed = NEW(struct listed_copy);

	listed->copy = (struct copy){ component, path_by_soname(machine, path, soname), soname,
		                      .header = header_near(machine, component, path_dir(path),
		                                            (struct strlist){ 0 }) };
	if (!(listed->owner = owner_of(machine, path)))
		listed->owner = unpacked_wheel(machine, &listed->copy);
	listed->copy.version = version_of(inventory, listed);
	listed->cuda = version_first(cuda_of(inventory, listed), 1);
	return listed;
}

struct copy_listing list_copies_of(const struct inventory *inventory,
                                   const struct component *component)
{
	struct copy_listing listing = { 0 };
	struct map seen = { 0 };

	for_each (const char, dir, inventory->library_dirs) {
		for_each (const char, path, main_files(inventory->machine, dir, component)) {
			const char *real = fs_real(inventory->machine, path);
			struct listed_copy *listed = real && map_first_visit(&seen, real)
			                                     ? copy_at(inventory, component, path)
			                                     : NULL;

			if (listed)
				list_add(&listing, listed);
		}
	}
	return listing;
}

struct copy_listing list_components(const struct inventory *inventory)
{
	struct copy_listing listing = { 0 };

	for_each (const struct component, component, components()) {
		/* The driver has a place of its own in every report. */
		if (str_eq(component->library, "libcuda"))
			continue;
		for_each (struct listed_copy, listed, list_copies_of(inventory, component))
			list_add(&listing, listed);
	}
	return listing;
}

/* Where a toolkit may keep the library, besides the folders that the scan has noted. */
static struct strlist dirs_for(const struct install *toolkit, const struct component *component)
{
	const char *wheels = str_eq(toolkit->layout->name, "pip")
	                             ? component_wheel_dir(component, toolkit->version)
	                             : NULL;
	const char *nvidia =
		str_ends(toolkit->root, "/nvidia") ? toolkit->root : path_dir(toolkit->root);
	struct strlist dirs = { 0 };

	if (wheels)
		return STRLIST(path_join(path_dir(nvidia), wheels));
	strlist_add_all(&dirs, toolkit->lib_dirs);
	strlist_add_new(&dirs, path_join(toolkit->root,
	                                 toolkit->layout->is_conda ? "lib" : "extras/CUPTI/lib64"));
	return dirs;
}

struct copy *copy_of_toolkit(struct machine *machine, const struct install *toolkit,
                             const struct component *component)
{
	const char *suffix = str_after(component_soname(component, toolkit->version), ".so.");

	if (!suffix)
		return NULL;

	const char *soname = str_fmt("%s.so.%s", component_links(component).items[0], suffix);

	for_each (const char, dir, dirs_for(toolkit, component)) {
		const char *real = fs_real(machine, path_join(dir, soname));

		if (!real)
			continue;

		struct package_list wheels = install_wheels(machine, toolkit);
		const struct package *wheel =
			package_named(wheels, component_wheel_pattern(component));

		/* The builds of NCCL for two CUDAs have one name and one folder. */
		if (!component->in_toolkit && wheel &&
		    version_differs(package_cuda(wheel), toolkit->version, 1))
			return NULL;
		dir = fs_real(machine, dir);

		return MAKE(struct copy, component, path_join(dir, soname), soname,
		            wheel_refine(library_name_version(real), wheels,
		                         component_wheel_pattern(component)),
		            header_near(machine, component, dir, toolkit->include_dirs));
	}
	return NULL;
}
