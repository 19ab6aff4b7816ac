#include "scan/installs/find_cudnns.h"

#include "base/path.h"
#include "base/pool.h"
#include "catalog/cudnn.h"
#include "scan/installs/library_facts.h"
#include "scan/installs/look.h"
#include "scan/installs/owner.h"
#include "scan/installs/trust.h"

static const char *part_soname(struct version version, const char *part)
{
	return str_fmt("libcudnn_%s.so.%d", part, version.part[0]);
}

static void read_core(struct scan *scan, struct cudnn *cudnn, const char *path)
{
	const struct library_facts *core =
		scan_library_facts(scan, path, str_or(library_stem(path_name(path)), "libcudnn"));

	cudnn->built_for = core->built_for;
	if (core->version.count)
		cudnn->install.version = core->version;
	if (core->status != ELF_USABLE && core->status != ELF_ABSENT)
		list_add(&cudnn->faults, str_fmt("%s %s", path, elf_status_text(core->status)));
}

static struct strlist all_parts(const struct cudnn_family *family)
{
	struct strlist parts = { 0 };

	strlist_add_all(&parts, family->opens);
	strlist_add_all(&parts, family->core_opens);
	return parts;
}

/* A full install that has lost the other parts looks the same, so check the package's name too. */
bool cudnn_is_jit_only(struct machine *machine, const char *library)
{
	struct version version = library_name_version(library);
	const struct cudnn_family *family = cudnn_family_of(version);

	if (!family || !family->jit_only.count)
		return false;
	for_each (const char, part, all_parts(family))
		if (strlist_has(family->jit_only, part) !=
		    fs_exists(machine, path_join(path_dir(library), part_soname(version, part))))
			return false;

	const struct owner *owner = owner_of(machine, library);

	return !owner || str_has(owner->name, "jit");
}

/* Further sub-libraries are found by a pattern, because new releases add some. */
static void find_parts(struct scan *scan, struct cudnn *cudnn, const char *dir,
                       const struct cudnn_family *family)
{
	struct strlist names = library_names(scan->machine, dir);

	cudnn->is_jit_only = cudnn_is_jit_only(scan->machine, cudnn->library->path);
	for_each (const char, part, cudnn->is_jit_only ? family->jit_only : all_parts(family)) {
		const char *soname = part_soname(cudnn->install.version, part);

		if (strlist_has(names, soname) && fs_exists(scan->machine, path_join(dir, soname)))
			list_add(&cudnn->parts, soname);
		else
			list_add(&cudnn->faults, str_fmt("%s is missing", path_join(dir, soname)));
	}
	for_each (const char, name, names)
		if (str_matches(name, part_soname(cudnn->install.version, "*")) &&
		    fs_exists(scan->machine, path_join(dir, name)))
			strlist_add_new(&cudnn->parts, name);
}

/* The names of archives, Spack prefixes and packages, for a library whose bytes do not say. */
static struct version built_for_by_name(struct scan *scan, const struct cudnn *cudnn)
{
	const struct install *install = &cudnn->install;
	const struct package *wheel =
		package_named(install_wheels(scan->machine, install), "nvidia_cudnn*_cu*");
	const char *name = path_name(install->root);

	if (wheel)
		return version_parse(strrchr(wheel->name, '_') + strlen("_cu"));
	if (str_matches(name, "cudnn-*_cuda[0-9]*"))
		return version_parse(str_after(name, "_cuda"));
	if (str_matches(name, "*-CUDA-[0-9]*"))
		return version_parse(str_after(name, "-CUDA-"));
	if (str_eq(install->layout->name, "spack"))
		return version_parse(str_after(str_after(name, "cudnn-"), "-"));
	return conda_cuda_version(scan->machine, install->root);
}

static void find_header(struct scan *scan, struct cudnn *cudnn, bool has_siblings)
{
	struct install *install = &cudnn->install;
	struct placement placement = { install->layout, install->root };

	for_each (const char, dir,
	          scan_layout_dirs(scan, placement, install->layout->include_dirs)) {
		const char *header = path_join(dir, "cudnn.h");
		const char *real = fs_real(scan->machine, header);

		if (!real || (!install->layout->is_link_farm && !path_within(real, install->root)))
			continue;

		struct strlist faults;
		struct version version = cudnn_header_version(scan->machine, header, &faults);

		if (has_siblings && !version_agrees(version, install->version, 1))
			continue;
		cudnn->header = header;
		cudnn->header_version = version;
		cudnn->header_faults = faults;
		install->include_dirs = STRLIST(dir);
		return;
	}
}

static struct cudnn *identify(struct scan *scan, struct placement placement, const char *dir,
                              struct copy *library)
{
	struct cudnn *cudnn = NEW(struct cudnn);
	struct install *install = &cudnn->install;
	const struct cudnn_family *family = cudnn_family_of(library->version);

	cudnn->library = library;
	install->version = version_first(library->version, 3);
	install->lib_dirs = STRLIST(dir);
	install_begin(scan, install, "cuDNN", placement);
	if (!str_eq(path_name(library->path), library->soname))
		list_add(&cudnn->faults, str_fmt("%s is missing", path_join(dir, library->soname)));
	if (family)
		find_parts(scan, cudnn, dir, family);
	read_core(scan, cudnn,
	          family ? path_join(dir, part_soname(install->version, family->opens.items[0]))
	                 : library->path);
	if (!cudnn->built_for.count)
		cudnn->built_for = built_for_by_name(scan, cudnn);
	if (install->version.count < 3)
		install->version = version_first(
			wheel_refine(install->version, install_wheels(scan->machine, install),
		                     component_wheel_pattern(library->component)),
			3);
	return cudnn;
}

void cudnns_identify(struct scan *scan, struct placement placement, const char *dir,
                     struct install_list *found)
{
	struct copy_list libraries = scan_libraries(scan, dir, "libcudnn");

	for_each (struct copy, library, libraries) {
		const char *real = fs_real(scan->machine, library->path);

		/* A link to another folder's library is that install's. */
		if (!placement.layout->is_link_farm && !path_within(real, dir))
			continue;

		struct cudnn *cudnn = identify(scan, placement, dir, library);

		find_header(scan, cudnn, libraries.count > 1);
		cudnn->install.open_dirs = install_open_dirs(scan->machine, &cudnn->install);
		if (!cudnn->faults.count)
			cudnn->install.ability = cudnn->header && !cudnn->header_faults.count
			                                 ? ABILITY_BUILD_C
			                                 : ABILITY_RUN;
		list_add(&scan->inventory->cudnns, cudnn);
		list_add(found, &cudnn->install);
	}
}
