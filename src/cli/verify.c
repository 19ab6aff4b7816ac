#include "cli/report.h"

#include "base/path.h"
#include "cli/stages.h"
#include "cli/subject.h"
#include "theano/choice.h"
#include "theano/rc_plan.h"

static void show_stage(const struct stage *stage)
{
	print_stage(stdout, stage);
}

static void print_details(const struct proof *proof)
{
	fputc('\n', stdout);
	for (int i = STAGE_COMPILE; i <= STAGE_LOAD; i++)
		for_each (const char, command, proof->stages[i].commands)
			say(stdout, "$ %s\n", command);
	for_each (const char, path, proof->loaded)
		say(stdout, "mapped %s\n", path);
}

static json_t *json_stage(const struct stage *stage)
{
	return json_pack("{ss ss so so so}", "name", stage->name, "status",
	                 stage_status_name(stage->status), "detail", json_text(stage->detail),
	                 "commands", json_texts(stage->commands), "output",
	                 json_texts(stage->output));
}

static json_t *json_device(const struct device_result *device)
{
	return json_pack("{si so ss so so so}", "index", device->index, "name",
	                 json_text(device->name), "status", stage_status_name(device->status),
	                 "detail", json_text(device->detail), "largest_error",
	                 device->is_measured ? json_real(device->largest_error) : json_null(),
	                 "milliseconds",
	                 device->is_measured ? json_real(device->milliseconds) : json_null());
}

static json_t *json_proof(const struct proof *proof)
{
	json_t *stages = json_array();
	json_t *parts = json_array();
	json_t *devices = json_array();

	for (int i = 0; i < STAGE_COUNT; i++)
		json_array_append_new(stages, json_stage(&proof->stages[i]));
	for_each (struct stage, part, proof->parts)
		json_array_append_new(parts, json_stage(part));
	for_each (struct device_result, device, proof->devices)
		json_array_append_new(devices, json_device(device));
	return json_pack("{so so so so so so}", "subject", json_text(proof->label), "stages",
	                 stages, "parts", parts, "loaded", json_texts(proof->loaded), "devices",
	                 devices, "findings", json_findings(proof->findings));
}

/* The top level is the first failed proof's, or else the first's; `proofs` has them all. */
static void print_as_json(struct proof_list proofs)
{
	const struct proof *shown = NULL;
	json_t *all = json_array();

	for_each (struct proof, proof, proofs) {
		json_array_append_new(all, json_proof(proof));
		if (!shown || (proof_failed_stage(proof) && !proof_failed_stage(shown)))
			shown = proof;
	}

	json_t *document = shown ? json_proof(shown) : json_object();

	json_object_set_new(document, "proofs", all);
	print_json(document);
}

static const struct stage *stage_to_show(const struct proof *proof)
{
	return proof_failed_stage(proof) ? proof_failed_stage(proof)
	                                 : proof_stage_with(proof, STAGE_INCONCLUSIVE);
}

static void print_table(struct proof_list proofs)
{
	struct table table = { 0 };

	table_add(&table, STRLIST("COMPILE", "LINK", "LOAD", "RUN", "STACK"));
	for_each (struct proof, proof, proofs) {
		struct strlist cells = { 0 };

		for (int i = 0; i < STAGE_COUNT; i++)
			list_add(&cells, stage_status_name(proof->stages[i].status));
		list_add(&cells, proof->label);
		table_add(&table, cells);
	}
	table_print(stdout, table, (struct strlist){ 0 });
	for_each (struct proof, proof, proofs) {
		if (!stage_to_show(proof))
			continue;
		say(stdout, "\n%s:\n", proof->label);
		show_stage(stage_to_show(proof));
		screen_print(stdout, (struct screen){ .findings = proof->findings });
	}
}

static bool read_proof_options(const struct options *options, struct proof_options *chosen,
                               struct error *error)
{
	*chosen = (struct proof_options){
		.no_gpu = options->no_gpu.count,
		.device = str_to_int(last(options->device)),
		.keep = last(options->keep),
		.seconds = options->timeout.count ? str_to_int(last(options->timeout))
		                                  : DEFAULT_SECONDS,
		.on_stage = options->json.count || options->all.count ? NULL : show_stage
	};
	if (options->device.count && chosen->device < 0)
		return fail(error, "--device takes a GPU's number, not '%s'",
		            last(options->device));
	if (chosen->seconds <= 0)
		return fail(error, "--timeout takes a number of seconds, not '%s'",
		            last(options->timeout));
	if (!!options->pkg_config.count + !!options->theanorc.count + !!options->all.count > 1)
		return fail(error,
		            "--pkg-config, --theanorc and --all each say what to prove; give one");
	return true;
}

static bool add_plan(struct plan_list *plans, struct plan *plan)
{
	if (plan)
		list_add(plans, plan);
	return plan;
}

static bool add_stack(struct plan_list *plans, const struct context *context,
                      const struct stack *stack, struct finding_list suspicions,
                      struct error *error)
{
	struct plan *plan = plan_for_stack(stack, error);

	if (plan) {
		plan->suspicions = suspicions;
		plan_hide_other_gpus(plan, context->inventory, stack);
	}
	return add_plan(plans, plan);
}

/* Succeeds with no plans when there is no stack. */
static bool make_plans(const struct context *context, struct plan_list *plans, struct error *error)
{
	const struct options *options = context->options;
	const struct inventory *inventory = context->inventory;

	if (options->pkg_config.count)
		return add_plan(plans,
		                plan_for_pkg_config(inventory, last(options->pkg_config), error));
	if (options->theanorc.count)
		return add_plan(plans,
		                plan_for_theanorc(
					inventory,
					theano_find(inventory, context->theano,
		                                    str_ends(last(options->theanorc), "aesararc")),
					fs_absolute(context->machine, last(options->theanorc)),
					error));
	if (context->request.no_cudnn)
		return fail(error, "verify runs a convolution with cuDNN, so it cannot prove a "
		                   "stack without one; to override the settings, pass --cudnn '*'");

	struct finding_list suspicions = { 0 };
	const struct stack *best = stack_to_prove(inventory, &context->request, &suspicions);

	if (!best || !options->all.count)
		return !best || add_stack(plans, context, best, suspicions, error);
	for_each (struct stack, stack,
	          select_all(suspicions.count ? best->inventory : inventory, &context->request))
		if (!add_stack(plans, context, stack, suspicions, error))
			return false;
	return true;
}

static int report_nothing_to_prove(const struct context *context)
{
	struct selection selection = select_stack(context->inventory, &context->request);
	struct proof proof = proof_not_run(NULL, "no CUDA and cuDNN could be selected");

	if (!context->options->json.count)
		return report_no_stack(context, selection);
	proof.findings = diagnose_selection(context->inventory, &context->request, selection);
	print_as_json((struct proof_list){ (struct proof *[]){ &proof, NULL }, 1 });
	return STATUS_FAILED;
}

static struct proof *prove_and_show(const struct options *options, const struct plan *plan,
                                    struct proof_options chosen, struct error *error)
{
	if (chosen.on_stage)
		say_wrapped(stdout, 0, 2, str_fmt("Testing %s", plan->label));

	struct proof *proof = prove(plan, &chosen, error);

	if (!proof || !chosen.on_stage)
		return proof;
	if (options->verbose.count)
		print_details(proof);
	if (chosen.keep)
		say(stdout, "The reproducer is %s\n", path_join(chosen.keep, "build.sh"));
	return proof;
}

static int status_of(struct proof_list proofs)
{
	bool is_in_doubt = false;
	bool any_passed = false;

	for_each (struct proof, proof, proofs) {
		if (proof_failed_stage(proof))
			return STATUS_FAILED;
		is_in_doubt |= proof->is_unproved || proof_stage_with(proof, STAGE_INCONCLUSIVE);
		any_passed |= proof_stage_with(proof, STAGE_PASSED) != NULL;
	}
	return is_in_doubt || !any_passed ? STATUS_SKIPPED : STATUS_OK;
}

static const char *failure_text(const struct proof *proof)
{
	const struct stage *stage = proof_failed_stage(proof);

	return proof->is_of_imports
	               ? str_fmt("%s cannot be imported", stage->name)
	               : str_fmt("%s did not pass the %s test", proof->label, stage->name);
}

static struct statement_list verdict_on(struct proof_list proofs, bool no_gpu)
{
	const char *doubt =
		no_gpu ? "no test could be run" : "nothing failed, but nothing ran on a GPU";

	for_each (struct proof, proof, proofs) {
		if (proof_failed_stage(proof))
			return statements_of(LABEL_FAILED, failure_text(proof));
		if (proof_stage_with(proof, STAGE_INCONCLUSIVE))
			doubt = "nothing failed, but a test was inconclusive";
	}
	if (status_of(proofs) == STATUS_SKIPPED)
		return statements_of(LABEL_UNSURE, doubt);
	return statements_of(LABEL_OK,
	                     no_gpu ? "the tests that need no GPU passed" : "the tests passed");
}

/* The frameworks' proofs and the imports share one fix. */
static void print_outcome(const struct options *options, struct proof_list proofs,
                          const struct repair *repair)
{
	struct finding_list findings = { 0 };

	for_each (struct proof, proof, proofs)
		findings_add_all(&findings, proof->findings);
	if (options->json.count) {
		print_as_json(proofs);
	} else if (options->all.count) {
		print_table(proofs);
	} else {
		fputc('\n', stdout);
		screen_print(stdout,
		             (struct screen){ verdict_on(proofs, options->no_gpu.count), findings,
		                              .has_short_notes = true,
		                              .fix_remarks = repair ? repair->remarks
		                                                    : (struct strlist){ 0 } });
	}
}

static bool prove_each(const struct options *options, struct plan_list plans,
                       struct proof_options chosen, struct proof_list *proofs, struct error *error)
{
	for_each (struct plan, plan, plans) {
		if (options->keep.count && plans.count > 1)
			chosen.keep = str_fmt("%s/%zu", last(options->keep), proofs->count + 1);

		struct proof *proof = prove_and_show(options, plan, chosen, error);

		if (!proof)
			return false;
		list_add(proofs, proof);
	}
	return true;
}

/* The diagnosis of the environment if that is what to prove, and otherwise NULL. */
static struct diagnosis *named_environment(const struct context *context)
{
	const struct options *options = context->options;

	return options->python.count && !options_first_given(options, "all|pkg-config|theanorc")
	               ? context_survey(context, false, NULL)
	               : NULL;
}

/* An environment without a framework may be there for its toolkit, or for other GPU packages. */
static bool choose_plans(const struct context *context, const struct diagnosis *environment,
                         bool has_imports, struct plan_list *plans, struct error *error)
{
	if (environment)
		*plans = plans_for_frameworks(environment);
	if (plans->count || (has_imports && !environment->judges_build))
		return true;
	if (environment)
		remark("no framework in %s uses CUDA, so the selected stack is tested instead",
		       context->inventory->python->prefix);
	return make_plans(context, plans, error);
}

/* A framework whose own proof has gone well needs no second import. */
static struct import_trial_list untried(struct import_trial_list trials, struct plan_list plans,
                                        struct proof_list proofs)
{
	struct import_trial_list left = { 0 };

	for_each (struct import_trial, trial, trials) {
		bool is_tried = false;

		for (size_t i = 0; i < plans.count; i++)
			is_tried |= plans.items[i]->consumer &&
			            consumer_package(plans.items[i]->consumer) == trial->package &&
			            !proof_failed_stage(proofs.items[i]);
		if (!is_tried)
			list_add(&left, trial);
	}
	return left;
}

int verify_command(const struct options *options)
{
	struct proof_options chosen;
	struct plan_list plans = { 0 };
	struct proof_list proofs = { 0 };
	struct context context;
	struct error error;

	if (!read_proof_options(options, &chosen, &error) ||
	    !context_start(&context, options, &error) ||
	    !prepare_for_compilers(context.machine, &error))
		return report_error(&error);

	struct diagnosis *environment = named_environment(&context);
	struct import_trial_list trials =
		environment ? import_trials_for(environment) : (struct import_trial_list){ 0 };

	if (!choose_plans(&context, environment, trials.count, &plans, &error) ||
	    !prove_each(options, plans, chosen, &proofs, &error))
		return report_error(&error);
	if (!plans.count && !trials.count)
		return report_nothing_to_prove(&context);
	if ((trials = untried(trials, plans, proofs)).count) {
		imports_try(trials, environment, chosen.seconds, chosen.on_stage ? stdout : NULL,
		            options->verbose.count);

		struct proof *proof = conclude_imports(&context, environment, trials);

		/* An import shows nothing about the GPU. */
		proof->is_unproved = !plans.count && !chosen.no_gpu;
		list_add(&proofs, proof);
	}

	bool has_fix = environment && findings_reach(environment->findings, SEVERITY_WARNING);

	print_outcome(options, proofs, has_fix ? confirm_fix(&context, environment) : NULL);
	return status_of(proofs);
}
