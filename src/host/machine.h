/*
 * The one door to the environment and to the files of the machine under inspection.
 *
 * Every path here is a path of that machine. With a root, that is an image: links resolve
 * inside it, and the host's environment is not seen. Answers are remembered, so each name is
 * looked up once in a run, and nothing outlives the run.
 *
 * A path on a dead mount does not exist, with EHOSTDOWN; see mounts.h. Nor, with EREMOTE, does an
 * excluded one on such a mount.
 */
#ifndef CUDACFG_MACHINE_H
#define CUDACFG_MACHINE_H

#include <sys/stat.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/list.h"
#include "base/map.h"

struct exclusions {
	struct strlist written;
	struct strlist places;      /* those, and where their links lead */
	struct strlist passed_over; /* the places in which a path was refused */
};

/* A regular file that is open to be read. */
struct fs_file {
	int fd;       /* -1 once it is closed */
	off_t start;  /* of its bytes in that descriptor */
	bool is_part; /* of an image's layer, whose descriptor stays open */
	struct stat status;
};

struct machine;

/* `type` is as in struct dirent. */
typedef void entry_visitor(const char *name, unsigned char type, void *context);

/* Where a machine's files come from. The paths hold no links before their last name. Each sets
 * errno. */
struct file_source {
	const char *(*read_link)(struct machine *machine,
	                         const char *path); /* EINVAL for no link */
	bool (*stat)(struct machine *machine, const char *path, struct stat *status);
	bool (*list)(struct machine *machine, const char *path, entry_visitor *visit,
	             void *context);
	bool (*open)(struct machine *machine, const char *path, struct fs_file *file);
};

struct machine {
	const struct file_source *source;
	struct file_tree *tree; /* of an image that is not unpacked, or NULL; see filetree.h */
	const char *root;       /* NULL for the running machine */
	const char *cwd;
	bool has_far_mounts; /* which can stop answering */
	struct exclusions excluded;
	struct strlist environment; /* NAME=value */
	struct map names;           /* path -> struct resolution */
	struct map statuses;        /* real path -> struct stat */
	struct map listings;        /* real folder and prefixes -> struct listing */
	struct map file_lists;      /* path -> the text that fs_read_list() gave */
	struct strbuf passing_text; /* the buffer of fs_read_in_passing() */
	struct strlist past_limits; /* a sentence for each file that a limit kept from being read */
	struct strlist unread_modules; /* the same for modulefiles, which only lead to installs */
	struct map elf_files;          /* real path -> struct elf_file */
	struct map assignments;        /* what remedy/startup.c has read */
	struct map packages;           /* what scan/python/records.c has read */
	struct map gpu_code;           /* what scan/binary/gpucode.c has read */
};

/* `root` is a folder of the host, or NULL. */
struct machine *machine_open(const char *root, struct error *error);

/* Drops the remembered answers about files, after a program has changed some. */
void fs_forget(struct machine *machine);

/* The variable's value; env_get() treats an empty one as unset. */
const char *env_get(const struct machine *machine, const char *name);
const char *env_get_raw(const struct machine *machine, const char *name);
/* Sets one for the rest of this run. No other program sees that. */
void env_put(struct machine *machine, const char *name, const char *value);
/* The text with the values of $NAME and ${NAME}. One that is not set stays as it is written. */
const char *env_expand(const struct machine *machine, const char *text);
/* The entries of a search path as they are written; see path_list_split(). */
struct strlist env_entries(const struct machine *machine, const char *name);

/* The same as absolute paths, with an empty entry as the working folder. */
struct strlist env_dirs(const struct machine *machine, const char *name);
/* `name` below $HOME, or NULL without one. */
const char *env_home_path(const struct machine *machine, const char *name);
/* `name` below the folder that the variable names, or else below `usual` in $HOME; or NULL. */
const char *env_path_below(const struct machine *machine, const char *variable, const char *usual,
                           const char *name);
/* `name` below cudacfg's XDG configuration, state or data folder, or NULL without one. */
const char *env_config_path(const struct machine *machine, const char *name);
const char *env_state_path(const struct machine *machine, const char *name);
const char *env_data_path(const struct machine *machine, const char *name);

/* Absolute and tidy, with a leading ~/ expanded and links left alone. */
const char *fs_absolute(const struct machine *machine, const char *path);

/* With every link resolved; or NULL, and errno says why. A NULL path does not exist. */
const char *fs_real(struct machine *machine, const char *path);
/* The same for `name` in `dir`. It takes no memory once the answer is known. */
const char *fs_real_in(struct machine *machine, const char *dir, const char *name);
/* The real folders of the path and of each link that it leads through, up to the file itself. */
struct strlist fs_dirs_on_way(struct machine *machine, const char *path);
bool fs_exists(struct machine *machine, const char *path);
bool fs_same(struct machine *machine, const char *a, const char *b);
bool fs_is_among(struct machine *machine, const char *path, struct strlist paths);
bool fs_stat(struct machine *machine, const char *path, struct stat *status);
bool fs_is_dir(struct machine *machine, const char *path);
bool fs_is_program(struct machine *machine, const char *path);

/*
 * 0 if this process may read and write the device, and otherwise errno: EPERM where a cgroup denies
 * it. Opening would wake the GPU, so this only asks. A node without any permission counts as denied
 * for root too, which is also how an image records one.
 */
int fs_device_access(struct machine *machine, const char *path);

/* The room left on the file system of that path; -1 if it is unknown, as in an image. */
long long fs_free_bytes(struct machine *machine, const char *path);

/* Whether this process may put a file in the folder, which it may have to make first. */
bool fs_may_create_in(struct machine *machine, const char *dir);

/* The folder above the bin/ that holds this program; NULL in an image, or without /proc. */
const char *fs_own_prefix(struct machine *machine);

bool fs_anyone_may_write(struct machine *machine, const char *path);
/* Whether root owns the file and every folder above it, and nobody else may change them. */
bool fs_is_roots_alone(struct machine *machine, const char *path);

/* Never blocks on a FIFO. A failure sets errno, and leaves the file closed. */
bool fs_open(struct machine *machine, const char *path, struct fs_file *file);
ssize_t fs_pread(const struct fs_file *file, void *bytes, size_t size, off_t offset);
void fs_close(struct fs_file *file);

/* Reads the first bytes of a file, and puts a NUL after them. Returns their number, or -1. */
ssize_t fs_read_start(struct machine *machine, const char *path, char *bytes, size_t room);

/* A whole file of at most `limit` bytes, as it is. */
bool fs_read(struct machine *machine, const char *path, size_t limit, struct strbuf *bytes,
             struct error *error);
/* The same as text, or NULL, for a file that programs write. */
const char *fs_read_text(struct machine *machine, const char *path, size_t limit);

/* A package's list of files, or NULL. It is read once, however many files are looked up in it. */
const char *fs_read_list(struct machine *machine, const char *path);

/*
 * Reads a file of up to MAX_FILE_LIST bytes into a buffer that the next call overwrites, so that
 * thousands of files take no memory. NULL if it cannot be read.
 */
const char *fs_read_in_passing(struct machine *machine, const char *path);

/* Like fs_read_text(), for a file that people write: it is decoded by text_decode(). */
const char *fs_read_user_text(struct machine *machine, const char *path, size_t limit,
                              struct error *error);
/* The non-empty lines of a small text file; none if it cannot be read. */
struct strlist fs_read_lines(struct machine *machine, const char *path);
/* The strings of a file that ends each with a NUL, as in /proc; none if it cannot be read. */
struct strlist fs_read_strings(struct machine *machine, const char *path, size_t limit);

struct listing {
	struct strlist names; /* sorted */
	int error;            /* errno, or 0 */
};

/* The names in a folder that start with one of the |-separated `prefixes` ("" for all). */
const struct listing *fs_list(struct machine *machine, const char *dir, const char *prefixes);

/* False only if that whole listing, which may be NULL, lacks the first part of a relative path. */
bool listing_may_have(const struct listing *listing, const char *path);

/* Gives fs_list() its answer for a folder beforehand, from another source. */
void fs_know_listing(struct machine *machine, const char *dir, const char *prefixes,
                     struct strlist names);

/* The existing paths that match `pattern` below `dir`. Only the pattern can hold wildcards. */
struct strlist fs_glob(struct machine *machine, const char *dir, const char *pattern);

/* The program that a shell would start for `name`, or NULL. */
const char *fs_which(struct machine *machine, const char *name);

/* The folders are absolute. Nothing on a mount that may hang is touched for them. */
void fs_exclude(struct machine *machine, struct strlist dirs);
/* The excluded folder in which the path lies as it is written, or NULL. The path is not touched. */
const char *fs_excluded_by(const struct machine *machine, const char *path);
/* The user has named this path, so it stays within reach even if excluded. It may be NULL. */
void fs_note_named(struct machine *machine, const char *path);

/* The dead mount that the path leads to, or NULL. */
const struct mount *fs_dead_mount(struct machine *machine, const char *path);
/* Whether it leads to a dead mount or to an excluded one. */
bool fs_is_out_of_reach(struct machine *machine, const char *path);
/* Fails for a path on a dead mount. Call it before a path is used without this door. */
bool fs_answers(struct machine *machine, const char *path, struct error *error);

/* For the rest of host/. */
extern const struct file_source disk_source;
struct strlist image_default_environment(void);
/* The host's name for a path of the machine that holds no links. */
const char *fs_on_host(const struct machine *machine, const char *real);
/* Whether such a path is excluded, and on a mount that may hang. */
bool fs_keeps_out_of(const struct machine *machine, const char *path);
/* Asks the first mount in doubt on the way to a path. False, with errno, if the way ends there. */
bool fs_ask_next_mount(struct machine *machine, const char *path);

#endif
