#include "cli/report.h"

#include "base/text.h"
#include "emit/flags.h"

static bool gather(const struct options *options, const struct stack *stack, struct strlist *flags,
                   struct error *error)
{
	bool for_nvcc = options->nvcc.count;
	bool compiling = options->cflags.count || !options->libs.count;
	bool linking = options->libs.count || !options->cflags.count;

	if (compiling)
		strlist_add_all(flags, for_nvcc ? stack_nvcc_cflags(stack) : stack_cflags(stack));
	if (linking)
		strlist_add_all(flags, for_nvcc ? stack_nvcc_libs(stack) : stack_libs(stack));
	if (for_nvcc)
		return stack_check_nvcc(stack, error);
	return !linking || stack_check_libs(stack, error);
}

int flags_command(const struct options *options)
{
	struct strlist flags = { 0 };
	struct context context;
	struct error error;

	if (!context_open(&context, options, &error))
		return report_error(&error);
	context.scan.may_stop_early =
		!options->json.count; /* JSON has the reasons for the choice */
	if (!context_scan(&context, &error))
		return report_error(&error);

	struct selection selection = select_stack_or_scan_on(&context.inventory, &context.request);
	const struct stack *stack = selection.stack;

	if (!stack)
		return report_no_stack(&context, selection);
	if (!gather(options, stack, &flags, &error))
		return report_error(&error);

	const char *lack = stack_lack(stack, options->nvcc.count);

	if (lack && (options->cflags.count || options->nvcc.count || !options->libs.count))
		remark("warning: %s, so these flags may not be enough to compile", lack);
	if (options->nvcc.count && stack_framework_refusal(stack))
		remark("warning: %s", stack_framework_refusal(stack));
	if (options->nvcc.count && stack_assumption(stack))
		remark("%s", stack_assumption(stack));
	if (options->json.count)
		print_json(json_pack("{so so so}", "flags", json_texts(flags), "nvcc",
		                     json_text(stack_build_toolkit(stack)->nvcc), "selected",
		                     json_selected(stack)));
	else
		puts(shell_join(flags));
	return STATUS_OK;
}
