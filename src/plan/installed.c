#include "plan/installed.h"

#include "base/path.h"
#include "base/pool.h"
#include "catalog/gpus.h"
#include "scan/python/contents.h"

struct problem problem_for(const struct target *target, const struct python *python)
{
	struct target *served = NEW(struct target);
	struct problem problem = { .target = served };

	*served = *target;
	served->gpus = (struct gpu_list){ 0 };
	for_each (struct gpu, gpu, target->gpus)
		if (!gpu_is_display_card(gpu->name) || !target_can_spare(target, gpu))
			list_add(&served->gpus, gpu);
	if (python)
		problem.python = version_first(python->version, 2);
	return problem;
}

static const char *plain_version(const struct package *package)
{
	return str_until(package->version, "+");
}

static const struct build *row_of(const struct package *package, const char *processor)
{
	const struct product *product = product_named(package->name);

	for_each (const struct build, build,
	          product ? builds_of(product, processor) : (struct build_list){ 0 })
		if (str_eq(build->project, package_name(package)) && !build->tag &&
		    str_eq(build->version, plain_version(package)))
			return build;
	return NULL;
}

bool package_is_in_table(const struct package *package, const char *processor)
{
	return row_of(package, processor);
}

/* For a build that the table does not have. Of the extras, only that for NVIDIA's wheels counts. */
static struct requirement_list stated_needs(const struct inventory *inventory,
                                            const struct python *python,
                                            const struct package *package)
{
	struct requirement_list needs = { 0 };

	for_each (struct requirement, need, package_requirements(inventory, python, package))
		if (wheel_component(need->name) ||
		    (!need->is_optional && product_named(need->name)))
			list_add(&needs, need);
	return needs;
}

static struct build *installed_build(const struct inventory *inventory, const struct python *python,
                                     const struct package *package, struct version cuda)
{
	const struct build *row = row_of(package, inventory->target->processor);
	const char *tag = str_after(package->version, "+");
	struct build *build = NEW(struct build);

	if (row && !tag && cuda.count && !version_differs(row->cuda, cuda, 1))
		*build = *row;
	else
		*build = (struct build){ product_named(package->name),
			                 NULL,
			                 package_name(package),
			                 plain_version(package),
			                 tag,
			                 cuda,
			                 .needs = stated_needs(inventory, python, package) };
	build->installed = package;
	return build;
}

static bool has_some_wheel(const struct python *python, const struct build *build)
{
	for_each (struct requirement, want, build_wants(build))
		if (wheel_component(want->name) && package_named(python->packages, want->name))
			return true;
	return false;
}

static bool is_wheel(const struct inventory *inventory, const struct package *package)
{
	return product_named(package->name) &&
	       !str_eq(package_installer(inventory->machine, package), "conda");
}

struct build *build_of_framework(const struct inventory *inventory, const struct python *python,
                                 const struct framework *framework)
{
	struct build *build =
		installed_build(inventory, python, framework->package, framework->cuda);

	if (!build->release) {
		build->cudnn = version_first(framework->cudnn, 1);
		build_complete(build);
	}
	return build;
}

static void add_framework(struct problem *problem, const struct inventory *inventory,
                          const struct python *python, const struct framework *framework,
                          bool is_asked_for)
{
	struct build *build = build_of_framework(inventory, python, framework);
	struct wish *wish = problem_wish(problem, build->product);

	wish->present = build;
	if (build->product->libraries.count && !is_asked_for && !has_some_wheel(python, build))
		wish->present = build_without_wheels(build);
}

/* One that is compiled against a framework, and says no more, needs the release that is there. */
static void limit_by_extension(struct problem *problem, const struct extension *extension)
{
	const struct package *leader = extension->leader->package;
	const char *series = version_text(version_first(version_parse(leader->version), 2));

	if (extension->links && series && product_named(leader->name))
		problem_limit(problem, leader->name, str_fmt("==%s.*", series),
		              str_fmt("%s, which is compiled against %s %s",
		                      package_label(extension->package), extension->leader->name,
		                      series));
}

/* A pin that is broken already is no reason to move. */
static void limit_by_pins(struct problem *problem, const struct inventory *inventory,
                          const struct python *python, const struct package *package)
{
	for_each (struct requirement, need, package_requirements(inventory, python, package)) {
		const struct product *product = product_named(need->name);
		const struct package *present =
			product ? package_named(python->packages, need->name) : NULL;

		if (present && !need->is_optional && *need->spec &&
		    problem_wish_for(problem, product) &&
		    requirement_allows(need, present->version))
			problem_limit(problem, need->name, need->spec,
			              str_fmt("the pin of %s (%s)", package_label(package),
			                      requirement_text(need)));
	}
}

static bool is_pinned_by_another(const struct inventory *inventory, const struct python *python,
                                 const struct extension *extension)
{
	const char *name = extension->package->name;

	for_each (struct package, user, packages_needing(inventory, python, name)) {
		struct requirement_list needs = package_requirements(inventory, python, user);

		if (spec_pin(requirements_spec(needs, name)) &&
		    spec_pin(requirements_spec(needs, extension->leader->package->name)))
			return true;
	}
	return false;
}

/* Such a package has a library for each release, with names like lib_torch29.so or
 * lib_torch_2.9.0.so. */
static bool serves_many_releases(const struct extension *extension)
{
	const char *name = extension->leader->package->name;
	size_t count = 0;

	for_each (const char, path, extension->files)
		count += str_matches(path_name(path),
		                     str_fmt("*%s[0-9][0-9]*|*%s_[0-9].[0-9]*", name, name));
	return count > 1;
}

/* Not one that the framework itself asks for, or where some pin says which release it needs. */
static bool is_tied_to_leader(const struct inventory *inventory, const struct python *python,
                              const struct extension *extension)
{
	const struct package *leader = extension->leader->package;

	return extension->leader->cuda.count && !product_named(extension->package->name) &&
	       !requirement_on(package_requirements(inventory, python, leader),
	                       extension->package->name) &&
	       !str_starts(requirements_spec(
				   package_requirements(inventory, python, extension->package),
				   leader->name),
	                   "==") &&
	       !serves_many_releases(extension) &&
	       !is_pinned_by_another(inventory, python, extension);
}

void problem_add_extensions(struct problem *problem, const struct inventory *inventory,
                            const struct python *python)
{
	for_each (struct extension, extension, python_contents(inventory, python)->extensions)
		if (extension->is_consumer && extension->leader &&
		    is_tied_to_leader(inventory, python, extension))
			limit_by_extension(problem, extension);
}

static void add_limits(struct problem *problem, const struct inventory *inventory,
                       const struct python *python)
{
	problem_add_extensions(problem, inventory, python);
	for_each (struct package, package, python->packages)
		if (!product_named(package->name) && !str_starts(package->name, "nvidia_"))
			limit_by_pins(problem, inventory, python, package);
}

void problem_add_installed(struct problem *problem, const struct inventory *inventory,
                           const struct python *python, struct product_list also)
{
	for_each (struct framework, framework, python->frameworks) {
		bool is_asked_for = has_product(also, product_named(framework->package->name));

		if (is_wheel(inventory, framework->package) &&
		    (framework->cuda.count || is_asked_for))
			add_framework(problem, inventory, python, framework, is_asked_for);
	}
	for_each (struct extension, extension, python_contents(inventory, python)->extensions) {
		const struct package *package = extension->package;
		const struct product *product = product_named(package->name);

		if (is_wheel(inventory, package) && product->leader &&
		    problem_wish_for(problem, product_leader(product)))
			problem_wish(problem, product)->present =
				installed_build(inventory, python, package, extension->cuda);
	}
	add_limits(problem, inventory, python);
}
