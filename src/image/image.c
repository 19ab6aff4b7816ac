#include "image/image.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "image/layer.h"

#define REGISTRY "docker://"

enum {
	START_SIZE = 512,
	TAR_MAGIC_AT = 257,
	SIF_MAGIC_AT = 32,
	/* Hashing this much takes about as long as the rest of a check. */
	PLAIN_BYTES_VERIFIED = 1024 * MIB,
};

/* PATH:TAG, where the tag may have colons too. Returns the path. */
static const char *split_tag(struct machine *host, const char *name, const char **tag)
{
	for (const char *at = name; !fs_exists(host, name) && (at = strchr(at, ':')); at++)
		if (fs_exists(host, str_ndup(name, (size_t)(at - name)))) {
			*tag = at + 1;
			return str_ndup(name, (size_t)(at - name));
		}
	return name;
}

/* The descriptor of a pipe that a name such as - stands for, or -1. */
static int pipe_named(const char *name)
{
	int fd = str_matches(name, "-|/dev/stdin")
	                 ? STDIN_FILENO
	                 : str_to_int(str_or(str_skip(name, "/dev/fd/"),
	                                     str_skip(name, "/proc/self/fd/")));
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) ? fd : -1;
}

/* A pipe keeps its bytes, since it may hold a list of packages instead. */
static void peek(struct machine *host, const char *path, char *start)
{
	int copy[2];

	memset(start, 0, START_SIZE);
	if (pipe_named(path) < 0) {
		fs_read_start(host, str_eq(path, "-") ? "/dev/stdin" : path, start, START_SIZE);
	} else if (pipe2(copy, O_CLOEXEC) == 0) {
		if (tee(pipe_named(path), copy[1], START_SIZE, 0) <= 0 ||
		    read(copy[0], start, START_SIZE) < 0)
			start[0] = '\0';
		close(copy[0]);
		close(copy[1]);
	}
}

static bool is_squashed(const char *start)
{
	return !memcmp(start + SIF_MAGIC_AT, "SIF_MAGIC", strlen("SIF_MAGIC")) ||
	       !memcmp(start, "hsqs", strlen("hsqs"));
}

bool names_image(struct machine *host, const char *name)
{
	const char *path = split_tag(host, name, &(const char *){ NULL });
	char start[START_SIZE];

	if (str_starts(name, REGISTRY) || fs_exists(host, path_join(path, "oci-layout")))
		return true;
	peek(host, path, start);
	return !memcmp(start + TAR_MAGIC_AT, "ustar", strlen("ustar")) || is_squashed(start) ||
	       packing_of(start, START_SIZE) != PACKED_PLAIN;
}

/* An archive is read as a layer is, and its files are then the store. */
static bool open_archive(struct image *image, const char *path, struct error *error)
{
	struct blob archive = { .name = "it" };
	struct blob_list alone = { 0 };
	struct file_tree *tree = tree_new();

	/* A child's standard input is not ours. */
	if (pipe_named(path) >= 0)
		archive.file = (struct fs_file){ fcntl(pipe_named(path), F_DUPFD_CLOEXEC, 0),
			                         .status.st_mode = S_IFIFO };
	else if (!fs_open(image->request.host, str_eq(path, "-") ? "/dev/stdin" : path,
	                  &archive.file))
		return fail_errno(error, "read", path);
	list_add(&alone, &archive);
	image->store = machine_of_tree(tree);
	return blobs_unpack(image->request.host, alone, image->request.show, error) &&
	       layer_apply(tree, &archive.plain, archive.name, error);
}

static bool open_named(struct image *image, struct error *error)
{
	struct machine *host = image->request.host;
	const char *path = split_tag(host, image->name, &image->tag);
	char start[START_SIZE];

	if (str_starts(image->name, REGISTRY))
		return image_inspect(image, error);
	if (fs_is_dir(host, path))
		return (image->store = machine_open(path, error)) && image_read_store(image, error);
	peek(host, path, start);
	if (is_squashed(start))
		image->not_one = "is an image of Apptainer or enroot, which cudacfg does not read; "
				 "run cudacfg inside it";
	return image->not_one ||
	       (open_archive(image, path, error) && image_read_store(image, error));
}

static bool fail_for(const struct image *image, const struct error *cause, struct error *error)
{
	return fail(error, "cannot read the image %s: %s", image->name, cause->message);
}

struct image *image_open(const char *name, struct image_request request, struct error *error)
{
	struct image *image = MAKE(struct image, request, .name = name);
	struct error cause;

	return open_named(image, &cause) || fail_for(image, &cause, error) ? image : NULL;
}

/* `budget` is what may still be hashed of plain layers. A compressed one has to be read anyway. */
static bool open_layer(struct image *image, const struct image_layer *layer, struct blob *blob,
                       long long *budget, struct error *error)
{
	if (!fs_open(image->store, layer->path, &blob->file))
		return fail(error, "%s is missing: %s cannot be opened", blob->name,
		            path_from("", layer->path));

	long long size = blob->file.status.st_size;
	bool is_plain = blob_packing(blob) == PACKED_PLAIN;

	if (layer->size >= 0 && size != layer->size)
		return fail(error, "%s is %s: it has %lld bytes, not %lld", blob->name,
		            size < layer->size ? "truncated" : "corrupt", size, layer->size);
	if (is_plain && size > *budget && !image->request.verifies_all) {
		image->unverified += size;
		return true;
	}
	*budget -= is_plain ? size : 0;
	blob->digest = str_or(layer->digest, is_plain ? layer->diff_id : NULL);
	return true;
}

static bool load_layers(struct image *image, struct error *error)
{
	struct file_tree *tree = tree_new();
	struct blob_list blobs = { 0 };
	long long budget = PLAIN_BYTES_VERIFIED;

	for_each (struct image_layer, layer, image->layers) {
		struct blob *blob =
			MAKE(struct blob, .name = str_fmt("layer %zu of %zu", blobs.count + 1,
		                                          image->layers.count));

		if (!open_layer(image, layer, blob, &budget, error))
			return false;
		list_add(&blobs, blob);
	}
	if (!blobs_unpack(image->request.host, blobs, image->request.show, error))
		return false;
	for_each (struct blob, blob, blobs)
		if (!layer_apply(tree, &blob->plain, blob->name, error))
			return false;
	image->machine = machine_of_tree(tree);
	return true;
}

/* The line of /etc/passwd or /etc/group with that name or number, as its fields; or none. */
static struct strlist account_in(struct machine *machine, const char *file, const char *who)
{
	for_each (const char, line, fs_read_lines(machine, file)) {
		struct strlist fields = strlist_fields(line, ":");

		if (fields.count >= 4 &&
		    (str_eq(fields.items[0], who) || str_eq(fields.items[2], who)))
			return fields;
	}
	return (struct strlist){ 0 };
}

static void add_group(struct file_tree *tree, const char *number)
{
	list_add(&tree->groups, MAKE(gid_t, (gid_t)str_to_int(number)));
}

/* A user without an account is in root's group, and has / as a home. Returns the home. */
static const char *become_user(struct image *image)
{
	struct machine *machine = image->machine;
	const char *spec = image->user;
	const char *who = *spec ? str_until(spec, ":") : "0";
	const char *group = str_after(spec, ":");
	struct strlist user = account_in(machine, "/etc/passwd", who);
	struct strlist named =
		group ? account_in(machine, "/etc/group", group) : (struct strlist){ 0 };
	int number = str_to_int(user.count ? user.items[2] : who);

	add_group(machine->tree,
	          named.count ? named.items[2] : str_or(group, user.count ? user.items[3] : "0"));
	for_each (const char, line,
	          fs_read_lines(machine, user.count && !group ? "/etc/group" : NULL)) {
		struct strlist fields = strlist_fields(line, ":");

		if (user.count && fields.count >= 4 &&
		    strlist_has(strlist_split(fields.items[3], ","), user.items[0]))
			add_group(machine->tree, fields.items[2]);
	}
	image->lacks_user = number < 0 && !str_eq(who, "root");
	machine->tree->user = number > 0 ? (uid_t)number : 0;
	fs_forget(machine);
	return user.count > 5 ? user.items[5] : number > 0 ? "/" : "/root";
}

const char *image_variable(const struct image *image, const char *name)
{
	return env_get_raw(&(struct machine){ .environment = image->environment }, name);
}

static void apply_config(struct image *image)
{
	struct machine *machine = image->machine;
	struct strlist environment = { 0 };

	strlist_add_all(&environment, image->environment);
	list_add(&environment, str_fmt("HOME=%s", become_user(image)));
	strlist_add_all(&environment, machine->environment);
	machine->environment = environment;
	machine->cwd = path_tidy(path_join("/", image->working_dir));
}

bool image_load(struct image *image, struct error *error)
{
	struct error cause;

	if (!(image->store ? load_layers(image, &cause)
	                   : image_download(image, load_layers, &cause)))
		return fail_for(image, &cause, error);
	apply_config(image);
	return true;
}
