/*
 * The part of scene.h that asks the planner. A plan holds every product that the log shows, so that
 * it cannot cure one by breaking another. Only names from the tables go into a command.
 */
#include "explain/scene.h"

#include "base/pool.h"
#include "plan/installed.h"
#include "remedy/replan.h"

struct step *scene_step(const struct clue *clue, enum step_kind kind, struct strlist packages)
{
	return step_for_packages(
		kind,
		clue_meets(clue, "installer=uv")
			? MAKE(struct installer, INSTALLER_UV, "uv", .python = "python3")
			: installer_of_any_python(),
		packages);
}

struct step *step_to_expose_wheels(void)
{
	return step_manual(
		"export LD_LIBRARY_PATH=\"$(python3 -c 'import glob, site; print(\":\".join("
		"glob.glob(site.getsitepackages()[0] + \"/nvidia/*/lib\")))')"
		"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"",
		NULL);
}

/* Its row; or else only its version, for a plan to keep close to; or NULL. */
static const struct build *present_build(const struct scene *scene, const struct product *product)
{
	for_each (struct listed, listed, scene->products)
		if (listed->product == product && listed->version && !scene_build(scene, product))
			return MAKE(struct build, product, .version = listed->version);
	return scene_build(scene, product);
}

/* A new leader breaks the companions that stay behind, and a log seldom lists them. */
static bool belongs_in_plan(const struct scene *scene, const struct clue *clue, struct goal goal,
                            const struct product *product, bool with_unseen)
{
	if (product == goal.culprit || scene_build(scene, product))
		return true;
	if (product_leader(product) != goal.culprit)
		return false;
	return clue_fact(clue, product_key(product)) || (with_unseen && product->index);
}

static struct problem problem_of(const struct scene *scene, const struct clue *clue,
                                 struct goal goal, bool with_unseen)
{
	struct problem problem = problem_for(clue_target(clue), NULL);

	problem.python = version_first(version_parse(clue_fact(clue, "python")), 2);
	for_each (const struct product, product, products())
		if (belongs_in_plan(scene, clue, goal, product, with_unseen))
			problem_wish(&problem, product)->present = present_build(scene, product);
	problem_wish(&problem, goal.culprit)->must_be_native = true;
	if (goal.near)
		problem_wish(&problem, goal.culprit)->present = goal.near;
	if (goal.kept) {
		problem_limit(&problem, product_key(goal.kept->product),
		              str_fmt("==%s", goal.kept->version), NULL);
		problem_wish(&problem, goal.kept->product)->tag =
			goal.kept->product->index ? cuda_tag(goal.kept->cuda) : NULL;
	}
	return problem;
}

/*
 * The CUDAs to try, in order. Every driver in use runs CUDA 12, and of its builds those from 12.8
 * on have code for the most GPUs.
 */
static struct strlist cudas_to_try(const struct problem *problem, struct goal goal)
{
	const struct build *present = problem_wish_for(problem, goal.culprit)->present;

	for_each (struct wish, wish, problem->wishes)
		if (wish->present && wish->present->cuda.part[0] > 12 && !problem->target->driver)
			return STRLIST("");
	if (problem->target->driver || goal.kept)
		return STRLIST("");
	return STRLIST(problem->target->gpus.count || present ? NULL : ">=12.8,<13", "<13", "");
}

static struct build_list solve(struct problem *problem, struct goal goal)
{
	struct build_list builds = { 0 };

	for_each (const char, cuda, cudas_to_try(problem, goal)) {
		problem->cuda = *cuda ? cuda : NULL;
		if ((builds = plan_solve(problem)).count)
			break;
	}
	return builds;
}

static bool is_present(const struct wish *wish, const struct build *build)
{
	return wish->present && wish->present->project &&
	       str_eq(build_requirement(wish->present), build_requirement(build));
}

/* To an installer, any build of a version meets the requirement for it, so the old one has to go.
 */
static struct strlist leaving(const struct scene *scene, const struct problem *problem,
                              struct build_list builds, struct goal goal)
{
	struct strlist names = { 0 };

	for (size_t i = 0; i < builds.count; i++) {
		const struct build *build = builds.items[i];
		const struct build *present = problem->wishes.items[i]->present;
		const struct product *product = build->product;
		bool is_replaced = goal.replaces && (product == goal.culprit ||
		                                     product_leader(product) == goal.culprit);

		if (is_replaced ||
		    (present && !build->tag && str_eq(present->version, build->version) &&
		     !is_present(problem->wishes.items[i], build)))
			strlist_add_all_new(
				&names, STRLIST(product->is_often_for_cpu ? product->for_cpu : NULL,
			                        build->project));
		for_each (struct requirement, entry, scene->releases)
			if (product_named(entry->name) == product &&
			    !is_present(problem->wishes.items[i], build) &&
			    !str_eq(entry->name, package_name_tidy(build->project)) &&
			    !str_matches(entry->name, str_or(product->common, "")))
				strlist_add_new(&names, str_replace(entry->name, "_", "-"));
	}
	return names;
}

/* The installer has to see the packages that pin the old PyTorch, and cannot rebuild the others. */
static void bring_along(struct step *install, const struct clue *clue)
{
	struct strlist names = { 0 };
	struct strlist rebuilt = { 0 };

	strlist_add_all(&names, clue->packages);
	strlist_add_all_new(&names, clue->scene->fact_names);
	for_each (const char, name, names) {
		const struct source_package *source = source_package_named(name);

		if (strlist_has(packages_pinning_torch(), name))
			list_add(&install->packages, str_replace(name, "_", "-"));
		else if (source && source->needs && !source->compiles_later && !product_named(name))
			list_add(&rebuilt, str_replace(name, "_", "-"));
	}
	install->remark = rebuilt.count
	                          ? str_fmt("then build %s again", strlist_enumerate(rebuilt))
	                          : "`cudacfg fix` on that machine also moves the packages that "
	                            "depend on it";
}

static struct step_list steps_of(const struct scene *scene, const struct clue *clue,
                                 const struct problem *problem, struct build_list builds,
                                 struct goal goal)
{
	struct step *install = plan_steps(NULL, NULL, problem, builds).items[0];
	struct strlist names = leaving(scene, problem, builds, goal);
	struct step *uninstall = scene_step(clue, STEP_UNINSTALL, names);
	bool changes = goal.replaces;
	bool is_blind = false;

	install->installer = uninstall->installer;
	for (size_t i = 0; i < builds.count; i++) {
		const struct wish *wish = problem->wishes.items[i];

		if (is_present(wish, builds.items[i]))
			continue;
		changes |= wish->present || wish->product == goal.culprit;
		if (wish->product->index && !wish->product->leader)
			bring_along(install, clue);
		is_blind |= version_matches(version_parse(builds.items[i]->version),
		                            wish->product->blind);
	}
	install->needs_pypi_too |= install->packages.count > builds.count;
	return changes ? STEPS(names.count ? uninstall : NULL, install,
	                       is_blind ? step_to_expose_wheels() : NULL)
	               : (struct step_list){ 0 };
}

/* Another product's wheels could break a PyTorch whose own are not known. */
static bool risks_torch(const struct scene *scene, const struct clue *clue, struct goal goal)
{
	const struct product *torch = product_named("torch");

	return goal.culprit != torch && product_leader(goal.culprit) != torch &&
	       !scene_build(scene, torch) &&
	       (clue_fact(clue, "torch") || strlist_has(clue->packages, "torch"));
}

struct step_list scene_plan(const struct scene *scene, const struct clue *clue, struct goal goal)
{
	/* PyPI has no builds for a Jetson. */
	if (!goal.culprit || clue_fact(clue, "jetson") || clue_rules_out_pip(clue) ||
	    risks_torch(scene, clue, goal))
		return (struct step_list){ 0 };
	for (int with_unseen = 1; with_unseen >= 0; with_unseen--) {
		struct problem problem = problem_of(scene, clue, goal, with_unseen);
		struct build_list builds = solve(&problem, goal);

		if (builds.count)
			return steps_of(scene, clue, &problem, builds, goal);
	}
	return (struct step_list){ 0 };
}
