/* Running the parts of graph.h and nvrtc.h, each in a child, so that none can spoil another. */
#include "prove/attempt.h"

#include <dlfcn.h>

#include "base/interrupt.h"
#include "base/path.h"
#include "catalog/cudnn.h"
#include "prove/graph.h"
#include "prove/nvrtc.h"
#include "prove/part.h"
#include "remedy/advice.h"
#include "remedy/libraries.h"
#include "resolve/import.h"
#include "scan/identity.h"

static const struct {
	const char *name;
	enum graph_kind kind;
} graph_parts[] = {
	{ "graph", GRAPH_FLOAT },
	{ "half", GRAPH_HALF },
	{ "fused", GRAPH_COMPILED },
};

struct job {
	struct strlist libraries;
	bool is_nvrtc;
	enum graph_kind kind;
	int device;
};

static const char *mapped_file(const struct attempt *attempt, const char *stem)
{
	for_each (const char, path, attempt->proof->loaded)
		if (str_eq(library_stem(path_name(path)), stem))
			return path;
	return NULL;
}

/* NVRTC opens its built-ins by name, and a linked program's RPATH would lead it there. */
static struct strlist nvrtc_files(struct machine *machine, const char *nvrtc)
{
	struct strlist files = { 0 };

	if (!nvrtc)
		return files;
	for_each (const char, name, library_names(machine, path_dir(nvrtc)))
		if (str_starts(name, "libnvrtc-builtins.so.") &&
		    library_name_version(name).count == 2)
			strlist_add(&files, fs_real(machine, path_join(path_dir(nvrtc), name)));
	list_add(&files, nvrtc);
	return files;
}

/* What the probe mapped, each file after those that it needs, so that no search takes another. */
static struct strlist libraries_in_order(const struct attempt *attempt, const char *nvrtc)
{
	const char *cudnn = mapped_file(attempt, "libcudnn");
	const struct cudnn_family *family = cudnn_family_of(library_name_version(cudnn));
	struct strlist files = nvrtc_files(attempt->plan->inventory->machine, nvrtc);

	for_each (const struct component, component, components())
		if (component->in_stack || component->compiles)
			strlist_add_new(&files, mapped_file(attempt, component->library));
	for_each (const char, part, family->opens)
		strlist_add(&files, mapped_file(attempt, str_fmt("libcudnn_%s", part)));
	for_each (const char, path, attempt->proof->loaded)
		if (is_library_of(path, "libcudnn"))
			strlist_add_new(&files, path);
	return files;
}

static int run_job(void *context)
{
	const struct job *job = context;

	for_each (const char, path, job->libraries) {
		const char *problem = dlopen(path, RTLD_LAZY | RTLD_GLOBAL) ? NULL : dlerror();

		/* cuDNN's newer engines link the driver, and without a GPU no engine is used. */
		if (problem && (job->device >= 0 || !str_starts(problem, "libcuda.so.1: "))) {
			puts(problem);
			return EXIT_FAILURE;
		}
	}
	if (job->is_nvrtc)
		nvrtc_probe();
	graph_probe(job->kind, job->device);
}

static struct stage outcome_of(const struct attempt *attempt, struct job *job, const char **output)
{
	struct child child = { .function = run_job,
		               .context = job,
		               .settings = attempt_settings(attempt),
		               .seconds = attempt->options->seconds };
	struct child_result result = child_run(&child);
	const char *line = str_after(result.output, PART_OUTCOME);

	*output = line ? str_ndup(result.output,
	                          (size_t)(line - result.output) - strlen(PART_OUTCOME))
	               : result.output;
	for (enum stage_status status = STAGE_NOT_RUN; status <= STAGE_INCONCLUSIVE; status++)
		if (str_starts(line, stage_status_name(status)))
			return (struct stage){ .status = status,
				               .detail = str_trim(
						       line + strlen(stage_status_name(status))) };
	return (struct stage){ .status = STAGE_INCONCLUSIVE,
		               .detail = str_fmt("its probe %s", child_end_text(&result)) };
}

/* Of the GPUs' results, a failure counts before a doubt, and a pass before a missing engine. */
static void run_graph_part(struct attempt *attempt, const char *name, struct job job)
{
	static const int weights[] = { [STAGE_NOT_RUN] = 0,
		                       [STAGE_PASSED] = 1,
		                       [STAGE_INCONCLUSIVE] = 2,
		                       [STAGE_FAILED] = 3 };
	struct device_list devices = attempt->proof->devices;
	enum stage_status status = STAGE_NOT_RUN;
	struct strlist details = { 0 };
	const char *shown = "";

	for (size_t i = 0; (i == 0 || i < devices.count) && !interrupt_pending(); i++) {
		const char *output;

		job.device = devices.count ? devices.items[i]->index : -1;

		struct stage result = outcome_of(attempt, &job, &output);

		list_add(&details, devices.count ? str_fmt("GPU %d: %s", job.device, result.detail)
		                                 : result.detail);
		if (weights[result.status] > weights[status]) {
			status = result.status;
			shown = output;
		}
	}
	if (status == STAGE_FAILED)
		attempt_explain(attempt, strlist_join(details, "; "), shown, true);
	attempt_end_part(attempt, name, status, strlist_join(details, "; "), shown);
}

/* The file that cuDNN's core would get for the name, where the flags do not pin one; or NULL. */
static const char *nvrtc_of_cudnn(const struct attempt *attempt, const char *soname)
{
	const struct inventory *inventory = attempt->plan->inventory;
	const char *core =
		str_or(mapped_file(attempt, "libcudnn_graph"), mapped_file(attempt, "libcudnn"));
	struct object requester = { .file = library_open(inventory, core),
		                    .origin = path_dir(core) };
	struct lookup lookup = { 0 };

	elf_file_close(requester.file);
	if (loader_search(inventory->loader, &requester, soname, false, &lookup))
		return lookup.path;
	for_each (const char, dir, attempt->plan->toolkit_dirs)
		if (fs_exists(inventory->machine, path_join(dir, soname)))
			return path_join(dir, soname);
	return NULL;
}

static void fail_nvrtc(struct attempt *attempt, const char *detail, struct step_list steps)
{
	struct finding *finding =
		finding_add(&attempt->proof->findings, "component-missing", SEVERITY_ERROR,
	                    "%s without a working NVRTC",
	                    attempt->plan->nvrtc
	                            ? str_fmt("%s cannot compile its kernels", attempt->plan->label)
	                            : "cuDNN cannot compile its fused engines");

	finding_show(finding, "%s", detail);
	finding->steps = steps;
}

/* The steps that restore an NVRTC which the framework's own packages should bring; or none. */
static struct step_list steps_for_lost_nvrtc(const struct plan *plan, const char *soname)
{
	const struct consumer *consumer = plan->consumer;
	struct recipient recipient = { plan->inventory, consumer->python, consumer->framework,
		                       consumer->cuda, true };

	if (!framework_brings(&recipient, soname) ||
	    wheel_library(plan->inventory->machine, consumer->python, soname))
		return (struct step_list){ 0 };
	return advice_library(&recipient, soname);
}

static struct step_list steps_for_stacks_nvrtc(const struct attempt *attempt, const char *soname)
{
	const struct plan *plan = attempt->plan;
	const struct toolkit *toolkit =
		inventory_toolkit_of(plan->inventory, mapped_file(attempt, "libcudart"));

	if (!plan->toolkit && !toolkit)
		return STEPS(step_advise("install the toolkit's NVRTC beside its libcudart"));
	return advice_component(plan->inventory, plan->toolkit ? plan->toolkit : &toolkit->install,
	                        component_of(soname));
}

/* A framework that never had one shows with its own convolution whether it needs it. */
static void report_no_nvrtc(struct attempt *attempt, const char *soname)
{
	const char *detail = str_fmt("cuDNN will not find %s", soname);
	struct step_list steps = attempt->plan->consumer
	                                 ? steps_for_lost_nvrtc(attempt->plan, soname)
	                                 : steps_for_stacks_nvrtc(attempt, soname);

	if (steps.count)
		fail_nvrtc(attempt, detail, steps);
	attempt_end_part(attempt, "nvrtc", steps.count ? STAGE_FAILED : STAGE_NOT_RUN, detail, "");
}

bool attempt_nvrtc(struct attempt *attempt, const char *nvrtc)
{
	const struct inventory *inventory = attempt->plan->inventory;
	struct job job = { .libraries = nvrtc_files(inventory->machine, nvrtc), .is_nvrtc = true };
	const char *output;
	struct stage result = outcome_of(attempt, &job, &output);

	if (result.status == STAGE_FAILED)
		fail_nvrtc(attempt, result.detail,
		           advice_reinstall(inventory, STRLIST(nvrtc), nvrtc));
	attempt_end_part(attempt, "nvrtc", result.status, result.detail, output);
	return result.status == STAGE_PASSED;
}

/* Returns the NVRTC that works, or NULL. */
static const char *run_nvrtc_part(struct attempt *attempt)
{
	const char *soname = component_soname(component_of("libnvrtc"), attempt->cuda);
	const char *nvrtc = mapped_file(attempt, "libnvrtc");

	/* cuBLASLt may have opened another toolkit's by its bare name. */
	if (soname && (!nvrtc || version_differs(library_name_version(nvrtc), attempt->cuda, 1)))
		nvrtc = nvrtc_of_cudnn(attempt, soname);
	if (!nvrtc) {
		report_no_nvrtc(attempt, str_or(soname, "libnvrtc.so"));
		return NULL;
	}
	return attempt_nvrtc(attempt, nvrtc) ? nvrtc : NULL;
}

void attempt_graph_parts(struct attempt *attempt)
{
	const char *cudnn = mapped_file(attempt, "libcudnn");

	if (!cudnn || !cudnn_family_of(library_name_version(cudnn)))
		return;

	const char *nvrtc = run_nvrtc_part(attempt);
	struct job job = { .libraries = libraries_in_order(attempt, nvrtc) };

	for (size_t i = 0; i < ARRAY_SIZE(graph_parts); i++) {
		job.kind = graph_parts[i].kind;
		if (job.kind == GRAPH_COMPILED && !nvrtc)
			attempt_end_part(attempt, graph_parts[i].name, STAGE_NOT_RUN,
			                 "it needs NVRTC", "");
		else
			run_graph_part(attempt, graph_parts[i].name, job);
	}
}
