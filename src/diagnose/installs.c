/* Rules about the installs themselves, and about the choice among them. */
#include "diagnose/rules.h"

#include "base/path.h"
#include "base/text.h"
#include "remedy/advice.h"
#include "scan/layout.h"

static size_t count_rejected(const struct diagnosis *diagnosis, const char *kind,
                             bool only_by_request)
{
	size_t count = 0;

	for_each (struct rejection, rejection, diagnosis->selection.rejections)
		count += str_eq(rejection->install->kind, kind) &&
		         (rejection->by_request || !only_by_request);
	return count;
}

static void report_none_installed(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct constraint *cudnn = &diagnosis->request->cudnn;
	const char *what = inventory->toolkits.count ? "cuDNN" : "CUDA toolkit";
	struct finding *finding = finding_add(
		&diagnosis->findings, "component-missing", SEVERITY_ERROR, "no %s was found",
		inventory->cudnns.count || inventory->toolkits.count ? what
								     : "CUDA toolkit or cuDNN");

	for_each (const char, source, inventory->sources)
		finding_show(finding, "looked in %s", source);
	if (!inventory->toolkits.count)
		finding->fix = str_fmt("%s  # or name an install: --search DIR",
		                       advice_whole_stack(inventory->driver));
	else if (cudnn->spec && !constraint_is_path(cudnn))
		finding->fix = advice_install("cuDNN", cudnn->spec);
	else
		finding->fix = advice_cudnn_for(inventory->toolkits.items[0]->install.version);
}

static const char *headline(const struct rejection *rejection)
{
	static const char *const headlines[][2] = {
		{ "driver-too-old", "the driver is too old for" },
		{ "gpu-arch-unsupported", "the GPU architecture is not supported by" },
		{ "host-toolchain-too-new", "the host compiler is too new for" },
		{ "cudnn-build-incompatible", "there is no toolkit left for" },
		{ "header-lib-mismatch", "headers and libraries would not match with" },
		{ "wrong-toolkit-selected", "nvcc and the runtime do not match in" },
		{ "install-unsafe", "anyone may write to" },
		{ NULL, "a part is missing from" },
	};
	size_t i = 0;

	while (headlines[i][0] && !str_eq(headlines[i][0], rejection->finding))
		i++;
	return headlines[i][1];
}

/* One finding for each id and kind of install, with a line for every install that it rules out. */
static void report_rejection(struct diagnosis *diagnosis, const struct rejection *rejection,
                             enum severity severity)
{
	const struct install *install = rejection->install;
	const char *cause = str_fmt("%s %s %d %d", rejection->finding, install->kind,
	                            rejection->by_request, severity);
	struct finding *finding = finding_with_cause(diagnosis->findings, cause);

	if (finding && !rejection->by_request)
		finding->message = str_fmt("%s %zu installs of %s", headline(rejection),
		                           finding->evidence.count + 1, install->kind);
	else if (!finding && rejection->by_request)
		finding = finding_add(&diagnosis->findings, rejection->finding, severity,
		                      severity == SEVERITY_ERROR
		                              ? "no %s meets the requirement"
		                              : "other installs of %s do not meet the requirement",
		                      install->kind);
	else if (!finding)
		finding = finding_add(&diagnosis->findings, rejection->finding, severity,
		                      "%s %s %s", headline(rejection), install->kind,
		                      version_label(install->version));
	finding->cause = cause;
	finding->fix = str_or(finding->fix, rejection->fix);
	finding_show(finding, "%s: %s", install_label(install), rejection->reason);
}

void rule_no_stack(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;

	if (diagnosis->selection.stack)
		return;
	if (!inventory->toolkits.count || !inventory->cudnns.count)
		report_none_installed(diagnosis);
	for_each (struct rejection, rejection, diagnosis->selection.rejections) {
		const char *kind = rejection->install->kind;
		size_t installed =
			str_eq(kind, "CUDA") ? inventory->toolkits.count : inventory->cudnns.count;
		bool blocks = count_rejected(diagnosis, kind, rejection->by_request) >= installed;

		report_rejection(diagnosis, rejection, blocks ? SEVERITY_ERROR : SEVERITY_NOTE);
	}
}

/* With a stack to use, an unfit install has a victim only if the environment leads to it. */
void rule_unfit_installs(struct diagnosis *diagnosis)
{
	if (!diagnosis->selection.stack)
		return;
	for_each (struct rejection, rejection, diagnosis->selection.rejections) {
		const struct install *install = rejection->install;
		bool misses_target = str_eq(rejection->finding, "gpu-arch-unsupported") &&
		                     diagnosis->request->arches.count;
		bool is_reached = install->reach > REACH_ON_PATH ||
		                  strlist_has(install->found_by, "PATH") ||
		                  strlist_has(install->found_by, "LD_LIBRARY_PATH");

		if (!rejection->by_request)
			report_rejection(diagnosis, rejection,
			                 is_reached && !misses_target ? SEVERITY_WARNING
			                                              : SEVERITY_NOTE);
	}
}

void rule_unusable_files(struct diagnosis *diagnosis)
{
	for_each (struct unusable_file, unusable, diagnosis->inventory->unusable_files) {
		bool is_denied = str_eq(unusable->problem, elf_status_text(ELF_DENIED));
		bool is_foreign = str_eq(unusable->problem, elf_status_text(ELF_FOREIGN));
		enum severity severity = unusable->reach > REACH_FOUND && !is_foreign
		                                 ? SEVERITY_WARNING
		                                 : SEVERITY_NOTE;
		const char *cause = str_fmt("%s %d", unusable->problem, severity);
		struct finding *finding = finding_with_cause(diagnosis->findings, cause);

		/* A folder of other people's that merely lay on the way is nobody's concern. */
		if (is_denied && !str_has(str_lower(unusable->path), "cud") &&
		    unusable->reach < REACH_VARIABLE && !str_eq(unusable->source, "--search"))
			continue;
		if (!finding) {
			finding = finding_add(&diagnosis->findings, "component-missing", severity,
			                      "%s %s", unusable->path, unusable->problem);
			finding->cause = cause;
			finding->fix = is_denied ? str_fmt("sudo chmod -R a+rX %s",
			                                   shell_quote(unusable->path))
			                         : str_fmt("ls -lL %s  # then copy it again with "
			                                   "cp -P, or remove it",
			                                   shell_quote(unusable->path));
		}
		finding_show(finding, "%s (reached by %s)", unusable->path, unusable->source);
	}
}

static struct strlist missing_compiler_parts(struct machine *machine, const struct toolkit *toolkit)
{
	const char *bin = path_dir(toolkit->nvcc);
	struct strlist missing = { 0 };

	if (!fs_exists(machine, path_join(bin, "ptxas")) && !fs_which(machine, "ptxas"))
		list_add(&missing, str_fmt("%s is missing", path_join(bin, "ptxas")));
	if (!fs_exists(machine, path_join(bin, "../nvvm/libdevice")) &&
	    !fs_exists(machine, path_join(bin, "../libdevice")) &&
	    fs_exists(machine, path_join(bin, "nvcc.profile")))
		list_add(&missing,
		         str_fmt("%s is missing", path_join(path_dir(bin), "nvvm/libdevice")));
	return missing;
}

static void report_missing(struct diagnosis *diagnosis, const struct install *install,
                           struct strlist missing, const char *consequence)
{
	if (!missing.count)
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "component-missing", SEVERITY_WARNING, "%s %s",
	                    install_label(install), consequence);

	finding->evidence = missing;
	finding->fix = advice_reinstall(install);
}

void rule_incomplete_stack(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;

	if (!stack)
		return;
	report_missing(diagnosis, &stack->cudnn->install, stack->cudnn->header_faults,
	               "runs, but nothing can be compiled against it");
	if (stack->toolkit->nvcc && !str_eq(stack->toolkit->install.layout->name, "nix"))
		report_missing(
			diagnosis, &stack->toolkit->install,
			missing_compiler_parts(diagnosis->inventory->machine, stack->toolkit),
			"has an nvcc that cannot compile kernels");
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
	finding_show(finding, "cudacfg verify --no-gpu settles it");
	finding->fix = gcc ? advice_compiler(gcc) : advice_install("CUDA", clash.cure);
}

static bool runs_on(const struct arch *arch, int sm)
{
	if (str_eq(arch->suffix, "a"))
		return sm == arch->sm;
	return sm >= arch->sm && (!*arch->suffix || sm / 10 == arch->sm / 10);
}

/* Building for another machine is common, so this is no more than a warning. */
void rule_target_fits_gpu(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;

	if (!stack || stack->arch_is_assumed)
		return;
	for_each (struct gpu, gpu, diagnosis->inventory->gpus) {
		bool runs = !gpu->visible || !gpu->sm;

		for_each (struct arch, arch, stack->arches)
			runs |= runs_on(arch, gpu->sm);
		if (runs)
			continue;

		struct finding *finding =
			finding_add(&diagnosis->findings, "gpu-arch-unsupported", SEVERITY_WARNING,
		                    "code for %s will not run on this machine's GPU",
		                    strlist_join(arch_names(stack->arches, "sm_"), ", "));

		finding_show(finding, "%s is sm_%d", gpu->name, gpu->sm);
		finding->fix = str_fmt("cudacfg flags --nvcc --arch sm_%d", gpu->sm);
		return;
	}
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
	finding->fix = "cudacfg write cudacfg.conf  # pins the selected versions for this folder";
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
