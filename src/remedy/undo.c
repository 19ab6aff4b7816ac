#include "remedy/undo.h"

#include <jansson.h>
#include <time.h>
#include <unistd.h>

#include "base/atomic.h"
#include "base/path.h"
#include "plan/build.h"
#include "remedy/package_names.h"
#include "remedy/script.h"

static const char *json_member(struct machine *machine, const char *path, const char *key)
{
	json_t *record = json_loads(str_or(fs_read_in_passing(machine, path), ""), 0, NULL);
	const char *value = json_string_value(json_object_get(record, key));

	value = value && !strpbrk(value, " \t\r\n") ? str_dup(value) : NULL;
	json_decref(record);
	return value;
}

static bool is_own_wheel(struct machine *machine, const struct python *python,
                         const struct package *package)
{
	return path_within(package->record, python->prefix) &&
	       str_ends(package->record, ".dist-info") &&
	       !is_installed_by_conda(machine, package) &&
	       str_matches(package->name, "[a-z0-9]*") &&
	       !str_matches(package->name, "*[!a-z0-9_]*") &&
	       !str_matches(package->version, "*[!A-Za-z0-9_.+!]*");
}

/* A wheel from outside an index is pinned only if a fix may replace it, to avoid a rebuild. */
static const char *wheel_pin(struct machine *machine, const struct package *package)
{
	const char *origin = path_join(package->record, "direct_url.json");
	const char *address = json_member(machine, origin, "url");

	if (!fs_exists(machine, origin))
		return package_pin(package);
	if (product_named(package->name) && str_ends(address, ".whl"))
		return str_fmt("%s @ %s", package_name(package), address);
	return str_fmt("# %s %s was installed from a folder or an address", package_name(package),
	               package->version);
}

static const char *wheel_pins(struct machine *machine, const struct python *python,
                              struct step *restore)
{
	struct strlist lines = { 0 };

	for_each (struct package, package, python->packages) {
		const struct build build = { product_named(package->name),
			                     .tag = str_after(package->version, "+") };

		if (!is_own_wheel(machine, python, package))
			continue;
		list_add(&lines, wheel_pin(machine, package));
		if (build.product && build_index(&build) &&
		    str_has(lines.items[lines.count - 1], "=="))
			restore->index = build_index(&build);
	}
	restore->needs_pypi_too = true;
	return strlist_join(lines, "\n");
}

/* A list of addresses would be exact too, but micromamba then keeps what it should replace. */
static const char *conda_pins(struct machine *machine, const struct python *python,
                              struct step *restore)
{
	struct version cuda = conda_cuda_version(machine, python->prefix);
	struct strlist lines = { 0 };

	for_each (struct package, package, python->conda_packages) {
		const char *version;
		const char *name = conda_record_name(path_name(package->record), &version);
		const char *address = json_member(machine, package->record, "url");
		bool is_elsewhere = address && !str_has(address, "/conda-forge/");

		list_add(&lines,
		         str_fmt("%s%s%s=%s=%s", is_elsewhere ? path_dir(path_dir(address)) : "",
		                 is_elsewhere ? "::" : "", name, version,
		                 str_or(json_member(machine, package->record, "build"), "*")));
	}
	if (cuda.count)
		restore->setting = str_fmt("CONDA_OVERRIDE_CUDA=%s", version_text(cuda));
	return strlist_join(lines, "\n");
}

static const char *saved_path(struct machine *machine, const char *fallback_dir, const char *kind,
                              const char *suffix)
{
	const char *dir = str_or(env_state_path(machine, "."), fallback_dir);
	time_t now = time(NULL);
	char stamp[32];

	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime(&now));
	return path_join(dir, str_fmt("%s-%s-%d%s", kind, stamp, (int)getpid(), suffix));
}

const char *undo_save_file(struct machine *machine, const char *path, const struct strbuf *bytes,
                           struct error *error)
{
	const char *copy = saved_path(machine, path_dir(path), "project",
	                              str_fmt("-%zx-%s", map_hash(path), path_name(path)));
	mode_t usual = umask(077);
	bool is_saved = atomic_replace(copy, bytes, error);

	umask(usual);
	return is_saved ? copy : NULL;
}

bool undo_save(struct undo *undo, struct machine *machine, const struct python *python,
               struct step_list steps, struct error *error)
{
	struct map seen = { 0 };

	*undo = (struct undo){ .python = python };
	for_each (struct step, step, steps) {
		bool is_conda = step->installer->kind == INSTALLER_CONDA;
		const char *path =
			saved_path(machine, python->prefix, is_conda ? "conda" : "wheels", ".txt");

		if (!map_first_visit(&seen, step->installer->name))
			continue;

		struct installer *direct = COPY(step->installer);

		direct->project = NULL;

		struct step *restore = step_for_packages(
			STEP_INSTALL, direct,
			is_conda ? STRLIST("--file", path) : STRLIST("--no-deps", "-r", path));

		if (!atomic_write(path,
		                  str_fmt("%s\n", is_conda ? conda_pins(machine, python, restore)
		                                           : wheel_pins(machine, python, restore)),
		                  error))
			return false;
		list_add(&undo->restores, restore);
	}
	return true;
}

const char *undo_command(const struct undo *undo)
{
	return strlist_join(script_of(undo->restores).commands, " && ");
}

static struct package_list packages_now(const struct python *python, bool of_conda)
{
	struct machine *machine = machine_open(NULL, NULL);
	struct package_list packages = { 0 };

	if (of_conda)
		return conda_packages_in(machine, python->prefix);
	for_each (const char, dir, python->site_dirs)
		for_each (struct package, package, packages_in(machine, dir))
			if (is_own_wheel(machine, python, package))
				list_add(&packages, package);
	return packages;
}

static bool shared_files_with(const struct package *old, const char *added)
{
	const struct product *product = product_named(added);

	return wheels_share_folder(old->name, added) ||
	       (product && product == product_named(old->name) && !product->common);
}

static void add_clearing(struct step_list *steps, const struct undo *undo,
                         const struct installer *installer)
{
	bool is_conda = installer->kind == INSTALLER_CONDA;
	struct package_list before =
		is_conda ? undo->python->conda_packages : undo->python->packages;
	struct package_list now = packages_now(undo->python, is_conda);
	struct strlist names = { 0 };

	for_each (struct package, package, now) {
		const char *version;

		if (package_named(before, package->name))
			continue;
		strlist_add_new(&names,
		                is_conda ? conda_record_name(path_name(package->record), &version)
		                         : package_name(package));
		/* Remove a package that shares its files too, so that it is reinstalled whole. */
		for_each (struct package, old, before)
			if (!is_conda && shared_files_with(old, package->name))
				strlist_add_new(&names, package_name(old));
	}
	if (names.count && is_conda)
		list_add(&names, "--force");
	if (names.count)
		list_add(steps, step_for_packages(STEP_UNINSTALL, installer, names));
}

const char *undo_command_now(const struct undo *undo)
{
	struct step_list steps = { 0 };

	for_each (struct step, restore, undo->restores)
		add_clearing(&steps, undo, restore->installer);
	steps_add_all(&steps, undo->restores);
	return strlist_join(script_of(steps).commands, " && ");
}
