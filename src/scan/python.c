#include "scan/python.h"

#include <ctype.h>
#include <ini.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "scan/identity.h"

bool python_uses_cuda(const struct python *python)
{
	for (size_t i = 0; python && i < python->frameworks.count; i++)
		if (python->frameworks.items[i]->cuda.count)
			return true;
	return false;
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

/* "12<10.0,>=9.8" if the package's METADATA asks pip for nvidia-cudnn-cu12<10.0,>=9.8; or NULL. */
static const char *cudnn_requirement(struct machine *machine, const struct package *package)
{
	const char *text =
		fs_read_text(machine, path_join(package->record, "METADATA"), MAX_TEXT_FILE);
	const char *line = str_after(text, "\nRequires-Dist: nvidia-cudnn-cu");

	return line ? str_ndup(line, strcspn(line, ";\n")) : NULL;
}

static struct version lowest_version(const char *bounds)
{
	for_each (const char, relation, STRLIST("==", ">=", "~="))
		if (str_has(bounds, relation))
			return version_first(version_parse(str_trim(str_after(bounds, relation))),
			                     2);
	return (struct version){ 0 };
}

static void read_linked_versions(const struct inventory *inventory, struct framework *framework)
{
	for_each (const char, path, framework->libraries) {
		struct elf_file *file = library_open(inventory, path);

		elf_file_close(file);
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
	const char *requirement = cudnn_requirement(inventory->machine, framework->package);
	struct version cudnn = lowest_version(requirement);

	framework->cuda = release.cuda;
	framework->cudnn = cudnn.count ? cudnn : release.cudnn;
	if (facts->cuda_in_name)
		framework->cuda = cuda_in_name(framework->package);
	if (info)
		framework->cuda = version_first(stated_version(info, facts->cuda_key), 2);
	if (!framework->cuda.count && cuda_build_sign && str_has(info, cuda_build_sign))
		framework->cuda =
			version_refine(version_first(version_parse(requirement), 1), release.cuda);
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

static void find_frameworks(const struct inventory *inventory, struct python *python)
{
	for_each (const struct framework_facts, facts, known_frameworks()) {
		const struct package *package = package_named(python->packages, facts->packages);
		struct framework *framework = NEW(struct framework);

		if (!package)
			continue;
		*framework = (struct framework){ .name = facts->name,
			                         .package = package,
			                         .facts = facts,
			                         .site_dir = path_dir(package->record) };
		find_libraries(inventory->machine, framework);
		if (!str_eq(package->name, facts->cpu_package))
			read_needs(inventory, framework);
		list_add(&python->frameworks, framework);
	}
}

/* `wanted` is the version in an executable's name, to choose among a prefix's several Pythons. */
static void add_site_dirs(struct machine *machine, struct python *python, const char *prefix,
                          struct version wanted)
{
	for_each (const char, lib, STRLIST(path_join(prefix, "lib"), path_join(prefix, "lib64"))) {
		for_each (const char, name, library_names(machine, lib)) {
			const char *dir = fs_real(machine, path_join(lib, name));
			struct version version =
				version_parse(dir ? str_skip(path_name(dir), "python") : NULL);

			if (!version.count || version_differs(version, wanted, 2))
				continue;
			python->version = version_refine(python->version, version);
			for_each (const char, site, STRLIST("site-packages", "dist-packages"))
				strlist_add_new(&python->site_dirs,
				                fs_real(machine, path_join(dir, site)));
		}
	}
}

struct venv_settings {
	bool exists;
	bool stands_alone;
	const char *home; /* the folder of its base interpreter, or NULL */
};

static int keep_venv_setting(void *context, const char *section, const char *key, const char *value)
{
	struct venv_settings *venv = context;

	(void)section;
	if (str_eq(str_lower(key), "home"))
		venv->home = str_dup(value);
	if (str_eq(str_lower(key), "include-system-site-packages"))
		venv->stands_alone = !str_eq(str_lower(value), "true");
	return 1;
}

static struct venv_settings read_venv_settings(struct machine *machine, const char *prefix)
{
	struct strlist lines = fs_read_lines(machine, path_join(prefix, "pyvenv.cfg"));
	struct venv_settings venv = { .exists = lines.count };

	/* Line by line, because to Python an indented line is no continuation. */
	for_each (const char, line, lines)
		ini_parse_string(line, keep_venv_setting, &venv);
	return venv;
}

static void add_system_site_dirs(struct machine *machine, struct python *python, const char *prefix,
                                 struct version wanted)
{
	if (str_eq(prefix, "/usr"))
		add_site_dirs(machine, python, "/usr/local", wanted);
	add_site_dirs(machine, python, prefix, wanted);
}

static void add_user_site_dirs(struct machine *machine, struct python *python)
{
	const char *base =
		str_or(env_get(machine, "PYTHONUSERBASE"), env_home_path(machine, ".local"));

	if (base && python->version.count && !env_get(machine, "PYTHONNOUSERSITE"))
		add_site_dirs(machine, python, base, python->version);
}

/* A venv's own come first. Unless it stands alone, the user's follow, and then the system's. */
static void find_site_dirs(struct machine *machine, struct python *python, struct version wanted)
{
	struct venv_settings venv = read_venv_settings(machine, python->prefix);
	struct python system = { 0 };

	if (venv.exists)
		add_site_dirs(machine, python, python->prefix, wanted);
	if (venv.stands_alone)
		return;
	add_system_site_dirs(machine, &system, venv.home ? path_dir(venv.home) : python->prefix,
	                     python->version.count ? python->version : wanted);
	python->version = version_refine(python->version, system.version);
	add_user_site_dirs(machine, python);
	strlist_add_all_new(&python->site_dirs, system.site_dirs);
}

static void prepend_python_path(struct machine *machine, struct python *python)
{
	struct strlist dirs = { 0 };

	for_each (const char, dir, env_dirs(machine, "PYTHONPATH"))
		strlist_add_new(&dirs, fs_real(machine, dir));
	strlist_add_all_new(&dirs, python->site_dirs);
	python->site_dirs = dirs;
}

static void locate(struct machine *machine, struct python *python, const char *path)
{
	const char *python_lib = strstr(path, "/lib/python");

	if (!fs_is_dir(machine, path)) {
		/* A venv's python is a link out of it, so the link's own folder counts. */
		bool in_venv = fs_exists(machine, path_join(path_dir(path), "../pyvenv.cfg"));
		const char *real = fs_real(machine, path);

		python->executable = path;
		python->prefix = fs_real(machine, path_dir(path_dir(in_venv ? path : real)));
		find_site_dirs(machine, python, version_parse(str_skip(path_name(real), "python")));
		return;
	}
	if (str_ends(path, "-packages"))
		python->site_dirs = STRLIST(fs_real(machine, path));
	if (python->site_dirs.count && python_lib)
		path = str_fmt("%.*s/", (int)(python_lib - path), path);
	python->prefix = fs_real(machine, path);
	python->executable = fs_which(machine, path_join(path, "bin/python"));
	find_site_dirs(machine, python, (struct version){ 0 });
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
	locate(machine, python, absolute);
	if (!python->site_dirs.count &&
	    !fs_exists(machine, path_join(python->prefix, "conda-meta"))) {
		fail(error, "%s is no Python environment: it has no lib/python*/site-packages",
		     python->prefix);
		return NULL;
	}
	prepend_python_path(machine, python);
	for_each (const char, dir, python->site_dirs)
		for_each (struct package, package, packages_in(machine, dir))
			list_add(&python->packages, package);
	find_frameworks(inventory, python);
	return python;
}

const struct python *python_read_active(const struct inventory *inventory)
{
	const char *prefix = str_or(env_get(inventory->machine, "VIRTUAL_ENV"),
	                            env_get(inventory->machine, "CONDA_PREFIX"));

	return prefix && !inventory->in_conda_build ? python_read(inventory, prefix, NULL) : NULL;
}
