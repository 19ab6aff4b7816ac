/* A program or library as the subject, for `check` and for `why`. */
#include "cli/subject.h"

#include "base/path.h"
#include "cli/project.h"
#include "cli/report.h"
#include "diagnose/build/foreign_loads.h"
#include "host/fatbin.h"
#include "remedy/fold.h"
#include "scan/binary/gpucode.h"
#include "scan/binary/identity.h"

static bool is_python_module(const struct elf_file *file)
{
	return str_matches(file->path, "*.cpython-*.so|*.abi3.so");
}

/* The Python that would import the file: the one named or active, or the one that holds it. */
static const struct python *importer_of(const struct context *context, const struct elf_file *file)
{
	const char *site = strstr(file->path, "-packages/");

	if (file->interpreter)
		return NULL;
	if (context->options->python.count)
		return context->inventory->python;
	if (site)
		return python_read(context->inventory,
		                   str_fmt("%.*s-packages", (int)(site - file->path), file->path),
		                   NULL);
	return is_python_module(file) ? python_read_active(context->inventory) : NULL;
}

/* An extension has no path to its framework's libraries: it counts on that import before it. */
static const struct framework *framework_linked(const struct consumer *program)
{
	for_each (const char, name, program->file->needed)
		if (framework_with_library(name))
			return python_framework(program->python,
			                        framework_with_library(name)->module);
	return NULL;
}

/* Its package with this file as the only one to load; NULL if it is not such a file. */
static const struct extension *as_only_entry(const struct inventory *inventory,
                                             const struct consumer *program)
{
	static const struct extension_facts needs_all = { .needs = "*" };

	for_each (struct extension, extension,
	          python_contents(inventory, program->python)->extensions) {
		if (!fs_is_among(inventory->machine, program->file->path, extension->entries))
			continue;

		struct extension *only = COPY(extension);

		only->entries = STRLIST(program->file->path);
		only->facts = &needs_all;
		return only;
	}
	return NULL;
}

/* Any other library may be a plugin, whose symbols come from whatever loads it. */
static const struct process *replay_in_python(const struct inventory *inventory,
                                              struct process *process,
                                              const struct consumer *program)
{
	const struct extension *extension = as_only_entry(inventory, program);
	const struct framework *framework =
		extension ? extension->leader : framework_linked(program);

	import_start(inventory, process, program->python);
	process->binds_at_once = extension || framework || is_python_module(program->file);
	if (framework)
		import_framework(inventory, process, program->python, framework);
	if (extension) {
		import_extension(inventory, process, program->python, extension);
		return process;
	}
	process_open(process, NULL, program->file->path, false);
	process_open_cudnn_parts(process);
	if (!process->binds_at_once)
		process_bind_symbols(process);
	return process;
}

static const struct process *replay_with(const struct inventory *inventory,
                                         const struct consumer *program, bool all_shadowed)
{
	struct process *process = process_new(inventory->loader);

	process->all_shadowed = all_shadowed;
	if (program->python)
		return replay_in_python(inventory, process, program);
	process_start(process, program->file);
	process_open_cudnn_parts(process);
	process_bind_symbols(process);
	return process;
}

static const struct process *replay(const struct inventory *inventory,
                                    const struct consumer *program)
{
	return replay_with(inventory, program, false);
}

static struct elf_file *open_subject(const struct context *context, const char *operand,
                                     struct error *error)
{
	static const char *const hints[] = {
		[ELF_NOT_ELF] = ("; for a script, name the program that it starts, or use: cudacfg "
		                 "check --python ENV. For a thin archive or PTX, name an object"),
		[ELF_INVALID] = "; for a bare cubin, name the object or fatbin that holds it",
		[ELF_FOREIGN] = "; --no-deps can still judge its GPU code",
		[ELF_TRUNCATED] = ", so cudacfg cannot tell what it loads or which GPUs it serves",
	};
	struct machine *machine = context->machine;
	const char *path = fs_absolute(machine, context_path(context, operand));

	if (!fs_exists(machine, path) && !strchr(operand, '/'))
		path = str_or(fs_which(machine, operand), path);

	struct elf_file *file = library_headers(context->inventory, path);

	if (file->status == ELF_USABLE || fatbin_is_build_product(machine, path) ||
	    (file->status == ELF_FOREIGN && context->options->no_deps.count))
		return file;
	fail(error, "%s %s%s", path,
	     file->status == ELF_ABSENT ? "does not exist" : elf_status_text(file->status),
	     file->status < ARRAY_SIZE(hints) ? str_or(hints[file->status], "") : "");
	return NULL;
}

static void remark_on_limits(struct machine *machine, const struct elf_file *file)
{
	if (file->mode & (S_ISUID | S_ISGID))
		remark("%s is set-ID; for other users the loader restricts LD_LIBRARY_PATH and "
		       "$ORIGIN, which is not modelled",
		       file->path);
	if (env_get(machine, "LD_AUDIT"))
		remark("LD_AUDIT is set; an auditor can change any search, which is not modelled");
}

/* An rpath may lead to installs that no scan would come across. */
static bool scan_with_loaded_dirs(struct context *context, const struct process *process,
                                  struct error *error)
{
	for_each (struct load, load, process->loads)
		if (load->object && is_library_of(load->lookup.path, "libcudnn"))
			strlist_add_new(&context->settings.roots, path_dir(load->lookup.path));
	return context_scan(context, error);
}

/* For speed, the machine is scanned only to explain a finding, or to judge a cuDNN for a GPU. */
static bool judge(struct context *context, struct consumer *program, struct diagnosis *diagnosis,
                  struct error *error)
{
	struct consumer trial = *program;
	const struct inventory *inventory = context->inventory;

	if (program->process && !inventory->sources.count &&
	    (inventory->target->gpus.count ||
	     diagnose_program(inventory, &trial, (struct strlist){ 0 }).count) &&
	    !scan_with_loaded_dirs(context, program->process, error))
		return false;
	diagnosis->inventory = context->inventory;
	diagnosis->silenced = context->settings.silenced;
	diagnosis->findings =
		diagnose_program(context->inventory, program, context->settings.silenced);
	return true;
}

/* A program can work with another stack than the one that the user has named. */
static bool compare_with_named_stack(struct context *context, const struct process *process,
                                     struct diagnosis *diagnosis, struct error *error)
{
	struct finding_list findings = { 0 };

	if (!process || !(context->options->cuda.count || context->options->cudnn.count))
		return true;
	if (!context->inventory->sources.count && !scan_with_loaded_dirs(context, process, error))
		return false;
	context->request.no_cudnn |=
		!context->options->cudnn.count && !process_find(process, "libcudnn*");

	struct stack_list stacks = select_all(context->inventory, &context->request);

	if (stacks.count)
		check_loads_from(stacks, process, project_options(context, stacks.items[0]),
		                 &findings);
	else
		finding_add(&findings, "component-missing", SEVERITY_WARNING,
		            "no stack here fits --cuda and --cudnn, so it was compared with none");
	findings_add_all(&diagnosis->findings, findings_fold(findings, context->settings.silenced));
	return true;
}

/* nvcc links the runtime statically by default, and then only the code tells which CUDA that is. */
static void read_code(struct machine *machine, struct consumer *program)
{
	struct version cuda = gpu_code_list(machine, program->file->path, true).cuda;
	const struct process *process = program->process;

	if (!process || !process_cuda(process).count)
		program->cuda = cuda;
}

struct diagnosis *program_diagnose(struct context *context, const char *path, struct error *error)
{
	const struct options *options = context->options;
	struct diagnosis *diagnosis = NEW(struct diagnosis);
	struct elf_file *file =
		(options->python.count ? context_scan : context_scan_driver)(context, error)
			? open_subject(context, path, error)
			: NULL;

	if (!file)
		return NULL;

	struct consumer *program = consumer_add(
		&diagnosis->consumers,
		(struct consumer){ path_name(file->path), .python = importer_of(context, file),
	                           .file = file, .replay = replay, .if_unopened = SEVERITY_ERROR });

	if (file->status == ELF_USABLE && !options->no_deps.count)
		program->process = replay_with(context->inventory, program,
		                               options->all.count || options->json.count);
	read_code(context->machine, program);
	if (!judge(context, program, diagnosis, error) ||
	    !compare_with_named_stack(context, program->process, diagnosis, error))
		return NULL;
	remark_on_limits(context->machine, file);
	return diagnosis;
}

bool judge_program(struct context *context, struct judgement *judgement, struct error *error)
{
	struct diagnosis *diagnosis = program_diagnose(context, judgement->path, error);

	if (!diagnosis)
		return false;
	judgement->diagnosis = diagnosis;
	diagnose_require_verdict(
		diagnosis, str_fmt("%s shows no use of CUDA", diagnosis->consumers.items[0]->label),
		"name the library with its GPU code, or see what it has loaded with `cudacfg why "
		"--pid`");
	if (context->options->json.count)
		judgement->report = why_json(diagnosis);
	return true;
}
