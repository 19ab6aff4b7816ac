#include "host/filetree.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"

#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"

struct tree_node {
	const char *name;
	struct tree_node *parent, *first_child, *next;
	struct tree_file *file; /* NULL once it has been removed or replaced */
	int layer;              /* the last one that has touched it, or anything below it */
	int emptied_in;         /* the last one that has hidden what lower layers put into it */
};

static bool is_dir(const struct tree_node *node)
{
	return S_ISDIR(node->file->mode);
}

static struct tree_node *child_of(const struct file_tree *tree, const struct tree_node *dir,
                                  const char *name, size_t length)
{
	char key[NAME_MAX + 32];

	if (length > NAME_MAX)
		return NULL;
	snprintf(key, sizeof(key), "%lx/%.*s", (unsigned long)dir->file->number, (int)length, name);

	struct tree_node *node = map_get(&tree->nodes, key);

	return node && node->file ? node : NULL;
}

static struct tree_file *numbered(struct file_tree *tree, struct tree_file file)
{
	file.number = ++tree->count;
	return COPY(&file);
}

static void touch(const struct file_tree *tree, struct tree_node *node)
{
	for (; node->layer != tree->layer; node = node->parent)
		node->layer = tree->layer;
}

static struct tree_node *add_child(struct file_tree *tree, struct tree_node *dir, const char *name,
                                   size_t length, struct tree_file *file)
{
	const char *key = str_fmt("%lx/%.*s", (unsigned long)dir->file->number, (int)length, name);
	struct tree_node *old = child_of(tree, dir, name, length);

	if (old)
		old->file = NULL;
	touch(tree, dir);
	dir->first_child = MAKE(struct tree_node, strchr(key, '/') + 1, dir,
	                        .next = dir->first_child, .file = file, .layer = tree->layer);
	map_put(&tree->nodes, key, dir->first_child);
	return dir->first_child;
}

static struct tree_file *new_dir(struct file_tree *tree)
{
	return numbered(tree, (struct tree_file){ S_IFDIR | 0755, .fd = -1 });
}

struct file_tree *tree_new(void)
{
	struct file_tree *tree = NEW(struct file_tree);

	tree->top = MAKE(struct tree_node, "", .file = new_dir(tree));
	tree->top->parent = tree->top;
	return tree;
}

struct descent {
	struct file_tree *tree;
	bool makes_dirs;
	int links;
};

static void *failure(int cause)
{
	errno = cause;
	return NULL;
}

static struct tree_node *descend(struct descent *descent, struct tree_node *dir, const char *path,
                                 const char *end);

static struct tree_node *step_into(struct descent *descent, struct tree_node *dir, const char *name,
                                   size_t length)
{
	struct file_tree *tree = descent->tree;
	struct tree_node *next = child_of(tree, dir, name, length);

	if (length <= 2 && !strncmp(name, "..", length))
		return length == 2 ? dir->parent : dir;
	if (!next && (!descent->makes_dirs || length > NAME_MAX || tree->count > MAX_IMAGE_ENTRIES))
		return failure(length > NAME_MAX ? ENAMETOOLONG : ENOENT);
	if (!next)
		return add_child(tree, dir, name, length, new_dir(tree));

	const char *target = next->file->target;

	if (!target)
		return is_dir(next) ? next : failure(ENOTDIR);
	if (++descent->links > MAX_LINK_DEPTH)
		return failure(ELOOP);
	return descend(descent, target[0] == '/' ? tree->top : dir, target, strchr(target, '\0'));
}

/* The folder that the path up to `end` leads to from `dir`. */
static struct tree_node *descend(struct descent *descent, struct tree_node *dir, const char *path,
                                 const char *end)
{
	for (size_t length; dir && path < end; path += length + 1)
		dir = step_into(descent, dir, path, length = strcspn(path, "/"));
	return dir;
}

/* The folder of an entry, whose own name is then in `name`. An empty one stands for that folder. */
static struct tree_node *dir_of(struct file_tree *tree, const char **name, bool makes_dirs)
{
	const char *path = strlen(*name) < PATH_MAX ? path_tidy(*name) : failure(ENAMETOOLONG);

	if (!path)
		return NULL;
	*name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	if (str_matches(*name, ".|.."))
		*name = strchr(path, '\0');
	if (strlen(*name) > NAME_MAX)
		return failure(ENAMETOOLONG);
	return descend(&(struct descent){ tree, .makes_dirs = makes_dirs }, tree->top, path, *name);
}

static bool put(struct file_tree *tree, const char *name, struct tree_file *file)
{
	struct tree_node *dir = dir_of(tree, &name, true);
	struct tree_node *node = dir && *name ? child_of(tree, dir, name, strlen(name)) : dir;

	if (!dir || (!*name && !S_ISDIR(file->mode)))
		return dir ? failure(EISDIR) : false;
	if (node && is_dir(node) && S_ISDIR(file->mode)) {
		file->number = node->file->number;
		node->file = file;
		touch(tree, node);
	} else {
		add_child(tree, dir, name, strlen(name), file);
	}
	return true;
}

bool tree_add(struct file_tree *tree, const char *name, struct tree_file file)
{
	return put(tree, name, numbered(tree, file));
}

bool tree_add_hard_link(struct file_tree *tree, const char *name, const char *target)
{
	struct tree_node *dir = dir_of(tree, &target, false);
	struct tree_node *node = dir ? child_of(tree, dir, target, strlen(target)) : NULL;

	tree->count++;
	return node && !is_dir(node) ? put(tree, name, node->file) : failure(ENOENT) != NULL;
}

static void hide_children(const struct file_tree *tree, struct tree_node *dir, int depth);

/* What the present layer has put there stays, wherever the whiteout comes in its tar. */
static void hide(const struct file_tree *tree, struct tree_node *node, int depth)
{
	if (node->layer < tree->layer)
		node->file = NULL;
	else if (node->file && is_dir(node))
		hide_children(tree, node, depth + 1);
}

/* No path reaches deeper than the limit here, though links can make the tree so. */
static void hide_children(const struct file_tree *tree, struct tree_node *dir, int depth)
{
	if (dir->emptied_in == tree->layer || depth > PATH_MAX / 2)
		return;
	dir->emptied_in = tree->layer;
	for (struct tree_node *child = dir->first_child; child; child = child->next)
		hide(tree, child, depth);
}

bool tree_apply_whiteout(struct file_tree *tree, const char *name)
{
	if (!str_has(name, WHITEOUT) || !str_starts(path_name(path_tidy(name)), WHITEOUT))
		return false;

	struct tree_node *dir = dir_of(tree, &name, false);
	const char *hidden = dir ? name + strlen(WHITEOUT) : NULL;
	struct tree_node *node = dir ? child_of(tree, dir, hidden, strlen(hidden)) : NULL;

	tree->count++;
	if (dir && str_eq(name, OPAQUE))
		hide_children(tree, dir, 0);
	else if (node)
		hide(tree, node, 0);
	return true;
}

/* `right` is that of other users, as S_IROTH. */
static bool allows(const struct file_tree *tree, const struct tree_file *file, mode_t right)
{
	if (!tree->user)
		return true;
	if (file->owner == tree->user)
		return file->mode & right << 6;
	for_each (gid_t, group, tree->groups)
		if (*group == file->group)
			return file->mode & right << 3;
	return file->mode & right;
}

/* The machine has resolved all links up to the last name. */
static const struct tree_node *node_at(const struct machine *machine, const char *path,
                                       mode_t right)
{
	const struct tree_node *node = machine->tree->top;

	for (size_t length; *(path += strspn(path, "/")); path += length) {
		if (!is_dir(node) || !allows(machine->tree, node->file, S_IXOTH))
			return failure(is_dir(node) ? EACCES : ENOTDIR);
		if (!(node = child_of(machine->tree, node, path, length = strcspn(path, "/"))))
			return failure(ENOENT);
	}
	return !right || allows(machine->tree, node->file, right) ? node : failure(EACCES);
}

static const char *read_tree_link(struct machine *machine, const char *path)
{
	const struct tree_node *node = node_at(machine, path, 0);

	return !node ? NULL : node->file->target ? node->file->target : failure(EINVAL);
}

static bool stat_tree(struct machine *machine, const char *path, struct stat *status)
{
	const struct tree_node *node = node_at(machine, path, 0);
	const struct tree_file *file = node ? node->file : NULL;

	if (file)
		*status = (struct stat){ .st_ino = file->number,
			                 .st_mode = file->mode,
			                 .st_nlink = 1,
			                 .st_uid = file->owner,
			                 .st_gid = file->group,
			                 .st_size = file->size,
			                 .st_mtim.tv_sec = file->changed };
	return file;
}

static bool list_tree(struct machine *machine, const char *path, entry_visitor *visit,
                      void *context)
{
	const struct tree_node *dir = node_at(machine, path, S_IROTH);

	if (!dir || !is_dir(dir))
		return dir ? failure(ENOTDIR) : false;
	for (const struct tree_node *child = dir->first_child; child; child = child->next)
		if (child->file)
			visit(child->name, (unsigned char)IFTODT(child->file->mode), context);
	return true;
}

static bool open_in_tree(struct machine *machine, const char *path, struct fs_file *file)
{
	const struct tree_node *node = node_at(machine, path, S_IROTH);

	if (!node || !S_ISREG(node->file->mode))
		return node ? failure(is_dir(node) ? EISDIR : EMEDIUMTYPE) : false;
	if (node->file->fd < 0) {
		strlist_add_new(&machine->past_limits,
		                str_fmt("%s is stored as a sparse file", path));
		return failure(EIO);
	}
	*file = (struct fs_file){ node->file->fd, .start = node->file->start, .is_part = true };
	return stat_tree(machine, path, &file->status);
}

struct machine *machine_of_tree(struct file_tree *tree)
{
	static const struct file_source source = { read_tree_link, stat_tree, list_tree,
		                                   open_in_tree };

	/* Should a path of the image ever reach the host, there is nothing below this root. */
	return MAKE(struct machine, .source = &source, .tree = tree, .root = "/dev/null",
	            .cwd = "/", .environment = image_default_environment());
}

struct strlist tree_closed_dirs(const struct machine *machine, const char *path)
{
	struct machine *of_root = machine_of_tree(COPY(machine->tree));
	struct strlist closed = { 0 };

	of_root->tree->user = 0;
	path = fs_absolute(machine, path);
	if (!fs_exists(of_root, path))
		return closed;
	for_each (const char, way, fs_dirs_on_way(of_root, path))
		for (const char *dir = way; !str_eq(dir, "/"); dir = path_dir(dir))
			if (!allows(machine->tree, node_at(of_root, dir, 0)->file, S_IXOTH))
				strlist_add_new(&closed, dir);
	return closed;
}
