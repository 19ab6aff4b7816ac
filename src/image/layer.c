#include "image/layer.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <limits.h>

#include "base/bounds.h"
#include "base/pool.h"

enum {
	TAR_BLOCK = 512,
	TAR_END = 2 * TAR_BLOCK,
};

struct cursor {
	const struct fs_file *tar;
	off_t at;
	char bytes[4 * TAR_BLOCK]; /* a header, with the one of pax before it */
};

/* Some tools leave out the last padding and the end mark. So zeros follow the file's end. */
static la_ssize_t read_some(struct archive *archive, void *context, const void **bytes)
{
	struct cursor *cursor = context;
	off_t end = cursor->tar->status.st_size;
	ssize_t length = fs_pread(cursor->tar, cursor->bytes, sizeof(cursor->bytes), cursor->at);

	if (length < 0)
		archive_set_error(archive, errno, "%s", strerror(errno));
	if (!length && cursor->at < end + TAR_BLOCK + TAR_END)
		memset(cursor->bytes, 0, (size_t)(length = sizeof(cursor->bytes)));
	cursor->at += length > 0 ? length : 0;
	*bytes = cursor->bytes;
	return length;
}

static la_int64_t skip_some(struct archive *archive, void *context, la_int64_t length)
{
	struct cursor *cursor = context;
	off_t rest = cursor->tar->status.st_size - cursor->at;

	(void)archive;
	length = rest < 0 ? 0 : length < rest ? length : rest;
	cursor->at += length;
	return length;
}

static bool add_entry(struct file_tree *tree, struct archive_entry *entry, struct tree_file file)
{
	const char *name = archive_entry_pathname(entry);
	const char *target = archive_entry_symlink(entry);

	errno = EINVAL;
	if (!name || (S_ISLNK(file.mode) && (!target || !*target || strlen(target) >= PATH_MAX)))
		return false;
	if (tree_apply_whiteout(tree, name))
		return true;
	if (archive_entry_hardlink(entry))
		return tree_add_hard_link(tree, name, archive_entry_hardlink(entry));
	file.target = S_ISLNK(file.mode) ? str_dup(target) : NULL;
	return tree_add(tree, name, file);
}

static bool read_entry(struct file_tree *tree, const struct fs_file *tar,
                       struct archive_entry *entry, off_t at, struct error *error)
{
	const char *name = str_or(archive_entry_pathname(entry), "an entry");
	bool is_whole = !archive_entry_sparse_count(entry);
	struct tree_file file = { archive_entry_mode(entry),
		                  (uid_t)archive_entry_uid(entry),
		                  (gid_t)archive_entry_gid(entry),
		                  is_whole ? tar->fd : -1,
		                  tar->start + at,
		                  archive_entry_size(entry),
		                  .changed = archive_entry_mtime(entry) };

	if (at > tar->status.st_size ||
	    (is_whole && (file.size < 0 || file.size > tar->status.st_size - at)))
		return fail(error, "is truncated, in %.200s", name);
	if (!add_entry(tree, entry, file) && tree->count <= MAX_IMAGE_ENTRIES)
		return fail(error, "is corrupt: %.200s cannot be made: %s", name, strerror(errno));
	return tree->count <= MAX_IMAGE_ENTRIES ||
	       fail(error, "takes the image past the limit of %d entries", MAX_IMAGE_ENTRIES);
}

/* libarchive only warns of a name that is not text in our locale, and keeps its bytes. */
static bool read_entries(struct file_tree *tree, const struct fs_file *tar, struct archive *archive,
                         struct error *error)
{
	struct cursor cursor = { .tar = tar };
	struct archive_entry *entry;
	int status = archive_read_open2(archive, &cursor, NULL, read_some, skip_some, NULL);

	while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
		status = archive_read_next_header(archive, &entry);
		if ((status == ARCHIVE_OK || status == ARCHIVE_WARN) &&
		    !read_entry(tree, tar, entry, archive_filter_bytes(archive, 0), error))
			return false;
	}
	return status == ARCHIVE_EOF ||
	       fail(error, "is no valid tar file: %s",
	            str_or(archive_error_string(archive), "unknown fault"));
}

bool layer_apply(struct file_tree *tree, const struct fs_file *tar, const char *name,
                 struct error *error)
{
	struct archive *archive = archive_read_new();
	struct error cause;

	if (!archive)
		exit_out_of_memory();
	archive_read_support_format_tar(archive);
	tree->layer++;

	bool is_read = read_entries(tree, tar, archive, &cause);

	archive_read_free(archive);
	return is_read || fail(error, "%s %s", name, cause.message);
}
