#include "base/text.h"
#include "cli/report.h"
#include "report/redact.h"

/* It repeats the options that chose the stack. An image's stack is of no use to the host. */
static const char *pkg_config_step(const struct context *context)
{
	const struct options *options = context->options;
	struct strlist words = STRLIST("cudacfg", "write", "--pkg-config");

	option_repeat(&words, "--cuda", options->cuda);
	option_repeat(&words, "--cudnn", options->cudnn);
	option_repeat(&words, "--with", options->with);
	option_repeat(&words, "--python", options->python);
	option_repeat(&words, "--theano", options->theano);
	strlist_add_all(&words, context->request.shared_options);
	return context->machine->root ? NULL : shell_join(words);
}

int detect_command(const struct options *options)
{
	struct context context;
	struct error error;

	if (!context_start(&context, options, &error))
		return report_error(&error);

	const struct diagnosis *diagnosis = context_survey(&context, true, &error);

	if (!diagnosis)
		return report_error(&error);
	redact_inventory(context.inventory);
	if (options->json.count)
		print_json(report_json(diagnosis));
	else
		report_text(stdout, diagnosis, pkg_config_step(&context), options->verbose.count);
	return diagnosis->selection.stack ? STATUS_OK : STATUS_FAILED;
}
