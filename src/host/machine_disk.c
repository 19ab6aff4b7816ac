/* The part of machine.h that reaches the host's own files. */
#include "host/machine.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "host/mounts.h"
#include "host/watch.h"

static const char *read_disk_link(struct machine *machine, const char *path)
{
	const char *host_path = fs_on_host(machine, path);
	const struct mount *mount = mount_at(host_path);

	if (mount && mount->state != MOUNT_ANSWERS) {
		errno = EREMOTE;
		return NULL;
	}
	watch_enter(host_path);

	const char *target = read_link(host_path);

	watch_leave();
	return target;
}

static bool stat_disk(struct machine *machine, const char *path, struct stat *status)
{
	const char *host_path = fs_on_host(machine, path);

	watch_enter(host_path);

	bool is_known = stat(host_path, status) == 0;

	watch_leave();
	return is_known;
}

static bool list_disk(struct machine *machine, const char *path, entry_visitor *visit,
                      void *context)
{
	const char *host_path = fs_on_host(machine, path);

	watch_enter(host_path);

	DIR *dir = opendir(host_path);

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (!str_eq(entry->d_name, ".") && !str_eq(entry->d_name, ".."))
			visit(entry->d_name, entry->d_type, context);
	if (dir)
		closedir(dir);
	watch_leave();
	return dir;
}

static bool open_regular(const char *host_path, struct fs_file *file)
{
	*file = (struct fs_file){ .fd = open(host_path,
		                             O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) };
	if (file->fd < 0)
		return false;
	if (fstat(file->fd, &file->status) == 0 && S_ISREG(file->status.st_mode))
		return true;
	fs_close(file);
	errno = S_ISDIR(file->status.st_mode) ? EISDIR : EMEDIUMTYPE;
	return false;
}

static bool open_on_disk(struct machine *machine, const char *path, struct fs_file *file)
{
	const char *host_path = fs_on_host(machine, path);

	watch_enter(host_path);

	bool is_open = open_regular(host_path, file);

	watch_leave();
	return is_open;
}

const struct file_source disk_source = { read_disk_link, stat_disk, list_disk, open_on_disk };
