#include "cli/report.h"

#include "base/text.h"

static bool read_requirements(struct context *context, struct strlist *required,
                              struct error *error)
{
	struct strlist known = STRLIST("gpu", "nvcc", "headers");

	for_each (const char, list, context->options->require) {
		for_each (const char, word, strlist_split(str_lower(list), ", ")) {
			if (!strlist_has(known, word))
				return fail(error,
				            "--require takes gpu, nvcc and headers, not '%s'%s",
				            word, text_suggestion(word, known));
			strlist_add_new(required, word);
		}
	}
	context->request.needs_nvcc = strlist_has(*required, "nvcc");
	context->request.needs_headers = strlist_has(*required, "headers");
	return true;
}

static void require_gpu(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const char *hidden_by = env_get_raw(inventory->machine, "CUDA_VISIBLE_DEVICES");

	for_each (struct gpu, gpu, inventory->gpus)
		if (gpu->visible)
			return;

	bool has_driver = inventory->driver && inventory->driver->kernel_version;
	struct finding *finding = finding_add(
		&diagnosis->findings, has_driver ? "driver-not-ready" : "libcuda-not-found",
		SEVERITY_ERROR, "a GPU is required, and none is visible");

	if (inventory->gpus.count && hidden_by) {
		finding_show(finding, "CUDA_VISIBLE_DEVICES is '%s'", hidden_by);
		finding->fix = "unset CUDA_VISIBLE_DEVICES";
	} else {
		finding_show(finding, "%s",
		             has_driver ? "the driver lists no GPU that this process may use"
		                        : "no NVIDIA kernel module is loaded");
		finding->fix = "nvidia-smi  # if this fails too, run on a machine with a GPU and "
			       "its driver";
	}
	diagnosis->findings = findings_for_display(diagnosis->findings, (struct strlist){ 0 });
}

static const char *requirements_text(const struct request *request, struct strlist required)
{
	struct strlist parts =
		STRLIST(str_fmt("CUDA %s", str_or(request->cuda.spec, "of any version")),
	                str_fmt("cuDNN %s", str_or(request->cudnn.spec, "to match")));

	strlist_add_all(&parts, arch_names(request->arches, "sm_"));
	strlist_add_all(&parts, required);
	return strlist_join(parts, ", ");
}

static void print_failure(const struct diagnosis *diagnosis, struct strlist required)
{
	struct finding_list shown = { 0 };

	for_each (struct finding, finding, diagnosis->findings)
		if (finding->severity > SEVERITY_NOTE ||
		    (!diagnosis->selection.stack && !str_starts(finding->id, "multiple-")))
			list_add(&shown, finding);
	remark("check failed");
	say(stderr, "Required: %s\nFound:%s\n", requirements_text(diagnosis->request, required),
	    diagnosis->inventory->toolkits.count || diagnosis->inventory->cudnns.count
	            ? ""
	            : " nothing\n");
	report_installs(stderr, diagnosis, false);
	print_findings(stderr, shown, true);
}

int check_command(const struct options *options)
{
	struct strlist required = { 0 };
	struct context context;
	struct error error;

	if (!context_open(&context, options, &error) ||
	    !read_requirements(&context, &required, &error) || !context_scan(&context, &error))
		return report_error(&error);

	struct diagnosis *diagnosis = context_diagnose(&context);

	if (strlist_has(required, "gpu"))
		require_gpu(diagnosis);

	bool passed = diagnosis->selection.stack &&
	              !findings_reach(diagnosis->findings,
	                              options->strict.count ? SEVERITY_WARNING : SEVERITY_ERROR);

	if (options->json.count)
		print_json(report_json(diagnosis));
	else if (options->verbose.count)
		report_text(stdout, diagnosis, true);
	else if (!passed)
		print_failure(diagnosis, required);
	return passed ? STATUS_OK : STATUS_FAILED;
}
