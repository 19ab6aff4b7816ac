#include "diagnose/stack/install_faults.h"

#include "base/path.h"
#include "remedy/advice.h"
#include "scan/binary/identity.h"
#include "scan/installs/layout.h"

static struct step_list steps_for_unusable(const struct inventory *inventory,
                                           const struct unusable_file *unusable)
{
	if (unusable->status == ELF_DENIED)
		return STEPS(
			step_advise("ask the owner of %s for access, or exclude it in the settings",
		                    unusable->path));
	if (unusable->status == ELF_UNREADABLE)
		return STEPS(step_advise("have the file system of %s repaired", unusable->path));
	return advice_reinstall(inventory, STRLIST(unusable->path), unusable->path);
}

/* Files with the same problem and severity share a finding. */
void rule_unusable_files(struct diagnosis *diagnosis)
{
	struct map groups = { 0 };

	for_each (struct unusable_file, unusable, diagnosis->inventory->unusable_files) {
		enum severity severity =
			unusable->reach > REACH_FOUND && unusable->status != ELF_FOREIGN
				? SEVERITY_WARNING
				: SEVERITY_NOTE;
		const char *key = str_fmt("%s %d", unusable->problem, severity);
		struct finding *finding = map_get(&groups, key);

		/* Skip another user's folder that the search only came across. */
		if (unusable->status == ELF_DENIED && !str_has(str_lower(unusable->path), "cud") &&
		    unusable->reach < REACH_VARIABLE && !str_eq(unusable->source, "--search"))
			continue;
		if (!finding) {
			finding = finding_add(&diagnosis->findings, "component-missing", severity,
			                      "%s %s", unusable->path, unusable->problem);
			finding->steps = steps_for_unusable(diagnosis->inventory, unusable);
			map_put(&groups, key, finding);
		}
		finding_show(finding, "%s (reached by %s)", unusable->path, unusable->source);
	}
}

static struct strlist missing_compiler_parts(struct machine *machine, const struct toolkit *toolkit)
{
	const char *bin = path_dir(toolkit->nvcc_binary);
	struct strlist missing = { 0 };

	if (!fs_exists(machine, path_join(path_dir(toolkit->nvcc), "ptxas")) &&
	    !fs_which(machine, "ptxas"))
		list_add(&missing, str_fmt("%s is missing", path_join(bin, "ptxas")));
	if (!fs_exists(machine, path_join(bin, "../nvvm/libdevice")) &&
	    !fs_exists(machine, path_join(bin, "../libdevice")) &&
	    fs_exists(machine, path_join(bin, "nvcc.profile")))
		list_add(&missing,
		         str_fmt("%s is missing", path_join(path_dir(bin), "nvvm/libdevice")));
	return missing;
}

static struct finding *report_missing(struct diagnosis *diagnosis, const struct install *install,
                                      struct strlist missing, const char *consequence)
{
	struct finding *finding =
		finding_add(&diagnosis->findings, "component-missing", SEVERITY_WARNING, "%s %s",
	                    install_label(install), consequence);

	finding->evidence = missing;
	return finding;
}

void rule_damaged_copies(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;

	if (!stack)
		return;
	for_each (struct copy, copy, stack_copies(stack)) {
		const char *path = copy->path;
		struct elf_file *file = library_headers(diagnosis->inventory, path);

		if (file->status != ELF_USABLE)
			finding_add(&diagnosis->findings, "component-missing", SEVERITY_ERROR,
			            "%s %s", path, elf_status_text(file->status))
				->steps =
				advice_reinstall(diagnosis->inventory, STRLIST(path), path);
	}
}

/* cuDNN's own headers compile without it. */
static void report_no_cccl(struct diagnosis *diagnosis, const struct install *toolkit)
{
	struct finding *finding = report_missing(
		diagnosis, toolkit, STRLIST("cuda_fp16.h includes nv/target, which is missing"),
		"cannot compile code that uses cuBLAS or half precision");

	if (!diagnosis->request->needs_headers)
		finding->severity = SEVERITY_NOTE;
	finding->steps =
		advice_build_parts(diagnosis->inventory, toolkit, (struct stack_wish){ 0 });
}

static void report_jit_only(struct diagnosis *diagnosis, const struct stack *stack)
{
	finding_add(&diagnosis->findings, "cudnn-jit-only", SEVERITY_NOTE,
	            "%s is JIT-only: it has the graph API, but not calls such as "
	            "cudnnConvolutionForward",
	            install_label(&stack->cudnn->install))
		->steps = advice_cudnn(diagnosis->inventory, NULL, stack->toolkit->install.version);
}

void rule_incomplete_stack(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct stack *stack = diagnosis->selection.stack;

	if (stack && stack->cudnn && stack->cudnn->header_faults.count)
		report_missing(diagnosis, &stack->cudnn->install, stack->cudnn->header_faults,
		               "runs, but nothing can be compiled against it")
			->steps = advice_reinstall_cudnn(inventory, stack->cudnn);
	if (stack && stack->cudnn && stack->cudnn->is_jit_only)
		report_jit_only(diagnosis, stack);
	if (stack && stack->toolkit->lacks_cccl && stack->toolkit->install.ability > ABILITY_RUN)
		report_no_cccl(diagnosis, &stack->toolkit->install);
	if (!stack || !stack->toolkit->nvcc || str_eq(stack->toolkit->install.layout->name, "nix"))
		return;

	struct strlist missing = missing_compiler_parts(inventory->machine, stack->toolkit);

	if (missing.count)
		report_missing(diagnosis, &stack->toolkit->install, missing,
		               "has an nvcc that cannot compile kernels")
			->steps = advice_reinstall_toolkit(inventory, stack->toolkit);
}

static bool has_graph_api(const struct inventory *inventory, const struct cudnn *cudnn)
{
	struct elf_file *file = library_open(inventory, cudnn->library->path);
	bool exports_it = elf_file_symbol(file, "cudnnBackendFinalize", NULL);

	elf_file_close(file);
	return exports_it;
}

static void report_compiler(struct diagnosis *diagnosis, const struct component *component,
                            const char *evidence)
{
	const struct install *toolkit = &diagnosis->selection.stack->toolkit->install;
	struct finding *finding =
		report_missing(diagnosis, toolkit, STRLIST(evidence),
	                       str_fmt("has no %s of its own release", component->name));

	/* cuDNN works while the loader's default path has a copy of the library. */
	if (!copy_among(diagnosis->selection.stack->compilers, component->library) &&
	    loader_find(diagnosis->inventory->loader, component_soname(component, toolkit->version))
	            ->path)
		finding->severity = SEVERITY_NOTE;
	finding->steps = advice_component(diagnosis->inventory, toolkit, component);
}

/* cuDNN compiles some engines with NVRTC. nvJitLink must know what its toolkit's compilers make. */
void rule_runtime_compilers(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;

	if (!stack)
		return;

	struct version cuda = version_first(stack->toolkit->install.version, 2);
	const struct component *nvrtc = component_of("libnvrtc");

	if (stack->cudnn && stack->cudnn->parts.count &&
	    !copy_among(stack->compilers, nvrtc->library) && component_soname(nvrtc, cuda) &&
	    has_graph_api(diagnosis->inventory, stack->cudnn))
		report_compiler(diagnosis, nvrtc,
		                str_fmt("cuDNN opens %s for its fused convolutions and attention",
		                        component_soname(nvrtc, cuda)));
	for_each (struct copy, copy, stack->compilers)
		if (copy->version.count > 2 &&
		    version_compare(version_first(copy->version, 2), cuda) < 0)
			report_compiler(diagnosis, copy->component,
			                str_fmt("%s is from CUDA %s", copy->path,
			                        version_label(version_first(copy->version, 2))));
}

void rule_host_clash(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;

	if (!stack || !stack->toolkit->nvcc)
		return;

	const struct inventory *inventory = diagnosis->inventory;
	struct host_clash clash = host_clash(inventory, stack->toolkit, stack->compiler);
	struct compiler_rule rule = compiler_rule_of(inventory->machine, stack->toolkit);
	bool too_new = stack->compiler && !compiler_is_accepted(stack->compiler, rule);

	if (!too_new && !clash.symptom)
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "host-toolchain-too-new", SEVERITY_WARNING,
	                    "the nvcc of %s probably cannot compile on this host",
	                    install_label(&stack->toolkit->install));
	int gcc = too_new ? rule.gcc : clash.safe_gcc;

	finding_show(finding, "%s",
	             too_new ? str_fmt("it is said to accept GCC up to %d", rule.gcc)
	                     : clash.symptom);
	finding_show(finding, "this host has glibc %s and %s",
	             version_label(inventory->platform->glibc),
	             stack->compiler ? compiler_label(stack->compiler) : "no compiler");
	finding_show(finding, "to be sure, run `cudacfg verify --no-gpu`");
	finding->steps = gcc ? advice_compiler(gcc)
	                     : advice_stack(inventory, (struct stack_wish){ .cuda = clash.cure,
	                                                                    .needs_nvcc = true });
}

enum {
	MAX_LISTED = 12
};

static void note_several(struct diagnosis *diagnosis, const char *id, struct install_list installs,
                         const char *what)
{
	struct strlist versions = { 0 };

	if (installs.count < 2)
		return;
	for_each (struct install, install, installs)
		strlist_add_new(&versions, version_label(install->version));

	struct finding *finding = finding_add(&diagnosis->findings, id, SEVERITY_NOTE,
	                                      "%zu %s are installed side by side: %s",
	                                      installs.count, what, strlist_join(versions, ", "));

	for (size_t i = 0; i < installs.count && i < MAX_LISTED; i++)
		finding_show(finding, "%s", install_label(installs.items[i]));
	if (installs.count > MAX_LISTED)
		finding_show(finding, "and %zu more", installs.count - MAX_LISTED);

	struct step *step =
		step_write_file(path_join(diagnosis->inventory->machine->cwd, "cudacfg.conf"),
	                        "cudacfg write cudacfg.conf");

	step->remark = "pins the selected versions for this folder";
	finding->steps = STEPS(step);
}

void rule_several_installs(struct diagnosis *diagnosis)
{

	struct install_list toolkits = { 0 };
	struct install_list cudnns = { 0 };

	for_each (struct toolkit, toolkit, diagnosis->inventory->toolkits)
		list_add(&toolkits, &toolkit->install);
	for_each (struct cudnn, cudnn, diagnosis->inventory->cudnns)
		list_add(&cudnns, &cudnn->install);
	note_several(diagnosis, "multiple-toolkits", toolkits, "toolkits");
	note_several(diagnosis, "multiple-cudnns", cudnns, "cuDNNs");
}
