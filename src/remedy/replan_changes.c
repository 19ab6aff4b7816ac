/* The part of replan.h that turns a plan into the changes of an environment. */
#include "remedy/replan.h"

#include "base/path.h"
#include "plan/installed.h"
#include "remedy/package_names.h"
#include "scan/python/contents.h"

struct changes {
	const struct inventory *inventory;
	const struct python *python;
	struct requirement_list wants;
	struct strlist uninstall, install, reinstall;
};

/* To an installer, a variant such as 2.10.0+cpu meets the requirement for 2.10.0. */
static bool must_go_first(const struct build *present, const struct build *build)
{
	return !str_eq(present->project, build->project) ||
	       (str_eq(present->version, build->version) && !build->tag &&
	        (present->tag || version_differs(present->cuda, build->cuda, 1) ||
	         !present->cuda.count));
}

/* Whether another variant of it is installed too, and has overwritten some of its files. */
static bool has_rival(const struct python *python, const struct build *present)
{
	for_each (struct framework, framework, python->frameworks)
		for_each (struct package, package, python->packages)
			if (framework->package == present->installed &&
			    package != present->installed &&
			    str_matches(package->name, str_or(framework->facts->variants, "")))
				return true;
	return false;
}

static void remove_old_build(struct changes *changes, const struct build *present,
                             const struct build *build)
{
	if (!present || build->installed ||
	    !(must_go_first(present, build) || has_rival(changes->python, present)))
		return;
	for_each (struct package, package, changes->python->packages)
		if (str_matches(package->name, build->product->names) &&
		    !str_matches(package->name, str_or(build->product->common, "")))
			strlist_add_new(&changes->uninstall, package_name(package));
}

/* Uninstalling a wheel takes away the files that it shares, so their other owner comes again. */
static void settle_wheel(struct changes *changes, const char *name, const char *spec)
{
	const struct package *installed = package_named(changes->python->packages, name);
	bool is_overlapped = false;

	for_each (struct package, package, changes->python->packages) {
		if (!wheels_overlap(name, package->name))
			continue;
		is_overlapped = true;
		strlist_add_new(&changes->uninstall, package_name(package));
	}
	if (installed && is_overlapped && spec_allows(spec, installed->version))
		strlist_add_new(&changes->reinstall, package_pin(installed));
}

/* Such a package has one library for each CUDA, and later releases add those for later CUDAs. */
static void keep_up_with(struct changes *changes, const struct build *build)
{
	for_each (struct extension, extension,
	          python_contents(changes->inventory, changes->python)->extensions) {
		if (build->installed || !extension->facts->per_cuda || !extension->leader ||
		    product_named(extension->leader->package->name) != build->product)
			continue;

		const char *digits = str_fmt("%d%d", build->cuda.part[0], build->cuda.part[1]);
		const char *file = str_replace(extension->facts->per_cuda, "@", digits);

		if (version_compare(build->cuda, extension->leader->cuda) > 0 &&
		    !fs_exists(changes->inventory->machine,
		               path_join(extension->package->root, file)))
			list_add(&changes->install,
			         str_fmt("%s>%s", package_name(extension->package),
			                 extension->package->version));
	}
}

/* NVIDIA's wheels need each other, and the frameworks of the plan state their needs anew. */
static bool is_needed_by_others(const struct changes *changes, const char *wheel)
{
	if (requirement_on(changes->wants, wheel))
		return true;
	for_each (struct package, user,
	          packages_needing(changes->inventory, changes->python, wheel))
		if (!wheel_component(user->name) && !product_named(user->name))
			return true;
	return false;
}

/* An installer leaves the older CUDA's wheels behind, and the new build would load those first. */
static void remove_older_cuda(struct changes *changes, const struct build *present,
                              const struct build *build)
{
	if (!present || !present->cuda.count || present->cuda.part[0] >= build->cuda.part[0])
		return;
	for_each (struct requirement, need, present->needs) {
		const struct package *wheel = package_named(changes->python->packages, need->name);

		if (wheel && wheel_component(wheel->name) &&
		    !is_needed_by_others(changes, wheel->name))
			strlist_add_new(&changes->uninstall, package_name(wheel));
	}
}

static void weigh_installed(struct changes *changes, const struct problem *problem,
                            struct build_list builds)
{
	const struct requirement *cap = plan_cudnn_cap(problem, builds);

	for (size_t i = 0; i < builds.count; i++) {
		remove_old_build(changes, problem->wishes.items[i]->present, builds.items[i]);
		remove_older_cuda(changes, problem->wishes.items[i]->present, builds.items[i]);
		keep_up_with(changes, builds.items[i]);
	}
	for_each (struct requirement, want, changes->wants)
		if (wheel_component(want->name))
			settle_wheel(
				changes, want->name,
				spec_and(requirements_spec(changes->wants, want->name),
			                 cap && str_eq(cap->name, want->name) ? cap->spec : ""));
}

/* Whether the plan installs another release of a wheel that the build wants, or the first. */
static bool gets_other_wheels(const struct changes *changes, const struct build *build)
{
	for_each (struct requirement, want, build_wants(build)) {
		const struct package *wheel = package_named(changes->python->packages, want->name);

		if (wheel_component(want->name) &&
		    (!wheel ||
		     !spec_allows(requirements_spec(changes->wants, want->name), wheel->version)))
			return true;
	}
	return false;
}

static struct step *path_step(const struct changes *changes, const struct build *build)
{
	const char *site = strlist_first(changes->python->site_dirs);
	struct strlist dirs = { 0 };

	if ((build->installed && !gets_other_wheels(changes, build)) || !site ||
	    !version_matches(version_parse(build->version), build->product->blind))
		return NULL;
	for_each (struct requirement, want, build_wants(build))
		if (wheel_component(want->name))
			strlist_add_new(&dirs, path_join(site, component_wheel_dir(
								       wheel_component(want->name),
								       build->cuda)));

	struct step *step = step_add_path(changes->inventory->machine, "LD_LIBRARY_PATH", dirs);

	step->remark =
		str_fmt("%s does not look in NVIDIA's wheels by itself", build->product->name);
	return step;
}

/* A project's lock file keeps those as they are, so its manifest needs no new pin for them. */
static struct strlist without_kept(struct strlist words, struct build_list builds)
{
	struct strlist kept = { 0 };
	struct strlist others = { 0 };

	for_each (const struct build, build, builds)
		if (build->installed && !build->product->install)
			list_add(&kept, build_requirement(build));
	for_each (const char, word, words)
		if (!strlist_has(kept, word))
			list_add(&others, word);
	return others;
}

static struct step *package_step(enum step_kind kind, const struct installer *installer,
                                 struct strlist packages)
{
	return packages.count ? step_for_packages(kind, installer, packages) : NULL;
}

struct step_list plan_steps(const struct inventory *inventory, const struct python *python,
                            const struct problem *problem, struct build_list builds)
{
	const struct installer *installer = python ? installer_of_wheels(inventory->machine, python)
	                                           : installer_of_any_python();
	struct changes changes = { inventory, python, plan_wants(builds),
		                   .install = plan_requirements(problem, builds) };

	if (installer->project)
		changes.install = without_kept(changes.install, builds);
	if (python)
		weigh_installed(&changes, problem, builds);

	struct step *install = step_for_packages(STEP_INSTALL, installer, changes.install);
	struct step_list steps =
		STEPS(package_step(STEP_UNINSTALL, installer, changes.uninstall), install,
	              package_step(STEP_REINSTALL, installer, changes.reinstall));

	install->index = plan_index(builds);
	for_each (const struct build, build, builds) {
		install->needs_pypi_too |= !build->installed && !build->tag;
		if (python)
			steps_add_all(&steps, STEPS(path_step(&changes, build)));
	}
	return steps;
}

/* The problem whose only solution has the frameworks of those releases. */
static struct problem problem_of_releases(const struct inventory *inventory,
                                          const struct python *python,
                                          const struct resolved_plan *plan)
{
	struct problem problem = problem_for(inventory->target, python);
	struct product_list named = { 0 };
	struct strlist texts = { 0 };

	strlist_add_all(&texts, plan->words);
	strlist_add_all(&texts, plan->at_fault);
	for_each (const char, text, texts)
		if (product_named(package_name_tidy(package_name_at(text))))
			list_add(&named, product_named(package_name_tidy(package_name_at(text))));
	problem_add_installed(&problem, inventory, python, named);
	problem.limits = (struct limit_list){ 0 };
	for_each (struct requirement, release, plan->releases) {
		const struct product *product = product_named(release->name);

		if (!product ||
		    !str_matches(str_replace(release->name, "_", "-"), product->projects))
			continue;

		struct wish *wish = problem_wish(&problem, product);

		wish->tag = release->tag;
		wish->cuda = version_first(version_parse(str_after(release->name, "cuda")), 1);
		problem_limit(&problem, release->name, release->spec, "");
	}
	problem.pypi_only = true;
	return problem;
}

struct step_list resolved_steps(const struct inventory *inventory, const struct python *python,
                                const struct resolved_plan *plan, struct requirement_list *wants)
{
	struct step *install =
		step_for_packages(STEP_INSTALL,
	                          python ? installer_of_wheels(inventory->machine, python)
	                                 : installer_of_any_python(),
	                          plan->words);
	struct step_list steps = STEPS(install);

	install->index = plan->index;
	install->needs_pypi_too = true;
	if (!python)
		return steps;

	struct problem problem = problem_of_releases(inventory, python, plan);
	struct build_list builds =
		problem.wishes.count ? plan_solve(&problem) : (struct build_list){ 0 };

	if (plan->leaving.count)
		list_add(&steps,
		         step_for_packages(STEP_UNINSTALL, install->installer, plan->leaving));
	for_each (struct step, step,
	          builds.count ? plan_steps(inventory, python, &problem, builds)
	                       : (struct step_list){ 0 })
		if (step->kind != STEP_INSTALL)
			list_add(&steps, step);
	*wants = plan_wants(builds);
	return steps;
}
