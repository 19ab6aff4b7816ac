
#include "base/path.h"
#include "diagnose/machine/driver_faults.h"
#include "diagnose/machine/gpu_access.h"
#include "diagnose/machine/target_faults.h"
#include "diagnose/machine/unread.h"
#include "diagnose/process/examination.h"
#include "diagnose/process/followup.h"
#include "diagnose/process/pages.h"
#include "diagnose/python/no_gpu_use.h"
#include "diagnose/python/python_rule.h"
#include "diagnose/stack/bypassed.h"
#include "diagnose/stack/install_faults.h"
#include "diagnose/stack/no_stack.h"
#include "diagnose/stack/nvcc_in_use.h"
#include "diagnose/stack/searches.h"
#include "diagnose/stack/stack_gpus.h"
#include "diagnose/stack/variable_faults.h"
#include "remedy/conda_steps.h"
#include "remedy/fold.h"
#include "remedy/replan.h"

typedef void rule(struct diagnosis *diagnosis);

/* What is wrong with the target's driver is wrong for every consumer. */
static rule *const target_rules[] = { rule_driver, rule_target_driver, rule_gpu_visible };

/* Causes come first, because the earlier of two merged findings names the fault. */
static rule *const build_rules[] = {
	rule_malformed_variables, rule_no_stack,          rule_nvcc_in_use,
	rule_bypassed_installs,   rule_unfit_installs,    rule_unusable_files,
	rule_damaged_copies,      rule_incomplete_stack,  rule_runtime_compilers,
	rule_host_clash,          rule_stack_fits_target, rule_stack_fits_pages,
	rule_gpus_left_out,       rule_arch_fits_gpu,     rule_stack_has_only_ptx,
	rule_shadowed_stack,      rule_mixed_parts,       rule_searches_disagree,
	rule_runtime_disagrees,   rule_half_visible,      rule_picks_disagree,
	rule_several_installs,
};

static const char *linked_soname(const struct inventory *inventory, const struct lookup *link)
{
	const struct cudnn *cudnn =
		link && link->path ? inventory_cudnn_of(inventory, link->path) : NULL;

	return cudnn ? cudnn->library->soname : NULL;
}

static struct searches replay_searches(const struct inventory *inventory, const struct stack *stack)
{
	struct strlist none = { 0 };
	struct searches searches = {
		.cudnn_header = compiler_find(inventory->platform, LANGUAGE_C, none, "cudnn.h"),
		.cuda_header =
			compiler_find(inventory->platform, LANGUAGE_C, none, "cuda_runtime.h"),
		.cudnn_link = linker_find(inventory->platform, none, "cudnn"),
		.picks = build_tool_picks(inventory),
	};
	const struct toolkit *nvcc = pick_of(searches.picks, "nvcc")->toolkit;

	if (nvcc) {
		searches.nvcc_header = compiler_find(inventory->platform, LANGUAGE_CXX,
		                                     nvcc->install.include_dirs, "cudnn.h");
		searches.nvcc_link =
			linker_find(inventory->platform, nvcc->install.lib_dirs, "cudnn");
	}

	const char *soname = str_or(linked_soname(inventory, searches.cudnn_link),
	                            linked_soname(inventory, searches.nvcc_link));

	if (soname || (stack && stack->cudnn))
		searches.cudnn_load = loader_find(inventory->loader,
		                                  soname ? soname : stack->cudnn->library->soname);
	return searches;
}

/* Gives the rule an empty list, and moves what it finds to `all`. */
static struct finding_list run_rule(struct diagnosis *diagnosis, rule *judge,
                                    struct finding_list *all)
{
	diagnosis->findings = (struct finding_list){ 0 };
	judge(diagnosis);
	findings_add_all(all, diagnosis->findings);
	return diagnosis->findings;
}

static void rule_outside(struct diagnosis *diagnosis)
{
	diagnosis->outside.judge(diagnosis, diagnosis->outside.context);
}

/* A package with a mere plugin for CUDA counts only in a Python that the user chose. */
static bool is_meant(const struct diagnosis *diagnosis, const struct consumer *consumer)
{
	if (consumer->only_compiles && !consumer->leader && diagnosis->python_is_subject)
		return true;
	if ((!consumer->process && !consumer->has_gpu_code) || consumer->leader)
		return false;
	if (diagnosis->python_is_subject)
		return true;
	if (consumer->is_optional || !consumer->process)
		return diagnosis->python_is_named;
	return consumer->if_unopened > SEVERITY_NOTE;
}

static bool is_in_python(const struct diagnosis *diagnosis, const struct install *install)
{
	return path_within(install->root, diagnosis_python(diagnosis)->prefix);
}

/* An environment without a GPU package may be there for its toolkit or its cuDNN. */
static bool python_holds_stack(const struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;

	for_each (struct toolkit, toolkit, diagnosis->inventory->toolkits)
		if (is_in_python(diagnosis, &toolkit->install))
			return true;
	return stack && stack->cudnn && is_in_python(diagnosis, &stack->cudnn->install);
}

/* A package that uses CUDA, or ought to, is what the user means, unless a stack is asked for. */
static bool build_is_meant(const struct diagnosis *diagnosis, struct finding_list findings)
{
	const struct request *request = diagnosis->request;

	if (diagnosis->judges_build || request->needs_stack || request->needs_nvcc ||
	    request->needs_headers || request->need || request_is_specific(request))
		return true;
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (is_meant(diagnosis, consumer) ||
		    (consumer->framework && !consumer->process &&
		     findings_reach(consumer_findings(consumer, findings), SEVERITY_ERROR)))
			return false;
	if (diagnosis->imports.count)
		return false;
	return !diagnosis->python_is_subject || python_holds_stack(diagnosis) ||
	       (request->needs_gpu && !diagnosis->python_is_named);
}

static void add_build_consumer(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;
	struct consumer *build =
		consumer_add(&diagnosis->consumers,
	                     (struct consumer){ build_subject.label, .subject = &build_subject });

	if (stack) {
		build->cuda = stack->toolkit->install.version;
		build->reason = stack_lack(stack, false);
	}
}

static void judge_build(struct diagnosis *diagnosis, struct finding_list *all)
{
	diagnosis->judges_build = build_is_meant(diagnosis, *all);
	if (diagnosis->judges_build)
		add_build_consumer(diagnosis);
	for (size_t i = 0; i < ARRAY_SIZE(build_rules); i++) {
		for_each (struct finding, finding, run_rule(diagnosis, build_rules[i], all)) {
			finding->subject = &build_subject;
			finding->predicate = NULL;
			finding->severity =
				diagnosis->judges_build ? finding->severity : SEVERITY_NOTE;
		}
	}
}

static void conclude(struct diagnosis *diagnosis, const struct inventory *replayed_in,
                     struct finding_list all)
{
	diagnosis->findings = findings_fold(all, diagnosis->silenced);
	add_follow_up_steps(replayed_in, diagnosis->consumers, diagnosis->findings);
	findings_replan(diagnosis->findings, diagnosis->pypi_only);
	findings_reconcile(diagnosis->findings);
	steps_hold_conda_cuda(replayed_in->machine, findings_steps(diagnosis->findings));
	for_each (struct consumer, consumer, diagnosis->consumers)
		consumer_judge(consumer, diagnosis->inventory->target, diagnosis->findings, all);
}

struct finding *diagnose_require_verdict(struct diagnosis *diagnosis, const char *message,
                                         const char *help)
{
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer->verdict == VERDICT_WORKS || consumer->has_faults)
			return NULL;
	if (findings_unexamined(diagnosis->findings) ||
	    findings_reach(diagnosis->findings, SEVERITY_ERROR) ||
	    strlist_has(diagnosis->silenced, "not-examined"))
		return NULL;
	return finding_unexamined(&diagnosis->findings, NULL, message, help);
}

const struct inventory *diagnosis_python_inventory(const struct diagnosis *diagnosis)
{
	return diagnosis->inferred ? diagnosis->inferred : diagnosis->inventory;
}

const struct python *diagnosis_python(const struct diagnosis *diagnosis)
{
	return diagnosis_python_inventory(diagnosis)->python;
}

bool diagnosis_has_python_verdict(const struct diagnosis *diagnosis)
{
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer->python)
			return true;
	return false;
}

static void judge_target_and_python(struct diagnosis *diagnosis,
                                    const struct inventory *with_python, struct finding_list *all)
{
	const struct inventory *own = diagnosis->inventory;

	diagnosis->inventory = with_python;
	for (size_t i = 0; i < ARRAY_SIZE(target_rules); i++)
		run_rule(diagnosis, target_rules[i], all);
	run_rule(diagnosis, rule_python, all);
	diagnosis->inventory = own;
}

/* An inferred Python gets verdicts, but changes neither the exit status nor the fix. */
static void judge_inferred_aside(struct diagnosis *diagnosis)
{
	struct diagnosis aside = *diagnosis;
	struct finding_list all = { 0 };

	aside.consumers = (struct consumer_list){ 0 };
	judge_target_and_python(&aside, diagnosis->inferred, &all);
	conclude(&aside, diagnosis->inferred, all);
	for_each (struct consumer, consumer, aside.consumers)
		list_add(&diagnosis->consumers, consumer);
	for_each (struct finding, finding, aside.findings) {
		finding->severity = SEVERITY_NOTE;
		finding->is_unexamined = false;
		if (finding->subject)
			list_add(&diagnosis->findings, finding);
	}
}

void diagnose_machine(struct diagnosis *diagnosis)
{
	const struct inventory *with_python = diagnosis->inferred && !diagnosis->inferred_is_aside
	                                              ? diagnosis->inferred
	                                              : diagnosis->inventory;
	struct finding_list all = { 0 };

	diagnosis->selection = select_stack(diagnosis->inventory, diagnosis->request);
	diagnosis->searches = replay_searches(diagnosis->inventory, diagnosis->selection.stack);
	judge_target_and_python(diagnosis, with_python, &all);
	run_rule(diagnosis, rule_outside, &all);
	judge_build(diagnosis, &all);
	run_rule(diagnosis, rule_unknown_gpus, &all);
	run_rule(diagnosis, rule_unread, &all);
	conclude(diagnosis, with_python, all);
	if (diagnosis->inferred && diagnosis->inferred_is_aside)
		judge_inferred_aside(diagnosis);
	if (diagnosis->python_is_subject && !diagnosis->judges_build)
		require_gpu_use(diagnosis);
}

static bool has_gpu_code(const struct inventory *inventory, const char *path)
{
	struct code_listing listing = gpu_code_list(inventory->machine, path, false);

	return !listing.is_told || listing.any.cubin.count || listing.any.ptx.count;
}

bool program_uses_cuda(const struct inventory *inventory, const struct consumer *program)
{
	for (size_t i = 0; program->process && i < program->process->loads.count; i++) {
		const struct load *load = program->process->loads.items[i];

		if (is_cuda_library(load->lookup.name) ||
		    (load->object && has_gpu_code(inventory, load->lookup.path)))
			return true;
	}
	return has_gpu_code(inventory, program->file->path);
}

struct finding_list diagnose_program(const struct inventory *inventory, struct consumer *program,
                                     struct strlist silenced)
{
	struct diagnosis diagnosis = { .inventory = inventory, .silenced = silenced };
	struct finding_list all = program->process
	                                  ? examine_process(inventory, program, program->process)
	                                  : examine_file(inventory, program);

	list_add(&diagnosis.consumers, program);
	if (program_uses_cuda(inventory, program))
		run_rule(&diagnosis, rule_target_driver, &all);
	else if (program->process)
		program->reason = "it has no GPU kernels and links no CUDA library, but may open "
				  "one while it runs";
	else
		program->reason = "it has no GPU kernels";
	run_rule(&diagnosis, rule_unknown_gpus, &all);
	run_rule(&diagnosis, rule_unread, &all);
	conclude(&diagnosis, inventory, all);
	return diagnosis.findings;
}

struct finding_list diagnose_again(const struct diagnosis *diagnosis, const struct target *target)
{
	struct inventory *inventory = COPY(diagnosis->inventory);
	struct diagnosis again = *diagnosis;

	inventory->target = target;
	if (!diagnosis->request)
		return diagnose_program(inventory, COPY(diagnosis->consumers.items[0]),
		                        diagnosis->silenced);
	again.inventory = inventory;
	again.inferred = NULL;
	again.consumers = (struct consumer_list){ 0 };
	diagnose_machine(&again);
	return again.findings;
}

struct finding_list diagnose_selection(const struct inventory *inventory,
                                       const struct request *request, struct selection selection)
{
	struct diagnosis diagnosis = { .inventory = inventory,
		                       .request = request,
		                       .selection = selection };

	rule_no_stack(&diagnosis);
	for_each (struct finding, finding, diagnosis.findings)
		finding->subject = &build_subject;
	return findings_settle(diagnosis.findings);
}

struct finding_list diagnose_left_out(const struct inventory *inventory, const struct stack *stack)
{
	struct diagnosis diagnosis = { .inventory = inventory, .selection.stack = stack };

	rule_gpus_left_out(&diagnosis);
	return diagnosis.findings;
}

struct finding_list diagnose_driver(const struct inventory *inventory)
{
	struct inventory here = *inventory;
	struct diagnosis diagnosis = { .inventory = &here };
	struct finding_list all = { 0 };

	here.target = target_of_machine(inventory);
	run_rule(&diagnosis, rule_driver, &all);
	run_rule(&diagnosis, rule_gpu_visible, &all);
	return findings_settle(all);
}
