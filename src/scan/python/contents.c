#include "scan/python/contents.h"

#include "base/path.h"
#include "base/pool.h"
#include "scan/python/extension.h"

struct reading {
	const struct inventory *inventory;
	const struct python *python;
	struct contents *contents;
	struct map overlaps_by_pair;
};

static bool is_of_framework(const struct python *python, const struct package *package)
{
	for_each (struct framework, framework, python->frameworks) {
		if (package == framework->package ||
		    str_matches(package->name, framework->facts->packages))
			return true;
		for_each (const char, partner, framework->facts->partners)
			if (str_matches(package_name(package), str_replace(partner, "X", "*")))
				return true;
	}
	return false;
}

static struct overlap *overlap_of(struct reading *reading, const struct package *first,
                                  const struct package *second)
{
	const char *key = str_fmt("%s\n%s", first->record, second->record);
	struct overlap *overlap = map_get(&reading->overlaps_by_pair, key);

	if (!overlap) {
		map_put(&reading->overlaps_by_pair, key, overlap = NEW(struct overlap));
		*overlap = (struct overlap){ .packages = { first, second } };
		list_add(&reading->contents->overlaps, overlap);
	}
	return overlap;
}

/* A size tells the copies apart without reading hundreds of megabytes for a hash. */
static void note_overlap(struct reading *reading, const struct listed_library *first,
                         const struct listed_library *second)
{
	struct stat status;

	if (first->package == second->package || !*first->hash || !*second->hash ||
	    first->package->is_of_conda != second->package->is_of_conda ||
	    str_eq(first->hash, second->hash))
		return;

	struct overlap *overlap = overlap_of(reading, first->package, second->package);

	list_add(&overlap->files, first->path);
	map_put(&reading->contents->overlaps_by_path, first->path, overlap);
	if (first->size == second->size ||
	    !fs_stat(reading->inventory->machine, first->path, &status))
		return;
	if (status.st_size == first->size || status.st_size == second->size)
		overlap->on_disk = status.st_size == first->size ? first->package : second->package;
}

static struct listed_library_list index_libraries(struct reading *reading,
                                                  const struct package *package)
{
	struct contents *contents = reading->contents;
	struct listed_library_list libraries =
		package_libraries(reading->inventory->machine, reading->python, package);
	bool is_component = libraries.count && package_is_component(package);

	for_each (struct listed_library, library, libraries) {
		const struct listed_library *earlier = map_get(&contents->by_path, library->path);

		if (earlier)
			note_overlap(reading, earlier, library);
		else
			map_put(&contents->by_path, library->path, library);
		if (!map_get(&contents->by_name, path_name(library->path)))
			map_put(&contents->by_name, path_name(library->path), library);
		if (is_component)
			list_add(&contents->of_components, library);
	}
	return is_component ? (struct listed_library_list){ 0 } : libraries;
}

static void add_extension(struct reading *reading, const struct package *package,
                          struct listed_library_list libraries)
{
	const struct extension_facts *facts = extension_facts_of(package->name);

	if ((!libraries.count && !facts->packages) || is_of_framework(reading->python, package))
		return;

	struct extension *extension =
		MAKE(struct extension, .name = str_or(facts->name, package_name(package)),
	             .package = package, .facts = facts);

	for_each (struct listed_library, library, libraries)
		strlist_add(fs_exists(reading->inventory->machine, library->path)
		                    ? &extension->files
		                    : &extension->gone,
		            library->path);
	list_add(&reading->contents->extensions, extension);
}

const struct contents *python_contents(const struct inventory *inventory,
                                       const struct python *python)
{
	if (python->memory->contents)
		return python->memory->contents;

	struct reading reading = { inventory, python, NEW(struct contents), { 0 } };
	struct map links_by_file = { 0 };
	struct map seen = { 0 };

	/* A package hides one of the same name further along sys.path. */
	for_each (struct package, package, python->packages)
		if (map_first_visit(&seen, package->name))
			add_extension(&reading, package, index_libraries(&reading, package));
	for_each (struct package, package, python->conda_packages)
		if (package_is_component(package))
			index_libraries(&reading, package);
	for_each (struct extension, extension, reading.contents->extensions)
		extension_identify(inventory, python, extension, &links_by_file);
	return python->memory->contents = reading.contents;
}

bool python_has_consumers(const struct inventory *inventory, const struct python *python)
{
	if (python->frameworks.count)
		return true;
	for_each (struct extension, extension, python_contents(inventory, python)->extensions)
		if (extension->is_consumer)
			return true;
	return false;
}

bool python_needs_cuda(const struct inventory *inventory, const struct python *python)
{
	if (!python || python_uses_cuda(python))
		return python;
	for_each (struct extension, extension, python_contents(inventory, python)->extensions)
		if (extension->is_consumer && !extension->links)
			return true;
	return false;
}

const struct listed_library *contents_listing(struct machine *machine,
                                              const struct contents *contents, const char *path)
{
	const struct listed_library *listing = map_get(&contents->by_path, path);
	const char *real = listing ? NULL : fs_real(machine, path);

	return real ? map_get(&contents->by_path, real) : listing;
}
