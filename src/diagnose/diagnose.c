#include "diagnose/rules.h"

#include "base/pool.h"
#include "scan/identity.h"

static void rule_outside(struct diagnosis *diagnosis)
{
	diagnosis->outside.judge(diagnosis, diagnosis->outside.context);
}

/* Causes come before consequences, since a rule keeps quiet about a cause already reported. */
static void (*const rules[])(struct diagnosis *diagnosis) = {
	rule_malformed_variables,
	rule_driver,
	rule_no_stack,
	rule_unfit_installs,
	rule_unusable_files,
	rule_incomplete_stack,
	rule_host_clash,
	rule_target_fits_gpu,
	rule_frameworks,
	rule_shadowed_stack,
	rule_mixed_parts,
	rule_outside,
	rule_searches_disagree,
	rule_runtime_disagrees,
	rule_half_visible,
	rule_picks_disagree,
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

	if (soname || stack)
		searches.cudnn_load = loader_find(inventory->loader,
		                                  soname ? soname : stack->cudnn->library->soname);
	return searches;
}

struct diagnosis *diagnose_machine(const struct inventory *inventory, const struct request *request,
                                   struct selection selection, struct outside_rule outside)
{
	struct diagnosis *diagnosis = NEW(struct diagnosis);

	*diagnosis = (struct diagnosis){ .inventory = inventory,
		                         .request = request,
		                         .selection = selection,
		                         .outside = outside,
		                         .searches = replay_searches(inventory, selection.stack) };
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		rules[i](diagnosis);
	return diagnosis;
}

struct finding_list diagnose_selection(const struct inventory *inventory,
                                       const struct request *request, struct selection selection)
{
	struct diagnosis diagnosis = { .inventory = inventory,
		                       .request = request,
		                       .selection = selection };

	rule_no_stack(&diagnosis);
	return diagnosis.findings;
}

struct finding_list diagnose_driver(const struct inventory *inventory)
{
	struct diagnosis diagnosis = { .inventory = inventory };

	rule_driver(&diagnosis);
	return diagnosis.findings;
}
