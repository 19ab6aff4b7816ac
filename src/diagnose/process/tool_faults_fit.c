/* The part of tool_faults.h that decides whether one tool serves one package. */
#include "diagnose/process/tool_faults.h"

#include "base/bounds.h"
#include "base/path.h"
#include "host/toolchain.h"
#include "scan/binary/identity.h"

static const struct tool_fault no_fault;

static struct tool_fault fault_with(const struct tool_use *use, struct version release,
                                    const char *id, const char *predicate)
{
	return (struct tool_fault){ id,
		                    str_fmt("the %s of CUDA %s %s", use->need->tool,
		                            version_label(release), predicate),
		                    NULL };
}

/* For a newer GPU, the driver compiles the PTX of an older one. */
static struct tool_fault fault_for_gpu(const struct tool_use *use, struct version release)
{
	if (!use->gpu || (str_eq(use->need->makes, "ptx") ? !arch_is_retired(use->gpu->sm, release)
	                                                  : cuda_knows_sm(release, use->gpu->sm)))
		return no_fault;

	struct tool_fault fault = fault_with(use, release, "gpu-arch-unsupported",
	                                     str_fmt("does not know %s", gpu_label(use->gpu)));

	fault.gpu = use->gpu;
	return fault;
}

/* A driver that is too old for the package's own CUDA is reported already. */
static struct tool_fault fault_for_driver(const struct tool_use *use, struct version release)
{
	const struct target *target = use->exam->inventory->target;
	const struct driver *driver = target->driver;

	if (!driver || !driver->cuda.count || version_agrees(release, use->exam->cuda, 1))
		return no_fault;
	if (str_eq(use->need->makes, "ptx") ? version_compare(release, driver->cuda) <= 0
	                                    : !fit_driver_to_cuda(release, target))
		return no_fault;
	return fault_with(use, release, "driver-too-old",
	                  str_fmt("makes code that is too new for %s, which supports CUDA up to %s",
	                          driver_label(driver), version_label(driver->cuda)));
}

struct tool_fault tool_release_fault(const struct tool_use *use, struct version release)
{
	const struct tool_need *need = use->need;

	if (!release.count)
		return no_fault;
	if (need->same_major && version_differs(release, use->exam->cuda, 1))
		return fault_with(
			use, release, "wrong-toolkit-selected",
			str_fmt("does not go with a %s for CUDA %s",
		                python_framework(use->search.python, use->user->after)->name,
		                version_label(version_first(use->exam->cuda, 2))));
	if (need->accepts && !version_matches(release, need->accepts))
		return fault_with(use, release, "wrong-toolkit-selected",
		                  str_fmt("is too new for that %s", use->user->name));
	if (use->least.count && version_compare(release, use->least) < 0)
		return fault_with(use, release, "header-lib-mismatch",
		                  str_fmt("cannot read the output of %s %s", need->not_older_than,
		                          version_label(use->least)));
	if (!need->makes)
		return no_fault;

	struct tool_fault fault = fault_for_gpu(use, release);

	return fault.id ? fault : fault_for_driver(use, release);
}

static const char *header_beside(const struct inventory *inventory, const char *nvcc)
{
	const struct toolkit *toolkit = toolkit_of_nvcc(inventory, nvcc);

	return toolkit && toolkit->header
	               ? toolkit->header
	               : path_join(path_dir(path_dir(nvcc)), "include/cuda_runtime_api.h");
}

static bool cccl_checks_release(const struct tool_use *use, const char *header)
{
	struct tool_search search = use->search;

	search.tool = &(struct cuda_tool){ .name = "CCCL" };

	const char *dir = str_or(tool_find(&search, use->need->cccl).path,
	                         path_join(path_dir(header), "cccl"));

	return str_has(fs_read_text(search.inventory->machine,
	                            path_join(dir, "cuda/std/__cccl/cuda_toolkit.h"),
	                            MAX_TEXT_FILE),
	               "_CCCL_CUDACC_EQUAL");
}

static struct tool_fault fault_with_headers(const struct tool_use *use, const char *nvcc,
                                            struct version release)
{
	const char *header = header_beside(use->search.inventory, nvcc);

	if (!use->need->includes_cccl || !cccl_checks_release(use, header))
		return no_fault;

	struct version headers = cuda_header_version(use->search.inventory->machine, header);

	if (!version_differs(release, headers, 2))
		return no_fault;
	return fault_with(use, release, "header-lib-mismatch",
	                  str_fmt("has the headers of CUDA %s", version_label(headers)));
}

/* The wheel of nvcc leaves the release of its NVVM open. */
static struct tool_fault fault_with_nvvm(const struct tool_use *use, const char *nvcc,
                                         struct version release)
{
	const struct inventory *inventory = use->search.inventory;
	const struct toolkit *toolkit = toolkit_of_nvcc(inventory, nvcc);
	const char *root = path_dir(path_dir(toolkit && toolkit->nvcc ? toolkit->nvcc : nvcc));

	if (!str_matches(root, "*/nvidia/cu[0-9][0-9]"))
		return no_fault;

	const struct package *package =
		package_named(packages_in(inventory->machine, path_dir(path_dir(root))),
	                      str_replace(component_named("NVVM")->later_wheel, "-", "_"));
	struct version nvvm = version_first(version_parse(package ? package->version : NULL), 2);

	if (!nvvm.count || version_compare(release, nvvm) >= 0)
		return no_fault;
	return fault_with(use, release, "header-lib-mismatch",
	                  str_fmt("cannot read the output of NVVM %s", version_label(nvvm)));
}

/* No wheel has the name libcudart.so. Another compiler, such as conda's, has folders of its own. */
static struct tool_fault fault_with_link(const struct tool_use *use, const char *nvcc,
                                         struct version release)
{
	const struct inventory *inventory = use->search.inventory;
	struct machine *machine = inventory->machine;
	const char *root = path_dir(path_dir(nvcc));

	if (!use->need->links_from ||
	    fs_glob(machine, root, path_join(use->need->links_from, "libcudart.so")).count ||
	    env_get(machine, "CXX") || path_within(fs_which(machine, "c++"), root) ||
	    linker_find(inventory->platform, (struct strlist){ 0 }, "cudart")->path)
		return no_fault;
	return fault_with(use, release, "build-path-missing",
	                  "has no libcudart.so where the linker looks");
}

/* Reading a release takes megabytes, which a tool that came with the package is spared. */
static bool may_be_unfit(const struct tool_use *use, const char *path)
{
	const struct tool_need *need = use->need;

	return need->same_major || need->not_older_than || use->gpu ||
	       use->exam->inventory->target->driver || str_eq(need->tool, "nvcc") ||
	       (need->accepts && !path_within(path, use->package->root));
}

struct tool_fault tool_fault_of(const struct tool_use *use, const char *path)
{
	if (!path)
		return (struct tool_fault){ "component-missing",
			                    str_fmt("it finds no %s", use->need->tool), NULL };
	if (!use->need->if_unfit || !may_be_unfit(use, path))
		return no_fault;

	struct version release = tool_release(&use->search, path);
	struct tool_fault fault = tool_release_fault(use, release);

	if (fault.id || !release.count || !str_eq(use->need->tool, "nvcc"))
		return fault;
	fault = fault_with_headers(use, path, release);
	if (!fault.id)
		fault = fault_with_nvvm(use, path, release);
	return fault.id ? fault : fault_with_link(use, path, release);
}
