/* cudacfg advise: what to install for the target. */
#include "cli/report.h"

#include "cli/inquiry.h"
#include "cli/subject.h"
#include "plan/collision.h"
#include "plan/installed.h"
#include "plan/reasons.h"
#include "remedy/advice.h"
#include "remedy/conda_steps.h"
#include "remedy/package_names.h"
#include "remedy/replan.h"
#include "remedy/script.h"

static void add_entry(struct problem *problem, const struct requirement *entry)
{
	const struct product *product = product_named(entry->name);

	if (*entry->spec)
		problem_limit(problem, entry->name, entry->spec, requirement_text(entry));
	if (!product)
		return;

	struct wish *wish = problem_wish(problem, product);

	wish->tag = str_or(entry->tag, wish->tag);
	wish->is_named = true;
	for_each (const char, word, STRLIST(entry->name, strlist_first(entry->extras)))
		if (version_parse(str_after(word, "cuda")).count)
			wish->cuda = version_first(version_parse(str_after(word, "cuda")), 1);
}

/* What is installed and was not asked about chooses first, so that it stays if it can. */
static struct wish_list in_order(const struct problem *problem)
{
	struct wish_list ordered = { 0 };

	for (int round = 0; round < 2; round++) {
		for_each (const struct product, product, products()) {
			struct wish *wish = problem_wish_for(problem, product);

			if (wish &&
			    (wish->present && !wish->is_named && !product->leader) == (round == 0))
				list_add(&ordered, wish);
		}
	}
	return ordered;
}

struct problem question_problem(const struct question *question, bool with_installed)
{
	struct problem problem = problem_for(question->inventory->target, NULL);

	problem.python = question->python_version;
	problem.cuda = question->cuda;
	/* A project would have to declare another index first. */
	problem.pypi_only = question->pypi_only ||
	                    (question->python &&
	                     project_of(question->inventory->machine, question->python->prefix));
	if (with_installed)
		problem_add_installed(&problem, question->inventory, question->python,
		                      named_products(question));
	for_each (struct wish, wish, problem.wishes)
		wish->is_doubted = wish->present && wish->present->release;
	for_each (struct requirement, entry, question->entries)
		add_entry(&problem, entry);
	for_each (const char, cuda, wheel_majors())
		if (question->cudnn)
			problem_limit(&problem, str_fmt("nvidia_cudnn_cu%s", cuda),
			              spec_for_pip(question->cudnn),
			              str_fmt("cuDNN %s", question->cudnn));
	problem.wishes = in_order(&problem);
	return problem;
}

/* A conda environment whose frameworks are wheels goes on with wheels. */
static const struct installer *conda_for(const struct question *question)
{
	struct machine *machine = question->inventory->machine;
	const struct python *python = question->python;

	if (!python || installer_of_python(machine, python, NULL)->kind != INSTALLER_CONDA)
		return NULL;
	for_each (struct framework, framework, python->frameworks)
		if (!is_installed_by_conda(machine, framework->package))
			return NULL;
	for_each (const struct product, product, named_products(question))
		if (!product->conda)
			return NULL;
	return question->pypi_only ? NULL : installer_of_python(machine, python, NULL);
}

static struct answer products_from_conda(const struct question *question,
                                         const struct installer *installer)
{
	struct problem problem = question_problem(question, false);
	struct step *step;

	for_each (struct framework, framework, question->python->frameworks)
		if (framework->cuda.count && product_named(framework->package->name))
			problem_wish(&problem, product_named(framework->package->name));
	if ((step = conda_plan_step(question->inventory, installer, &problem)))
		return (struct answer){ STEPS(step), .reasons = conda_plan_reasons(&problem) };
	return (struct answer){
		.reasons = STRLIST(stack_collision(
			problem.target,
			(struct stack_wish){ .cuda = str_or(problem.cuda, CONDA_CUDAS) }))
	};
}

static struct answer answer_for_products(const struct question *question)
{
	if (conda_for(question))
		return products_from_conda(question, conda_for(question));

	struct problem problem = question_problem(question, question->python);
	struct build_list builds = plan_solve(&problem);

	if (!builds.count)
		return (struct answer){ .reasons = plan_collision(&problem) };

	struct answer answer = { plan_steps(question->inventory, question->python, &problem,
		                            builds),
		                 .reasons = plan_reasons(&problem, builds) };

	for_each (const struct build, build, builds)
		if (!question->python &&
		    version_matches(version_parse(build->version), build->product->blind))
			list_add(&answer.reasons,
			         str_fmt("%s does not look in NVIDIA's wheels by itself; after the "
			                 "install, cudacfg fix prints the LD_LIBRARY_PATH for it.",
			                 build->product->name));
	if (question->wants_toolkit && !question->cuda && !question->cudnn)
		list_add(&answer.reasons,
		         "These bring CUDA's libraries and cuDNN. For nvcc, ask for cuda alone.");
	return answer;
}

static struct answer answer_for_stack(const struct question *question, struct stack_wish wish)
{
	const struct target *target = question->inventory->target;
	struct version cuda = cuda_for_target(target, wish);

	if (!cuda.count)
		return (struct answer){ .reasons = STRLIST(stack_collision(target, wish)) };

	struct answer answer = { advice_stack(question->inventory, wish),
		                 .reasons = stack_reasons(target, wish) };
	const struct installer *installer = answer.steps.items[0]->installer;

	if (installer && installer->python && !cuda_build_packages(cuda).wheels_have_nvcc)
		list_add(&answer.reasons, str_fmt("The wheels of CUDA %d have no nvcc; cudacfg "
		                                  "advise nvcc says how to get it.",
		                                  cuda.part[0]));
	return answer;
}

static bool answer_for_theano(const struct question *question, struct answer *answer,
                              struct error *error)
{
	const struct target *target = question->inventory->target;
	const struct theano *theano = question->theano ? theano_named(question->theano, NULL, error)
	                                               : theano_assumed(false);

	if (!theano)
		return false;

	struct stack_wish wish = { .cuda = question->cuda, .cudnn = theano->facts->cudnn };

	if (cuda_for_target(target, wish).count && !question->entries.count)
		answer->steps = theano_install_advice(question->inventory->machine, theano,
		                                      cuda_for_target(target, wish));
	answer->reasons = STRLIST(
		str_fmt("%s compiles against cuDNN %s only.", theano->label, theano->facts->cudnn),
		question->entries.count ? "No other framework here shares that cuDNN; two "
					  "environments would resolve that."
		: answer->steps.count
			? "This is based on its source and on NVIDIA's documentation. After the "
			  "install, run `cudacfg write ~/.theanorc`."
			: stack_collision(target, wish));
	return true;
}

static const char *about_target(const struct target *target)
{
	if (!target_oldest_sm(target) && !target->driver)
		return "No GPU was checked; pass --gpu and --driver.";
	if (!target_oldest_sm(target))
		return "No GPU was checked; pass --gpu.";
	return target->driver ? NULL : "No driver was checked; pass --driver.";
}

static void print_answer(const struct options *options, struct answer answer)
{
	const struct step *install = NULL;
	struct step_list installing = { 0 };

	for_each (struct step, step, answer.steps) {
		install = step->kind == STEP_INSTALL ? step : install;
		if (step_changes_packages(step))
			list_add(&installing, step);
	}
	if (options->json.count) {
		struct script script = script_of(answer.steps);

		strlist_add_all(&answer.reasons, script.remarks);
		for_each (const char, command, script.commands)
			if (!strlist_has(script_of(installing).commands, command))
				list_add(&answer.reasons, str_fmt("Afterwards: %s", command));
		print_json(json_pack(
			"{so so so so so so}", "packages",
			json_texts(install ? install->packages : (struct strlist){ 0 }), "index",
			json_text(install ? install->index : NULL), "command",
			json_text(install ? strlist_join(script_of(installing).commands, " && ")
		                          : NULL),
			"reasons", json_texts(answer.reasons), "steps", json_steps(answer.steps),
			"table", json_text(releases_date())));
		return;
	}
	print_script(stdout, 0, script_of(answer.steps));
	for (size_t i = 0; i < answer.reasons.count; i++) {
		const char *reason = answer.reasons.items[i];

		if (answer.steps.count)
			say_comment(stdout, 0, reason);
		else if (i)
			say_indented(stderr, 4, reason);
		else
			say_labelled(stderr, answer.is_unsure ? LABEL_UNSURE : LABEL_FAILED,
			             reason);
	}
}

static bool find_answer(const struct context *context, const struct question *question,
                        struct answer *answer, struct error *error)
{
	struct stack_wish wish = { question->cuda, question->cudnn,
		                   .needs_nvcc = question->wants_nvcc || !question->python,
		                   .no_cudnn = question->no_cudnn };

	if (context->inventory->target->lacks_driver)
		answer->reasons =
			STRLIST("Nothing uses a GPU without a driver; NVIDIA's driver on the "
		                "target would resolve that.");
	else if (question->wants_theano)
		return answer_for_theano(question, answer, error);
	else if (question->needs_resolver)
		return answer_by_search(context, question, answer, error);
	else
		*answer = named_products(question).count ? answer_for_products(question)
		                                         : answer_for_stack(question, wish);
	return true;
}

int advise_command(const struct options *options)
{
	struct question question;
	struct answer answer = { 0 };
	struct context context;
	struct error error;

	if (!context_open(&context, options, &error) || !scan_for_list(&context, &error) ||
	    !read_question(&context, &question, &error) ||
	    !find_answer(&context, &question, &answer, &error))
		return report_error(&error);
	if (answer.steps.count) {
		if (!answer.names_python)
			strlist_add_all(&answer.reasons, question.remarks);
		strlist_add(&answer.reasons, about_target(context.inventory->target));
	}
	print_answer(options, answer);
	return answer.is_unsure ? STATUS_SKIPPED : answer.steps.count ? STATUS_OK : STATUS_FAILED;
}
