/* Choosing and judging an nvcc apart from the stack that it compiles for. */
#include "select/candidate.h"

#include "base/pool.h"
#include "scan/python/python.h"

/* Only a compiler is wanted of it, so what the request asks of libraries does not count. */
static struct request for_compiler_only(const struct request *request)
{
	struct request narrower = *request;

	narrower.with = (struct wanted_list){ 0 };
	narrower.extends = NULL;
	narrower.needs_nvcc = narrower.needs_headers = true;
	return narrower;
}

/* An earlier nvcc emits no call that the framework's runtime lacks, so it beats a later one. */
static int distance(struct version nvcc, struct version framework)
{
	int ahead = nvcc.part[1] - framework.part[1];

	return ahead > 0 ? 100 + ahead : -ahead;
}

static const struct candidate *nearest_compiler(const struct fitting *fitting, struct version cuda)
{
	const struct candidate *best = NULL;

	for_each (struct toolkit, toolkit, fitting->inventory->toolkits) {
		struct candidate *candidate = NEW(struct candidate);

		candidate->toolkit = toolkit;
		if (version_agrees(toolkit->install.version, cuda, 1) &&
		    !toolkit_mismatch(fitting, candidate) &&
		    (!best || distance(toolkit->install.version, cuda) <
		                      distance(best->toolkit->install.version, cuda)))
			best = candidate;
	}
	return best;
}

void borrow_nvcc(struct stack *stack, const struct request *request)
{
	const struct framework *framework = stack_framework(stack);

	if (!framework || stack->nvcc_from)
		return;

	struct request wanted = for_compiler_only(request);

	wanted.cuda = (struct constraint){ 0 };

	struct fitting fitting = fitting_for(stack->inventory, &wanted);
	const struct candidate *lender = nearest_compiler(&fitting, framework->cuda);

	if (!lender)
		return;
	stack->nvcc_from = lender->toolkit;
	stack->compiler = lender->compiler;
	stack->needs_ccbin =
		lender->compiler && (request->ccbin || lender->compiler != fitting.compiler);
	if (lender->arches.count)
		stack->arches = lender->arches;
	if (stack->toolkit->install.ability < ABILITY_BUILD_C)
		add_unless_default(stack->inventory->machine, &stack->include_dirs,
		                   lender->toolkit->install.include_dirs,
		                   stack->inventory->platform->include_dirs);
}

const struct install_mismatch *nvcc_mismatch(const struct inventory *inventory,
                                             const struct request *request,
                                             const struct toolkit *toolkit)
{
	struct request wanted = for_compiler_only(request);
	struct candidate candidate = { .toolkit = toolkit };

	/* Naming a place says where the stack is. The user's own nvcc is safe unnamed. */
	if (!wanted.cuda.spec || constraint_is_path(&wanted.cuda))
		wanted.cuda = (struct constraint){ toolkit->install.root, .origin = "the build" };

	struct fitting fitting = fitting_for(inventory, &wanted);
	const struct install_mismatch *mismatch = toolkit_mismatch(&fitting, &candidate);

	if (mismatch || !fitting.compiler || candidate.compiler == fitting.compiler ||
	    toolkit->nvcc != toolkit->nvcc_binary)
		return mismatch;
	return reject(&toolkit->install, "host-toolchain-too-new",
	              str_fmt("it does not work with %s, which it would call",
	                      compiler_label(fitting.compiler)),
	              REMEDY_OTHER_COMPILER);
}
