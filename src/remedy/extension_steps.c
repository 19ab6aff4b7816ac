#include "remedy/extension_steps.h"

#include "base/path.h"
#include "plan/installed.h"
#include "remedy/package_names.h"
#include "remedy/replan.h"

static struct step_list install_framework(const struct inventory *inventory,
                                          const struct python *python,
                                          const struct extension *extension)
{
	const char *module = extension->links ? extension->links->module : extension->facts->after;
	const struct requirement *requirement =
		requirement_on(package_requirements(inventory, python, extension->package), module);

	if (!requirement)
		return STEPS(step_advise("install the release of %s that %s was built for", module,
		                         extension->name));
	return STEPS(step_for_packages(STEP_INSTALL,
	                               installer_of_wheels(inventory->machine, python),
	                               STRLIST(requirement_text(requirement))));
}

/* The installed release must not count as a candidate, and its pin tells on which side to look. */
static const char *other_releases(const struct extension *extension, const char *pin)
{
	const char *own = extension->package->version;
	const char *leader = extension->leader->package->version;
	int order =
		version_compare(version_parse(strpbrk(pin, "0123456789")), version_parse(leader));

	if (extension->facts->numbered_alike)
		return str_fmt("<=%s,!=%s", version_text(version_parse(leader)), own);
	if (strchr(own, '+') || (!extension->facts->per_cuda && !str_starts(pin, "==")))
		return str_fmt("!=%s", own);
	return str_fmt("%s%s", order > 0 ? "<" : ">", own);
}

static bool is_from_index(struct machine *machine, const struct extension *extension,
                          const char *pin)
{
	const char *companions = str_or(extension->leader->facts->companions, "");

	return (str_starts(pin, "==") || extension->facts->per_cuda ||
	        str_matches(extension->package->name, companions)) &&
	       is_wheel_from_index(machine, extension->package);
}

/* Whether the table knows that release of a framework to work there. */
static bool pin_works(const struct inventory *inventory, const struct python *python,
                      const struct requirement *pin)
{
	struct problem problem = problem_for(inventory->target, python);

	if (!product_named(pin->name) || !spec_pin(pin->spec))
		return false;
	problem.pypi_only = true;
	problem_wish(&problem, product_named(pin->name));
	problem_limit(&problem, pin->name, pin->spec, "");
	return plan_solve(&problem).count;
}

/* Some packages have a file for each release of the framework: libdgl_pytorch_2.2.1.so. */
static const struct requirement *pin_in_file_names(const struct inventory *inventory,
                                                   const struct python *python,
                                                   const struct extension *extension)
{
	const char *name = extension->leader->package->name;
	struct version newest = { 0 };

	for_each (const char, path, extension->entries) {
		struct version release =
			version_parse(str_after(path_name(path), str_fmt("%s_", name)));

		if (release.count == 3 && version_compare(release, newest) > 0)
			newest = release;
	}

	const struct requirement *pin =
		newest.count ? requirement_parse(str_fmt("%s==%s", name, version_text(newest)))
			     : NULL;

	return pin && pin_works(inventory, python, pin) ? pin : NULL;
}

struct step_list advice_extra_for_cuda(const struct inventory *inventory,
                                       const struct python *python, const struct package *package,
                                       struct version built_for)
{
	struct version cuda = cuda_for_target(inventory->target, (struct stack_wish){ 0 });
	struct marker_values values = marker_values_of(inventory, python);

	if (!version_differs(cuda, built_for, 1) ||
	    is_installed_by_conda(inventory->machine, package))
		return (struct step_list){ 0 };
	for_each (const char, extra, gpu_extras(cuda.part[0])) {
		values.extra = extra;
		for_each (struct requirement, need,
		          package_requirements(inventory, python, package))
			if (strpbrk(extra, "0123456789") && need->is_optional && need->marker &&
			    marker_holds(need->marker, &values, NULL) == CERTAINLY)
				return STEPS(step_for_packages(
					STEP_INSTALL,
					installer_of_wheels(inventory->machine, python),
					STRLIST(str_fmt("%s[%s]==%s", package_name(package), extra,
				                        package->version))));
	}
	return (struct step_list){ 0 };
}

/* An installer cannot change which copy Python takes, if one from outside comes first. */
static struct step *step_to_unhide(struct machine *machine, const struct python *python,
                                   const struct package *package)
{
	if (!package || path_within(package->root, python->prefix))
		return NULL;
	for_each (const char, entry, env_entries(machine, "PYTHONPATH"))
		if (fs_same(machine, fs_absolute(machine, entry), package->root))
			return step_remove_path(machine, "PYTHONPATH", STRLIST(entry));
	/* A venv's own packages come before the user's, but a conda environment's do not. */
	return python->conda_packages.count && str_has(package->root, "/.local/lib/")
	               ? step_set_variable("PYTHONNOUSERSITE", "1")
	               : NULL;
}

static bool has_own_copy(const struct python *python, const struct requirement *pin)
{
	for_each (struct package, package, python->packages)
		if (str_eq(package->name, pin->name) && path_within(package->root, python->prefix))
			return requirement_allows(pin, package->version);
	return false;
}

struct step_list advice_for_pin(const struct inventory *inventory, const struct python *python,
                                const struct package *package, const struct requirement *pin)
{
	const struct package *installed = package_named(python->packages, pin->name);
	struct step *unhide = step_to_unhide(inventory->machine, python, installed);
	struct step *install = step_for_packages(
		STEP_INSTALL,
		installer_of_python(inventory->machine, python,
	                            installed && !pin->build ? installed : package),
		STRLIST(requirement_text(pin)));

	if (unhide || !installed)
		return STEPS(unhide, has_own_copy(python, pin) ? NULL : install);
	return steps_to_replan(STEPS(install),
	                       (struct replan){ inventory, python, installed, REPLAN_NEEDS, pin });
}

struct step_list advice_fitting_extension(const struct inventory *inventory,
                                          const struct python *python,
                                          const struct extension *extension)
{
	if (!extension->leader)
		return install_framework(inventory, python, extension);

	const struct package *leader = extension->leader->package;
	const char *name = package_name(extension->package);
	const struct installer *installer =
		installer_of_python(inventory->machine, python, extension->package);
	const struct requirement *requirement = requirement_on(
		package_requirements(inventory, python, extension->package), leader->name);
	const char *pin = requirement ? requirement->spec : "";

	if (installer->kind == INSTALLER_CONDA)
		return STEPS(step_advise("install %s and %s with conda in one command, so that it "
		                         "chooses builds that fit",
		                         name, extension->leader->name));

	const struct requirement *named = pin_in_file_names(inventory, python, extension);

	if (named && !requirement_allows(named, leader->version))
		return advice_for_pin(inventory, python, extension->package, named);
	if (!is_from_index(inventory->machine, extension, pin))
		return STEPS(step_advise("install a wheel of %s that is made for %s, or build it "
		                         "again with pip's --no-build-isolation and --no-cache-dir",
		                         name, framework_label(extension->leader)));
	if (product_named(extension->package->name) &&
	    package_is_in_table(leader, inventory->target->processor) &&
	    installer_of_python(inventory->machine, python, leader)->kind != INSTALLER_CONDA)
		return steps_to_replan(
			STEPS(step_advise("install the release of %s that is made for %s", name,
		                          package_label(leader))),
			(struct replan){ inventory, python, extension->package,
		                         .cause = REPLAN_UNFIT });
	if (!extension->facts->per_cuda &&
	    (strchr(leader->version, '+') ||
	     installer_of_python(inventory->machine, python, leader)->kind == INSTALLER_CONDA))
		return STEPS(step_advise("install %s from where %s came from, in the release that "
		                         "is made for it",
		                         name, package_label(leader)));

	/* Naming the package too makes the installer put its other pins right. */
	if (requirement && !product_named(extension->package->name) &&
	    !requirement_allows(requirement, leader->version) &&
	    pin_works(inventory, python, requirement))
		return steps_to_replan(
			STEPS(step_for_packages(STEP_INSTALL, installer,
		                                STRLIST(requirement_text(requirement),
		                                        package_pin(extension->package)))),
			(struct replan){ inventory, python, leader, REPLAN_NEEDS, requirement });
	return STEPS(
		step_for_packages(STEP_INSTALL, installer,
	                          STRLIST(str_fmt("%s%s", name, other_releases(extension, pin)),
	                                  package_pin(leader))));
}

struct step_list advice_requirements(const struct inventory *inventory, const struct python *python,
                                     const char *path)
{
	const struct listed_library *listed =
		contents_listing(inventory->machine, python_contents(inventory, python), path);
	struct strlist wanted = { 0 };

	if (!listed || is_installed_by_conda(inventory->machine, listed->package))
		return (struct step_list){ 0 };
	for_each (struct requirement, requirement,
	          package_requirements(inventory, python, listed->package)) {
		const struct package *installed =
			package_named(python->packages, requirement->name);

		if (!requirement->is_optional &&
		    (!installed || !requirement_allows(requirement, installed->version)))
			list_add(&wanted, requirement_text(requirement));
	}
	return STEPS(wanted.count ? step_for_packages(
					    STEP_INSTALL,
					    installer_of_wheels(inventory->machine, python), wanted)
	                          : NULL);
}

bool framework_wants(const struct inventory *inventory, const struct python *python,
                     const struct framework *framework, const struct package *package)
{
	return !version_differs(package_cuda(package), framework->cuda, 1) &&
	       requirement_on(package_requirements(inventory, python, framework->package),
	                      package->name);
}

static const struct framework *framework_wanting(const struct inventory *inventory,
                                                 const struct python *python,
                                                 const struct package *package)
{
	for_each (struct framework, framework, python->frameworks)
		if (framework_wants(inventory, python, framework, package))
			return framework;
	return NULL;
}

/* Uninstalling the one takes the shared files away, so the other has to be installed again. */
static struct step_list keep_only(struct machine *machine, const struct python *python,
                                  const struct package *kept, const struct package *dropped)
{
	const struct installer *installer = installer_of_python(machine, python, kept);

	return STEPS(step_for_packages(STEP_UNINSTALL, installer, STRLIST(package_name(dropped))),
	             step_for_packages(STEP_REINSTALL, installer, STRLIST(package_pin(kept))));
}

struct step_list advice_restore(const struct inventory *inventory, const struct python *python,
                                const struct package *package, const struct package *intruder)
{
	const struct framework *user = framework_wanting(inventory, python, package);
	const struct framework *other = framework_wanting(inventory, python, intruder);

	if (!other || !user || other == user)
		return keep_only(inventory->machine, python, package, intruder);
	return advice_agreement(inventory, python, user, framework_label(other));
}

struct step_list advice_agreement(const struct inventory *inventory, const struct python *python,
                                  const struct framework *one, const char *other)
{
	return steps_to_replan(
		STEPS(step_advise(
			"give %s and %s environments of their own, or choose releases that agree",
			framework_label(one), other)),
		(struct replan){ inventory, python, one->package, .cause = REPLAN_NEEDS });
}

bool is_wheel_from_index(struct machine *machine, const struct package *package)
{
	return str_ends(package->record, ".dist-info") &&
	       !is_installed_by_conda(machine, package) &&
	       !fs_exists(machine, path_join(package->record, "direct_url.json"));
}
