/* The part of machine.h that keeps away from excluded folders, and from mounts that are dead. */
#include "host/machine.h"

#include <errno.h>

#include "base/atomic.h"
#include "base/path.h"
#include "host/mounts.h"

static const char *follow(struct machine *machine, const char *path, int *links)
{
	if (str_eq(path, "/"))
		return path;

	const char *dir = follow(machine, path_dir(path), links);

	if (str_eq(path_name(path), "..") && !mount_in_doubt(fs_on_host(machine, dir)))
		return path_dir(dir);
	path = path_join(dir, path_name(path));

	const char *on_host = fs_on_host(machine, path);
	const char *target = mount_in_doubt(on_host) ? NULL : read_link(on_host);

	return target && ++*links <= MAX_LINK_DEPTH ? follow(machine, path_join(dir, target), links)
	                                            : path;
}

/* Links are followed as far as that is safe; the rest of the path is taken as it is written. */
static const char *place_of(struct machine *machine, const char *path)
{
	int links = 0;

	return follow(machine, path_join(machine->cwd, path), &links);
}

static void place_excluded(struct machine *machine)
{
	struct exclusions *excluded = &machine->excluded;

	excluded->mounts_answering = mounts_answering();
	excluded->places = (struct strlist){ 0 };
	for_each (const char, dir, excluded->written) {
		const char *place = place_of(machine, dir);

		strlist_add_all_new(&excluded->places, STRLIST(dir, place));
		mounts_exclude(fs_on_host(machine, place));
	}
}

void fs_exclude(struct machine *machine, struct strlist dirs)
{
	machine->excluded.written = dirs;
	place_excluded(machine);
}

const char *fs_excluded_by(struct machine *machine, const char *path)
{
	if (machine->excluded.written.count &&
	    machine->excluded.mounts_answering != mounts_answering())
		place_excluded(machine);
	for_each (const char, dir, machine->excluded.places)
		if (path_within(path, dir))
			return dir;
	return NULL;
}

bool fs_ask_next_mount(struct machine *machine, const char *path)
{
	const char *place = place_of(machine, path);
	const char *excluded = fs_excluded_by(machine, place);
	const struct mount *mount = mount_in_doubt(fs_on_host(machine, place));

	if (!excluded && mount && mount_lets_in(mount->point))
		return true;
	strlist_add_new(&machine->excluded.passed_over, excluded);
	errno = excluded ? EREMOTE : mount ? EHOSTDOWN : ELOOP;
	return false;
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
	/* What is about to be used has to be asked, even if it is excluded. */
	struct exclusions excluded = machine->excluded;

	machine->excluded = (struct exclusions){ 0 };

	const struct mount *mount = fs_dead_mount(machine, path);

	machine->excluded = excluded;
	return !mount || fail(error, "cannot use %s: the mount %s", path, mount_trouble(mount));
}
