/*
 * The part of scene.h about a library that the loader did not find. Installing its wheel is never
 * advised blindly: a framework in the same environment pins that wheel, or shares its folder.
 */
#include "explain/scene.h"

#include "base/pool.h"
#include "plan/installed.h"

/* The SONAME under which a build loads the same component; or NULL. */
static const char *soname_in(const struct build *build, const struct component *component)
{
	for_each (const char, soname,
	          build->product ? build_libraries(build) : (struct strlist){ 0 })
		if (component_of(soname) == component)
			return soname;
	if (build_cudnn(build) && str_eq(component->library, "libcudnn"))
		return str_fmt("libcudnn.so.%d", spec_lowest(build_cudnn(build)->spec).part[0]);
	return component->in_toolkit && build->cuda.count ? component_soname(component, build->cuda)
	                                                  : NULL;
}

enum truth build_loads(const struct build *build, const char *soname)
{
	const char *own = build && soname && component_of(soname)
	                          ? soname_in(build, component_of(soname))
	                          : NULL;

	if (!own || !library_name_version(soname).count)
		return POSSIBLY;
	return version_agrees(library_name_version(own), library_name_version(soname), 1)
	               ? CERTAINLY
	               : NEVER;
}

/* The framework that brings NVIDIA's wheels into the log's environment; or NULL. */
static const struct build *bringer_in(const struct scene *scene)
{
	for_each (const struct build, build, scene->builds)
		if (!build->product->leader &&
		    !version_matches(version_parse(build->version), build->product->blind))
			return build;
	return NULL;
}

enum truth scene_brings(const struct scene *scene, const char *soname)
{
	return build_loads(bringer_in(scene), soname);
}

static bool may_load(const struct product *product, const struct scene *scene, const char *soname)
{
	for_each (const struct build, build, builds_of(product, scene->target->processor))
		if (build_loads(build, soname) == CERTAINLY)
			return build_loads(scene_build(scene, product), soname) != NEVER;
	return false;
}

/* The product that asked for the library: by the traceback, or as the only one that may have. */
static const struct product *caller_of(const struct clue *clue, const struct scene *scene)
{
	const char *soname = clue_fact(clue, "library");
	const struct product *named = product_named(str_or(clue_fact(clue, "package"), ""));
	struct product_list callers = { 0 };

	if (named && may_load(named, scene, soname))
		return named;
	for_each (const struct product, product, products())
		if (product->blind && clue_fact(clue, product_key(product)) &&
		    may_load(product, scene, soname))
			list_add(&callers, product);
	return callers.count == 1 ? callers.items[0] : NULL;
}

/* Of each product that is known to ask for the library, the newest release that suits `kept`. */
static struct strlist releases_beside(const struct clue *clue, const struct scene *scene,
                                      const struct build *kept)
{
	struct strlist words = { 0 };

	for_each (const struct product, product, products()) {
		struct problem problem = problem_for(scene->target, NULL);

		if (!str_eq(product->blind, "*") ||
		    !may_load(product, scene, clue_fact(clue, "library")))
			continue;
		problem.python = version_parse(clue_fact(clue, "python"));
		problem_wish(&problem, product)->cuda = version_first(kept->cuda, 1);
		for_each (const struct build, build, plan_solve(&problem))
			if (!builds_clash(kept, build))
				list_add(&words, build_requirement(build));
	}
	return words;
}

struct supply {
	const struct component *component;
	const char *soname;
	struct version cuda;
	const char *wheel; /* NULL if no wheel has the library */
	const char *folder;
};

static struct supply supply_of(const struct clue *clue, const struct build *bringer)
{
	struct supply supply = { .soname = clue_fact(clue, "library") };

	supply.component = component_of(supply.soname);
	if (supply.component && library_name_version(supply.soname).count)
		supply.cuda =
			component_cuda_for(supply.component, supply.soname,
		                           bringer ? bringer->cuda : (struct version){ { 12 }, 1 });
	supply.wheel = supply.cuda.count ? component_wheel(supply.component, supply.cuda) : NULL;
	supply.folder = supply.wheel ? component_wheel_dir(supply.component, supply.cuda) : NULL;
	return supply;
}

/* A folder of its own keeps the wheel away from the one that a framework has. */
static const char *how_to_add(const struct clue *clue, const struct supply *supply)
{
	const struct component *component = supply->component;
	const char *pin = str_or(component->wheel_pin,
	                         str_fmt("==%d.*", library_name_version(supply->soname).part[0]));

	if (!supply->wheel || clue_rules_out_pip(clue))
		return str_fmt(
			"install %s for CUDA %s%s, and put its lib folder on LD_LIBRARY_PATH",
			component->name, version_label(version_first(supply->cuda, 1)),
			clue_fact(clue, "container") ? ", or use an image that has it" : "");
	return str_fmt(
		"install its wheel outside the environment, with `pip install --target ~/cuda%d "
		"'%s%s'`, and put ~/cuda%d/%s on LD_LIBRARY_PATH",
		supply->cuda.part[0], supply->wheel, pin, supply->cuda.part[0], supply->folder);
}

static const char *caller_name(const struct clue *clue, const struct product *caller)
{
	const char *package = clue_fact(clue, "package");

	if (caller)
		return caller->name;
	return package && !product_named(package) ? package : "the package that asks for it";
}

static void replace_caller(struct clue *clue, struct cause *cause, const struct scene *scene,
                           const struct supply *supply)
{
	const struct build *kept = bringer_in(scene);
	const struct product *caller = caller_of(clue, scene);
	const struct component *component = supply->component;
	const char *own = soname_in(kept, component);
	struct step_list steps = scene_plan(
		scene, clue, (struct goal){ caller, kept, .replaces = caller && caller->leader });
	struct strlist examples = caller || clue_fact(clue, "package") || component->in_toolkit
	                                  ? (struct strlist){ 0 }
	                                  : releases_beside(clue, scene, kept);

	list_add(&cause->evidence, str_fmt("%s brings %s", build_label(kept), own));
	cause->fix =
		str_fmt("Keep %s, and change %s to a release for CUDA %d%s%s", build_label(kept),
	                caller_name(clue, caller), kept->cuda.part[0],
	                component->in_toolkit ? ""
	                                      : str_fmt(" and %s %d", component->name,
	                                                library_name_version(own).part[0]),
	                examples.count ? str_fmt(", such as %s.", strlist_join(examples, " or "))
	                               : str_fmt(". If there is none, add %s: %s.", supply->soname,
	                                         how_to_add(clue, supply)));
	cause_set_steps(cause, steps);
}

void tailor_to_library(struct clue *clue, struct cause *cause, const struct scene *scene)
{
	struct supply supply = supply_of(clue, bringer_in(scene));
	enum truth is_brought = scene_brings(scene, supply.soname);

	if (!supply.cuda.count || clue_fact(clue, "jetson"))
		return;
	if (str_eq(cause->id, "component-missing")) {
		cause->fix = str_fmt("To get it, %s.", how_to_add(clue, &supply));
	} else if (str_eq(cause->id, "soname-major-mismatch")) {
		cause->fix = str_fmt("Install a build of %s for the CUDA and cuDNN that you have. "
		                     "Or add %s: %s.",
		                     str_or(clue_fact(clue, "package"), "the program"),
		                     supply.soname, how_to_add(clue, &supply));
		if (is_brought == NEVER)
			replace_caller(clue, cause, scene, &supply);
	} else if (is_brought == CERTAINLY && supply.wheel) {
		list_add(&cause->evidence, str_fmt("%s brings it", build_label(bringer_in(scene))));
		cause_set_steps(cause, STEPS(step_to_expose_wheels()));
	} else {
		cause->fix = str_fmt(
			"Put its folder on LD_LIBRARY_PATH: a toolkit's lib64%s. If you do not "
			"have it, %s.",
			supply.wheel && !clue_rules_out_pip(clue)
				? str_fmt(", or site-packages/%s", supply.folder)
				: "",
			how_to_add(clue, &supply));
	}
}
