#include "select/stack.h"

#include "base/path.h"
#include "scan/binary/identity.h"

struct copy_list stack_copies(const struct stack *stack)
{
	struct copy_list copies = { 0 };

	if (stack->cudnn)
		list_add(&copies, stack->cudnn->library);
	for_each (struct copy, copy, stack->toolkit->copies)
		list_add(&copies, copy);
	for_each (struct copy, copy, stack->compilers)
		list_add(&copies, copy);
	for_each (struct copy, copy, stack->required)
		if (!copy_among(copies, copy->component->library))
			list_add(&copies, copy);
	return copies;
}

static struct strlist cudnn_part_paths(const struct cudnn *cudnn)
{
	struct strlist paths = { 0 };

	for (size_t i = 0; cudnn && i < cudnn->parts.count; i++)
		list_add(&paths, path_join(path_dir(cudnn->library->path), cudnn->parts.items[i]));
	return paths;
}

struct strlist stack_libraries(const struct stack *stack)
{
	struct strlist paths = { 0 };

	for_each (struct copy, copy, stack_copies(stack))
		list_add(&paths, copy->path);
	strlist_add_all(&paths, cudnn_part_paths(stack->cudnn));
	return paths;
}

struct strlist stack_pinned_parts(const struct stack *stack)
{
	struct strlist paths = { 0 };

	if (!stack->pin)
		return paths;
	for_each (const char, path, cudnn_part_paths(stack->cudnn)) {
		struct elf_file *file = library_headers(stack->inventory, path);

		if (!strlist_has(file->needed, "libcuda.so.1"))
			list_add(&paths, path);
	}
	return paths;
}

const struct copy *stack_copy_of(const struct stack *stack, const struct component *component)
{
	const struct copy *copy = copy_among(stack->required, component->library);

	if (!copy)
		copy = copy_among(stack_copies(stack), component->library);
	return copy ? copy : copy_among(stack->others, component->library);
}

const struct toolkit *stack_build_toolkit(const struct stack *stack)
{
	return stack->nvcc_from ? stack->nvcc_from : stack->toolkit;
}

const struct framework *stack_framework(const struct stack *stack)
{
	const struct framework *framework = python_extension_builder(stack->inventory->python);

	return framework && version_agrees(framework->cuda, stack->toolkit->install.version, 1)
	               ? framework
	               : NULL;
}

const char *stack_framework_refusal(const struct stack *stack)
{
	const struct framework *framework = python_extension_builder(stack->inventory->python);

	if (!framework || stack_framework(stack))
		return NULL;
	return str_fmt("%s builds extensions only with CUDA %d, and will refuse %s",
	               framework_label(framework), framework->cuda.part[0],
	               install_label(&stack->toolkit->install));
}

static const char *label_of_pair(const struct stack *stack)
{
	const struct install *toolkit = &stack->toolkit->install;

	if (!stack->cudnn)
		return install_label(toolkit);
	if (!str_eq(toolkit->root, stack->cudnn->install.root))
		return str_fmt("%s + %s", install_label(toolkit),
		               install_label(&stack->cudnn->install));
	return str_fmt("CUDA %s + %s", version_label(toolkit->version),
	               install_label(&stack->cudnn->install));
}

const char *stack_label(const struct stack *stack)
{
	if (stack_build_toolkit(stack) == stack->toolkit)
		return label_of_pair(stack);
	return str_fmt("%s + the nvcc of %s", label_of_pair(stack),
	               install_label(&stack->nvcc_from->install));
}

const char *stack_versions(const struct stack *stack)
{
	const char *cuda = str_fmt("CUDA %s", version_label(stack->toolkit->install.version));

	return stack->cudnn ? str_fmt("%s + cuDNN %s", cuda,
	                              version_label(stack->cudnn->install.version))
	                    : cuda;
}

const char *stack_lack(const struct stack *stack, bool with_nvcc)
{
	const struct install *toolkit = &stack_build_toolkit(stack)->install;

	if (toolkit->ability < ABILITY_BUILD_C)
		return str_fmt("%s has no complete set of headers", install_label(toolkit));
	if (stack->cudnn && stack->cudnn->install.ability < ABILITY_BUILD_C)
		return str_fmt("%s has no complete set of headers",
		               install_label(&stack->cudnn->install));
	if (with_nvcc && !stack_build_toolkit(stack)->nvcc)
		return str_fmt("%s has no nvcc", install_label(toolkit));
	return NULL;
}

const char *stack_assumption(const struct stack *stack)
{
	if (!stack->arch_is_assumed)
		return NULL;
	if (!stack->arches.count)
		return "no GPU is known, so nvcc's default architecture is assumed; pass --gpu or "
		       "--arch";
	return str_fmt("no GPU is known, so sm_%d is assumed, with PTX for newer GPUs; pass --gpu "
	               "or --arch",
	               stack->arches.items[0]->sm);
}
