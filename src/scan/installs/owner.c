#include "scan/installs/owner.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"

#define DPKG_DIR "/var/lib/dpkg"

static struct owner *new_owner(struct owner fields)
{
	struct owner *owner = NEW(struct owner);

	*owner = fields;
	return owner;
}

/* The nearest folder above the path that has an entry of that name, or NULL. */
static const char *folder_with(struct machine *machine, const char *path, const char *marker)
{
	for (const char *dir = path_dir(path); strlen(dir) > 1; dir = path_dir(dir))
		if (fs_exists(machine, path_join(dir, marker)))
			return dir;
	return NULL;
}

static const char *below(const char *path, const char *dir)
{
	return path + strlen(dir) + 1;
}

/* Wheels overwrite each other's files, so of two that list one, its size tells whose it is now. */
static const struct package *wheel_listing(struct machine *machine, struct package_list packages,
                                           const char *entry, const char *path)
{
	const struct package *found = NULL;
	struct stat status;
	bool exists = fs_stat(machine, path, &status);

	for_each (struct package, package, packages) {
		long size = package_file_size(machine, package, entry);

		if (size >= 0 && (!exists || size == status.st_size))
			return package;
		if (size >= 0 && !found)
			found = package;
	}
	return found;
}

static const struct owner *wheel_as_owner(struct machine *machine, const struct package *package)
{
	if (!package)
		return NULL;
	return new_owner((struct owner){ PACKAGES_OF_PYTHON, package_name(package),
	                                 package->version, package_installer(machine, package),
	                                 path_dir(package->record) });
}

static const struct owner *owning_wheel(struct machine *machine, const char *path)
{
	const char *entry = str_after(path, "-packages/");

	/* pip's --target leaves wheels in a folder of any name. */
	if (!entry && str_has(path, "/nvidia/"))
		entry = strstr(path, "/nvidia/") + 1;
	if (!entry || !strchr(entry, '/'))
		return NULL;

	const char *site = str_ndup(path, (size_t)(entry - path) - 1);
	const char *top = str_lower(str_until(entry, "/._"));
	struct package_list likely = { 0 };

	for_each (struct package, package, packages_in(machine, site))
		if (str_starts(package->name, top))
			list_add(&likely, package);
	return wheel_as_owner(machine, wheel_listing(machine, likely, entry, path));
}

static const struct owner *conda_record(const char *prefix, const char *file)
{
	const char *version = NULL;
	const char *name = conda_record_name(file, &version);

	return name ? new_owner((struct owner){ PACKAGES_OF_CONDA, name, version, "conda", prefix })
	            : NULL;
}

/* NVIDIA's own files lie outside site-packages, and have telling names. */
static const char *likely_packages(const char *path)
{
	return (is_cuda_library(path) || !str_has(path_name(path), ".so")) &&
	                       !str_has(path, "-packages/")
	               ? NVIDIA_PACKAGES
	               : "";
}

/* A record can take a megabyte, so those that are named after the file are read first. */
static struct strlist likeliest_first(struct strlist records, const char *path)
{
	const struct component *component = component_of(path);
	struct strlist likely = { 0 };
	struct strlist others = { 0 };

	for_each (const char, record, records)
		strlist_add(component && component->conda && str_starts(record, component->conda)
		                    ? &likely
		                    : &others,
		            record);
	strlist_add_all(&likely, others);
	return likely;
}

static const struct owner *owning_conda_package(struct machine *machine, const char *path)
{
	const char *prefix = folder_with(machine, path, "conda-meta");

	if (!prefix)
		return NULL;

	const char *meta = path_join(prefix, "conda-meta");
	const char *entry = str_fmt("\"%s\"", below(path, prefix));

	for_each (const char, file,
	          likeliest_first(fs_list(machine, meta, likely_packages(path))->names, path))
		if (str_has(fs_read_list(machine, path_join(meta, file)), entry))
			return conda_record(prefix, file);
	return NULL;
}

static const char *debian_version(struct machine *machine, const char *name)
{
	const char *status = fs_read_list(machine, DPKG_DIR "/status");
	const char *version =
		str_after(str_after(status, str_fmt("Package: %s\n", name)), "\nVersion: ");

	return version ? str_until(version, "\n") : NULL;
}

static const struct owner *owning_debian_package(struct machine *machine, const char *path)
{
	const char *entry = str_fmt("\n%s\n", path);

	if (!str_starts(path, "/usr/") && !str_starts(path, "/opt/"))
		return NULL;
	for_each (const char, file, fs_list(machine, DPKG_DIR "/info", NVIDIA_PACKAGES)->names) {
		if (!str_ends(file, ".list") ||
		    !str_has(fs_read_list(machine, path_join(DPKG_DIR "/info", file)), entry))
			continue;

		const char *stem = str_ndup(file, strlen(file) - strlen(".list"));
		const char *name = str_until(stem, ":");

		return new_owner((struct owner){ PACKAGES_OF_DEBIAN, name,
		                                 debian_version(machine, name), "dpkg", NULL });
	}
	return NULL;
}

const struct owner *owner_of(struct machine *machine, const char *path)
{
	const char *dir = fs_real(machine, path_dir(path));
	const char *real =
		str_or(fs_real(machine, path), dir ? path_join(dir, path_name(path)) : path);
	const struct owner *owner = owning_wheel(machine, real);

	/* conda's Python packages have wheel records too, which name conda as their installer. */
	if (!owner || str_eq(owner->installer, "conda"))
		owner = owning_conda_package(machine, real);
	return owner ? owner : owning_debian_package(machine, real);
}
