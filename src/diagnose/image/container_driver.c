#include "diagnose/image/container_driver.h"

#include "base/path.h"
#include "base/text.h"
#include "catalog/containers.h"
#include "diagnose/machine/driver_faults.h"
#include "fit/fit.h"
#include "host/ldconfig.h"
#include "scan/gpu/driver.h"

#define LIBCUDA "libcuda.so.1"
#define COMPAT_DIR "/usr/local/cuda/compat"

enum mode {
	MODE_LEGACY,
	MODE_CDI,
};

enum way {
	BY_VARIABLE,
	BY_START_UP, /* NGC's images try their cuda-compat, and use it only if it works */
	BY_TOOLKIT,
	BY_CONFIGURATION,
	IN_SYSTEM_FOLDER,
};

/* A libcuda of the image, and how the loader comes to it. */
struct rival {
	struct driver driver;
	enum way way;
	const char *source; /* the variable, or the file of ld.so.conf */
	const char *entry;  /* in that */
	const char *fault;  /* certain; see driver_library_fault() */
	const char *doubt;  /* the same, if it may fail */
};

LIST_OF(rival_list, struct rival);

struct search {
	const struct inventory *inventory;
	const struct target *node;
	struct rival_list rivals; /* all but the last have a fault */
	bool is_over;
};

const char *node_driver_version(const struct target *node)
{
	return node->driver ? str_or(node->driver->kernel_version, node->driver->version) : NULL;
}

/* A bare branch stands for its newest release. */
static bool is_newer(const struct driver *driver, int parts)
{
	struct version library = version_parse(driver->library_version);
	struct version kernel = version_parse(driver->kernel_version);

	return version_differs(library, kernel, parts) && version_compare(library, kernel) > 0;
}

static struct target *with_library(const struct target *node, struct driver driver)
{
	struct target *target = COPY(node);

	driver.kind = DRIVER_COMPAT;
	driver.version = driver.library_version;
	driver.cuda = driver.cuda.count ? driver.cuda : cuda_supported_by(driver.version);
	target->driver = COPY(&driver);
	return target;
}

/* An older cuda-compat has no note, but NVIDIA's images list the branches that it serves. */
static const char *doubt_about(const struct search *search, const struct driver *driver)
{
	const char *listed = env_get(search->inventory->machine, "NVIDIA_REQUIRE_CUDA");
	struct version kernel = version_parse(driver->kernel_version);

	if (!driver->library_version)
		return "of an unknown version, and may not suit the kernel's driver (error 803)";
	if (!kernel.count)
		return str_fmt("the image's own %s, which fails on any newer driver (error 803)",
		               driver->library_version);
	if (!is_newer(driver, 3))
		return kernel.count > 1 ? NULL
		                        : str_fmt("the image's own %s, which fails on a later "
		                                  "release of driver %d (error 803)",
		                                  driver->library_version, kernel.part[0]);
	for_each (struct gpu, gpu, search->node->gpus)
		if (!gpu_compat_is(gpu->name, gpu->sm, "yes"))
			return str_fmt("cuda-compat, which may not support %s (error 804)",
			               gpu_label(gpu));
	if (driver->serves.count || str_has(listed, str_fmt("driver>=%d,", kernel.part[0])))
		return NULL;
	return str_fmt(
		"the image's own %s, which does not say that it runs on driver %d (error 803)",
		driver->library_version, kernel.part[0]);
}

/* NULL if the loader would pass over that path. */
static struct rival *rival_at(const struct search *search, const char *path, struct rival rival)
{
	const struct inventory *inventory = search->inventory;
	struct driver *driver = &rival.driver;

	if (search->is_over || !path || !loader_find(inventory->loader, path)->path)
		return NULL;
	driver->kernel_version = node_driver_version(search->node);
	driver_read_library(inventory, driver, path);
	rival.fault = driver_library_fault(driver, search->node->gpus);
	for_each (struct mismatch, mismatch,
	          fit_driver_to_gpus(with_library(search->node, *driver)))
		if (!rival.fault && is_newer(driver, 1))
			rival.fault = str_fmt("cuda-compat %s, which does not support %s",
			                      driver->library_version,
			                      strlist_enumerate(gpu_labels(mismatch->gpus)));
	rival.doubt = rival.fault ? NULL : doubt_about(search, driver);
	return COPY(&rival);
}

/* The search goes on after a fault, so that one fix can clear the whole way. */
static void meet(struct search *search, struct rival *rival)
{
	if (!rival)
		return;
	list_add(&search->rivals, rival);
	search->is_over = !rival->fault;
}

static const char *system_dir(const struct search *search)
{
	return fs_real(search->inventory->machine,
	               search->inventory->platform->library_dirs.items[0]);
}

/* The node's library is mounted here. ldconfig links the newest file, but replaces no file by a
 * link. */
static void try_system_dir(struct search *search)
{
	struct machine *machine = search->inventory->machine;
	const char *dir = system_dir(search);

	for_each (const char, path,
	          dir ? fs_glob(machine, dir, "libcuda.so.*") : (struct strlist){ 0 }) {
		struct rival *rival =
			str_eq(fs_real(machine, path), path)
				? rival_at(search, path, (struct rival){ .way = IN_SYSTEM_FOLDER })
				: NULL;

		if (rival && (str_ends(path, LIBCUDA) || is_newer(&rival->driver, 3)))
			meet(search, rival);
	}
	search->is_over = true;
}

static void try_dir(struct search *search, const char *dir, const char *path, struct rival rival)
{
	if (fs_same(search->inventory->machine, dir, system_dir(search)))
		try_system_dir(search);
	else
		meet(search, rival_at(search, path, rival));
}

static void try_variables(struct search *search)
{
	struct machine *machine = search->inventory->machine;
	const char *ngc = env_get(machine, "_CUDA_COMPAT_PATH");

	for_each (const char, entry, env_entries(machine, "LD_PRELOAD"))
		if (str_matches(entry, "*/libcuda.so*"))
			meet(search,
			     rival_at(search, entry,
			              (struct rival){ .way = BY_VARIABLE, "LD_PRELOAD", entry }));
	for_each (const char, entry, env_entries(machine, "LD_LIBRARY_PATH")) {
		const char *dir = path_join(machine->cwd, entry);

		try_dir(search, dir, path_join(dir, LIBCUDA),
		        (struct rival){ .way = BY_VARIABLE, "LD_LIBRARY_PATH", entry });
	}

	struct rival *tried =
		ngc ? rival_at(search, strlist_first(fs_glob(machine, ngc, "*/" LIBCUDA)),
	                       (struct rival){ .way = BY_START_UP })
		    : NULL;

	if (tried && !tried->fault && is_newer(&tried->driver, 1))
		meet(search, tried);
}

/* Only CDI reads the library's note. Neither mode looks at the GPU. */
static void try_compat(struct search *search, enum mode mode)
{
	struct strlist paths = fs_glob(search->inventory->machine, COMPAT_DIR, "libcuda.so.*.*");
	struct rival *rival = paths.count == 1 ? rival_at(search, paths.items[0],
	                                                  (struct rival){ .way = BY_TOOLKIT })
	                                       : NULL;

	if (rival &&
	    (mode == MODE_CDI && rival->driver.serves.count
	             ? !driver_refuses_kernel(&rival->driver) && is_newer(&rival->driver, 3)
	             : is_newer(&rival->driver, 1)))
		meet(search, rival);
}

static const char *cached_in(const struct loader *loader, const char *dir)
{
	for (const struct ldcache_entry *entry = loader->cache.entries;
	     entry < loader->cache.entries + loader->cache.count; entry++)
		if (str_eq(entry->name, LIBCUDA) && str_eq(path_dir(entry->path), path_tidy(dir)))
			return entry->path;
	return NULL;
}

/* CDI puts the system's folder first only if ld.so.conf does not list it. Legacy mode always does.
 */
static void try_configured_dirs(struct search *search)
{
	struct machine *machine = search->inventory->machine;
	struct configured_dir_list dirs = ldconfig_dirs(machine);
	bool lists_system = false;

	for_each (struct configured_dir, listed, dirs)
		lists_system |= fs_same(machine, listed->dir, system_dir(search));
	for_each (struct configured_dir, listed, dirs)
		if (lists_system)
			try_dir(search, listed->dir,
			        cached_in(search->inventory->loader, listed->dir),
			        (struct rival){
					.way = BY_CONFIGURATION, listed->file, listed->dir });
}

static struct rival_list rivals_in(const struct inventory *inventory, const struct target *node,
                                   enum mode mode)
{
	struct search search = { inventory, node, .is_over = node->lacks_driver };

	try_variables(&search);
	try_compat(&search, mode);
	if (mode == MODE_CDI)
		try_configured_dirs(&search);
	try_system_dir(&search);
	return search.rivals;
}

/* The newer library that loads and may work; NULL if the node's driver sets the limit. */
static const struct driver *upgrade_in(const struct inventory *inventory, const struct target *node,
                                       enum mode mode)
{
	struct rival_list rivals = rivals_in(inventory, node, mode);

	return rivals.count && !rivals.items[0]->fault && is_newer(&rivals.items[0]->driver, 1)
	               ? &rivals.items[0]->driver
	               : NULL;
}

struct target *target_in_container(const struct inventory *inventory, const struct target *node)
{
	const struct driver *upgrade = upgrade_in(inventory, node, MODE_LEGACY);
	struct target *target =
		upgrade && upgrade_in(inventory, node, MODE_CDI) && !fit_driver_to_gpus(node).count
			? with_library(node, *upgrade)
			: COPY(node);

	target->node = node;
	target->driver_is_given = true;
	target->processor = inventory->platform->processor->name;
	target->glibc = inventory->platform->glibc;
	return target;
}

static struct step *step_to_delete(struct strlist paths)
{
	return step_manual(str_fmt("rm -f %s", shell_join(paths)), NULL);
}

/* Its NVML would not suit the node's driver either. */
static struct strlist files_of_driver(struct machine *machine, const char *library)
{
	struct strlist paths = fs_glob(machine, path_dir(library), "libcuda.so*");

	strlist_add_all(&paths, fs_glob(machine, path_dir(library), "libnvidia-ml.so*"));
	return paths;
}

/* Taking such a folder off the search path loses nothing else. */
static bool holds_only_driver(struct machine *machine, const char *dir)
{
	for_each (const char, name, fs_list(machine, dir, "lib")->names)
		if (str_has(name, ".so") && !capability_with(name) &&
		    !str_starts(name, "libnvidia-"))
			return str_ends(dir, "/stubs");
	return true;
}

static struct step *step_to_clear(struct machine *machine, const struct rival *rival)
{
	const char *dir = fs_real(machine, rival->entry);
	size_t lines = 0;

	if (fs_is_dir(machine, dir) && !holds_only_driver(machine, dir))
		return step_to_delete(files_of_driver(machine, path_join(dir, LIBCUDA)));
	if (rival->way == BY_VARIABLE)
		return step_remove_path(machine, rival->source, STRLIST(rival->entry));
	if (rival->way != BY_CONFIGURATION)
		return step_to_delete(files_of_driver(machine, rival->driver.library));
	for_each (const char, line, fs_read_lines(machine, rival->source))
		lines += *str_trim(str_until(line, "#")) != '\0';
	return lines == 1 ? step_to_delete(STRLIST(rival->source))
	                  : step_advise("take %s out of %s", rival->entry, rival->source);
}

static const char *how_it_loads(const struct rival *rival)
{
	static const char *const reasons[] = {
		[BY_START_UP] = "is tried by the image's start-up script",
		[BY_TOOLKIT] =
			"is newer than the node's driver, so the container toolkit puts it first",
		[IN_SYSTEM_FOLDER] = "was built into the image, and wins over the node's",
	};

	return str_fmt("%s %s", rival->driver.library,
	               rival->source ? str_fmt("wins by %s", rival->source) : reasons[rival->way]);
}

static bool has_rival(struct rival_list rivals, const struct rival *wanted)
{
	for_each (struct rival, rival, rivals)
		if (rival->way == wanted->way &&
		    str_eq(rival->driver.library, wanted->driver.library))
			return true;
	return false;
}

/* Without a driver to judge it by, a doubt is only a warning. `mode` is NULL for both. */
static void report(struct diagnosis *diagnosis, const struct rival *rival, const char *mode)
{
	struct machine *machine = diagnosis->inventory->machine;
	struct finding *finding =
		finding_add(&diagnosis->findings, "wrong-libcuda",
	                    rival->fault ? SEVERITY_ERROR : SEVERITY_WARNING,
	                    "%sthe container's libcuda.so.1 is %s",
	                    mode ? str_fmt("in the toolkit's %s mode, ", mode) : "",
	                    str_or(rival->fault, rival->doubt));

	finding_show(finding, "%s", how_it_loads(rival));
	if (mode)
		finding_show(finding, "the other mode does not load it that way");
	finding->is_unexamined = finding->leaves_doubt =
		!rival->fault && rival->driver.kernel_version;
	finding->steps = STEPS(step_to_clear(machine, rival));
}

void check_container_driver(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct rival_list legacy = rivals_in(inventory, inventory->target->node, MODE_LEGACY);
	struct rival_list cdi = rivals_in(inventory, inventory->target->node, MODE_CDI);

	for_each (struct rival, rival, legacy)
		if (rival->fault || rival->doubt)
			report(diagnosis, rival, has_rival(cdi, rival) ? NULL : "legacy");
	for_each (struct rival, rival, cdi)
		if ((rival->fault || rival->doubt) && !has_rival(legacy, rival))
			report(diagnosis, rival, "CDI");
}
