#include "theano/gpuarray.h"

#include "base/path.h"
#include "fit/fit.h"
#include "host/loader.h"
#include "remedy/advice.h"
#include "scan/binary/gpucode.h"
#include "scan/binary/identity.h"
#include "scan/installs/copies.h"
#include "scan/installs/layout.h"
#include "scan/installs/trust.h"
#include "scan/python/python.h"

struct review {
	const struct inventory *inventory;
	const struct theano *theano;
	const struct toolkit *wanted;
	struct finding_list findings;
};

/* conda's libgpuarray has an RPATH to the environment's own folder. */
static struct lookup search(const struct review *review, const char *name)
{
	const struct inventory *inventory = review->inventory;
	const struct python *python = review->theano->python;
	const char *library = python ? path_join(python->prefix, "lib/libgpuarray.so") : NULL;
	struct object requester = { 0 };
	struct lookup lookup = { 0 };

	if (fs_exists(inventory->machine, library)) {
		requester = (struct object){ .file = library_open(inventory, library),
			                     .origin = path_dir(library) };
		elf_file_close(requester.file);
	}
	if (!loader_search(inventory->loader, requester.file ? &requester : NULL, name, false,
	                   &lookup))
		lookup.path = NULL;
	return lookup;
}

/* libgpuarray has NVRTC make PTX for the GPU's own architecture, which the driver then compiles. */
static const struct mismatch *mismatch_of_nvrtc(const struct inventory *inventory,
                                                const struct toolkit *toolkit)
{
	struct version cuda = version_first(toolkit->install.version, 2);
	const struct cuda_release *release = cuda_release_of(cuda);
	struct code_list ptx = { 0 };

	for_each (struct gpu, gpu, inventory->target->gpus)
		if (release)
			list_add(&ptx, MAKE(struct code, CODE_PTX, { gpu->sm, "" },
			                    .format = release->ptx));
	return fit_worst(&(struct needs){ cuda, cuda, .code = gpu_code_of(ptx) },
	                 inventory->target);
}

static const struct mismatch *mismatch_of_cublas(const struct inventory *inventory,
                                                 const struct toolkit *toolkit)
{
	struct needs needs = { toolkit->install.version, .machine = inventory->machine,
		               .file = cublas_code_file(toolkit) };

	return fit_worst(&needs, inventory->target);
}

static const struct library {
	const char *stem;
	const struct mismatch *(*mismatch_of)(const struct inventory *inventory,
	                                      const struct toolkit *toolkit);
} libraries[] = { { "libnvrtc", mismatch_of_nvrtc }, { "libcublas", mismatch_of_cublas } };

static const struct copy *copy_in(const struct review *review, const struct toolkit *toolkit,
                                  const struct library *library)
{
	return copy_of_toolkit(review->inventory->machine, &toolkit->install,
	                       component_of(library->stem));
}

static bool serves(const struct review *review, const struct toolkit *toolkit)
{
	for (size_t i = 0; toolkit && i < ARRAY_SIZE(libraries); i++)
		if (!copy_in(review, toolkit, &libraries[i]) ||
		    mismatch_is_certain(libraries[i].mismatch_of(review->inventory, toolkit)))
			return false;
	return toolkit;
}

/* Where to take both libraries from: the rc file's toolkit, or else the newest that serves. */
static const struct toolkit *best_source(const struct review *review)
{
	if (serves(review, review->wanted))
		return review->wanted;
	for_each (struct toolkit, toolkit, review->inventory->toolkits)
		if (install_is_offered(&toolkit->install) && serves(review, toolkit) &&
		    !install_open_paths(review->inventory->machine, &toolkit->install).count)
			return toolkit;
	return NULL;
}

static struct step_list steps_to_reach(const struct review *review)
{
	struct machine *machine = review->inventory->machine;
	const struct toolkit *source = best_source(review);
	struct step_list steps = { 0 };

	if (!source)
		return STEPS(step_advise(
			"install the NVRTC and cuBLAS of a CUDA that knows this GPU and is no "
			"newer than the driver, and put them first on LD_LIBRARY_PATH"));
	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++) {
		const char *path = copy_in(review, source, &libraries[i])->path;
		const char *bare = str_fmt("%s.so", libraries[i].stem);

		list_add(&steps,
		         step_add_path(machine, "LD_LIBRARY_PATH", STRLIST(path_dir(path))));
		if (!fs_exists(machine, path_join(path_dir(path), bare)))
			list_add(&steps, step_link(path, bare));
	}
	return steps_merge(steps);
}

static struct finding *judge_found(struct review *review, const struct library *library,
                                   const char *path)
{
	const struct target *target = review->inventory->target;
	const struct toolkit *toolkit = inventory_toolkit_of(review->inventory, path);
	const struct mismatch *mismatch =
		toolkit ? library->mismatch_of(review->inventory, toolkit) : NULL;
	const char *taken = str_fmt("the %s of %s", component_of(library->stem)->name,
	                            toolkit ? install_label(&toolkit->install) : path_dir(path));

	if (mismatch_is_certain(mismatch))
		return finding_add(&review->findings, mismatch_id(mismatch), SEVERITY_ERROR,
		                   "will load %s, which %s", taken, mismatch_text(mismatch));
	if (!review->wanted || toolkit == review->wanted ||
	    (toolkit && toolkit == best_source(review)) ||
	    (toolkit && target->gpus.count && target->driver))
		return NULL;

	struct finding *finding = finding_add(&review->findings, "lib-shadowed", SEVERITY_WARNING,
	                                      "will load %s instead of that of CUDA %s", taken,
	                                      version_label(review->wanted->install.version));

	finding->leaves_doubt = true;
	return finding;
}

static void judge_library(struct review *review, const struct library *library)
{
	const char *name = str_fmt("%s.so", library->stem);
	struct lookup lookup = search(review, name);
	struct finding *finding = lookup.path
	                                  ? judge_found(review, library, lookup.path)
	                                  : finding_add(&review->findings, "lib-not-on-loader-path",
	                                                SEVERITY_ERROR, "will not find %s", name);

	if (!finding)
		return;
	if (lookup.path)
		finding_show(finding, "libgpuarray opens %s, and gets %s by %s", name, lookup.path,
		             lookup.via);
	else
		finding_show(finding, "libgpuarray opens %s, which is not on the loader's path",
		             name);
	finding->fault.kind = FAULT_OPENED_BY_NAME;
	finding->names = STRLIST(name);
	finding->adds_evidence = true;
	finding->steps = steps_to_reach(review);
}

/* Containers often get only libcuda.so.1, and a toolkit's stub has just the bare name. */
static void judge_driver(struct review *review)
{
	const struct driver *driver = review->inventory->driver;

	if (!driver || driver->use != DRIVER_IN_USE || driver->kind == DRIVER_STUB ||
	    !driver->library || review->inventory->target->is_reported)
		return;

	const char *found = search(review, "libcuda.so").path;

	if (found && !is_stub_dir(path_dir(found)))
		return;

	struct finding *finding =
		finding_add(&review->findings, found ? "wrong-libcuda" : "lib-not-on-loader-path",
	                    SEVERITY_ERROR, "will not find the driver under the name libcuda.so");

	finding_show(finding, "libgpuarray gets %s", str_or(found, "nothing"));
	finding->steps = STEPS(found ? step_remove_path(review->inventory->machine,
	                                                "LD_LIBRARY_PATH", STRLIST(path_dir(found)))
	                             : step_link(driver->library, "libcuda.so"));
}

struct finding_list gpuarray_findings(const struct inventory *inventory,
                                      const struct theano *theano, const struct toolkit *wanted)
{
	struct review review = { inventory, theano, wanted, { 0 } };

	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++)
		judge_library(&review, &libraries[i]);
	judge_driver(&review);
	return review.findings;
}
