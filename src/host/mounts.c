#include "host/mounts.h"

#include <mntent.h>

#include "base/bounds.h"
#include "base/map.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/pool.h"
#include "host/scout.h"
#include "host/watch.h"

/* A type that is missing here only costs a child process. */
#define LOCAL_TYPES                                                                                \
	"ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|tmpfs|ramfs|rootfs|overlay|squashfs|erofs|vfat|nsfs"
/* This program was loaded through the first three, and the others are the kernel's own. */
#define SURE_POINTS "/|/usr|/etc|/proc|/proc/*|/sys|/sys/*|/dev|/dev/*"

/* Once a mount has proved dead, the others get less time, so that the run still ends soon. */
enum {
	SHORT_PATIENCE_MS = 1000
};

struct table {
	bool is_read;
	struct map by_point;
	struct map automounters; /* folders in which each name is mounted when it is first used */
	struct mount_list listed;
	struct mount_list missed;
	bool has_waited_in_vain;
};

static struct mount *add_mount(struct table *table, const char *point, const char *type)
{
	struct mount *mount = map_get(&table->by_point, point);

	if (!mount) {
		mount = MAKE(struct mount, .point = str_dup(point));
		map_put(&table->by_point, mount->point, mount);
	}
	mount->type = str_dup(type);
	return mount;
}

static void add_entry(struct table *table, const struct mntent *entry)
{
	if (str_matches(entry->mnt_type, LOCAL_TYPES) || str_matches(entry->mnt_dir, SURE_POINTS))
		return;
	if (!str_eq(entry->mnt_type, "autofs"))
		list_add(&table->listed, add_mount(table, entry->mnt_dir, entry->mnt_type));
	else if (hasmntopt(entry, "indirect"))
		map_first_visit(&table->automounters, str_dup(entry->mnt_dir));
	else
		add_mount(table, entry->mnt_dir, entry->mnt_type);
}

static struct table *the_table(void)
{
	struct table *table = pool_memory("mounts", sizeof(struct table));
	FILE *file = table->is_read ? NULL : setmntent("/proc/self/mounts", "re");

	table->is_read = true;
	if (!file)
		return table;

	char line[16 * KIB];

	for (struct mntent entry; getmntent_r(file, &entry, line, sizeof(line));)
		add_entry(table, &entry);
	endmntent(file);
	return table;
}

bool mounts_may_hang(void)
{
	const struct table *table = the_table();

	return table->by_point.count || table->automounters.count;
}

struct mount *mount_at(const char *path)
{
	struct table *table = the_table();
	struct mount *mount = map_get(&table->by_point, path);

	if (!mount && table->automounters.count && map_get(&table->automounters, path_dir(path)))
		return add_mount(table, path, "autofs");
	return mount;
}

struct mount *mount_in_doubt(const char *path)
{
	struct mount *first = NULL;

	for (; mounts_may_hang() && strlen(path) > 1; path = path_dir(path)) {
		struct mount *mount = mount_at(path);

		first = mount && mount->state != MOUNT_ANSWERS ? mount : first;
	}
	return first;
}

bool is_on_far_mount(const char *path)
{
	for (; mounts_may_hang() && strlen(path) > 1; path = path_dir(path))
		if (mount_at(path))
			return true;
	return false;
}

void mounts_exclude(const char *dir)
{
	for_each (struct mount, mount, the_table()->listed)
		mount->is_excluded |= path_within(mount->point, dir);
}

static void take_answer(struct table *table, struct mount *mount, int answer)
{
	mount->state = answer ? MOUNT_SILENT : MOUNT_ANSWERS;
	mount->error = answer > 0 ? answer : 0;
	table->has_waited_in_vain |= answer == SCOUT_IS_SILENT;
}

/* A dead server takes all its mounts along, so the others are asked during the same wait. */
static int wait_with_others(struct table *table, const struct mount *slow, struct scout *scout)
{
	struct scout *others = pool_alloc(table->listed.count * sizeof(struct scout));

	for (size_t i = 0; i < table->listed.count; i++) {
		const struct mount *other = table->listed.items[i];

		if (other != slow && other->state == MOUNT_UNASKED && !other->is_excluded)
			others[i] = scout_send(other->point);
	}

	int answer = scout_wait(scout, WATCH_GIVE_UP_MS - WATCH_NOTICE_MS);

	for (size_t i = 0; i < table->listed.count; i++) {
		if (!others[i].pid)
			continue;
		if (answer == SCOUT_IS_SILENT && scout_wait(&others[i], 0))
			take_answer(table, table->listed.items[i], others[i].answer);
		scout_dismiss(&others[i]);
	}
	return answer;
}

static void ask(struct table *table, struct mount *mount)
{
	struct scout scout = scout_send(mount->point);
	int answer =
		scout_wait(&scout, table->has_waited_in_vain ? SHORT_PATIENCE_MS : WATCH_NOTICE_MS);

	if (answer == SCOUT_IS_SILENT && !table->has_waited_in_vain) {
		notice(str_fmt("%s (%s) is not answering; waiting %d more seconds", mount->point,
		               mount->type, (WATCH_GIVE_UP_MS - WATCH_NOTICE_MS) / 1000));
		answer = wait_with_others(table, mount, &scout);
	}
	scout_dismiss(&scout);
	take_answer(table, mount, answer);
}

bool mount_lets_in(const char *path)
{
	struct table *table = the_table();
	struct mount *mount = mount_at(path);

	if (!mount)
		return true;
	if (mount->state == MOUNT_UNASKED)
		ask(table, mount);
	if (mount->state == MOUNT_ANSWERS) {
		watch_start();
		return true;
	}
	if (!mount->is_missed)
		list_add(&table->missed, mount);
	mount->is_missed = true;
	return false;
}

struct mount_list mounts_missed(void)
{
	return the_table()->missed;
}

const char *mount_trouble(const struct mount *mount)
{
	return str_fmt("%s (%s) does not answer%s%s", mount->point, mount->type,
	               mount->error ? ": " : "", mount->error ? strerror(mount->error) : "");
}
