#include "emit/jobs.h"

#include <math.h>

#include "base/bounds.h"
#include "base/child.h"
#include "base/path.h"
#include "base/pool.h"

/*
 * For each thread of nvcc. One small kernel that includes torch/extension.h peaks at 3 GiB, and
 * flash-attention allows 5 GiB for its worst file.
 */
#define BYTES_PER_COMPILE (5.0 * 1024 * MIB)

static const struct limit {
	const char *hierarchy; /* below /sys/fs/cgroup: a controller of cgroup v1, or "" for v2 */
	const char *file;
	const char *period; /* for a quota of processor time: the file that ends with its period */
	const char *used;   /* for memory: the line of memory.stat that cannot be reclaimed */
} limits[] = {
	{ "", "cpu.max", .period = "cpu.max" },
	{ "", "memory.max", .used = "anon " },
	{ "", "memory.high", .used = "anon " },
	{ "cpu", "cpu.cfs_quota_us", .period = "cpu.cfs_period_us" },
	{ "memory", "memory.limit_in_bytes", .used = "total_rss " },
};

static double least(double a, double b)
{
	return a < b ? a : b;
}

/* The number after `label` at the start of a line; 0 without one. */
static double number_in(struct machine *machine, const char *path, const char *label)
{
	for_each (const char, line, strlist_split(fs_read_in_passing(machine, path), "\n"))
		if (str_starts(line, label))
			return strtod(line + strlen(label), NULL);
	return 0;
}

/* How many compiles one limit of one cgroup allows. */
static double allowed_by(struct machine *machine, const struct limit *limit, const char *dir)
{
	double most = number_in(machine, path_join(dir, limit->file), "");

	/* No limit reads "max", -1, or nearly 2^63. */
	if (most <= 0 || most > 0x1p62)
		return INFINITY;
	if (limit->used)
		return (most - number_in(machine, path_join(dir, "memory.stat"), limit->used)) /
		       BYTES_PER_COMPILE;

	const char *text = strlist_first(fs_read_lines(machine, path_join(dir, limit->period)));
	int period = str_to_int(str_or(str_after(text, " "), text));

	return period > 0 ? (most + period - 1) / period : INFINITY;
}

/* In a container, the folders of the path may be missing. The top is then the container's own. */
static double allowed_by_cgroups(struct machine *machine, const struct limit *limit,
                                 struct strlist groups, double count)
{
	const char *top = path_tidy(path_join("/sys/fs/cgroup", limit->hierarchy));

	for_each (const char, line, groups) {
		const char *path = str_after(line, ":/");
		const char *controllers = str_until(str_or(str_after(line, ":"), ""), ":");

		if (!path || !strlist_has(strlist_fields(controllers, ","), limit->hierarchy))
			continue;
		for (const char *dir = path_tidy(path_join(top, path)); path_within(dir, top);
		     dir = path_dir(dir))
			count = least(count, allowed_by(machine, limit, dir));
	}
	return count;
}

int jobs_that_fit(struct machine *machine, int threads)
{
	struct strlist groups = fs_read_lines(machine, "/proc/self/cgroup");
	double available = number_in(machine, "/proc/meminfo", "MemAvailable:") * KIB;
	double count = usable_cores();

	if (available > 0)
		count = least(count, available / BYTES_PER_COMPILE);
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		count = allowed_by_cgroups(machine, &limits[i], groups, count);
	count /= threads > 1 ? threads : 1;
	return count < 1 ? 1 : (int)count;
}
