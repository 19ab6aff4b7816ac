/* The part of scene.h that fits the fix of each cause to the log. */
#include "explain/scene.h"

#include "base/pool.h"

/* The product that the message came from. A log that shows only PyTorch's version is about that. */
static const struct product *product_of(const struct clue *clue)
{
	const char *package = clue_fact(clue, "package");

	if (!package && clue_fact(clue, "torch"))
		package = "torch";
	return package ? product_named(str_lower(package)) : NULL;
}

/* For a fault that every package on top of a framework shares, such as an old driver. */
static const struct product *framework_of(const struct clue *clue)
{
	for_each (const char, name, product_of(clue) ? (struct strlist){ 0 } : clue->packages)
		if (product_named(name))
			return product_named(name);
	return product_of(clue);
}

static struct step_list plan_for(const struct scene *scene, const struct clue *clue,
                                 const struct product *product)
{
	return scene_plan(scene, clue,
	                  (struct goal){ .culprit = product && product->leader
	                                                    ? product_leader(product)
	                                                    : product });
}

static void tailor_to_gpu(struct clue *clue, struct cause *cause, const struct scene *scene)
{
	int sm = clue_sm(clue);
	const char *toolkits = sm ? toolkits_for(&(struct arch){ sm, "" }) : NULL;

	if (!toolkits)
		return;
	list_add(&cause->evidence,
	         str_fmt("the log is about sm_%d, which needs a build with %s", sm, toolkits));
	cause->fix = str_fmt(
		"Install a build that has code for sm_%d%s, or compile it with %s and `%s`. For a "
		"framework, `cudacfg advise NAME --gpu sm_%d` names one.",
		sm,
		arch_is_retired(sm, cuda_newest_release()->cuda) ? ", which may be an older release"
								 : "",
		toolkits,
		clue_fact(clue, "torch") ? str_fmt("TORCH_CUDA_ARCH_LIST=%d.%d", sm / 10, sm % 10)
					 : str_fmt("-DCMAKE_CUDA_ARCHITECTURES=%d", sm),
		sm);
	cause_set_steps(cause, plan_for(scene, clue, product_of(clue)));
}

static void tailor_to_driver(struct clue *clue, struct cause *cause, const struct scene *scene)
{
	const struct driver *driver = clue_target(clue)->driver;

	if (!driver)
		return;
	list_add(&cause->evidence, str_fmt("the log is about %s, which supports CUDA %s",
	                                   driver_label(driver), version_label(driver->cuda)));
	cause->fix = cause->own_fix
	                     ? cause->fix
	                     : str_fmt("Use %s for CUDA %s or earlier, or update the driver%s.",
	                               clue_fact(clue, "container") ? "an image" : "a build",
	                               version_label(driver->cuda),
	                               clue_fact(clue, "container") ? " on the host" : "");
	cause_set_steps(cause, plan_for(scene, clue, framework_of(clue)));
}

/* The extension's release for the PyTorch that is there, which stays. */
static void tailor_to_torch(struct clue *clue, struct cause *cause, const struct scene *scene)
{
	const struct product *product = product_of(clue);
	const struct build *leader = product ? scene_build(scene, product_leader(product)) : NULL;

	if (leader)
		cause_set_steps(cause,
		                scene_plan(scene, clue, (struct goal){ product, .kept = leader }));
}

/*
 * Only for a signature that knows whose message it is. If the log shows too little, the
 * signature's own fix is better: the installer then picks the release, and adds no wheels.
 */
static void install_anew(struct clue *clue, struct cause *cause, const struct scene *scene)
{
	const struct product *product = product_of(clue);

	if (product && !product->leader && !cause->steps.count &&
	    str_has(clue->signature->given, str_fmt("package=%s", product_key(product))) &&
	    (product->index || scene->builds.count ||
	     (product->install && clue_fact(clue, "python"))))
		cause_set_steps(
			cause, scene_plan(scene, clue, (struct goal){ product, .replaces = true }));
}

static void tailor_to_partners(struct clue *clue, struct cause *cause, const struct scene *scene)
{
	if (product_of(clue) && product_of(clue)->common)
		install_anew(clue, cause, scene);
}

/* What the table knows of the release that an installer did not find, and the nearest that fits. */
static void tailor_to_release(struct clue *clue, struct cause *cause, const struct scene *scene)
{
	const char *name = str_lower(str_or(clue_fact(clue, "wanted"), ""));
	const char *spec = str_fmt("==%s", str_or(clue_fact(clue, "asked"), "0"));
	const struct product *product = product_named(package_name_tidy(name));
	struct version python = version_parse(clue_fact(clue, "python"));

	for_each (const struct build, build,
	          product ? builds_of(product, scene->target->processor)
	                  : (struct build_list){ 0 }) {
		if (!build->release || !str_eq(build->project, name) ||
		    !spec_allows(spec, build->version))
			continue;

		const struct mismatch *mismatch =
			build_mismatch_to_install(build, scene->target, python);

		list_add(&cause->evidence,
		         str_fmt("%s has wheels on PyPI for Python %s and glibc %s or later",
		                 build_label(build), build->release->python,
		                 version_label(build->release->glibc)));
		if (mismatch)
			cause_set_steps(cause, scene_plan(scene, clue,
			                                  (struct goal){ product, .near = build }));
		for_each (struct step, step, cause->steps)
			step->remark =
				"or keep the release, and use a Python and a system that it is for";
		cause_set_steps(cause, cause->steps);
		return;
	}
}

static const struct {
	const char *check, *ids;
	void (*tailor)(struct clue *clue, struct cause *cause, const struct scene *scene);
} tailors[] = {
	{ "fit", "gpu-arch-unsupported", tailor_to_gpu },
	{ "fit", "driver-too-old", tailor_to_driver },
	{ "other-torch", "wrong-python-package", tailor_to_torch },
	{ "cpu-build", "wrong-python-package", install_anew },
	{ "partners", "wrong-python-package", tailor_to_partners },
	{ "release", "install-unresolved", tailor_to_release },
	{ "library", "lib-not-on-loader-path|soname-major-mismatch|component-missing",
	  tailor_to_library },
};

static void tailor_to_fault(struct clue *clue, struct cause *cause, const struct scene *scene)
{
	const struct scene_fault *fault = cause->fault;
	struct goal goal = { .culprit = fault->product };

	cause->evidence = STRLIST(fault->finding->message);
	strlist_add_all(&cause->evidence, fault->finding->evidence);
	if (cause->situation || cause->steps.count)
		return;
	for_each (struct listed, listed, scene->products)
		goal.replaces |=
			listed->product == goal.culprit && !scene_build(scene, goal.culprit);
	cause_set_steps(cause, fault->pins.count
	                               ? STEPS(scene_step(clue, STEP_INSTALL, fault->pins))
	                               : scene_plan(scene, clue, goal));
}

void clue_tailor(struct clue *clue, const struct scene *scene)
{
	for_each (struct cause, cause, clue->causes) {
		cause->fix = str_or(clue_fix(clue, cause->own_fix), cause->fix);
		for (size_t i = 0; i < ARRAY_SIZE(tailors) && !cause->situation; i++)
			if (clue_wants(clue, tailors[i].check) &&
			    str_matches(cause->id, tailors[i].ids))
				tailors[i].tailor(clue, cause, scene);
		if (cause->fault)
			tailor_to_fault(clue, cause, scene);
	}
}
