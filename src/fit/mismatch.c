#include "fit/mismatch.h"

#include "base/pool.h"
#include "catalog/cuda.h"

bool mismatch_is_certain(const struct mismatch *mismatch)
{
	return mismatch && mismatch->kind >= MISMATCH_REQUIREMENT;
}

static enum lean lean_of_code(const struct mismatch *mismatch)
{
	struct code_lists typical = code_typical(gpu_code_listing(mismatch->code));
	struct arch_list arches = typical.cubin.count ? typical.cubin : typical.ptx;

	for_each (struct gpu, gpu, arches.count ? mismatch->gpus : (struct gpu_list){ 0 })
		if (gpu->sm < arches.items[0]->sm)
			return LEAN_EARLIER;
	return LEAN_LATER;
}

enum lean mismatch_lean(const struct mismatch *mismatch)
{
	switch (mismatch->kind) {
	case MISMATCH_GLIBC:
	case MISMATCH_DRIVER_FOR_CODE:
	case MISMATCH_DRIVER_FOR_CUDA:
	case MISMATCH_CUDA_AFTER_GPU:
	case MISMATCH_CUDNN_AFTER_GPU:
		return LEAN_EARLIER;
	case MISMATCH_COMPILER:
	case MISMATCH_CUDNN_BEFORE_GPU:
		return LEAN_LATER;
	case MISMATCH_ONLY_PTX:
	case MISMATCH_OLDER_PARTS:
	case MISMATCH_RARE_CODE:
	case MISMATCH_NO_CODE:
		return lean_of_code(mismatch);
	default:
		return LEAN_NOWHERE;
	}
}

const char *driver_in_full_text(struct version cuda)
{
	const struct cuda_release *release = cuda_release_of(cuda);

	return release ? str_fmt("driver %d or later", release_branch(release))
	               : str_fmt("a driver after %s", cuda_newest_release()->driver);
}

static const char *the_gpu(const struct mismatch *mismatch)
{
	return gpu_label(mismatch->gpus.items[0]);
}

static const char *all_gpus(const struct mismatch *mismatch)
{
	return strlist_enumerate(gpu_labels(mismatch->gpus));
}

static const char *gpus_and_arches(const struct mismatch *mismatch)
{
	return gpus_stated(mismatch->gpus);
}

static const char *the_version(const struct mismatch *mismatch)
{
	return version_label(mismatch->version);
}

static const char *the_bound(const struct mismatch *mismatch)
{
	return str_fmt("%d", mismatch->bound);
}

static const char *the_driver(const struct mismatch *mismatch)
{
	return driver_label(mismatch->target->driver);
}

static const char *the_glibc(const struct mismatch *mismatch)
{
	return version_label(mismatch->target->glibc);
}

static const char *the_code(const struct mismatch *mismatch)
{
	return code_lists_text(code_typical(gpu_code_listing(mismatch->code)));
}

static const char *the_parts(const struct mismatch *mismatch)
{
	return str_fmt("%zu of its %zu parts", mismatch->served, mismatch->code->parts);
}

static const char *the_wanted(const struct mismatch *mismatch)
{
	return mismatch->wanted;
}

static const char *the_limit(const struct mismatch *mismatch)
{
	return mismatch->limit;
}

static const char *the_doubt(const struct mismatch *mismatch)
{
	static const char *const doubts[] = {
		[DOUBT_KIND] = "has GPU code of an unknown kind, such as LTO-IR",
		[DOUBT_DAMAGE] = "is damaged, or has no table of sections",
		[DOUBT_HIDDEN] = "keeps GPU code among its data",
		[DOUBT_LINKING] = "has only PTX from -rdc that fits, for the driver to link",
	};

	return doubts[mismatch->doubt];
}

static const char *the_form(const struct mismatch *mismatch)
{
	bool is_for_zstd = false;

	for_each (struct code, code, mismatch->code->entries)
		is_for_zstd |= code->is_zstd &&
		               version_compare(mismatch->version, cuda_tables()->zstd_from) == 0;
	return str_fmt("%s needs %s", is_for_zstd ? "in a form that" : "as PTX, which",
	               driver_in_full_text(mismatch->version));
}

/* The branch is enough, unless the target has an earlier release of that very branch. */
static const char *driver_for_cuda(const struct mismatch *mismatch)
{
	const char *needed = driver_needed_by(mismatch->version);
	struct version branch = version_first(version_parse(needed), 1);
	bool has_branch =
		version_agrees(branch, version_parse(mismatch->target->driver->version), 1);

	return needed ? str_fmt("driver %s or later", has_branch ? needed : version_text(branch))
	              : "a newer driver";
}

static const struct {
	const char *name;
	const char *(*text)(const struct mismatch *mismatch);
} fields[] = {
	{ "{gpu}", the_gpu },
	{ "{gpus}", all_gpus },
	{ "{arches}", gpus_and_arches },
	{ "{version}", the_version },
	{ "{bound}", the_bound },
	{ "{driver}", the_driver },
	{ "{glibc}", the_glibc },
	{ "{code}", the_code },
	{ "{parts}", the_parts },
	{ "{wanted}", the_wanted },
	{ "{limit}", the_limit },
	{ "{doubt}", the_doubt },
	{ "{form}", the_form },
	{ "{newer driver}", driver_for_cuda },
};

#define ARCH "gpu-arch-unsupported"
#define DRIVER "driver-too-old"
#define PACKAGE_ID "wrong-python-package"

static const struct wording {
	const char *id, *text;
	const char *cure; /* NULL for "with code for {gpu}" */
} wordings[] = {
	[MISMATCH_SOME_PARTS] = { ARCH, "has code for {gpu} in only {parts}", NULL },
	[MISMATCH_ONLY_PTX] = { ARCH,
	                        "is built for {code}; {arches}, so the first start is slow while "
	                        "the driver compiles the PTX",
	                        NULL },
	[MISMATCH_DRIVER_FOR_PARTS] = { DRIVER, "has some of its kernels for {gpu} only {form}",
	                                "that runs with {driver}" },
	[MISMATCH_OLDER_PARTS] = { ARCH, "has code for {gpu} in only {parts}", NULL },
	[MISMATCH_RARE_CODE] = { "gpu-code-unknown", "has code for {gpu} in only {parts}", NULL },
	[MISMATCH_UNREAD_CODE] = { "gpu-code-unknown",
	                           "{doubt}, so cudacfg cannot tell whether it runs on {gpus}",
	                           NULL },
	[MISMATCH_REQUIREMENT] = { PACKAGE_ID, "needs {wanted}", "that goes with {limit}" },
	[MISMATCH_DEFECT] = { PACKAGE_ID, "{wanted}", "that installs and works" },
	[MISMATCH_PYTHON] = { PACKAGE_ID, "has no wheel for Python {version}",
	                      "for Python {version}" },
	[MISMATCH_GLIBC] = { "host-runtime-too-old",
	                     "needs glibc {version}, but the target has {glibc}",
	                     "for glibc {glibc}" },
	[MISMATCH_DRIVER_FOR_CODE] = { DRIVER, "has code for {gpu} only {form}",
	                               "that runs with {driver}" },
	[MISMATCH_DRIVER_FOR_CUDA] = { DRIVER,
	                               "is built for CUDA {version}, which needs {newer driver}",
	                               "that runs with {driver}" },
	[MISMATCH_DRIVER_BEFORE_GPU] = { DRIVER,
	                                 "cannot use {gpu}, which needs driver {bound} or later",
	                                 "that runs with {driver}" },
	[MISMATCH_DRIVER_AFTER_GPU] = { ARCH,
	                                "cannot use {gpu}, which drivers after {bound} do not "
	                                "support",
	                                "that runs with {driver}" },
	[MISMATCH_COMPILER] = { ARCH,
	                        "compiles its kernels with CUDA {version}, which does not know "
	                        "{gpu}",
	                        NULL },
	[MISMATCH_CUDA_AFTER_GPU] = { ARCH,
	                              "is built with CUDA {version}, which runs on no GPU before "
	                              "sm_{bound}; {arches}",
	                              NULL },
	[MISMATCH_NO_CODE] = { ARCH, "is built for {code}; {arches}", NULL },
	[MISMATCH_CUDNN_AFTER_GPU] = { ARCH, "runs on no GPU before sm_{bound}; {arches}",
	                               "with a cuDNN for {gpu}" },
	[MISMATCH_CUDNN_BEFORE_GPU] = { ARCH, "runs on no GPU after sm_{bound}; {arches}",
	                                "with a cuDNN for {gpu}" },
	[MISMATCH_NO_CUDA] = { PACKAGE_ID, "is a build without CUDA, and uses only the CPU",
	                       "with CUDA" },
};

/* One pass, so that braces in a GPU's name stay text. */
static const char *filled_in(const char *pattern, const struct mismatch *mismatch)
{
	struct strbuf text = { 0 };

	for (const char *name; (name = strchr(pattern, '{')); pattern = strchr(name, '}') + 1) {
		strbuf_add_bytes(&text, pattern, (size_t)(name - pattern));
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			if (str_starts(name, fields[i].name))
				strbuf_add(&text, fields[i].text(mismatch));
	}
	strbuf_add(&text, pattern);
	return strbuf_text(&text);
}

const char *mismatch_id(const struct mismatch *mismatch)
{
	return wordings[mismatch->kind].id;
}

const char *mismatch_text(const struct mismatch *mismatch)
{
	return filled_in(wordings[mismatch->kind].text, mismatch);
}

const char *mismatch_cure(const struct mismatch *mismatch)
{
	return filled_in(str_or(wordings[mismatch->kind].cure, "with code for {gpu}"), mismatch);
}

const char *mismatch_driver_text(const struct mismatch *mismatch)
{
	const struct driver *driver = mismatch->target->driver;
	const char *needed = driver_needed_by(mismatch->version);

	if (driver->overridden)
		return str_fmt("CONDA_OVERRIDE_CUDA says that the driver supports CUDA %s",
		               version_label(driver->cuda));
	return str_fmt("%s supports CUDA up to %s%s",
	               driver->version ? driver_label(driver) : "the driver",
	               version_label(driver->cuda),
	               needed ? str_fmt("; this needs %s or later", needed) : "");
}
