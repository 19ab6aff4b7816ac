#include "diagnose/build/foreign_loads.h"

#include "base/path.h"
#include "base/text.h"
#include "remedy/blame.h"

static bool is_foreign(const struct build_review *review, const struct process *process,
                       const struct load *load)
{
	const char *name = path_name(load->lookup.name);
	bool is_in_stack = review_counterpart(review, FILE_LIBRARY, name);

	/* Whoever opens a library may have loaded its dependencies before. */
	if (!load->object)
		return is_in_stack && !load->at_run_time &&
		       process->objects.items[0]->file->interpreter;
	/* TensorRT and the like are in no stack unless --with asks for them. */
	return !review_owns(review, load->lookup.path) &&
	       (is_in_stack || is_toolkit_file(FILE_LIBRARY, name) || review->uses.count);
}

struct load_list foreign_loads(struct build_review *review, const struct process *process)
{
	struct load_list loads = { 0 };

	for_each (struct load, load, process->loads) {
		if (!is_stack_library(path_name(load->lookup.name)))
			continue;
		review_learn_stack(review);
		if (is_foreign(review, process, load))
			list_add(&loads, load);
	}
	return loads;
}

const char *foreign_loads_text(const struct build_review *review, struct load_list loads)
{
	const struct lookup *first = &loads.items[0]->lookup;

	return str_fmt("%s%s",
	               first->path ? str_fmt("loads %s",
	                                     describe_file(review->stack->inventory, first->path))
	                           : str_fmt("does not find %s", first->name),
	               loads.count > 1 ? str_fmt(" and %zu more", loads.count - 1) : "");
}

bool blame_foreign_loads(struct finding *finding, const struct build_review *review,
                         struct load_list loads)
{
	struct machine *machine = review->stack->inventory->machine;
	const struct lookup *first = &loads.items[0]->lookup;

	if (!won_by_variable(first) || !review_owns(review, first->displaced))
		return false;
	blame_search(finding, machine, first, first->displaced);
	return true;
}

void check_loads_from(struct stack_list stacks, const struct process *process,
                      struct strlist options, struct finding_list *findings)
{
	struct build_review first = { .stack = stacks.items[0] };
	struct load_list loads = foreign_loads(&first, process);

	if (!loads.count)
		return;
	for (size_t i = 1; i < stacks.count; i++)
		if (!foreign_loads(&(struct build_review){ .stack = stacks.items[i] }, process)
		             .count)
			return;

	struct finding *finding =
		finding_add(findings, "lib-shadowed", SEVERITY_WARNING,
	                    "it does not get the libraries of %s", stack_label(first.stack));

	finding_show(finding, "it %s", foreign_loads_text(&first, loads));
	if (!blame_foreign_loads(finding, &first, loads))
		finding->steps =
			STEPS(step_advise("start it, or build it anew, under `cudacfg run %s --`",
		                          shell_join(options)));
}
