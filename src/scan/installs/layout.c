#include "scan/installs/layout.h"

#include "base/path.h"
#include "base/pool.h"

#define TOOLKIT_LIBS "targets/$T/lib lib64 lib"
#define TOOLKIT_INCLUDES "include targets/$T/include"

/* The first row that fits counts. */
static const struct layout layouts[] = {
	{ "pip", "*/nvidia/cudnn|*/nvidia/cudnn_jit", NULL, "lib", "include", "", LAYOUT_CUDNN_ONLY,
	  .is_environment = true },
	{ "pip", "*/nvidia/cu[1-9][0-9]", NULL, "lib", "include", "bin", .is_environment = true },
	{ "pip", "*/nvidia", NULL, "cuda_runtime/lib cublas/lib cuda_nvrtc/lib nvjitlink/lib",
	  "cuda_runtime/include cuda_nvcc/include cuda_cccl/include cublas/include "
	  "nvml_dev/include cuda_profiler_api/include nvtx/include",
	  "cuda_nvcc/bin", .is_environment = true },
	{ "torch", "*/torch", "version.py", "lib", "", "", .is_environment = true,
	  .is_shared = true },
	{ "conda", NULL, "conda-meta", "targets/$T/lib lib", "targets/$T/include include", "bin",
	  .is_environment = true, .is_conda = true, .is_shared = true, .is_link_farm = true },
	{ "nix", "/nix/store/*", NULL, "lib lib64", "include", "bin", .is_link_farm = true },
	{ "hpc-sdk", "*/Linux_*/*/cuda/[0-9]*", NULL,
	  TOOLKIT_LIBS " ../../math_libs/$V/targets/$T/lib ../../math_libs/$V/lib64",
	  TOOLKIT_INCLUDES " ../../math_libs/$V/targets/$T/include ../../math_libs/$V/include",
	  "bin", .serves = LAYOUT_ANY },
	{ "debian", "/usr", "lib/nvidia-cuda-toolkit", "lib/$M", "include",
	  "lib/nvidia-cuda-toolkit/bin", .serves = LAYOUT_TOOLKIT_ONLY, .is_shared = true,
	  .launcher = "bin/nvcc" },
	{ "system", "/usr", NULL, "lib/$M lib64 lib", "include include/$M include/cuda", "bin",
	  .is_shared = true },
	{ "system", "/", NULL, "lib/$M lib64 lib", "usr/include usr/include/$M", "",
	  .is_shared = true },
	{ "spack", NULL, ".spack", TOOLKIT_LIBS, TOOLKIT_INCLUDES, "bin", .serves = LAYOUT_ANY },
	{ "easybuild", NULL, "easybuild", TOOLKIT_LIBS, TOOLKIT_INCLUDES, "bin",
	  .serves = LAYOUT_ANY },
	{ "arch", "/opt/cuda|/opt/cuda-*", "/etc/arch-release", TOOLKIT_LIBS, TOOLKIT_INCLUDES,
	  "bin", .serves = LAYOUT_ANY },
	{ "jetson", "/usr/local/cuda*", "/etc/nv_tegra_release", TOOLKIT_LIBS, TOOLKIT_INCLUDES,
	  "bin", .serves = LAYOUT_ANY },
	{ "nvidia", NULL, "bin/nvcc.profile nvvm version.json version.txt targets", TOOLKIT_LIBS,
	  TOOLKIT_INCLUDES, "bin", .serves = LAYOUT_ANY },
	{ "tarball", NULL, "include/cudnn.h", "lib64 lib", "include", "",
	  .serves = LAYOUT_CUDNN_ONLY },
	{ "prefix", NULL, NULL, TOOLKIT_LIBS " lib/$M", TOOLKIT_INCLUDES " include/$M include/cuda",
	  "bin", .is_shared = true },
	{ "folder", NULL, NULL, ".", ". include", ".", .is_shared = true },
};

static struct strlist expand(const struct platform *platform, const char *root, const char *list)
{
	struct strlist paths = { 0 };

	for_each (const char, entry, strlist_split(list, " ")) {
		const char *path = str_replace(entry, "$M", platform->processor->triplet);

		if (str_has(path, "$T"))
			for_each (const char, target,
			          strlist_split(platform->processor->cuda_targets, " "))
				list_add(&paths, str_replace(str_replace(path, "$T", target), "$V",
				                             path_name(root)));
		else
			list_add(&paths, str_replace(path, "$V", path_name(root)));
	}
	return paths;
}

struct strlist layout_dirs(const struct platform *platform, const char *root, const char *list)
{
	struct strlist dirs = { 0 };

	for_each (const char, path, expand(platform, root, list))
		strlist_add_new(&dirs, fs_real(platform->machine, path_join(root, path)));
	return dirs;
}

const char *find_in_dirs(struct machine *machine, struct strlist dirs, const char *name)
{
	for_each (const char, dir, dirs)
		if (fs_exists(machine, path_join(dir, name)))
			return path_join(dir, name);
	return NULL;
}

static bool fits(struct machine *machine, const struct layout *layout, const char *root)
{
	if (!root || (layout->roots && !str_matches(root, layout->roots)))
		return false;
	for_each (const char, marker, strlist_split(layout->markers, " "))
		if (fs_exists(machine, path_join(root, marker)))
			return true;
	return !layout->markers;
}

/* The root for which `dir` is one of the listed folders. Longer tails stand first in each list. */
static const char *root_by_tail(const struct platform *platform, const char *dir, const char *list)
{
	for_each (const char, tail, expand(platform, "", list)) {
		const char *root = path_without_tail(dir, tail);

		if (root)
			return root;
	}
	return NULL;
}

struct placement layout_of(const struct platform *platform, const char *dir,
                           enum folder_content content)
{
	const struct layout *layout = layouts;

	for (; layout < layouts + ARRAY_SIZE(layouts) - 1; layout++) {
		if (layout->serves ==
		    (content == HOLDS_CUDNN ? LAYOUT_TOOLKIT_ONLY : LAYOUT_CUDNN_ONLY))
			continue;

		const char *root = root_by_tail(
			platform, dir, content == HOLDS_NVCC ? layout->programs : layout->lib_dirs);

		if (fits(platform->machine, layout, root))
			return (struct placement){ layout, root };
	}
	return (struct placement){ layout, dir };
}

bool is_stub_dir(const char *dir)
{
	return str_matches(dir, "*/stubs|*/stubs/lib64|*/stubs/lib");
}

bool is_package_cache(struct machine *machine, const char *root)
{
	return str_matches(root, "*/uv/archive-v[0-9]*|*/.cache/pip/*|*/pip-unpack-*") ||
	       fs_exists(machine, path_join(root, "info/index.json"));
}
