#include "scan/installs/find_toolkits.h"

#include <jansson.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "scan/installs/look.h"
#include "scan/installs/trust.h"
#include "scan/python/records.h"

/* The first folder that has any counts: later ones mostly hold links to the same files. */
static struct copy_list libraries_in(struct scan *scan, struct strlist dirs, const char *stem)
{
	struct copy_list libraries = { 0 };

	for (size_t i = 0; i < dirs.count && !libraries.count; i++)
		libraries = scan_libraries(scan, dirs.items[i], stem);
	return libraries;
}

static struct copy *library_for(struct scan *scan, struct strlist dirs, const char *stem,
                                struct version cuda)
{
	for_each (struct copy, library, libraries_in(scan, dirs, stem))
		if (!version_differs(library_name_version(library->soname), cuda, 1))
			return library;
	return NULL;
}

/* Avoids opening large files in every environment. A selected stack's files are opened later. */
static struct copy *copy_by_name(struct machine *machine, const struct copy *cudart,
                                 const struct component *component, struct version cuda)
{
	const char *soname = cudart ? component_soname(component, cuda) : NULL;
	const char *path = soname ? path_join(path_dir(cudart->path), soname) : NULL;
	struct version version = library_name_version(str_or(fs_real(machine, path), ""));

	return version.count > 2 ? MAKE(struct copy, component, path, soname, .version = version)
	                         : NULL;
}

static struct copy *find_copy(struct scan *scan, const struct toolkit *toolkit, struct strlist dirs,
                              const struct component *component)
{
	struct version cuda = toolkit->install.version;
	struct copy *copy = toolkit->install.layout->is_conda
	                            ? copy_by_name(scan->machine, toolkit->cudart, component, cuda)
	                            : NULL;

	if (!copy)
		copy = library_for(scan, dirs, component->library, cuda);

	/* The debs of CUDA 10.1 and 10.2 put cuBLAS in the system's folders. */
	if (!copy && version_matches(cuda, "10.1|10.2"))
		return library_for(scan, scan->inventory->platform->library_dirs,
		                   component->library, cuda);
	return copy;
}

static void find_copies(struct scan *scan, struct toolkit *toolkit, struct copy *cudart,
                        struct strlist dirs, struct package_list wheels)
{
	for_each (const struct component, component, components()) {
		if (!component->in_stack || !component->in_toolkit)
			continue;

		struct copy *copy = str_eq(component->library, "libcudart")
		                            ? cudart
		                            : find_copy(scan, toolkit, dirs, component);
		const struct copy *version_source =
			component->version_from
				? copy_among(toolkit->copies, component->version_from)
				: NULL;

		if (!copy)
			continue;
		if (version_source && version_source->version.count > 1)
			copy->version = version_refine(version_source->version, copy->version);
		copy->version =
			wheel_refine(copy->version, wheels, component_wheel_pattern(component));
		list_add(&toolkit->copies, copy);
	}
}

static struct version version_in_files(struct machine *machine, const char *root)
{
	const char *json_path = path_join(root, "version.json");
	const char *text_path = path_join(root, "version.txt");

	if (!fs_exists(machine, json_path)) {
		const char *text = fs_exists(machine, text_path)
		                           ? fs_read_text(machine, text_path, MAX_TEXT_FILE)
		                           : NULL;

		return version_parse(str_after(text, "CUDA Version "));
	}

	json_t *json =
		json_loads(str_or(fs_read_text(machine, json_path, MAX_TEXT_FILE), ""), 0, NULL);
	struct version version = version_parse(
		json_string_value(json_object_get(json_object_get(json, "cuda"), "version")));

	json_decref(json);
	return version;
}

/* The runtime decides. nvcc, headers and version files count if it is absent or has no minor. */
static struct version release_of(struct scan *scan, const struct toolkit *toolkit)
{
	struct version release = { 0 };

	if (toolkit->cudart)
		release = version_first(toolkit->cudart->version, 2);
	release = version_refine(release, version_first(toolkit->nvcc_version, 2));
	release = version_refine(release, toolkit->header_version);
	if (toolkit->install.layout->is_conda)
		return release;
	return version_refine(release, version_in_files(scan->machine, toolkit->install.root));
}

static void keep_used_dirs(struct machine *machine, struct toolkit *toolkit,
                           struct strlist lib_dirs, struct strlist include_dirs)
{
	struct install *install = &toolkit->install;

	if (toolkit->cudart)
		strlist_add(&install->lib_dirs, fs_real(machine, path_dir(toolkit->cudart->path)));
	for_each (struct copy, copy, toolkit->copies)
		strlist_add_new(&install->lib_dirs, fs_real(machine, path_dir(copy->path)));
	for_each (const char, dir, lib_dirs)
		if (str_matches(dir, "*/cuda_nvrtc/lib|*/nvjitlink/lib"))
			strlist_add_new(&install->lib_dirs, dir);
	if (!toolkit->header)
		return;
	for_each (const char, dir, include_dirs) {
		for_each (const char, sign,
		          STRLIST("cuda_runtime_api.h", "crt", "cublas_v2.h", "nv/target", "nvml.h",
		                  "cuda_profiler_api.h", "nvtx3"))
			if (!strlist_has(install->include_dirs, dir) &&
			    fs_exists(machine, path_join(dir, sign)))
				list_add(&install->include_dirs, dir);
		strlist_add_new(&install->include_dirs, fs_real(machine, path_join(dir, "cccl")));
	}
}

static enum ability ability_of(struct machine *machine, const struct toolkit *toolkit)
{
	struct strlist dirs = toolkit->install.include_dirs;

	if (!toolkit->cudart)
		return ABILITY_NONE;
	/* The runtime's wheel has cuda_runtime.h, but what that includes comes with nvcc's. */
	if (!toolkit->header || (str_eq(toolkit->install.layout->name, "pip") &&
	                         !find_in_dirs(machine, dirs, "crt/host_config.h")))
		return ABILITY_RUN;
	return toolkit->nvcc ? ABILITY_BUILD_CUDA : ABILITY_BUILD_C;
}

/* What a root holds, before it is shared out among the toolkits there. */
struct root_contents {
	struct placement placement;
	struct strlist lib_dirs;
	struct strlist include_dirs;
	struct toolkit parts;
	bool holds_several;
};

/* The wheels of the runtime and of nvcc do not depend on the wheel of CCCL. */
static bool lacks_cccl(struct machine *machine, const struct root_contents *contents)
{
	if (!str_eq(contents->placement.layout->name, "pip") ||
	    find_in_dirs(machine, contents->include_dirs, "nv/target") ||
	    find_in_dirs(machine, contents->include_dirs, "cccl/nv/target"))
		return false;

	const char *header = find_in_dirs(machine, contents->include_dirs, "cuda_fp16.h");

	return str_has(fs_read_text(machine, header, MAX_TEXT_FILE), "<nv/target>");
}

static void read_contents(struct scan *scan, struct root_contents *contents)
{
	struct toolkit *parts = &contents->parts;
	struct placement placement = contents->placement;
	const char *nvcc =
		find_in_dirs(scan->machine,
	                     scan_layout_dirs(scan, placement, placement.layout->programs), "nvcc");

	contents->lib_dirs = scan_layout_dirs(scan, placement, placement.layout->lib_dirs);
	contents->include_dirs = scan_layout_dirs(scan, placement, placement.layout->include_dirs);
	if (nvcc)
		parts->nvcc_version = nvcc_version(scan->inventory, nvcc);
	if (parts->nvcc_version.count ||
	    fs_exists(scan->machine, nvcc ? str_fmt("%s.profile", nvcc) : NULL))
		parts->nvcc = parts->nvcc_binary = nvcc;
	if (parts->nvcc && placement.layout->launcher &&
	    fs_exists(scan->machine, path_join(placement.root, placement.layout->launcher)))
		parts->nvcc = path_join(placement.root, placement.layout->launcher);
	parts->header = find_in_dirs(scan->machine, contents->include_dirs, "cuda_runtime_api.h");
	if (!parts->header)
		parts->header = find_in_dirs(scan->machine, contents->include_dirs, "cuda.h");
	if (parts->header) {
		parts->header_version = cuda_header_version(scan->machine, parts->header);
		parts->lacks_cccl = lacks_cccl(scan->machine, contents);
		parts->cublas_header =
			find_in_dirs(scan->machine, contents->include_dirs, "cublas_v2.h");
	}
}

static void add_toolkit(struct scan *scan, const struct root_contents *contents,
                        struct copy *cudart, struct install_list *found)
{
	struct toolkit *toolkit = COPY(&contents->parts);
	struct install *install = &toolkit->install;

	toolkit->cudart = cudart;
	/* Beside a runtime of their own major, nvcc and the headers belong to that one. */
	if (cudart && contents->holds_several &&
	    version_differs(cudart->version, toolkit->nvcc_version, 1)) {
		toolkit->nvcc = toolkit->nvcc_binary = NULL;
		toolkit->nvcc_version = (struct version){ 0 };
	}
	if (cudart && contents->holds_several &&
	    version_differs(cudart->version, toolkit->header_version, 1)) {
		toolkit->header = toolkit->cublas_header = NULL;
		toolkit->header_version = (struct version){ 0 };
	}
	install_begin(scan, install, "CUDA", contents->placement);

	struct package_list wheels = install_wheels(scan->machine, install);

	if (cudart)
		cudart->version = wheel_refine(cudart->version, wheels,
		                               component_wheel_pattern(cudart->component));
	install->version = release_of(scan, toolkit);
	find_copies(scan, toolkit, cudart, contents->lib_dirs, wheels);
	keep_used_dirs(scan->machine, toolkit, contents->lib_dirs, contents->include_dirs);
	install->ability = ability_of(scan->machine, toolkit);
	install->open_dirs = install_open_dirs(scan->machine, install);
	list_add(&scan->inventory->toolkits, toolkit);
	list_add(found, install);
}

void toolkits_identify(struct scan *scan, struct placement placement, struct install_list *found)
{
	struct root_contents contents = { .placement = placement };

	read_contents(scan, &contents);

	struct copy_list runtimes = libraries_in(scan, contents.lib_dirs, "libcudart");

	contents.holds_several = runtimes.count > 1;
	for_each (struct copy, cudart, runtimes) {
		const char *real = fs_real(scan->machine, cudart->path);

		/* A link to another toolkit's runtime does not make this root a toolkit. */
		if (placement.layout->is_link_farm || path_within(real, placement.root) ||
		    contents.parts.nvcc)
			add_toolkit(scan, &contents, cudart, found);
	}
	if (!runtimes.count && contents.parts.nvcc)
		add_toolkit(scan, &contents, NULL, found);
}
