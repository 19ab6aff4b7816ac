#include "host/platform.h"

#include <elf.h>
#include <gnu/libc-version.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/path.h"
#include "base/pool.h"
#include "host/elffile.h"

static const struct processor processors[] = {
	{ "x86_64", EM_X86_64, "x86_64-linux-gnu", "x86_64-linux", "/lib64/ld-linux-x86-64.so.2",
	  0x0303 },
	{ "aarch64", EM_AARCH64, "aarch64-linux-gnu", "sbsa-linux aarch64-linux",
	  "/lib/ld-linux-aarch64.so.1", 0x0a03 },
	{ "ppc64le", EM_PPC64, "powerpc64le-linux-gnu", "ppc64le-linux", "/lib64/ld64.so.2",
	  0x0503 },
};

static const struct processor *processor_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(processors); i++)
		if (str_eq(processors[i].name, name))
			return &processors[i];
	return processors;
}

/* An image tells by its loader or, failing that, by its library folders. */
static const struct processor *image_processor(struct machine *machine,
                                               const struct processor *host)
{
	if (fs_exists(machine, host->loader))
		return host;
	for (size_t i = 0; i < ARRAY_SIZE(processors); i++)
		if (fs_exists(machine, processors[i].loader))
			return &processors[i];
	for (size_t i = 0; i < ARRAY_SIZE(processors); i++)
		if (fs_exists(machine, path_join("/usr/lib", processors[i].triplet)))
			return &processors[i];
	return host;
}

/* Each family of distributions builds glibc with its own default folders; libc is in the first. */
static void find_default_dirs(struct machine *machine, struct platform *platform)
{
	const char *triplet = platform->processor->triplet;
	const char *multiarch = path_join("lib", triplet);
	const char *loader = fs_real(machine, platform->processor->loader);
	bool is_multiarch = str_has(loader, triplet) ||
	                    fs_exists(machine, path_join("/usr", multiarch)) ||
	                    fs_exists(machine, path_join("/", multiarch));

	if (is_multiarch)
		platform->lib_token = multiarch;
	else if (str_eq(fs_real(machine, "/usr/lib64"), "/usr/lib64") ||
	         str_starts(fs_real(machine, "/lib64/libc.so.6"), "/lib64/"))
		platform->lib_token = "lib64";
	else
		platform->lib_token = "lib";
	platform->library_dirs =
		STRLIST(path_join("/", platform->lib_token), path_join("/usr", platform->lib_token),
	                is_multiarch ? "/lib" : NULL, is_multiarch ? "/usr/lib" : NULL);
	platform->include_dirs =
		STRLIST("/usr/local/include",
	                is_multiarch ? path_join("/usr/include", triplet) : NULL, "/usr/include");
}

static struct version image_glibc(struct machine *machine, const struct platform *platform)
{
	for_each (const char, dir, platform->library_dirs) {
		struct elf_file *libc = elf_file_open(machine, path_join(dir, "libc.so.6"), 0);
		struct version version =
			version_parse(elf_file_text_after(libc, " release version "));

		elf_file_close(libc);
		if (version.count)
			return version;
	}
	return (struct version){ 0 };
}

const struct platform *platform_identify(struct machine *machine)
{
	struct platform *platform = MAKE(struct platform, .machine = machine);
	struct utsname host = { 0 };

	uname(&host);
	platform->processor = processor_named(host.machine);
	if (machine->root)
		platform->processor = image_processor(machine, platform->processor);
	find_default_dirs(machine, platform);
	if (machine->root) {
		platform->hostname = strlist_first(fs_read_lines(machine, "/etc/hostname"));
		platform->glibc = image_glibc(machine, platform);
	} else {
		platform->hostname = str_dup(host.nodename);
		platform->glibc = version_parse(gnu_get_libc_version());
		platform->page_size = sysconf(_SC_PAGESIZE);
	}
	platform->is_wsl = fs_exists(machine, "/dev/dxg") || fs_exists(machine, "/usr/lib/wsl/lib");
	platform->is_jetson =
		fs_exists(machine, "/etc/nv_tegra_release") || fs_exists(machine, "/dev/nvmap");
	return platform;
}

/* The last mount on /dev counts. NULL if there is none, or no list of mounts. */
static const char *dev_file_system(struct machine *machine)
{
	const char *type = NULL;

	for_each (const char, line, fs_read_lines(machine, "/proc/self/mountinfo")) {
		struct strlist fields = strlist_split(line, " ");

		if (fields.count > 4 && str_eq(fields.items[4], "/dev"))
			type = strlist_first(strlist_split(str_after(line, " - "), " "));
	}
	return type;
}

bool platform_is_apptainer(const struct platform *platform)
{
	return fs_exists(platform->machine, "/.singularity.d");
}

/* BuildKit and containerd leave no mark, but they too give a container a /dev of its own. */
enum enclosure platform_enclosure(const struct platform *platform)
{
	struct machine *machine = platform->machine;

	for_each (const char, mark,
	          STRLIST("/.dockerenv", "/run/.containerenv", "/run/secrets/kubernetes.io",
	                  "/var/run/secrets/kubernetes.io", "/run/systemd/container"))
		if (fs_exists(machine, mark))
			return ENCLOSURE_CONTAINER;
	if (platform_is_apptainer(platform) || env_get(machine, "KUBERNETES_SERVICE_HOST") ||
	    env_get(machine, "container"))
		return ENCLOSURE_CONTAINER;

	const char *type = dev_file_system(machine);

	if (type)
		return str_eq(type, "devtmpfs") ? ENCLOSURE_HOST : ENCLOSURE_CONTAINER;
	return fs_exists(machine, "/dev/kmsg") ? ENCLOSURE_HOST : ENCLOSURE_UNKNOWN;
}
