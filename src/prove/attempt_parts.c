/* Running the parts of graph.h and nvrtc.h, each in a child, so that none can spoil another. */
#include "prove/attempt.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/pool.h"
#include "catalog/cudnn.h"
#include "prove/graph.h"
#include "prove/nvrtc.h"
#include "prove/part.h"
#include "prove/rpath.h"
#include "remedy/advice.h"
#include "remedy/library_steps.h"
#include "replay/import.h"
#include "scan/binary/identity.h"

struct job {
	struct strlist libraries;
	struct strlist rpath;
	bool is_nvrtc;
	enum graph_kind kind;
	int device; /* or -1 for no GPU */
};

static const char *mapped_file(const struct attempt *attempt, const char *stem)
{
	for_each (const char, path, attempt->proof->loaded)
		if (str_eq(library_stem(path_name(path)), stem))
			return path;
	return NULL;
}

/* NVRTC opens its built-ins by name, and frameworks load them beforehand for that reason. */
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
		const char *problem = load_with_rpath(path, job->rpath);

		/* cuDNN's newer engines link the driver, and without a GPU no engine is used. */
		if (problem && (job->device >= 0 || !str_starts(problem, "libcuda.so.1: ")))
			part_conclude(STAGE_FAILED, problem);
	}
	if (job->is_nvrtc)
		nvrtc_probe();
	graph_probe(job->kind, job->device);
}

static void read_conclusion(struct outcome *outcome, const char *conclusion)
{
	for (enum stage_status status = STAGE_NOT_RUN; status <= STAGE_INCONCLUSIVE; status++) {
		const char *detail = str_skip(conclusion, stage_status_name(status));

		if (detail) {
			outcome->status = status;
			outcome->detail = str_trim(detail);
		}
	}
}

static const struct child *child_for(const struct attempt *attempt, const struct job *job)
{
	return MAKE(struct child, .function = run_job, .context = COPY(job),
	            .settings = attempt_settings(attempt), .seconds = attempt->options->seconds);
}

static struct outcome outcome_of(const struct job *job, struct child_result result)
{
	struct outcome outcome = { .status = job->is_nvrtc ? STAGE_FAILED
		                                           : graph_status_of_error(job->kind,
		                                                                   job->device),
		                   .detail = str_fmt("its probe %s", child_end_text(&result)) };
	struct strlist other_lines = { 0 };

	for_each (const char, line, strlist_split(result.output, "\n")) {
		const char *conclusion = str_after(line, PART_OUTCOME);

		outcome.free_mib = str_or(str_skip(line, PART_FREE_MIB), outcome.free_mib);
		if (conclusion)
			read_conclusion(&outcome, conclusion);
		else if (!str_starts(line, PART_FREE_MIB))
			list_add(&other_lines, line);
	}
	outcome.output = strlist_join(other_lines, "\n");
	return outcome;
}

/* One at a time, so that no part takes the GPU's memory from another. */
static void run_on_gpus(struct attempt *attempt, struct job job, struct device_list devices)
{
	struct tally tally = { 0 };

	for (size_t i = 0; i < devices.count && !interrupt_pending(); i++) {
		job.device = devices.items[i]->index;
		tally_add(&tally, devices.items[i],
		          outcome_of(&job, child_run(child_for(attempt, &job))));
	}
	attempt_conclude_gpus(attempt, &tally);
}

/* Returns a result for each kind up to `last`. */
static const struct child_result *run_without_gpu(const struct attempt *attempt, struct job job,
                                                  enum graph_kind last)
{
	struct child_list children = { 0 };

	for (job.kind = GRAPH_FLOAT; job.kind <= last; job.kind++)
		list_add(&children, child_for(attempt, &job));
	return child_run_all(children, NULL);
}

/* The file that cuDNN's core would get for the name, where the flags do not pin one; or NULL. */
static const char *nvrtc_of_cudnn(const struct attempt *attempt, const char *soname)
{
	const struct inventory *inventory = attempt->plan->inventory;
	const char *core =
		str_or(mapped_file(attempt, "libcudnn_graph"), mapped_file(attempt, "libcudnn"));
	struct object requester = { .file = library_headers(inventory, core),
		                    .origin = path_dir(core) };
	struct lookup lookup = { 0 };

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

/* If a framework never had an NVRTC, its own convolution will show whether it needs one. */
static void report_no_nvrtc(struct attempt *attempt, const char *soname)
{
	const char *detail = str_fmt("cuDNN will not find %s", soname);
	struct step_list steps = attempt->plan->consumer
	                                 ? steps_for_lost_nvrtc(attempt->plan, soname)
	                                 : steps_for_stacks_nvrtc(attempt, soname);

	if (steps.count)
		fail_nvrtc(attempt, detail, steps);
	attempt_begin_part(attempt, "nvrtc");
	attempt_end_stage(attempt, steps.count ? STAGE_FAILED : STAGE_NOT_RUN, detail);
}

/* Up to CUDA 11.0, NVRTC opens its built-ins by a name that some packages leave out. */
static struct step_list steps_for_broken_nvrtc(const struct inventory *inventory, const char *nvrtc,
                                               struct strlist files)
{
	if (files.count > 1 && version_matches(library_name_version(nvrtc), "<11.1") &&
	    !fs_exists(inventory->machine, path_join(path_dir(nvrtc), "libnvrtc-builtins.so")))
		return STEPS(step_link(files.items[0], "libnvrtc-builtins.so"));
	return advice_reinstall(inventory, STRLIST(nvrtc), nvrtc);
}

/* A framework's own files have an RPATH that leads to the folder of its NVRTC. */
static struct strlist rpath_for(const struct plan *plan, const char *nvrtc)
{
	return plan->consumer && nvrtc ? STRLIST(path_dir(nvrtc)) : plan->rpath;
}

bool attempt_nvrtc(struct attempt *attempt, const char *nvrtc)
{
	const struct inventory *inventory = attempt->plan->inventory;
	struct job job = { .libraries = nvrtc_files(inventory->machine, nvrtc),
		           .rpath = rpath_for(attempt->plan, nvrtc),
		           .is_nvrtc = true };
	struct outcome outcome = outcome_of(&job, child_run(child_for(attempt, &job)));

	if (outcome.status == STAGE_FAILED)
		fail_nvrtc(attempt, outcome.detail,
		           steps_for_broken_nvrtc(inventory, nvrtc, job.libraries));
	attempt_begin_part(attempt, "nvrtc");
	attempt_conclude(attempt, outcome, false);
	return outcome.status == STAGE_PASSED;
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

static void run_graph_parts(struct attempt *attempt, struct job job, bool has_nvrtc)
{
	static const char *const names[] = {
		[GRAPH_FLOAT] = "graph", [GRAPH_HALF] = "half", [GRAPH_COMPILED] = "fused"
	};
	struct device_list devices = devices_passed(attempt->proof->devices);
	bool has_runtime = mapped_file(attempt, "libcudart");
	const struct child_result *without_gpu =
		has_runtime && !devices.count
			? run_without_gpu(attempt, job, has_nvrtc ? GRAPH_COMPILED : GRAPH_HALF)
			: NULL;

	for (job.kind = GRAPH_FLOAT; job.kind <= GRAPH_COMPILED; job.kind++) {
		attempt_begin_part(attempt, names[job.kind]);
		if (!has_runtime)
			attempt_end_stage(attempt,
			                  devices.count ? STAGE_INCONCLUSIVE : STAGE_NOT_RUN,
			                  "it needs a shared libcudart, and the flags link none");
		else if (job.kind == GRAPH_COMPILED && !has_nvrtc)
			attempt_end_stage(attempt, STAGE_NOT_RUN, "it needs NVRTC");
		else if (without_gpu)
			attempt_conclude(attempt, outcome_of(&job, without_gpu[job.kind]), false);
		else
			run_on_gpus(attempt, job, devices);
	}
}

void attempt_graph_parts(struct attempt *attempt)
{
	const char *cudnn = mapped_file(attempt, "libcudnn");

	if (!cudnn || !cudnn_family_of(library_name_version(cudnn)))
		return;

	const char *nvrtc = run_nvrtc_part(attempt);
	struct job job = { .libraries = libraries_in_order(attempt, nvrtc),
		           .rpath = rpath_for(attempt->plan, nvrtc),
		           .device = -1 };

	if (!attempt->plan->is_jit_only)
		run_graph_parts(attempt, job, nvrtc);
}
