#include "theano/choice.h"

#include "catalog/cudnn.h"
#include "remedy/script.h"
#include "scan/gpu/target.h"
#include "scan/python/python.h"
#include "theano/merge.h"

const struct theano *theano_find(const struct inventory *inventory, const struct theano *known,
                                 bool aesara)
{
	const struct theano *theano = known;

	if (theano && theano->facts->is_aesara == aesara)
		return theano;
	theano = theano_installed(inventory->python, aesara);
	for_each (const char, name, STRLIST("python", "python3", "python2")) {
		const char *program =
			theano || inventory->python ? NULL : fs_which(inventory->machine, name);

		if (program)
			theano = theano_installed(python_read(inventory, program, NULL), aesara);
	}
	return theano ? theano : theano_assumed(aesara);
}

/* A GPU of the target's that is newer than every cuDNN that this Theano accepts, or NULL. */
static const struct gpu *too_new_gpu(const struct target *target, const struct theano *theano)
{
	struct version cuda = cuda_newest_matching("10");

	for_each (struct gpu, gpu, target->gpus)
		if (cudnn_ends_before(cudnn_newest_for(theano->facts->cudnn, cuda, 0), cuda,
		                      gpu->sm))
			return gpu;
	return NULL;
}

static void note_why_off(const struct inventory *inventory, struct theano_choice *choice,
                         struct selection selection)
{
	const struct theano *theano = choice->theano;
	const struct gpu *gpu = too_new_gpu(inventory->target, theano);

	if (gpu) {
		list_add(&choice->notes,
		         str_fmt("cuDNN is turned off: %s needs cuDNN %s, and no such release "
		                 "supports %s",
		                 theano->label, theano->facts->cudnn, gpu_label(gpu)));
		return;
	}
	list_add(&choice->notes, str_fmt("cuDNN is turned off: %s needs cuDNN %s and a toolkit "
	                                 "with headers to match, and there is no such pair here",
	                                 theano->label, theano->facts->cudnn));
	if (selection.stack)
		list_add(&choice->notes, str_fmt("  %s", stack_lack(selection.stack, false)));
	for_each (struct install_mismatch, mismatch, selection.mismatches)
		if (install_is_cudnn(mismatch->install))
			list_add(&choice->notes,
			         str_fmt("  %s: %s", install_label(mismatch->install),
			                 mismatch->reason));
	list_add(&choice->notes, str_fmt("to get one: %s",
	                                 script_in_prose(theano_advice(inventory->machine, theano),
	                                                 (struct step_list){ 0 })));
	list_add(&choice->notes, "the next `cudacfg write` then turns it on");
}

struct theano_choice theano_choose(const struct inventory *inventory, const struct request *request,
                                   const struct theano *known, bool aesara)
{
	struct theano_choice choice = { .theano = theano_find(inventory, known, aesara) };
	struct request wanted = *request;
	struct need *need = theano_need(choice.theano);

	if (choice.theano->is_assumed)
		list_add(&choice.notes,
		         str_fmt("found no %s, so this is for %s; --theano or --python names "
		                 "another",
		                 choice.theano->facts->name, choice.theano->label));
	wanted.need = need;
	wanted.extends = NULL;
	need->is_binding = true;

	struct selection selection = select_stack(inventory, &wanted);

	if (request->no_cudnn || stack_serves_theano(selection.stack, choice.theano)) {
		choice.stack = selection.stack;
		return choice;
	}
	need->is_binding = false;
	choice.stack = select_toolkit_alone(inventory, &wanted);
	note_why_off(inventory, &choice, selection);
	return choice;
}
