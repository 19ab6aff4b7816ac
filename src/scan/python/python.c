#include "scan/python/python.h"

#include <ctype.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "packages/spec.h"
#include "scan/binary/identity.h"

bool python_uses_cuda(const struct python *python)
{
	for (size_t i = 0; python && i < python->frameworks.count; i++)
		if (python->frameworks.items[i]->cuda.count)
			return true;
	return false;
}

const struct framework *python_framework(const struct python *python, const char *module)
{
	for_each (struct framework, framework, python->frameworks)
		if (str_eq(framework->facts->module, module))
			return framework;
	return NULL;
}

const char *framework_label(const struct framework *framework)
{
	return str_fmt("%s %s", framework->name, framework->package->version);
}

const char *framework_soname(const struct framework *framework, const char *stem)
{
	if (!str_eq(stem, "libcudnn"))
		return component_soname(component_of(stem), framework->cuda);
	return framework->cudnn.count ? str_fmt("libcudnn.so.%d", framework->cudnn.part[0]) : NULL;
}

/* The version in `key = '1.2'`, `key: T = '1.2'`, `'key': '1.2'` or `('key', '1.2')`. */
static struct version stated_version(const char *text, const char *key)
{
	for (const char *at = text; key && at && (at = strstr(at, key)); at += strlen(key)) {
		const char *after = at + strlen(key);

		if ((at > text && (isalnum((unsigned char)at[-1]) || at[-1] == '_')) || !*after ||
		    !strchr(" :='\"", *after))
			continue;
		after += *after == '\'' || *after == '"';

		const char *quote = after + strcspn(after, "'\"\n");
		struct version version = version_parse(*quote && *quote != '\n' ? quote + 1 : NULL);

		if (version.count)
			return version;
	}
	return (struct version){ 0 };
}

/* What the package asks of cuDNN's wheel, or NULL. */
static const struct requirement *cudnn_requirement(struct machine *machine,
                                                   const struct package *package)
{
	const char *text = fs_read_list(machine, path_join(package->record, "METADATA"));
	const char *line = str_after(text, "\nRequires-Dist: nvidia-cudnn-cu");

	return line ? requirement_parse(str_fmt("nvidia-cudnn-cu%s", str_until(line, ";\r\n")))
	            : NULL;
}

static void read_linked_versions(const struct inventory *inventory, struct framework *framework)
{
	for_each (const char, path, framework->libraries) {
		struct elf_file *file = library_headers(inventory, path);

		for_each (const char, name, file->needed) {
			struct version major = version_first(library_name_version(name), 1);

			if (str_starts(name, "libcudnn.so."))
				framework->cudnn = version_refine(major, framework->cudnn);
			if (str_matches(name, "libcudart.so.*|libcublas.so.*"))
				framework->cuda = version_refine(major, framework->cuda);
		}
	}
}

static struct framework_release known_release(const struct framework *framework)
{
	for_each (const struct framework_release, release, framework->facts->releases)
		if (version_matches(version_parse(framework->package->version), release->version))
			return *release;
	return (struct framework_release){ 0 };
}

/* cupy_cuda12x, cupy_cuda102, jax_cuda12_plugin, or a version that ends in +cuda11.cudnn82. */
static struct version cuda_in_name(const struct package *package)
{
	const char *digits =
		str_or(str_after(package->name, "_cuda"), str_after(package->version, "+cuda"));
	int number = version_parse(digits).part[0];

	if (number >= 80)
		return (struct version){ { number / 10, number % 10 }, 2 };
	return version_first(version_parse(digits), 1);
}

/* The table speaks first, and each surer source then corrects it. */
static void read_needs(const struct inventory *inventory, struct framework *framework)
{
	const struct framework_facts *facts = framework->facts;
	struct framework_release release = known_release(framework);
	const char *info_name = facts->info;
	const char *info =
		info_name ? fs_read_text(inventory->machine,
	                                 path_join(framework->site_dir, info_name), MAX_TEXT_FILE)
			  : NULL;
	const char *cuda_build_sign = facts->cuda_build_if;
	const struct requirement *requirement =
		cudnn_requirement(inventory->machine, framework->package);
	struct version cudnn =
		version_first(spec_lowest(requirement ? requirement->spec : NULL), 2);

	framework->cuda = release.cuda;
	framework->cudnn = cudnn.count ? cudnn : release.cudnn;
	if (facts->cuda_in_name)
		framework->cuda = cuda_in_name(framework->package);
	if (info)
		framework->cuda = version_first(stated_version(info, facts->cuda_key), 2);
	if (!framework->cuda.count && cuda_build_sign && str_has(info, cuda_build_sign))
		framework->cuda = version_refine(
			version_parse(requirement ? str_after(requirement->name, "cudnn_cu")
		                                  : NULL),
			release.cuda);
	cudnn = stated_version(info, facts->cudnn_key);
	if (cudnn.count)
		framework->cudnn = version_refine(cudnn, framework->cudnn);
	read_linked_versions(inventory, framework);
	if (!framework->cuda.count)
		framework->cudnn = (struct version){ 0 };
}

/* A library that the package's record lists counts even if it is gone: the import then fails. */
static void find_libraries(struct machine *machine, struct framework *framework)
{
	for_each (const char, pattern, framework->facts->libraries) {
		struct strlist paths = fs_glob(machine, framework->site_dir, pattern);

		if (!paths.count && package_file_size(machine, framework->package, pattern) >= 0)
			paths = STRLIST(path_join(framework->site_dir, pattern));
		strlist_add_all(&framework->libraries, paths);
	}
}

/* An editable install has its record in one folder, and its files in another. */
static const char *home_of(struct machine *machine, const struct python *python,
                           const struct package *package, const char *module)
{
	const char *found = fs_exists(machine, path_join(package->root, module))
	                            ? NULL
	                            : python_find_module(machine, python, module);

	return found && !str_ends(path_dir(found), "-packages") ? path_dir(found) : package->root;
}

static const struct package *conda_build_of(struct machine *machine, const struct python *python,
                                            const struct framework_facts *facts)
{
	const struct package *package =
		facts->conda_package ? package_named(python->packages, facts->conda_package) : NULL;

	return package && str_eq(package_installer(machine, package), "conda") ? package : NULL;
}

static void find_frameworks(const struct inventory *inventory, struct python *python)
{
	for_each (const struct framework_facts, facts, known_frameworks()) {
		const struct package *package = package_named(python->packages, facts->packages);
		struct version of_conda = { 0 };

		if (!package && (package = conda_build_of(inventory->machine, python, facts)))
			of_conda = version_first(
				conda_cuda_version(inventory->machine, python->prefix), 1);
		if (!package)
			continue;

		struct framework *framework = MAKE(
			struct framework, .name = facts->name, .package = package, .facts = facts,
			.site_dir = home_of(inventory->machine, python, package, facts->module));

		find_libraries(inventory->machine, framework);
		if (!str_eq(package->name, facts->cpu_package))
			read_needs(inventory, framework);
		framework->cuda = framework->cuda.count ? framework->cuda : of_conda;
		list_add(&python->frameworks, framework);
	}
}

const struct python *python_read(const struct inventory *inventory, const char *path,
                                 struct error *error)
{
	struct machine *machine = inventory->machine;
	struct python *python = NEW(struct python);
	const char *absolute = fs_absolute(machine, path);

	if (!fs_exists(machine, absolute) && fs_which(machine, path))
		absolute = fs_which(machine, path);
	if (!fs_exists(machine, absolute)) {
		fail_errno(error, "read the Python environment", path);
		return NULL;
	}
	if (!(absolute = python_behind_shim(machine, absolute))) {
		fail(error,
		     "%s is a pyenv shim, but the Python version that pyenv selects is not "
		     "installed",
		     path);
		return NULL;
	}
	python_locate(machine, python, absolute);
	if (!python->site_dirs.count &&
	    !fs_exists(machine, path_join(python->prefix, "conda-meta"))) {
		fail(error, "%s is not a Python environment: it has no lib/python*/site-packages",
		     python->prefix);
		return NULL;
	}
	python->memory = NEW(struct python_memory);
	python->conda_packages = conda_packages_in(machine, python->prefix);
	for_each (const char, dir, python->site_dirs)
		for_each (struct package, package, packages_in(machine, dir))
			list_add(&python->packages, package);
	find_frameworks(inventory, python);
	return python;
}

const char *python_active_prefix(const struct machine *machine)
{
	return str_or(env_get(machine, "VIRTUAL_ENV"), env_get(machine, "CONDA_PREFIX"));
}

const struct python *python_read_active(const struct inventory *inventory)
{
	const char *prefix = python_active_prefix(inventory->machine);

	return prefix && !inventory->in_conda_build ? python_read(inventory, prefix, NULL) : NULL;
}

const struct framework *python_extension_builder(const struct python *python)
{
	for (size_t i = 0; python && i < python->frameworks.count; i++)
		if (python->frameworks.items[i]->facts->arch_variable &&
		    python->frameworks.items[i]->cuda.count)
			return python->frameworks.items[i];
	return NULL;
}
