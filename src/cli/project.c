#include "cli/project.h"

#include "remedy/advice.h"
#include "remedy/script.h"

struct folder *project_prefix(const struct stack *stack, const char *own_path,
                              struct strlist *notes)
{
	struct error error = { "HOME is not set" };

	if (stack_is_one_prefix(stack))
		return NULL;
	if (stack->inventory->machine->root) {
		list_add(notes, "the stack is not one folder, and a file for an image names no "
		                "prefix of links; run write inside the image to get one");
		return NULL;
	}
	for_each (const char, path, STRLIST(own_path, prefix_usual_path(stack)))
		if (prefix_check_path(path, &error) &&
		    fs_answers(stack->inventory->machine, path, &error))
			return prefix_of(stack, path);
	list_add(notes, str_fmt("there is no prefix of links, so a project may mix installs: %s",
	                        error.message));
	return NULL;
}

struct strlist project_nvcc_notes(const struct stack *stack)
{
	const struct framework *framework = stack_framework(stack);
	const struct install *toolkit = &stack->toolkit->install;

	if (stack_framework_refusal(stack))
		return STRLIST(str_fmt("warning: %s", stack_framework_refusal(stack)));
	if (stack->nvcc_from == stack->toolkit)
		return (struct strlist){ 0 };
	if (stack->nvcc_from)
		return STRLIST(str_fmt(
			"%s comes without a complete nvcc, so its extensions get that of %s",
			framework_label(framework), install_label(&stack->nvcc_from->install)));

	struct step_list steps =
		framework ? advice_nvcc_for(stack->inventory, framework)
			  : advice_build_parts(stack->inventory, toolkit,
	                                       (struct stack_wish){ .needs_nvcc = true,
	                                                            .no_cudnn = !stack->cudnn });

	return STRLIST(
		framework ? str_fmt("warning: %s builds extensions only with an nvcc of CUDA %d, "
	                            "and no usable one is installed",
	                            framework_label(framework), framework->cuda.part[0])
			  : str_fmt("warning: %s, so a project with CUDA kernels cannot be built",
	                            stack_lack(stack, true)),
		str_fmt("to get one: %s", script_in_prose(steps, (struct step_list){ 0 })));
}

struct strlist project_options(const struct context *context, const struct stack *stack)
{
	const struct options *options = context->options;
	struct strlist words = { 0 };

	option_repeat(&words, "--cuda", options->cuda);
	if (!stack->cudnn)
		option_repeat(&words, "--cudnn", STRLIST("none"));
	else
		option_repeat(&words, "--cudnn", STRLIST(context->request.cudnn.spec));
	option_repeat(&words, "--with", options->with);
	option_repeat(&words, "--python", options->python);
	strlist_add_all(&words, context->request.shared_options);
	return words;
}
