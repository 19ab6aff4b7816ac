#include "select/candidate.h"

#include "base/path.h"
#include "base/pool.h"
#include "catalog/cudnn.h"
#include "fit/fit.h"
#include "scan/binary/gpucode.h"
#include "scan/binary/identity.h"
#include "scan/installs/trust.h"
#include "select/with.h"

struct fitting fitting_for(const struct inventory *inventory, const struct request *request)
{
	struct fitting fitting = { .inventory = inventory, .request = request };

	if (request->ccbin)
		fitting.compiler = compiler_identify(inventory->machine, request->ccbin, true);
	else if (inventory->toolkits.count)
		fitting.compiler = compiler_default(inventory);
	return fitting;
}

struct install_mismatch *reject(const struct install *install, const char *finding,
                                const char *reason, enum remedy remedy)
{
	return MAKE(struct install_mismatch, .install = install, .finding = finding,
	            .reason = reason, .remedy = remedy);
}

static struct install_mismatch *unwanted(const struct install *install, const char *reason,
                                         enum remedy remedy)
{
	struct install_mismatch *mismatch = reject(install, "component-missing", reason, remedy);

	mismatch->by_request = true;
	return mismatch;
}

static bool is_named_by(const struct fitting *fitting, const struct constraint *constraint,
                        const struct install *install)
{
	const char *path = constraint_is_path(constraint)
	                           ? fs_real(fitting->inventory->machine, constraint->spec)
	                           : NULL;

	return path && (strlist_has(install->reached_from, path) || str_eq(install->root, path) ||
	                (path_within(install->root, path) && !str_matches(path, "/|/usr")));
}

static bool is_named(const struct fitting *fitting, const struct install *install)
{
	return install->reach >= REACH_VARIABLE ||
	       is_named_by(fitting, &fitting->request->cuda, install) ||
	       is_named_by(fitting, &fitting->request->cudnn, install);
}

bool is_open_and_unnamed(const struct fitting *fitting, const struct install *install)
{
	if (is_named(fitting, install))
		return false;
	return fitting->checks_only_folders
	               ? install->open_dirs.count
	               : install_open_paths(fitting->inventory->machine, install).count;
}

static struct install_mismatch *not_named(const struct install *install,
                                          const struct constraint *constraint)
{
	struct install_mismatch *mismatch =
		unwanted(install, str_fmt("%s asks for %s", constraint->origin, constraint->spec),
	                 REMEDY_OTHER_RELEASE);

	mismatch->version = constraint_is_path(constraint) ? NULL : constraint;
	return mismatch;
}

static struct install_mismatch *constraint_mismatch(const struct fitting *fitting,
                                                    const struct constraint *constraint,
                                                    const struct install *install,
                                                    struct version exact)
{
	const struct request *request = fitting->request;
	bool is_path = constraint_is_path(constraint);

	/* A toolkit also answers to the full version of its nvcc. */
	if (constraint->spec && !is_named_by(fitting, constraint, install) &&
	    (is_path || (!version_matches(install->version, constraint->spec) &&
	                 !str_eq(version_text(exact), constraint->spec))))
		return not_named(install, constraint);
	if (install->reach == REACH_WORKING_FOLDER && !is_named(fitting, install))
		return reject(
			install, "install-unsafe",
			"it is in the working folder, which may be an untrusted checkout, so it "
			"is chosen only when active or named",
			REMEDY_NAME_IT);
	if (is_open_and_unnamed(fitting, install))
		return reject(install, "install-unsafe",
		              "anyone may write to it, so it is chosen only when named",
		              REMEDY_CLOSE_FOLDERS);
	if (request->needs_headers && install->ability == ABILITY_RUN)
		return unwanted(install, "headers are required, and it has none or not all",
		                REMEDY_BUILD_PARTS);
	return NULL;
}

static struct install_mismatch *refused_by_framework(const struct framework *framework,
                                                     const struct install *toolkit)
{
	if (!framework || !version_differs(framework->cuda, toolkit->version, 1))
		return NULL;
	return unwanted(toolkit,
	                str_fmt("%s builds extensions only with CUDA %d",
	                        framework_label(framework), framework->cuda.part[0]),
	                REMEDY_OTHER_RELEASE);
}

static struct install_mismatch *mismatched_parts(const struct toolkit *toolkit)
{
	const struct install *install = &toolkit->install;

	if (!toolkit->cudart)
		return reject(install, "component-missing", "it has no libcudart",
		              REMEDY_BUILD_PARTS);

	struct version runtime = toolkit->cudart->version;

	if (version_differs(runtime, toolkit->header_version, 2))
		return reject(install, "header-lib-mismatch",
		              str_fmt("%s is from CUDA %s, but %s is %s", toolkit->header,
		                      version_label(toolkit->header_version), toolkit->cudart->path,
		                      version_label(runtime)),
		              REMEDY_REINSTALL);
	if (version_differs(runtime, toolkit->nvcc_version, 1))
		return reject(install, "wrong-toolkit-selected",
		              str_fmt("its nvcc is %s, but its libcudart is %s",
		                      version_label(toolkit->nvcc_version), version_label(runtime)),
		              REMEDY_REINSTALL);
	return NULL;
}

static struct install_mismatch *arch_mismatch(const struct install *install,
                                              const struct arch *arch, const char *whose)
{
	const char *toolkits = arch_toolkits(arch);

	return reject(install, "gpu-arch-unsupported",
	              str_fmt("it cannot target sm_%d%s%s, %s", arch->sm, arch->suffix, whose,
	                      toolkits ? str_fmt("which needs CUDA %s", toolkits)
	                               : "which no known CUDA has"),
	              REMEDY_OTHER_RELEASE);
}

/* Code for an earlier GPU of the same generation runs as it is; for an earlier one, through PTX. */
static struct install_mismatch *choose_arches(const struct fitting *fitting,
                                              struct candidate *candidate)
{
	const struct install *install = &candidate->toolkit->install;

	if (!fitting->request->arches.count && !fitting->inventory->target->gpus.count)
		return NULL;

	struct toolkit_arches known = toolkit_arches_of(fitting->inventory, candidate->toolkit);

	candidate->arches = fitting->request->arches;
	for_each (struct arch, arch, fitting->request->arches)
		if (arches_support(&known, arch) == UNSUPPORTED)
			return arch_mismatch(install, arch, "");
	for_each (struct gpu, gpu, fitting->inventory->target->gpus) {
		struct arch own = { gpu->sm, "" };

		if (fitting->request->arches.count || !gpu->sm)
			continue;

		int sm = arches_support(&known, &own) == UNSUPPORTED
		                 ? arches_best_for(&known, gpu->sm)
		                 : gpu->sm;

		candidate->needs_ptx |= sm && !cubin_runs_on(sm, gpu->sm);
		if (!sm || (candidate->needs_ptx && install->version.part[0] < 12))
			return arch_mismatch(install, &own,
			                     gpu->name ? str_fmt(" (%s)", gpu->name) : "");
		arch_add(&candidate->arches, sm, "");
	}
	return NULL;
}

/*
 * The GPUs that the stack must serve: those of the request, or else the target's. Code for Tegra
 * can be compiled anywhere, but runs only with Arm's libraries.
 */
static struct target *served_target(const struct fitting *fitting)
{
	struct target all = *fitting->inventory->target;
	struct target *served = COPY(&all);
	bool is_arm = str_eq(fitting->inventory->platform->processor->name, "aarch64");

	if (fitting->request->arches.count && !all.gpus_are_given) {
		target_forget_gpus(&all);
		for_each (struct arch, arch, fitting->request->arches)
			target_add_gpu(&all, NULL, arch->sm);
	}
	target_forget_gpus(served);
	for_each (struct gpu, gpu, all.gpus)
		if (is_arm || !arch_is_tegra(gpu->sm))
			list_add(&served->gpus, gpu);
	return served;
}

/* `whose` starts the reason: "it", or "its cuBLAS". */
static struct install_mismatch *mismatch_with_gpus(const struct fitting *fitting,
                                                   const struct install *install, const char *whose,
                                                   struct needs needs)
{
	needs.machine = fitting->inventory->machine;

	const struct mismatch *mismatch = fit_worst(&needs, served_target(fitting));

	/* The toolkit that a cuDNN for CUDA 11 goes with is ruled out itself, and is the better
	 * reason. */
	if (!mismatch_is_certain(mismatch) || (mismatch->kind == MISMATCH_CUDNN_BEFORE_GPU &&
	                                       version_matches(needs.cudnn_cuda, "<12")))
		return NULL;
	return reject(install, mismatch_id(mismatch),
	              str_fmt("%s %s", whose, mismatch_text(mismatch)), REMEDY_OTHER_RELEASE);
}

static struct install_mismatch *choose_compiler(const struct fitting *fitting,
                                                struct candidate *candidate)
{
	const struct inventory *inventory = fitting->inventory;
	const struct toolkit *toolkit = candidate->toolkit;
	const struct compiler *usual = fitting->compiler;

	candidate->compiler = usual;
	if (!toolkit->nvcc)
		return NULL;

	struct compiler_rule rule = compiler_rule_of(inventory->machine, toolkit);
	bool accepted = usual && compiler_is_accepted(usual, rule);
	int safe_gcc = host_clash(inventory, toolkit, usual).safe_gcc;
	struct compiler_rule safe = { safe_gcc ? safe_gcc : rule.gcc, rule.clang, false };

	if (accepted && !safe_gcc)
		return NULL;
	if (!fitting->request->ccbin) {
		for_each (struct compiler, other, compiler_alternatives(inventory, toolkit)) {
			if (other->version.count && compiler_is_accepted(other, safe)) {
				candidate->compiler = other;
				return NULL;
			}
		}
	}
	if (!usual || accepted || rule.doubtful)
		return NULL;

	struct install_mismatch *mismatch = reject(
		&toolkit->install, "host-toolchain-too-new",
		str_fmt("its nvcc accepts %s up to %d, and %s %s",
	                usual->is_clang ? "Clang" : "GCC", usual->is_clang ? rule.clang : rule.gcc,
	                fitting->request->ccbin ? "it was given" : "the only compiler here is",
	                compiler_label(usual)),
		REMEDY_OLDER_COMPILER);

	mismatch->gcc = safe.gcc;
	return mismatch;
}

struct install_mismatch *toolkit_mismatch(const struct fitting *fitting,
                                          struct candidate *candidate)
{
	const struct toolkit *toolkit = candidate->toolkit;
	const struct install *install = &toolkit->install;
	const struct mismatch *too_old =
		fit_driver_to_cuda(install->version, fitting->inventory->target);
	struct install_mismatch *mismatch = constraint_mismatch(fitting, &fitting->request->cuda,
	                                                        install, toolkit->nvcc_version);

	if (!mismatch)
		mismatch = refused_by_framework(fitting->request->extends, install);
	if (!mismatch && fitting->request->needs_nvcc && !toolkit->nvcc)
		mismatch =
			unwanted(install, "nvcc is required, and it has none", REMEDY_BUILD_PARTS);
	if (!mismatch)
		mismatch = mismatched_parts(toolkit);
	if (!mismatch && too_old)
		mismatch = reject(install, mismatch_id(too_old), mismatch_driver_text(too_old),
		                  REMEDY_OTHER_RELEASE);
	if (!mismatch)
		mismatch = choose_arches(fitting, candidate);
	if (!mismatch)
		mismatch = mismatch_with_gpus(fitting, install, "its cuBLAS",
		                              (struct needs){ .file = cublas_code_file(toolkit) });
	if (!mismatch)
		mismatch = choose_compiler(fitting, candidate);
	return mismatch ? mismatch : choose_required(fitting, candidate);
}

struct install_mismatch *cudnn_mismatch(const struct fitting *fitting, const struct cudnn *cudnn)
{
	const struct request *request = fitting->request;
	const struct install *install = &cudnn->install;
	struct install_mismatch *mismatch =
		constraint_mismatch(fitting, &request->cudnn, install, cudnn->library->version);
	const char *objection =
		request->need && request->need->is_binding
			? need_objection(fitting->inventory->machine, request->need, cudnn)
			: NULL;

	if (mismatch)
		return mismatch;
	if (cudnn->faults.count)
		return reject(install, "component-missing", strlist_join(cudnn->faults, "; "),
		              REMEDY_REINSTALL);
	if (version_differs(cudnn->header_version, install->version, 2))
		return reject(install, "header-lib-mismatch",
		              str_fmt("%s is from cuDNN %s, but %s is %s", cudnn->header,
		                      version_label(cudnn->header_version), cudnn->library->path,
		                      version_label(install->version)),
		              REMEDY_REINSTALL);
	if (objection)
		return unwanted(install, objection, REMEDY_OTHER_RELEASE);
	return mismatch_with_gpus(fitting, install, "it",
	                          (struct needs){ .cudnn = install->version,
	                                          cudnn->built_for,
	                                          .file = cudnn_code_file(cudnn) });
}

bool cudnn_is_built_for(const struct cudnn *cudnn, struct version cuda)
{
	if (cudnn->built_for.count)
		return !cuda.count || cudnn->built_for.part[0] == cuda.part[0];

	const struct cudnn_release *release =
		cudnn->install.version.count < 2 ? NULL : cudnn_release_of(cudnn->install.version);

	return !release || !cuda.count || release->doubtful || version_matches(cuda, release->cuda);
}

struct install_mismatch *pair_mismatch(const struct candidate *candidate, const struct cudnn *cudnn)
{
	const struct install *toolkit = &candidate->toolkit->install;

	if (!cudnn_is_built_for(cudnn, toolkit->version))
		return reject(&cudnn->install, "cudnn-build-incompatible",
		              str_fmt("it is %s, not for %s",
		                      cudnn->built_for.count ? str_fmt("built for CUDA %d",
		                                                       cudnn->built_for.part[0])
		                                             : "for another CUDA",
		                      install_label(toolkit)),
		              REMEDY_OTHER_RELEASE);
	return NULL;
}
