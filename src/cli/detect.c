#include "cli/report.h"
#include "diagnose/image/image_steps.h"
#include "report/redact.h"

static const struct options *with_image_as_root(const struct options *options, struct error *error)
{
	const char *name = options->operands.items[0];
	struct options *changed = COPY(options);

	changed->root = STRLIST(name);
	if (options->root.count)
		fail(error, "give either an image or --root");
	else if (names_image(machine_open(NULL, error), name))
		return changed;
	else
		fail(error,
		     "%s is no container image; to look for installs in a folder, use --search or "
		     "--root",
		     name);
	return NULL;
}

int detect_command(const struct options *options)
{
	struct context context;
	struct error error;

	if (options->operands.count && !(options = with_image_as_root(options, &error)))
		return report_error(&error);
	if (!context_start(&context, options, &error))
		return report_error(&error);

	struct diagnosis *diagnosis = context_survey(&context, true, &error);

	if (!diagnosis)
		return report_error(&error);
	if (context.image)
		steps_suit_image(diagnosis, &(struct entry_point){ 0 });
	redact_inventory(context.inventory);
	if (options->json.count)
		print_json(report_json(diagnosis));
	else
		report_text(stdout, diagnosis,
		            cudnn_env_advise(&context, diagnosis->selection.stack),
		            options->verbose.count);
	return diagnosis->selection.stack ? STATUS_OK : STATUS_FAILED;
}
