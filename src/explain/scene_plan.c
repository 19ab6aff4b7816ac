/*
 * The part of scene.h that asks the planner. A plan holds every product that the log shows, so that
 * it cannot cure one by breaking another. Only names from the tables go into a command.
 */
#include "explain/scene.h"

#include "base/pool.h"
#include "plan/installed.h"
#include "remedy/replan.h"

/* The project whose tool would undo a mere install; or NULL. */
static const struct project *project_in(const struct clue *clue)
{
	const char *name = clue_fact(clue, "project");

	return name ? MAKE(struct project, str_eq(name, "uv") ? PROJECT_UV : PROJECT_POETRY, name,
	                   "pyproject.toml", .text = "")
	            : NULL;
}

struct step *scene_step(const struct clue *clue, enum step_kind kind, struct strlist packages)
{
	struct installer *installer = COPY(installer_of_any_python());

	if (clue_meets(clue, "installer=uv"))
		*installer = (struct installer){ INSTALLER_UV, "uv", .python = installer->python };
	installer->project = project_in(clue);
	return step_for_packages(kind, installer, packages);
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

	problem.pypi_only = project_in(clue);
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

/* Those of the traceback, and those that the log lists or mentions. */
static struct strlist names_in_log(const struct clue *clue)
{
	struct strlist names = { 0 };

	strlist_add_all(&names, clue->packages);
	strlist_add_all_new(&names, clue->scene->fact_names);
	return names;
}

static const char *remark_on_new_torch(const struct clue *clue)
{
	struct strlist rebuilt = { 0 };

	for_each (const char, name, names_in_log(clue)) {
		const struct source_package *source = source_package_named(name);

		if (source && source->needs && !source->compiles_later && !product_named(name))
			list_add(&rebuilt, str_replace(name, "_", "-"));
	}
	return rebuilt.count
	               ? str_fmt("then build %s again", strlist_enumerate(rebuilt))
	               : "`cudacfg fix` on that machine also moves the packages that depend on it";
}

/*
 * For a package that pins PyTorch and has no rows, only an installer can find the release. Given
 * the plan's pins, it would go back to one that is years old. NULL if the log has no such package.
 */
static struct step *step_for_pinning_package(const struct clue *clue, const struct build *torch)
{
	const struct driver *driver = clue_target(clue)->driver;

	for_each (const char, name, names_in_log(clue))
		if (strlist_has(packages_pinning_torch(), name))
			return step_manual(
				shell_join(STRLIST(
					"cudacfg", "advise", name, clue_sm(clue) ? "--arch" : NULL,
					clue_sm(clue) ? str_fmt("sm_%d", clue_sm(clue)) : NULL,
					driver ? "--driver" : NULL,
					driver ? driver->version : NULL)),
				str_fmt("%s pins its own PyTorch, so install its release for one "
			                "that fits, "
			                "such as %s with CUDA %s; this names it",
			                name, build_label(torch), version_label(torch->cuda)));
	return NULL;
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
		if (wish->product->index && !wish->product->leader) {
			if (step_for_pinning_package(clue, builds.items[i]))
				return STEPS(step_for_pinning_package(clue, builds.items[i]));
			install->remark = remark_on_new_torch(clue);
		}
		is_blind |= version_matches(version_parse(builds.items[i]->version),
		                            wish->product->blind);
	}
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

static struct step_list plan_with(const struct scene *scene, const struct clue *clue,
                                  struct goal goal, struct version python)
{
	for (int with_unseen = 1; with_unseen >= 0; with_unseen--) {
		struct problem problem = problem_of(scene, clue, goal, with_unseen);

		problem.python = python;

		struct build_list builds = solve(&problem, goal);

		if (builds.count)
			return steps_of(scene, clue, &problem, builds, goal);
	}
	return (struct step_list){ 0 };
}

struct step_list scene_plan(const struct scene *scene, const struct clue *clue, struct goal goal)
{
	struct version python = version_first(version_parse(clue_fact(clue, "python")), 2);

	/* The table has PyPI's wheels for Linux, which none of these can use. */
	if (!goal.culprit ||
	    !clue_meets(clue, "jetson!=* windows!=* conda_torch!=* installer!=pixi") ||
	    clue_rules_out_pip(clue) || risks_torch(scene, clue, goal))
		return (struct step_list){ 0 };

	struct step_list steps = plan_with(scene, clue, goal, python);

	if (steps.count || !python.count || goal.kept)
		return steps;
	steps = plan_with(scene, clue, goal, (struct version){ 0 });
	for_each (struct step, step, steps)
		if (step->kind == STEP_INSTALL)
			return STEPS(step_advise("no release that fits has a wheel for Python %s; "
			                         "with another Python, install %s",
			                         version_text(python),
			                         strlist_join(step->packages, " ")));
	return (struct step_list){ 0 };
}
