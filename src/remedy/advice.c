#include "remedy/advice.h"

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "catalog/cudnn.h"
#include "scan/identity.h"
#include "scan/layout.h"
#include "scan/python.h"

#define CONDA_INSTALL "conda install -c conda-forge "
#define TOOLKIT_PACKAGES " cuda-nvcc cuda-cudart-dev libcublas-dev"

static const char *package_spec(const char *package, const char *spec)
{
	if (!spec)
		return package;
	return shell_quote(str_fmt("%s%s%s", package, strchr("<>=!~", spec[0]) ? "" : "=", spec));
}

/* conda-forge split the toolkit into components at CUDA 12. */
static const char *toolkit_packages(const char *spec)
{
	bool is_split = false;

	for_each (const struct cuda_release, row, cuda_tables()->toolkits)
		is_split |= row->cuda.part[0] >= 12 && version_matches(row->cuda, spec);
	if (spec && !is_split && version_parse(spec + strspn(spec, "<>=!~ ")).part[0] <= 12)
		return package_spec("cudatoolkit", spec);
	return str_fmt("%s" TOOLKIT_PACKAGES, package_spec("cuda-version", spec));
}

const char *advice_install(const char *kind, const char *spec)
{
	return str_fmt(CONDA_INSTALL "%s",
	               str_eq(kind, "CUDA") ? toolkit_packages(spec) : package_spec("cudnn", spec));
}

const char *advice_whole_stack(const struct driver *driver)
{
	const char *spec =
		driver && driver->cuda.count ? str_fmt("<=%s", version_text(driver->cuda)) : NULL;

	return str_fmt("conda create -n cuda -c conda-forge %s cudnn", toolkit_packages(spec));
}

const char *advice_cudnn_for(struct version cuda)
{
	if (cuda.part[0] < 11)
		return str_fmt(CONDA_INSTALL "cudnn %s",
		               package_spec("cudatoolkit", version_text(version_first(cuda, 2))));
	return str_fmt(CONDA_INSTALL "cudnn cuda-version=%d  # or: pip install nvidia-cudnn-cu%d",
	               cuda.part[0], cuda.part[0]);
}

const char *advice_cudnn_for_sm(int sm)
{
	return advice_install("cuDNN", cudnn_newest_for_sm(sm));
}

const char *advice_for_old_driver(const struct driver *driver)
{
	return str_fmt("%s  # or update the driver", advice_whole_stack(driver));
}

const char *advice_compiler(int gcc)
{
	return str_fmt("sudo apt install g++-%d  # or: " CONDA_INSTALL "gxx=%d", gcc, gcc);
}

static const char *into(const struct install *install, const char *packages)
{
	if (str_eq(install->layout->name, "conda"))
		return str_fmt(CONDA_INSTALL "-p %s %s", shell_quote(install->root), packages);
	return str_fmt(CONDA_INSTALL "%s", packages);
}

const char *advice_part(const struct install *install, const char *part)
{
	const char *release = version_text(version_first(install->version, 2));

	if (!str_eq(install->kind, "CUDA"))
		return into(install, package_spec("cudnn", release));
	if (install->version.part[0] < 12)
		return str_fmt("# conda-forge has no %s for CUDA %s: install NVIDIA's toolkit of "
		               "that release",
		               part, version_label(install->version));
	return into(install, toolkit_packages(release));
}

const char *advice_reinstall(const struct install *install)
{
	bool is_cudnn = !str_eq(install->kind, "CUDA");

	if (str_eq(install->layout->name, "conda"))
		return into(install, is_cudnn ? "--force-reinstall cudnn"
		                              : "--force-reinstall" TOOLKIT_PACKAGES);
	if (str_eq(install->layout->name, "pip"))
		return str_fmt("%s/bin/pip freeze | grep '^nvidia' | xargs %s/bin/pip install "
		               "--force-reinstall --no-deps",
		               shell_quote(install->home), shell_quote(install->home));
	if (is_cudnn)
		return str_fmt(
			"cp -P ARCHIVE/include/cudnn*.h %s; cp -P ARCHIVE/lib*/libcudnn* %s  # all "
			"from one cuDNN archive",
			shell_quote(str_or(strlist_first(install->include_dirs), install->root)),
			shell_quote(install->lib_dirs.items[0]));
	return advice_install("CUDA", version_text(version_first(install->version, 2)));
}

/* pip's name for a cuDNN major, built for that CUDA major or else for the last that it knew. */
static const char *cudnn_wheel(struct version cudnn, int cuda)
{
	int last_cuda = cudnn.part[0] == 8 ? 12 : 0;

	return str_fmt("nvidia-cudnn-cu%d==%d.*", last_cuda && cuda > last_cuda ? last_cuda : cuda,
	               cudnn.part[0]);
}

static const char *advice_cudnn_major(struct version cudnn, struct version cuda)
{
	if (cudnn.part[0] < 8)
		return advice_install("cuDNN", version_text(cudnn));
	return str_fmt("pip install '%s'  # or: " CONDA_INSTALL "cudnn=%d",
	               cudnn_wheel(cudnn, cuda.part[0] >= 11 ? cuda.part[0] : 12), cudnn.part[0]);
}

/* "cublaslt" for libcublasLt.so.12 */
static const char *short_name(const char *soname)
{
	return str_lower(str_or(str_skip(library_stem(soname), "lib"), soname));
}

const char *advice_library(const char *soname, struct version cuda)
{
	const char *stem = short_name(soname);
	int major = library_name_version(soname).part[0];

	if (str_starts(stem, "cudnn"))
		return advice_cudnn_major(version_first(library_name_version(soname), 1), cuda);
	if (!str_matches(stem, "cudart|cublas*|nvrtc*|nvjitlink") || !major)
		return str_fmt("%s %s", CONDA_INSTALL "cuda-libraries",
		               package_spec("cuda-version", version_text(version_first(cuda, 1))));
	if (major < 12)
		return advice_install("CUDA", major < 11 ? version_text(version_first(
								   library_name_version(soname), 2))
		                                         : "11");
	return str_fmt(CONDA_INSTALL "cuda-libraries cuda-version=%d", major);
}

const char *advice_pip(const struct python *python)
{
	return str_fmt("%s -m pip", shell_quote(str_or(python->executable,
	                                               path_join(python->prefix, "bin/python"))));
}

/* The extra of NVIDIA's cuda-toolkit package on PyPI that brings this library, or NULL. */
static const char *toolkit_extra(const char *soname)
{
	static const char *const extras[] = { "cudart",   "cublas",    "cufft",
		                              "cupti",    "curand",    "cusolver",
		                              "cusparse", "nvjitlink", "nvrtc" };

	for (size_t i = 0; i < ARRAY_SIZE(extras); i++)
		if (str_matches(short_name(soname), str_fmt("%s|%s-*", extras[i], extras[i])))
			return extras[i];
	return str_eq(short_name(soname), "cublaslt") ? "cublas" : NULL;
}

const char *advice_wheels(const struct python *python, struct strlist sonames, struct version cuda)
{
	struct strlist extras = { 0 };
	struct strlist packages = { 0 };

	if (cuda.part[0] < 11)
		return NULL;
	for_each (const char, soname, sonames) {
		struct version version = library_name_version(soname);
		const char *extra = toolkit_extra(soname);

		if (str_starts(soname, "libcudnn") && version.part[0] >= 8)
			strlist_add_new(&packages, cudnn_wheel(version, cuda.part[0]));
		else if (extra)
			strlist_add_new(&extras, extra);
		else
			return NULL;
	}
	if (extras.count)
		list_add(&packages, str_fmt("cuda-toolkit[%s]==%d.*", strlist_join(extras, ","),
		                            cuda.part[0]));
	return str_fmt("%s install %s", advice_pip(python), shell_join(packages));
}
