#include "prove/proof_plan.h"

#include "base/child.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "emit/flags.h"
#include "scan/gpu/devices.h"

static struct strlist c_compiler(struct machine *machine)
{
	struct strlist words = shell_split(env_get(machine, "CC"));

	/* A CC that is not there stays, so that the compile stage fails over it. */
	if (words.count) {
		words.items[0] = str_or(fs_which(machine, words.items[0]), words.items[0]);
		return words;
	}
	for_each (const char, name, STRLIST("cc", "gcc", "clang"))
		if (fs_which(machine, name))
			return STRLIST(fs_which(machine, name));
	return words;
}

struct plan *plan_new(const struct inventory *inventory, const char *label)
{
	return MAKE(struct plan, .inventory = inventory, .label = label);
}

static const char *real_dir(struct machine *machine, const char *path)
{
	return fs_exists(machine, path) ? path_dir(fs_real(machine, path)) : NULL;
}

/* Loading every part by its path first pins them, as the link flags do. */
static void list_libraries(struct plan *plan, const struct stack *stack)
{
	plan->libraries = copy_paths(stack->compilers);
	strlist_add_all(&plan->libraries, copy_paths(stack->toolkit->copies));
	list_add(&plan->libraries, stack->cudnn->library->path);
	strlist_add_all(&plan->libraries, stack_pinned_parts(stack));
}

struct plan *plan_for_stack(const struct stack *stack, struct error *error)
{
	struct machine *machine = stack->inventory->machine;
	const struct toolkit *toolkit = stack->toolkit;
	struct plan *plan = plan_new(stack->inventory, stack_label(stack));

	plan->cudnn_dir = real_dir(machine, stack->cudnn->library->path);
	plan->toolkit = &toolkit->install;
	plan->is_jit_only = stack->cudnn->is_jit_only;
	plan->has_borrowed_headers = stack_build_toolkit(stack) != toolkit;
	if (stack->pin && stack_check_libs(stack, NULL))
		plan->rpath = flag_dirs(stack_libs(stack), "-Wl,-rpath,");
	for_each (struct copy, copy, stack->compilers)
		strlist_add_new(&plan->toolkit_dirs, real_dir(machine, copy->path));
	for_each (struct copy, copy, toolkit->copies)
		strlist_add_new(&plan->toolkit_dirs, real_dir(machine, copy->path));
	strlist_add_all_new(&plan->toolkit_dirs, toolkit->install.lib_dirs);
	plan->why_not_compiled = stack_lack(stack, false);
	if (!plan->why_not_compiled && !(plan->compiler = c_compiler(machine)).count)
		plan->why_not_compiled = "there is no C compiler on PATH";
	if (plan->why_not_compiled) {
		list_libraries(plan, stack);
		return plan;
	}
	plan->cflags = stack_cflags(stack);
	plan->libs = stack_libs(stack);
	plan->with_cublas = copy_among(toolkit->copies, "libcublas") && toolkit->cublas_header &&
	                    !toolkit->lacks_cccl;
	if (stack->compiler && stack_check_nvcc(stack, NULL)) {
		plan->nvcc = stack_build_toolkit(stack)->nvcc;
		plan->nvcc_flags = stack_nvcc_cflags(stack);
	}
	return stack_check_libs(stack, error) ? plan : NULL;
}

static bool is_inferred(const struct target *target)
{
	return !target->driver_is_given && !target->gpus_are_given;
}

const struct stack *stack_to_prove(const struct inventory *inventory, const struct request *request,
                                   struct finding_list *suspicions)
{
	struct selection selection = select_stack(inventory, request);

	if (selection.stack || inventory->target->driver_is_given)
		return selection.stack;
	*suspicions = diagnose_selection(inventory, request, selection);

	struct inventory *regardless = COPY(inventory);
	struct target *target = COPY(inventory->target);

	regardless->target = target;
	target->driver = NULL;
	selection = select_stack(regardless, request);
	if (selection.stack || !is_inferred(target))
		return selection.stack;
	target_forget_gpus(target);
	return select_stack(regardless, request).stack;
}

void plan_hide_other_gpus(struct plan *plan, const struct inventory *inventory,
                          const struct stack *stack)
{
	struct gpu_list served = stack->inventory->target->gpus;

	if (!served.count || served.count == inventory->target->gpus.count ||
	    inventory->target->is_reported)
		return;
	plan->gpu_mask = gpus_mask_for(inventory->gpus, served);
	plan->findings = diagnose_left_out(inventory, stack);
}

static const char *linked_dir(const struct plan *plan, const char *stem)
{
	const struct inventory *inventory = plan->inventory;
	struct strlist dirs = flag_dirs(plan->libs, "-L");

	for_each (const char, name, flag_dirs(plan->libs, "-l"))
		if (str_eq(name, stem) || str_starts(name, str_fmt(":lib%s.so", stem)))
			return real_dir(inventory->machine,
			                linker_find(inventory->platform, dirs, name)->path);
	return NULL;
}

/* With someone else's flags, the expected installs are those that the linker would take. */
bool plan_adopt_flags(struct plan *plan, struct error *error)
{
	plan->compiler = c_compiler(plan->inventory->machine);
	plan->cudnn_dir = linked_dir(plan, "cudnn");
	for_each (struct cudnn, cudnn, plan->inventory->cudnns)
		plan->is_jit_only |=
			cudnn->is_jit_only && strlist_has(cudnn->install.lib_dirs, plan->cudnn_dir);
	if (strlist_has(plan->libs, "-Wl,--disable-new-dtags"))
		plan->rpath = flag_dirs(plan->libs, "-Wl,-rpath,");
	plan->toolkit_dirs = STRLIST(linked_dir(plan, "cudart"), linked_dir(plan, "cublas"));
	plan->with_cublas = linked_dir(plan, "cublas") &&
	                    compiler_find(plan->inventory->platform, LANGUAGE_C,
	                                  flag_dirs(plan->cflags, "-I"), "cublas_v2.h")
	                            ->path;
	return plan->compiler.count ||
	       fail(error, "proving %s needs a C compiler, and there is none on PATH", plan->label);
}

/* A compiler passes over a folder that is gone, and might then succeed with another install. */
void plan_require_dirs(struct plan *plan, struct strlist dirs, struct step *fix)
{
	struct finding *finding = NULL;

	for_each (const char, dir, dirs) {
		if (fs_exists(plan->inventory->machine, dir))
			continue;
		if (!finding)
			finding = finding_add(&plan->findings, "build-path-missing", SEVERITY_ERROR,
			                      "%s names a folder that does not exist", plan->label);
		finding_show(finding, "%s", dir);
		finding->steps = STEPS(fix);
	}
}

static const char *ask_pkg_config(const char *program, const char *option, const char *name,
                                  struct error *error)
{
	struct child child = { .argv = STRLIST(program, option, "--", name), .seconds = 30 };
	struct child_result result = child_run(&child);

	if (child_succeeded(&result))
		return str_trim(result.output);
	fail(error, "pkg-config %s %s %s: %s", option, name, child_end_text(&result),
	     strlist_join(strlist_split(result.output, "\n"), " "));
	return NULL;
}

static const char *pc_file_of(const char *program, const char *name)
{
	if (str_ends(name, ".pc"))
		return name;
	return path_join(str_or(ask_pkg_config(program, "--variable=pcfiledir", name, NULL), "."),
	                 str_fmt("%s.pc", name));
}

struct plan *plan_for_pkg_config(const struct inventory *inventory, const char *name,
                                 struct error *error)
{
	const char *program =
		fs_which(inventory->machine,
	                 str_or(env_get(inventory->machine, "PKG_CONFIG"), "pkg-config"));
	const char *cflags = program ? ask_pkg_config(program, "--cflags", name, error) : NULL;
	const char *libs = cflags ? ask_pkg_config(program, "--libs", name, error) : NULL;
	struct plan *plan = plan_new(inventory, str_fmt("pkg-config's %s", name));

	if (!program)
		fail(error, "there is no pkg-config on PATH");
	if (!libs)
		return NULL;

	const char *nvcc = ask_pkg_config(program, "--variable=nvcc", name, NULL);

	plan->cflags = shell_split(cflags);
	plan->libs = shell_split(libs);
	plan->nvcc = nvcc && *nvcc ? nvcc : NULL;
	plan->nvcc_flags =
		shell_split(ask_pkg_config(program, "--variable=nvcc_flags", name, NULL));
	plan->cudnn_version =
		version_parse(ask_pkg_config(program, "--variable=cudnn_version", name, NULL));

	const char *file = pc_file_of(program, name);
	struct strlist dirs = flag_dirs(plan->cflags, "-I");

	strlist_add_all(&dirs, flag_dirs(plan->libs, "-L"));
	plan_require_dirs(plan, dirs,
	                  step_write_file(fs_absolute(inventory->machine, file),
	                                  str_fmt("cudacfg write %s", shell_quote(file))));
	return plan_adopt_flags(plan, error) ? plan : NULL;
}

static const char *loaded_path(const struct process *process, const char *pattern)
{
	const struct load *load = process_find(process, pattern);

	return load ? load->lookup.path : NULL;
}

/* A framework that holds its own static runtime borrows one of the same major for the probe. */
static const char *runtime_for(const struct inventory *inventory, const struct consumer *consumer)
{
	const char *soname = framework_soname(consumer->framework, "libcudart");
	const char *path = loaded_path(consumer->process, "libcudart[.-]*");

	if (path || !soname)
		return path;
	path = wheel_library(inventory->machine, inventory->python, soname);
	return path ? path : strlist_first(inventory_copies_of(inventory, soname));
}

static void load_as_framework(struct plan *plan, const struct consumer *consumer)
{
	struct machine *machine = plan->inventory->machine;
	const char *cudnn = loaded_path(consumer->process, "libcudnn[.-]*");

	plan->libraries =
		STRLIST(runtime_for(plan->inventory, consumer),
	                loaded_path(consumer->process, "libnvrtc.so*|libnvrtc-[0-9a-f][0-9a-f]*"),
	                loaded_path(consumer->process, "libcublasLt[.-]*"),
	                loaded_path(consumer->process, "libcublas[.-]*"));
	for_each (const char, path, plan->libraries)
		strlist_add_new(&plan->toolkit_dirs, real_dir(machine, path));
	strlist_add(&plan->libraries,
	            str_or(cudnn, framework_soname(consumer->framework, "libcudnn")));
	plan->cudnn_dir = real_dir(machine, cudnn);
}

/* The findings that rest on what the driver and the GPUs are taken to be. */
#define INFERRED_FAULTS "driver-too-old|gpu-arch-unsupported"

static void sort_findings(struct plan *plan, const struct diagnosis *diagnosis)
{
	const struct target *target = diagnosis->inventory->target;

	for_each (struct finding, finding, consumer_findings(plan->consumer, diagnosis->findings)) {
		bool is_suspicion = is_inferred(target) &&
		                    str_matches(finding->id, INFERRED_FAULTS) &&
		                    finding->severity == SEVERITY_ERROR;
		struct finding_list *list = is_suspicion ? &plan->suspicions : &plan->findings;

		list_add(list, finding);
		if (finding->severity != SEVERITY_WARNING)
			continue;
		for_each (struct step, step, finding->steps)
			if (step->kind == STEP_SET_VARIABLE &&
			    str_matches(step->variable, GPU_MASK "|" GPU_ORDER) && step->value)
				list_add(&plan->gpu_mask,
				         str_fmt("%s=%s", step->variable, step->value));
	}
}

struct plan_list plans_for_frameworks(const struct diagnosis *diagnosis)
{
	struct plan_list plans = { 0 };

	for_each (struct consumer, consumer, diagnosis->consumers) {
		if (!consumer->framework ||
		    (!consumer->process && consumer->verdict != VERDICT_FAILS))
			continue;

		struct plan *plan = plan_new(diagnosis->inventory, consumer->label);

		plan->consumer = consumer;
		plan->why_not_compiled = "the framework is compiled already";
		if (consumer->process && consumer->framework->cudnn.count)
			load_as_framework(plan, consumer);
		else if (consumer->process)
			plan->nvrtc = loaded_path(consumer->process, "libnvrtc.so*");
		sort_findings(plan, diagnosis);
		list_add(&plans, plan);
	}
	return plans;
}
