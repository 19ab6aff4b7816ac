#include "host/hwcaps.h"

#include "base/path.h"

/* `feature` gets the one feature of the CPU after which old loaders name a folder. */
#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)

static void detect_cpu(struct hwcaps *hwcaps, const char **feature)
{
	bool v2 = HAS("sse4.2") && HAS("popcnt") && HAS("ssse3");
	bool v3 = v2 && HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2");
	bool v4 = v3 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512cd") && HAS("avx512dq") &&
	          HAS("avx512vl");

	hwcaps->levels =
		STRLIST(v4 ? "x86-64-v4" : NULL, v3 ? "x86-64-v3" : NULL, v2 ? "x86-64-v2" : NULL);
	if (__builtin_cpu_is("intel") && v3)
		hwcaps->platform = "haswell";
	if (__builtin_cpu_is("intel") && v4)
		*feature = "avx512_1";
}
#elif defined(__aarch64__)
#include <asm/hwcap.h>
#include <sys/auxv.h>

static void detect_cpu(struct hwcaps *hwcaps, const char **feature)
{
	(void)hwcaps;
	if (getauxval(AT_HWCAP) & HWCAP_ATOMICS)
		*feature = "atomics";
}
#else
static void detect_cpu(struct hwcaps *hwcaps, const char **feature)
{
	(void)hwcaps;
	(void)feature;
}
#endif

/* Every selection of the names, in their order, from all of them down to none. */
static void add_combinations(struct strlist names, struct strlist *subdirs)
{
	for (size_t chosen = (size_t)1 << names.count; chosen--;) {
		struct strlist parts = { 0 };

		for (size_t i = 0; i < names.count; i++)
			if (chosen >> (names.count - 1 - i) & 1)
				list_add(&parts, names.items[i]);
		strlist_add_new(subdirs, strlist_join(parts, "/"));
	}
}

struct hwcaps hwcaps_detect(const struct platform *platform)
{
	struct hwcaps hwcaps = { .platform = platform->processor->name };
	bool is_x86 = str_eq(platform->processor->name, "x86_64");
	const char *feature = NULL;

	/* An image may run on any CPU, so it gets the baseline. */
	if (!platform->machine->root)
		detect_cpu(&hwcaps, &feature);
	if (version_matches(platform->glibc, "<2.33"))
		hwcaps.levels = (struct strlist){ 0 };
	if (version_matches(platform->glibc, "<2.37"))
		hwcaps.legacy = STRLIST("tls", hwcaps.platform, feature, is_x86 ? "x86_64" : NULL);
	for_each (const char, level, hwcaps.levels)
		list_add(&hwcaps.subdirs, path_join("glibc-hwcaps", level));
	add_combinations(hwcaps.legacy, &hwcaps.subdirs);
	return hwcaps;
}
