#include "explain/by_toolkits.h"

#include "remedy/advice.h"
#include "scan/binary/identity.h"

static const struct toolkit *toolkit_in_use(const struct diagnosis *diagnosis)
{
	for_each (const char, tool, STRLIST("nvcc", "CMake"))
		if (diagnosis->searches.picks.count &&
		    pick_of(diagnosis->searches.picks, tool)->toolkit)
			return pick_of(diagnosis->searches.picks, tool)->toolkit;
	return NULL;
}

static bool meets(const struct inventory *inventory, const struct toolkit *toolkit,
                  struct stack_wish wish)
{
	struct toolkit_arches known = toolkit_arches_of(inventory, toolkit);

	return toolkit->nvcc &&
	       (!wish.cuda || version_matches(toolkit->install.version, wish.cuda)) &&
	       (!wish.arches.count || arches_support(&known, wish.arches.items[0]) != UNSUPPORTED);
}

/* An installed toolkit that meets the wish, or NULL. */
static const struct toolkit *able_toolkit(const struct inventory *inventory, struct stack_wish wish)
{
	for_each (struct toolkit, toolkit, inventory->toolkits)
		if (install_is_offered(&toolkit->install) && meets(inventory, toolkit, wish))
			return toolkit;
	return NULL;
}

static bool has_cudnn_for(const struct inventory *inventory, const struct toolkit *toolkit)
{
	for_each (struct cudnn, cudnn, inventory->cudnns)
		if (cudnn->header && version_agrees(cudnn->built_for, toolkit->install.version, 1))
			return true;
	return false;
}

static struct step_list steps_to_build_with(const struct inventory *inventory,
                                            struct stack_wish wish)
{
	const struct toolkit *able = able_toolkit(inventory, wish);
	struct step_list steps = { 0 };

	wish.needs_nvcc = wish.no_cudnn = true;
	if (!able)
		steps = advice_stack(inventory, wish);

	const char *choice =
		able ? able->install.root : version_text(cuda_for_target(inventory->target, wish));

	if (choice)
		list_add(&steps,
		         step_manual(str_fmt("cudacfg run --cuda %s%s -- make", shell_quote(choice),
		                             able && has_cudnn_for(inventory, able)
		                                     ? ""
		                                     : " --cudnn none"),
		                     "or your build's command, in a fresh build folder"));
	return steps;
}

/* `instead` is a way that needs no other toolkit, or NULL. */
static void settle_on_toolkit(struct clue *clue, const struct diagnosis *diagnosis,
                              struct stack_wish wish, const char *instead)
{
	const struct toolkit *used = toolkit_in_use(diagnosis);

	if (!used || meets(diagnosis->inventory, used, wish))
		return;

	struct step_list steps = steps_to_build_with(diagnosis->inventory, wish);

	if (instead)
		list_add(&steps, step_as_alternative(step_advise("%s", instead)));
	clue_settle(clue, clue->causes.items[0]->id,
	            str_fmt("a build here uses %s, which does not have it",
	                    install_label(&used->install)),
	            steps);
}

void confirm_nvcc_arch(struct clue *clue, const struct diagnosis *diagnosis)
{
	struct stack_wish wish = { 0 };

	if (clue_fact(clue, "toolkits") && arch_parse(&wish.arches, clue_fact(clue, "arch"), NULL))
		settle_on_toolkit(
			clue, diagnosis, wish,
			"if you have no such GPU, take it out of the build's architectures");
}

void confirm_cuda_name(struct clue *clue, const struct diagnosis *diagnosis)
{
	const char *removed = clue_fact(clue, "removed_in");
	const char *added = version_text(version_parse(clue_fact(clue, "added_in")));
	struct stack_wish wish = { .cuda = removed ? str_fmt("<%s", removed)
		                           : added ? str_fmt(">=%s", added)
		                                   : NULL };

	if (wish.cuda)
		settle_on_toolkit(clue, diagnosis, wish, clue_fact(clue, "instead"));
}

void confirm_nvcc(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct toolkit *able = able_toolkit(inventory, (struct stack_wish){ 0 });

	if (fs_which(inventory->machine, "nvcc"))
		return;
	clue_settle(clue, able ? "build-path-missing" : "component-missing",
	            able ? str_fmt("there is no nvcc on PATH, but there is %s", able->nvcc)
	                 : "no install here has an nvcc",
	            steps_to_build_with(inventory, (struct stack_wish){ 0 }));
}
