#include "diagnose/python/by_hand.h"

#include "diagnose/python/python_rule.h"
#include "packages/spec.h"
#include "remedy/advice.h"

static void check_driver(struct diagnosis *diagnosis, struct consumer *consumer,
                         struct version cuda)
{
	const struct target *target = diagnosis->inventory->target;

	consumer->driver_in_full = cuda;
	if (!target->driver || !target->driver->cuda.count ||
	    version_compare(target->driver->cuda, cuda) >= 0)
		return;

	struct finding *finding =
		consumer_report(&diagnosis->findings, consumer, "driver-too-old", SEVERITY_ERROR,
	                        str_fmt("uses the GPU only with a driver for CUDA %s or later",
	                                version_text(cuda)));

	finding->steps = STEPS(step_advise("install an older release of %s", consumer->name),
	                       step_as_alternative(step_update_driver_in_full(cuda)));
}

void judge_by_hand(struct diagnosis *diagnosis, struct consumer *consumer,
                   const struct extension_facts *facts)
{
	if (facts->driver_cuda.count &&
	    (!facts->driver_cuda_in ||
	     (consumer->version && spec_allows(facts->driver_cuda_in, consumer->version))))
		check_driver(diagnosis, consumer, facts->driver_cuda);
	else
		finding_unexamined(
			&diagnosis->findings, consumer->subject,
			str_fmt("opens %s by name, and does not say which releases will do",
		                facts->by_hand),
			"run it on that GPU");
}

static void judge(struct diagnosis *diagnosis, const struct extension *extension)
{
	const struct package *package = extension->package;
	struct consumer *consumer = consumer_of(diagnosis, package);

	if (!consumer)
		consumer = consumer_add(&diagnosis->consumers,
		                        (struct consumer){ extension->name, package->version,
		                                           .python = diagnosis->inventory->python,
		                                           .extension = extension,
		                                           .has_gpu_code = true });
	judge_by_hand(diagnosis, consumer, extension->facts);
}

void check_loaders_by_hand(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;

	for_each (struct extension, extension,
	          python_contents(inventory, inventory->python)->extensions)
		if (extension->facts->by_hand &&
		    (!diagnosis->imports.count || consumer_of(diagnosis, extension->package) ||
		     strlist_has(diagnosis->imports,
		                 str_or(extension->facts->module, extension->package->name))))
			judge(diagnosis, extension);
}
