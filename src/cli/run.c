#include "cli/cli.h"

#include <errno.h>
#include <unistd.h>

#include "emit/environment.h"

enum {
	STATUS_CANNOT_EXECUTE = 126, /* as a shell reports them */
	STATUS_NOT_FOUND = 127,
};

int run_command(const struct options *options)
{
	struct context context;
	struct error error;

	if (!context_start(&context, options, &error))
		return report_error(&error);

	struct selection selection = select_stack(context.inventory, &context.request);

	if (!selection.stack)
		return report_no_stack(&context, selection);
	for_each (const char, dir, selection.stack->lib_dirs) {
		if (strpbrk(dir, ":;")) {
			remark("the path %s holds a separator, so it cannot stand in "
			       "LD_LIBRARY_PATH",
			       dir);
			return STATUS_ERROR;
		}
	}

	/* Becoming the command is what passes signals and the exit status through exactly. */
	environ = (char **)(void *)stack_environment(selection.stack).items;
	execvp(options->operands.items[0], (char *const *)(void *)options->operands.items);

	int cause = errno;

	remark("cannot run %s: %s", options->operands.items[0], strerror(cause));
	return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}
