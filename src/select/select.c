#include "select/select.h"

#include "base/pool.h"
#include "catalog/cudnn.h"
#include "scan/gpu/target.h"
#include "select/rank.h"

LIST_OF(candidate_list, struct candidate);

struct chooser {
	struct fitting fitting;
	struct candidate_list candidates;
	struct cudnn_list cudnns;
	struct install_mismatch_list mismatches;
	struct install_mismatch_list
		clashes; /* of pairs that were tried: the first of each cuDNN */
	struct map has_clashed;
};

/* An inactive environment's install is first tried only with its own and with prominent ones. */
static bool is_prominent(const struct install *install)
{
	return !install->in_environment || install->reach > REACH_FOUND;
}

static void add_pairs(const struct chooser *chooser, struct ranking *ranking,
                      const struct candidate *candidate, const struct cudnn_list *cudnns)
{
	for (size_t i = 0; cudnns && i < cudnns->count; i++)
		if (cudnn_is_built_for(cudnns->items[i], candidate->toolkit->install.version))
			ranking_add(ranking, &chooser->fitting, candidate, cudnns->items[i]);
}

static struct ranking rank_toolkits(const struct chooser *chooser)
{
	static const struct cudnn no_cudnn;
	struct ranking ranking = { 0 };

	for_each (struct candidate, candidate, chooser->candidates)
		ranking_add(&ranking, &chooser->fitting, candidate, &no_cudnn);
	ranking_sort(&ranking);
	return ranking;
}

/* Without `every_pair` this is linear in the number of environments. */
static struct ranking rank_pairs(const struct chooser *chooser, bool every_pair)
{
	struct ranking ranking = { 0 };
	struct cudnn_list prominent = { 0 };
	struct map others_by_home = { 0 };

	if (chooser->fitting.request->no_cudnn)
		return rank_toolkits(chooser);
	for_each (struct cudnn, cudnn, chooser->cudnns) {
		struct cudnn_list *list = is_prominent(&cudnn->install)
		                                  ? &prominent
		                                  : map_get(&others_by_home, cudnn->install.home);

		if (!list)
			map_put(&others_by_home, cudnn->install.home,
			        list = NEW(struct cudnn_list));
		list_add(list, cudnn);
	}
	for_each (struct candidate, candidate, chooser->candidates) {
		const struct install *toolkit = &candidate->toolkit->install;

		if (every_pair || is_prominent(toolkit)) {
			add_pairs(chooser, &ranking, candidate, &chooser->cudnns);
		} else {
			add_pairs(chooser, &ranking, candidate, &prominent);
			add_pairs(chooser, &ranking, candidate,
			          map_get(&others_by_home, toolkit->home));
		}
	}
	ranking_sort(&ranking);
	return ranking;
}

static struct chooser gather_candidates(struct fitting fitting)
{
	const struct inventory *inventory = fitting.inventory;
	struct chooser chooser = { .fitting = fitting };

	for_each (struct toolkit, toolkit, inventory->toolkits) {
		struct candidate *candidate = NEW(struct candidate);

		candidate->toolkit = toolkit;

		struct install_mismatch *mismatch = toolkit_mismatch(&chooser.fitting, candidate);

		if (mismatch)
			list_add(&chooser.mismatches, mismatch);
		else
			list_add(&chooser.candidates, candidate);
	}
	if (fitting.request->no_cudnn)
		return chooser;
	for_each (struct cudnn, cudnn, inventory->cudnns) {
		struct install_mismatch *mismatch = cudnn_mismatch(&chooser.fitting, cudnn);

		if (mismatch)
			list_add(&chooser.mismatches, mismatch);
		else
			list_add(&chooser.cudnns, cudnn);
	}
	return chooser;
}

static void assume_arch(struct stack *stack)
{
	struct toolkit_arches known = { .cuda = stack->toolkit->install.version };
	int sm = arches_oldest_from(
		&known, stack->cudnn ? cudnn_lowest_sm(stack->cudnn->install.version, false) : 0);

	stack->arch_is_assumed = true;
	if (sm && cuda_is_known(known.cuda))
		arch_add(&stack->arches, sm, "");
}

static void note_clash(struct chooser *chooser, const struct stack *stack, const char *intruder)
{
	const struct install *toolkit = &stack->toolkit->install;
	const struct install *install = stack->cudnn ? &stack->cudnn->install : toolkit;

	if (!map_first_visit(&chooser->has_clashed, install->id))
		return;

	const char *reason = str_fmt(
		"in any order of their folders, another install's file wins, such as %s", intruder);

	if (stack->cudnn)
		reason = str_fmt("it cannot be used with %s: %s", install_label(toolkit), reason);
	list_add(&chooser->clashes,
	         reject(install, "header-lib-mismatch", reason, REMEDY_OTHER_RELEASE));
}

/* Returns NULL, and notes why, if the two installs' folders get in each other's way. */
static struct stack *build_stack(struct chooser *chooser, const struct pair *pair)
{
	const struct request *request = pair->request;
	const struct candidate *candidate = pair->candidate;
	struct stack *stack = MAKE(
		struct stack, .inventory = chooser->fitting.inventory,
		.toolkit = candidate->toolkit, .cudnn = pair->cudnn->library ? pair->cudnn : NULL,
		.with = request->with, .required = candidate->required,
		.nvcc_from =
			pair->toolkit->ability == ABILITY_BUILD_CUDA ? candidate->toolkit : NULL,
		.arches = candidate->arches, .arch_is_requested = request->arches.count,
		.compiler = candidate->compiler, .pin = !request->no_pin,
		.beats_all_unnamed = pair_beats_all_unnamed(pair));

	const char *intruder = stack_arrange(stack, request->has_prefix);

	if (intruder) {
		note_clash(chooser, stack, intruder);
		return NULL;
	}
	if (!stack->arches.count)
		assume_arch(stack);
	stack->needs_ccbin =
		stack->compiler && (request->ccbin || stack->compiler != chooser->fitting.compiler);
	stack->force_inlines =
		request->force_inlines == FORCE_INLINES_AUTO
			? host_clash(stack->inventory, stack->toolkit, stack->compiler)
				  .force_inlines
			: request->force_inlines == FORCE_INLINES_ALWAYS;
	borrow_nvcc(stack, request);
	return stack;
}

static const char *reach_reason(const struct constraint *constraint, const struct install *install)
{
	if (constraint->spec)
		return str_fmt("%s asks for %s", constraint->origin, constraint->spec);
	if (install->reach > REACH_ON_PATH)
		return str_fmt("%s points to it", install->reach_source);
	return NULL;
}

static void give_reasons(const struct chooser *chooser, struct stack *stack, struct ranking ranking,
                         size_t winner)
{
	const struct request *request = chooser->fitting.request;
	const struct cudnn *cudnn = stack->cudnn;
	struct strlist *reasons = &stack->reasons;

	strlist_add_new(reasons, reach_reason(&request->cuda, &stack->toolkit->install));
	if (cudnn)
		strlist_add_new(reasons, reach_reason(&request->cudnn, &cudnn->install));
	if (winner + 1 == ranking.count)
		list_add(reasons, "no other stack fits");
	else
		strlist_add(reasons,
		            ranking_reason(ranking.items[winner], ranking.items[winner + 1]));
	if (!cudnn)
		list_add(reasons, "no cuDNN is wanted");
	else if (cudnn->built_for.count)
		list_add(reasons,
		         str_fmt("this cuDNN is built for CUDA %d", cudnn->built_for.part[0]));
	else
		list_add(reasons, "which CUDA this cuDNN is built for is unknown");
	if (stack->needs_ccbin && !request->ccbin)
		list_add(reasons, str_fmt("nvcc gets %s, as it cannot use the default compiler",
		                          compiler_label(stack->compiler)));
	if (!cuda_is_known(stack->toolkit->install.version))
		list_add(reasons, "this CUDA is unknown to cudacfg's tables, so only its own files "
		                  "were checked");
}

static const struct stack *best_stack(struct chooser *chooser, struct ranking ranking)
{
	for (size_t i = 0; i < ranking.count; i++) {
		struct stack *stack = build_stack(chooser, ranking.items[i]);

		if (stack) {
			give_reasons(chooser, stack, ranking, i);
			return stack;
		}
	}
	return NULL;
}

/* One line for each cuDNN, against the newest toolkit that is left, says enough. */
static void reject_pairs(struct chooser *chooser)
{
	for_each (struct cudnn, cudnn, chooser->cudnns) {
		struct install_mismatch *mismatch =
			chooser->candidates.count
				? pair_mismatch(chooser->candidates.items[0], cudnn)
				: NULL;

		if (mismatch)
			list_add(&chooser->mismatches, mismatch);
	}
	for_each (struct install_mismatch, clash, chooser->clashes)
		list_add(&chooser->mismatches, clash);
}

static struct selection select_by(struct fitting fitting)
{
	struct chooser chooser = gather_candidates(fitting);
	struct ranking likely = rank_pairs(&chooser, false);
	const struct stack *stack = best_stack(&chooser, likely);

	if (!stack && likely.count < chooser.candidates.count * chooser.cudnns.count)
		stack = best_stack(&chooser, rank_pairs(&chooser, true));
	if (!stack)
		reject_pairs(&chooser);
	return (struct selection){ stack, chooser.mismatches,
		                   .best_toolkit = stack ? stack->toolkit
		                                   : chooser.candidates.count
		                                           ? chooser.candidates.items[0]->toolkit
		                                           : NULL };
}

/* Only the winner's files are examined, unless one of them turns out to be open to anyone. */
static struct selection select_for_every_gpu(const struct inventory *inventory,
                                             const struct request *request)
{
	struct fitting careful = fitting_for(inventory, request);
	struct fitting quick = careful;

	quick.checks_only_folders = true;

	struct selection selection = select_by(quick);
	const struct cudnn *cudnn = selection.stack ? selection.stack->cudnn : NULL;

	if ((selection.best_toolkit &&
	     is_open_and_unnamed(&careful, &selection.best_toolkit->install)) ||
	    (cudnn && is_open_and_unnamed(&careful, &cudnn->install)))
		return select_by(careful);
	return selection;
}

/* The same machine without its oldest GPUs, or NULL if it cannot spare them. */
static const struct inventory *without_oldest_gpus(const struct inventory *inventory)
{
	struct inventory *narrower = COPY(inventory);

	narrower->target =
		target_from_sm(inventory->target, target_oldest_sm(inventory->target) + 1);
	return narrower->target->gpus.count < inventory->target->gpus.count ? narrower : NULL;
}

/* With no stack at all, the reasons that count are those for the newest GPUs. */
static struct selection select_for_most_gpus(const struct inventory *inventory,
                                             const struct request *request)
{
	struct selection selection = select_for_every_gpu(inventory, request);

	while (!selection.stack && (inventory = without_oldest_gpus(inventory)))
		selection = select_for_every_gpu(inventory, request);
	return selection;
}

/* Only check can require nvcc or headers, and it must judge the stack that other commands take. */
struct selection select_stack(const struct inventory *inventory, const struct request *request)
{
	struct request *plain = COPY(request);

	plain->needs_nvcc = plain->needs_headers = false;

	struct selection usual = select_for_most_gpus(inventory, plain);

	if ((!request->needs_nvcc && !request->needs_headers) ||
	    (usual.stack && (!request->needs_nvcc || stack_build_toolkit(usual.stack)->nvcc) &&
	     (!request->needs_headers || !stack_lack(usual.stack, false))))
		return usual;

	struct selection selection = select_for_most_gpus(inventory, request);

	selection.usual = usual.stack;
	return selection;
}

struct selection select_stack_or_scan_on(struct inventory **inventory,
                                         const struct request *request)
{
	struct selection selection = select_stack(*inventory, request);
	const struct stack *stack = selection.stack;

	/* Another install may serve the GPUs that were left out, or have a better copy for --with.
	 */
	if (!(*inventory)->unfinished || (stack && stack->beats_all_unnamed &&
	                                  stack->inventory == *inventory && !request->with.count))
		return selection;
	*inventory = inventory_finish(*inventory);
	return select_stack(*inventory, request);
}

const struct stack *select_toolkit_alone(const struct inventory *inventory,
                                         const struct request *request)
{
	struct request *alone = COPY(request);

	alone->no_cudnn = true;
	return select_stack(inventory, alone).stack;
}

struct stack_list select_all(const struct inventory *inventory, const struct request *request)
{
	struct chooser chooser = gather_candidates(fitting_for(inventory, request));
	struct stack_list stacks = { 0 };

	for_each (struct pair, pair, rank_pairs(&chooser, true)) {
		struct stack *stack = build_stack(&chooser, pair);

		if (stack)
			list_add(&stacks, stack);
	}
	inventory = stacks.count ? NULL : without_oldest_gpus(inventory);
	return inventory ? select_all(inventory, request) : stacks;
}
