#include "cli/cudnn_env.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "cli/formats.h"
#include "emit/pkgconfig.h"
#include "emit/run_folder.h"
#include "remedy/script.h"

#define FILE_NAME "cudnn-env.pc"
#define COMMAND "`pkg-config --cflags --libs cudnn-env`"

static const char *render(const struct stack *stack, struct error *error)
{
	struct view view = stack_view(stack, NULL);

	return format_render(format_named("pkg-config", NULL), &view, NULL, error);
}

const char *cudnn_env_folder(const struct stack *stack, struct error *error)
{
	const char *text = render(stack, error);
	struct folder folder = { .mark = PREFIX_MARK_FILE };

	if (!text)
		return NULL;
	list_add(&folder.entries, MAKE(struct folder_entry, FILE_NAME, .text = text));
	return run_folder(stack->inventory->machine, "pkgconfig", folder, error);
}

/* It repeats the options that chose the stack. */
static const char *write_command_for(const struct context *context)
{
	const struct options *options = context->options;
	struct strlist words = { 0 };

	option_repeat(&words, "--cuda", options->cuda);
	option_repeat(&words, "--cudnn", options->cudnn);
	option_repeat(&words, "--with", options->with);
	option_repeat(&words, "--python", options->python);
	option_repeat(&words, "--theano", options->theano);
	return request_command(&context->request, STRLIST("write", "--pkg-config"), words);
}

/* Only the installs count. The user may have written it with other options, such as --arch. */
static bool is_for_stack(const char *path, const struct stack *stack)
{
	const char *written =
		fs_read_user_text(stack->inventory->machine, path, MAX_TEXT_FILE, NULL);
	struct strlist lines = strlist_split(written, "\r\n");

	for_each (const char, line, strlist_split(render(stack, NULL), "\n"))
		if (str_matches(line, "cud*_version=*|cud*_root=*") && !strlist_has(lines, line))
			return false;
	return written;
}

struct cudnn_env_advice cudnn_env_advise(const struct context *context, const struct stack *stack)
{
	struct machine *machine = context->machine;

	/* An image's stack is of no use to the host. */
	if (!stack || machine->root)
		return (struct cudnn_env_advice){ 0 };

	const char *found = pkg_config_find(context->inventory, FILE_NAME);
	const char *usual = format_usual_path(format_named("pkg-config", NULL), machine);

	if (found && is_for_stack(found, stack))
		return (struct cudnn_env_advice){ .text = "use " COMMAND };
	if (found)
		return (struct cudnn_env_advice){
			str_fmt("%s is for another stack; to switch to this one:", found),
			write_command_for(context)
		};
	if (fs_exists(machine, usual) && is_for_stack(usual, stack))
		return (struct cudnn_env_advice){
			"the file for " COMMAND " is written; tell pkg-config where it is:",
			prepend_command("PKG_CONFIG_PATH", STRLIST(path_dir(usual)))
		};
	return (struct cudnn_env_advice){ "make " COMMAND " work with:",
		                          write_command_for(context) };
}
