/* The part of machine.h that keeps away from excluded folders, and from mounts that are dead. */
#include "host/machine.h"

#include <dirent.h>
#include <errno.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/path.h"
#include "base/pool.h"
#include "host/mounts.h"
#include "host/watch.h"

/* The paths that the user named. Options are checked before any settings are read. */
static struct strlist *named_places(void)
{
	return pool_memory("named places", sizeof(struct strlist));
}

const char *fs_excluded_by(const struct machine *machine, const char *path)
{
	for_each (const char, dir, machine->excluded.places)
		if (path_within(path, dir))
			return dir;
	return NULL;
}

bool fs_keeps_out_of(const struct machine *machine, const char *path)
{
	const char *dir = machine->has_far_mounts ? fs_excluded_by(machine, path) : NULL;

	if (!dir)
		return false;
	for_each (const char, named, *named_places())
		if (path_within(named, dir))
			return false;
	return is_on_far_mount(fs_on_host(machine, path));
}

/* Reads the listing of the path's folder, so that a path which hangs need not be touched. */
static bool is_listed_as_link(const char *host_path)
{
	watch_enter(path_dir(host_path));

	DIR *dir = opendir(path_dir(host_path));
	const struct dirent *entry = NULL;

	while (dir && (entry = readdir(dir)) && !str_eq(entry->d_name, path_name(host_path)))
		continue;

	bool is_link = entry && entry->d_type == DT_LNK;

	if (dir)
		closedir(dir);
	watch_leave();
	return is_link;
}

/* `links` counts the links that have been followed. */
static const char *follow(struct machine *machine, const char *path, bool is_excluded, int *links)
{
	if (str_eq(path, "/"))
		return path;

	const char *dir = follow(machine, path_dir(path), false, links);

	if (str_eq(path_name(path), "..") && !mount_in_doubt(fs_on_host(machine, dir)) &&
	    !fs_keeps_out_of(machine, dir))
		return path_dir(dir);
	path = path_join(dir, path_name(path));

	const char *on_host = fs_on_host(machine, path);

	if (mount_in_doubt(on_host) || fs_keeps_out_of(machine, path) ||
	    (is_excluded && is_on_far_mount(on_host) && !is_listed_as_link(on_host)))
		return path;

	const char *target = read_link(on_host);

	return target && ++*links <= MAX_LINK_DEPTH
	               ? follow(machine, path_join(dir, target), is_excluded, links)
	               : path;
}

/* Links are followed as far as that is safe; the rest of the path is taken as it is written. */
static const char *place_of(struct machine *machine, const char *path)
{
	return follow(machine, path_join(machine->cwd, path), false, &(int){ 0 });
}

static void place_excluded(struct machine *machine)
{
	struct exclusions *excluded = &machine->excluded;

	excluded->places = (struct strlist){ 0 };
	for_each (const char, dir, excluded->written) {
		const char *place = follow(machine, dir, true, &(int){ 0 });

		strlist_add_all_new(&excluded->places, STRLIST(dir, place));
		mounts_exclude(fs_on_host(machine, place));
	}
}

void fs_note_named(struct machine *machine, const char *path)
{
	if (path && machine->has_far_mounts)
		strlist_add_all_new(named_places(),
		                    STRLIST(fs_absolute(machine, path), place_of(machine, path)));
}

void fs_exclude(struct machine *machine, struct strlist dirs)
{
	machine->excluded.written = dirs;
	place_excluded(machine);
}

bool fs_ask_next_mount(struct machine *machine, const char *path)
{
	const char *place = place_of(machine, path);
	const struct mount *mount = mount_in_doubt(fs_on_host(machine, place));

	if (fs_keeps_out_of(machine, place)) {
		strlist_add_new(&machine->excluded.passed_over, fs_excluded_by(machine, place));
		errno = EREMOTE;
		return false;
	}
	if (!mount || !mount_lets_in(mount->point)) {
		errno = mount ? EHOSTDOWN : EREMOTE;
		return false;
	}
	place_excluded(machine);
	return true;
}

const struct mount *fs_dead_mount(struct machine *machine, const char *path)
{
	if (!machine->has_far_mounts || fs_real(machine, path) || errno != EHOSTDOWN)
		return NULL;
	return mount_in_doubt(fs_on_host(machine, place_of(machine, path)));
}

bool fs_is_out_of_reach(struct machine *machine, const char *path)
{
	return machine->has_far_mounts && !fs_real(machine, path) &&
	       (errno == EHOSTDOWN || errno == EREMOTE);
}

bool fs_answers(struct machine *machine, const char *path, struct error *error)
{
	fs_note_named(machine, path);

	const struct mount *mount = fs_dead_mount(machine, path);

	return !mount || fail(error, "cannot use %s: the mount %s", path, mount_trouble(mount));
}
