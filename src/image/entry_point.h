/*
 * What a container of an image would start. The words of its entry point and command are followed
 * through wrappers and shell scripts as far as their text tells. Nothing is run.
 */
#ifndef CUDACFG_ENTRY_POINT_H
#define CUDACFG_ENTRY_POINT_H

#include "image/image.h"
#include "image/launch.h"

struct entry_point {
	/* The interpreters and environments that it leads to, in that order; and the other ELF
	 * programs. */
	struct strlist pythons, programs;
	struct launch_fault_list faults;
	const char *module;     /* that the job runs with the last Python's -m, for sure; or NULL */
	const char *computed;   /* a search path that only a run would tell; or NULL */
	bool is_cut_short;      /* by a limit */
	struct strlist setters; /* NAME=the script that sets it for the job; the last counts */
};

/* This also gives the image's machine the variables and the working folder that the job gets. */
struct entry_point entry_point_of(const struct image *image);

/* The script that sets or drops a variable, or NULL. */
const char *entry_point_setter(const struct entry_point *entry, const char *variable);

/* The folders of every Python environment in a machine's files. */
struct strlist pythons_anywhere(struct machine *machine);

/* The rest is for the module's parts. */

#define SEARCH_PATHS "PATH|PYTHONPATH|LD_LIBRARY_PATH|LD_PRELOAD|CUDA_HOME|CUDA_PATH"
#define ASSIGNMENT "[A-Za-z_]*=*"
#define PLAIN_NAME ALPHANUMERICS "_+-./"

/* What follows if a command cannot be started. */
enum stake {
	STAKE_NONE, /* it may never run, or may be no command */
	STAKE_ASIDE,
	STAKE_JOB,
};

/* What a process inherits. Its lists are replaced, and never changed. */
struct inheritance {
	struct strlist environment, setters;
	const char *cwd;
	bool has_lost_cwd;
};

struct start_reader {
	struct machine *machine;
	struct entry_point entry;
	const char *script;     /* that is being read, or NULL */
	struct strlist running; /* the scripts that have led here */
	bool has_lost_cwd;
	bool is_opaque; /* something has run that may install programs, or change PATH */
	bool has_changed_files;
	struct inheritance job;
	bool has_own_job; /* and not just a tool of the system */
	int nesting;
	size_t work;
	struct strlist prefixes; /* of every Python */
	bool knows_prefixes;
};

/* False past a limit. */
bool reader_has_room(struct start_reader *reader, size_t work);
void reader_note_fault(struct start_reader *reader, struct launch_fault *fault, enum stake stake);
void reader_note_computed(struct start_reader *reader, const char *name);
void reader_set(struct start_reader *reader, const char *name, const char *value);

/* The words may start with assignments. The reader's inheritance stays as it was. */
void follow_command(struct start_reader *reader, struct strlist words, enum stake stake);

/* entry_point_shell.c. `words` are the arguments of the shell at that path. */
void follow_shell(struct start_reader *reader, const char *path, struct strlist words,
                  enum stake stake);

/* entry_point_python.c. Returns whether the words activate an environment, and then does that. */
bool follow_activation(struct start_reader *reader, struct strlist words);
void follow_python(struct start_reader *reader, const char *path, struct strlist arguments,
                   enum stake stake);

#endif
