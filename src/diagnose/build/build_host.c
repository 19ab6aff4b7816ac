#include "diagnose/build/build_host.h"

#include "base/path.h"
#include "diagnose/build/reconfigure.h"
#include "remedy/advice.h"
#include "replay/nvcc_calls.h"

#define CCBIN "-ccbin|--compiler-bindir"
#define NAMES_HOST "*-ccbin*|*--compiler-bindir*|*CUDA_HOST_COMPILER*"

/* nvcc's profile puts its own folders before PATH. A script in front of nvcc may choose another. */
static const char *host_of(struct machine *machine, const struct nvcc_call *call, const char *ccbin)
{
	const char *bin = path_dir(call->nvcc->path);
	const char *name = str_or(ccbin, "gcc");

	if (strchr(name, '/'))
		return compiler_locate(machine, path_join(call->dir, name));
	if (call->nvcc->toolkit->nvcc != call->nvcc->toolkit->nvcc_binary)
		return NULL;
	for_each (const char, dir, STRLIST(path_join(path_dir(bin), "host-compiler"), bin))
		if (fs_is_program(machine, path_join(dir, name)))
			return path_join(dir, name);
	return fs_which(machine, name);
}

/* Each setting that names the old compiler; or if nvcc was given none, the tool's own setting. */
static struct strlist definitions_for(const struct build_folder *build, const char *old,
                                      const char *new)
{
	struct strlist definitions = { 0 };

	for_each (struct build_setting, setting, build->settings) {
		const char *value = setting_text(build, setting);
		const char *held = nvcc_value(strlist_split(value, " ;"), CCBIN);

		if (str_matches(setting->name, "*CUDA_HOST_COMPILER|cuda_ccbindir") &&
		    (old ? str_eq(value, old) || str_eq(value, path_name(old))
		         : !str_eq(value, new)) &&
		    !setting_is_forced(build, setting->name))
			list_add(&definitions, str_fmt("%s=%s", setting->name, new));
		else if (str_eq(held, old))
			list_add(&definitions,
			         str_fmt("%s=%s", setting->name, str_replace(value, old, new)));
	}
	/* CMake keeps the host compiler that CUDAHOSTCXX gave it outside its cache. */
	if (!definitions.count && build_values(build, "CMAKE_CUDA_COMPILER").count &&
	    !build_values(build, "CMAKE_CUDA_HOST_COMPILER").count &&
	    !place_in_project(build, NAMES_HOST))
		list_add(&definitions, str_fmt("CMAKE_CUDA_HOST_COMPILER=%s", new));
	return definitions;
}

static struct step *step_to_call(const struct build_folder *build, const struct nvcc_call *call,
                                 const char *new)
{
	const char *old = nvcc_value(call->words, CCBIN);
	const char *appended = nvcc_value(call->nvcc->after, CCBIN);
	bool is_prepended = str_eq(old, nvcc_value(call->nvcc->before, CCBIN));
	struct strlist definitions = definitions_for(build, is_prepended ? NULL : old, new);

	if (appended)
		return step_set_variable(
			"NVCC_APPEND_FLAGS",
			str_replace(strlist_join(call->nvcc->after, " "), old, new));
	if (definitions.count)
		return step_to_define(build, definitions, NULL);
	return step_advise(
		"give nvcc -ccbin %s, in %s", new,
		str_or(place_in_project(build, NAMES_HOST), "the project's flags for nvcc"));
}

static bool is_check_skipped(const struct nvcc_call *call)
{
	return strlist_has(call->words, "-allow-unsupported-compiler") ||
	       strlist_has(call->words, "--allow-unsupported-compiler");
}

static void judge_call(const struct build_folder *build, const struct stack *stack,
                       const struct nvcc_call *call, struct finding_list *findings)
{
	struct machine *machine = stack->inventory->machine;
	const char *path = host_of(machine, call, nvcc_value(call->words, CCBIN));
	const struct compiler *host = path ? compiler_identify(machine, path, false) : NULL;
	struct compiler_rule rule = compiler_rule_of(machine, call->nvcc->toolkit);

	if (host && !host->version.count && fs_same(machine, path, fs_which(machine, "gcc")))
		host = compiler_default(stack->inventory);
	if (!host || compiler_is_accepted(host, rule))
		return;

	bool is_allowed = is_check_skipped(call);
	struct finding *finding =
		finding_add(findings, "host-toolchain-too-new",
	                    is_allowed || rule.doubtful ? SEVERITY_WARNING : SEVERITY_ERROR,
	                    "its nvcc accepts %s up to %d, but is going to call %s",
	                    host->is_clang ? "Clang" : "GCC",
	                    host->is_clang ? rule.clang : rule.gcc, compiler_label(host));

	finding_show(finding, "%s is from %s", call->nvcc->path,
	             install_label(&call->nvcc->toolkit->install));
	if (is_allowed)
		finding_show(finding, "-allow-unsupported-compiler skips nvcc's check, but the "
		                      "compile may still fail");
	finding->subject = &build_subject;
	finding->fault = (struct fault){ FAULT_TOOL, path };
	finding->steps = stack->compiler && compiler_is_accepted(stack->compiler, rule)
	                         ? STEPS(step_to_call(build, call, stack->compiler->path))
	                         : advice_compiler(rule.gcc);
}

struct finding_list review_build_host(const struct build_folder *build, const struct stack *stack)
{
	struct finding_list findings = { 0 };
	struct map seen = { 0 };

	for_each (struct nvcc_call, call, nvcc_calls(stack->inventory, build))
		if (call->nvcc->toolkit &&
		    map_first_visit(&seen, str_fmt("%s %s %d", call->nvcc->path,
		                                   str_or(nvcc_value(call->words, CCBIN), ""),
		                                   is_check_skipped(call))))
			judge_call(build, stack, call, &findings);
	return findings;
}
