#include "base/atomic.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/pool.h"

/* The tilde keeps module systems and run-parts from taking a backup for the real thing. */
#define FIRST_BACKUP ".cudacfg-orig~"
#define LATEST_BACKUP ".cudacfg-prev~"
#define USERS_BACKUP ".cudacfg-prev-%u~"

/* The new content of a file, or its backup. */
struct file_change {
	struct change change;
	struct atomic_file *file;
	size_t length;
	bool replaces;
	const char *aside; /* the name of the file that was replaced, if it still has one */
	const char *why_in_place;
};

bool atomic_read(struct atomic_file *file, const char *path, struct error *error)
{
	*file = (struct atomic_file){ .path = follow_links(path) };

	int fd = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0)
		return errno == ENOENT || fail_errno(error, "read", file->path);
	file->existed = true;
	if (fstat(fd, &file->status) != 0 || !S_ISREG(file->status.st_mode)) {
		close(fd);
		return fail(error, "cannot write %s: not a regular file", file->path);
	}

	bool complete = (permissions_read(fd, &file->permissions) ||
	                 fail_errno(error, "read the access list of", file->path)) &&
	                fd_read_all(fd, file->path, MAX_TEXT_FILE, &file->old, error);

	close(fd);
	return complete;
}

/* Opens the very file that was read, whatever has been put under its name since. */
static int open_again(const struct atomic_file *file)
{
	int fd = open(file->path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat now;

	if (fd < 0 || (fstat(fd, &now) == 0 && now.st_dev == file->status.st_dev &&
	               now.st_ino == file->status.st_ino))
		return fd;
	close(fd);
	errno = ESTALE;
	return -1;
}

/* Truncates the file only after writing, so that the old content keeps its room on a full disk. */
static bool overwrite(int fd, const char *bytes, size_t length)
{
	return fd >= 0 &&
	       close_after(fd, write_all(fd, bytes, length) && ftruncate(fd, (off_t)length) == 0 &&
	                               fsync(fd) == 0);
}

static bool put_in_place(struct file_change *staged)
{
	struct atomic_file *file = staged->file;
	int fd = open_again(file);

	staged->change.is_placed = fd >= 0;
	list_add(&file->notes, str_fmt("%s was overwritten in place, not replaced atomically: %s",
	                               file->path, staged->why_in_place));
	return overwrite(fd, staged->change.content, staged->length);
}

/* The old file is kept under a temporary name, so that it can be put back. */
static bool put_by_name(struct file_change *staged)
{
	const char *path = staged->change.path;

	if (staged->replaces && exchange_names(staged->change.temporary, path)) {
		staged->aside = staged->change.temporary;
	} else {
		const char *aside = temporary_beside(path);

		if (staged->replaces && link(path, aside) == 0)
			staged->aside = aside;
		if (rename(staged->change.temporary, path) != 0)
			return false;
	}
	staged->change.temporary = NULL;
	staged->change.is_placed = true;
	return true;
}

static bool is_backup(const struct file_change *staged)
{
	return !str_eq(staged->change.path, staged->file->path);
}

static bool put_file(struct change *change, struct error *error)
{
	struct file_change *staged = (struct file_change *)change;

	if (!staged->why_in_place && put_by_name(staged))
		return true;
	if (!staged->why_in_place && errno == EBUSY && !is_backup(staged))
		staged->why_in_place = "it is a mount point";
	return (staged->why_in_place && put_in_place(staged)) ||
	       fail_errno(error, "write", change->path);
}

static bool take_back_file(struct change *change)
{
	struct file_change *staged = (struct file_change *)change;
	const struct atomic_file *file = staged->file;

	if (staged->why_in_place)
		return overwrite(open_again(file), strbuf_text(&file->old), file->old.length);
	if (!staged->replaces)
		return unlink(change->path) == 0;
	errno = ENOTSUP;
	if (!staged->aside || rename(staged->aside, change->path) != 0)
		return false;
	staged->aside = NULL;
	return true;
}

static void clean_up_file(struct change *change)
{
	const struct file_change *staged = (struct file_change *)change;

	for_each (const char, path, STRLIST(change->temporary, staged->aside))
		unlink(path);
}

static void note_owner(struct file_change *staged, enum permissions_kept kept)
{
	struct atomic_file *file = staged->file;
	uid_t owner = file->permissions.owner;
	int dir_fd = staged->change.dir_fd;

	if (is_held_by_sticky_folder(dir_fd, owner))
		staged->why_in_place =
			str_fmt("it belongs to %s, and its folder is sticky", user_name(owner));
	else if (kept == KEPT_MODE)
		staged->why_in_place = "you cannot give a new file the same group";
	else if (kept == KEPT_GROUP && !permissions_outlast_owner(&file->permissions))
		staged->why_in_place =
			str_fmt("a new file would belong to you, and %s could not write to it",
		                user_name(owner));
	else if (kept == KEPT_GROUP)
		list_add(&file->notes,
		         str_fmt("%s now belongs to %s instead of %s; its group and mode are kept",
		                 file->path, user_name(geteuid()), user_name(owner)));
	else if (owner == 0 && is_root_in_users_folder(dir_fd))
		list_add(&file->notes,
		         str_fmt("%s belongs to root, as before, and so does its backup",
		                 file->path));
}

static bool set_permissions(struct file_change *staged, int fd)
{
	struct atomic_file *file = staged->file;

	if (!file->existed) {
		strlist_add(&file->notes,
		            give_to_folder_owner(staged->change.dir_fd, fd, file->path));
		return true;
	}

	enum permissions_kept kept = permissions_apply(fd, &file->permissions);

	if (kept != KEPT_NOTHING && !is_backup(staged))
		note_owner(staged, kept);
	return kept != KEPT_NOTHING;
}

/* A new file gets what the umask or the folder's default list gives; a copy starts out private. */
static bool prepare_file(struct change *change, struct error *error)
{
	struct file_change *staged = (struct file_change *)change;
	int fd = create_temporary(change, staged->file->existed ? 0600 : 0666);

	if (fd < 0 && staged->file->existed &&
	    (errno == EACCES || errno == EROFS || errno == EPERM))
		return fail(error,
		            "cannot write %s: a backup cannot be created in its folder (%s); write "
		            "to another folder, then copy the result here with cp",
		            staged->file->path, strerror(errno));
	if (fd < 0)
		return fail_errno(error, "write", change->path);

	bool owned = set_permissions(staged, fd);

	return close_after(fd, owned && write_all(fd, change->content, staged->length) &&
	                               fsync(fd) == 0) ||
	       fail_errno(error, owned ? "write" : "keep the owner and mode of", change->path);
}

static const struct change_kind file_kind = { prepare_file, put_file, take_back_file,
	                                      clean_up_file };

static bool stage(struct atomic_file *file, struct batch *batch, const char *path,
                  const char *bytes, size_t length, struct error *error)
{
	struct stat status;
	struct file_change *staged = MAKE(struct file_change, { path, bytes, .kind = &file_kind },
	                                  file, length, .replaces = lstat(path, &status) == 0);

	if (staged->replaces && S_ISDIR(status.st_mode))
		return fail(error, "cannot write %s: not a regular file", path);
	return batch_add(batch, &staged->change, error);
}

static const char *backup_path(const char *path, const struct batch *batch)
{
	const char *first = str_fmt("%s" FIRST_BACKUP, path);
	const char *latest = str_fmt("%s" LATEST_BACKUP, path);
	struct stat status;

	if (lstat(first, &status) != 0 && errno == ENOENT)
		return first;
	if (lstat(latest, &status) == 0 &&
	    is_held_by_sticky_folder(locks_folder_of(&batch->locks, path), status.st_uid))
		return str_fmt("%s" USERS_BACKUP, path, (unsigned)geteuid());
	return latest;
}

static bool check_writable(const char *path, struct error *error)
{
	if (access(path, W_OK) == 0)
		return true;

	int cause = errno;
	const char *hint = "";

	if (cause == EPERM)
		hint = "; lsattr shows whether it is immutable";
	else if (cause == EROFS && access(path_dir(path), W_OK) == 0)
		hint = "; this file is mounted read-only, so change it where it is mounted from";
	return fail(error, "cannot write %s: %s%s", path, strerror(cause), hint);
}

bool atomic_stage(struct atomic_file *file, struct batch *batch, const char *content,
                  struct error *error)
{
	if (file->existed) {
		file->backup = backup_path(file->path, batch);
		if (!check_writable(file->path, error) ||
		    !stage(file, batch, file->backup, strbuf_text(&file->old), file->old.length,
		           error))
			return false;
	}
	return stage(file, batch, file->path, content, strlen(content), error);
}

static bool write_alone(const char *path, const char *bytes, size_t length, bool keeps_backup,
                        struct error *error)
{
	struct batch batch = { 0 };
	struct atomic_file file;
	bool is_written =
		batch_begin(&batch, STRLIST(follow_links(path)), error) &&
		atomic_read(&file, path, error) &&
		(keeps_backup ? atomic_stage(&file, &batch, bytes, error)
	                      : (!file.existed || check_writable(file.path, error)) &&
	                                stage(&file, &batch, file.path, bytes, length, error)) &&
		batch_commit(&batch, error);

	if (is_written) {
		strlist_add_all(&batch.notes, file.notes);
		for_each (const char, note, batch.notes)
			notice(note);
	}
	batch_end(&batch);
	return is_written;
}

bool atomic_write(const char *path, const char *content, struct error *error)
{
	return write_alone(path, content, strlen(content), true, error);
}

bool atomic_replace(const char *path, const struct strbuf *bytes, struct error *error)
{
	return write_alone(path, strbuf_text(bytes), bytes->length, false, error);
}
