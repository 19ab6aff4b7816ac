/* cudacfg why. */
#include "cli/report.h"

#include "cli/subject.h"

/* Even a note fails it, if that is about some of the GPUs. */
static bool passes_strictly(const struct diagnosis *diagnosis)
{
	for_each (struct finding, finding, diagnosis->findings)
		if (finding->severity > SEVERITY_NOTE || finding->gpus.count)
			return false;
	return diagnosis->consumers.items[0]->verdict == VERDICT_WORKS;
}

/* With --arch it is a gate, which a GPU passes only if it is known to be served. */
static int status_of(const struct options *options, const struct diagnosis *diagnosis)
{
	if (options->strict.count && !passes_strictly(diagnosis))
		return STATUS_FAILED;
	for_each (struct finding, finding, diagnosis->findings)
		if (options->arch.count && str_eq(finding->id, "gpu-code-unknown"))
			return STATUS_FAILED;
	return status_for(diagnosis->findings, SEVERITY_ERROR);
}

int why_command(const struct options *options)
{
	struct context context;
	struct error error;

	if (options->pid.count)
		return why_process(options);

	const struct diagnosis *diagnosis =
		context_open(&context, options, &error)
			? program_diagnose(&context, options->operands.items[0], &error)
			: NULL;

	if (!diagnosis)
		return report_error(&error);
	if (options->json.count)
		print_json(why_json(diagnosis));
	else
		why_print(diagnosis, options->all.count);
	return status_of(options, diagnosis);
}
