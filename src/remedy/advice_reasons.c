/* The part of advice.h that says why a stack is the one to install, or why there is none. */
#include "remedy/advice.h"

#include "catalog/cudnn.h"
#include "fit/fit.h"

static struct version cuda_for_any_machine(struct stack_wish wish)
{
	return cuda_for_target(&(struct target){ 0 }, wish);
}

static const char *wish_text(struct stack_wish wish)
{
	const char *cuda = wish.cuda ? str_fmt("CUDA %s", wish.cuda) : "CUDA";
	const char *cudnn = wish.cudnn ? str_fmt("cuDNN %s", wish.cudnn) : "cuDNN";

	return wish.no_cudnn ? cuda : str_fmt("%s and %s", cuda, cudnn);
}

const char *stack_collision(const struct target *target, struct stack_wish wish)
{
	struct version cuda = cuda_for_gpus(target, wish);

	if (cuda.count)
		return str_fmt("No releases of %s for these GPUs run with %s. Driver %d would "
		               "resolve that.",
		               wish_text(wish), driver_label(target->driver),
		               target_driver_needed(target, cuda));
	if (!cuda_for_any_machine(wish).count)
		return str_fmt(wish.no_cudnn ? "No known release is %s."
		                             : "No known releases of %s go together.",
		               wish_text(wish));
	return str_fmt("No releases of %s run on %s. %s would resolve that.", wish_text(wish),
	               strlist_enumerate(gpu_labels(target->gpus)),
	               target->gpus.count > 1 ? "One stack for each kind of GPU, or other versions,"
	                                      : "Other versions, or another GPU,");
}

struct strlist stack_reasons(const struct target *target, struct stack_wish wish)
{
	struct version cuda = cuda_for_target(target, wish);
	struct version for_gpus = cuda_for_gpus(target, wish);
	struct version cudnn = cudnn_newest_for(wish.cudnn, cuda, target_oldest_sm(target));
	struct strlist reasons = { 0 };

	if (version_compare(cuda_for_any_machine(wish), for_gpus) > 0)
		list_add(&reasons, str_fmt("%s is the last CUDA that compiles for %s.",
		                           version_text(for_gpus),
		                           strlist_enumerate(gpu_labels(target->gpus))));
	if (version_compare(for_gpus, cuda) > 0)
		list_add(&reasons, str_fmt("%s is the last CUDA that suits %s.", version_text(cuda),
		                           driver_label(target->driver)));
	if (!wish.no_cudnn && version_differs(cudnn_newest_for(wish.cudnn, cuda, 0), cudnn, 2))
		list_add(&reasons, str_fmt("%s is the last cuDNN that runs on sm_%d.",
		                           version_text(cudnn), target_oldest_sm(target)));
	list_add(&reasons,
	         "This is based on NVIDIA's documentation; run cudacfg verify after the install.");
	return reasons;
}
