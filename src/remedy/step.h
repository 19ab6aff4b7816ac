/*
 * A fix is a list of steps. Each says what should change, not how a shell would spell it, so the
 * steps of a whole run can be merged before script.h turns them into commands.
 */
#ifndef CUDACFG_STEP_H
#define CUDACFG_STEP_H

#include "base/pool.h"
#include "remedy/installer.h"

/* In the order in which they are carried out. */
enum step_kind {
	STEP_UNINSTALL,
	STEP_INSTALL,
	STEP_REINSTALL,
	STEP_REMOVE_PATH,
	STEP_ADD_PATH,
	STEP_SET_VARIABLE,
	STEP_WRITE_FILE,
	STEP_MANUAL,
};

struct step {
	enum step_kind kind;
	const char *remark; /* for people; may be NULL */

	/* To uninstall, install or reinstall. */
	const struct installer *installer;
	struct strlist packages;
	const char *index;   /* that has them, in place of PyPI; or NULL */
	bool needs_pypi_too; /* beside that index */
	const char *setting; /* NAME=value for the installer, or NULL */
	struct version
		driver_cuda;    /* what conda's solver has to believe of the driver, if anything */
	bool replaces_consumer; /* with another build, which brings its own libraries */
	const struct replan *replan; /* see replan.h; or NULL */

	/* To change a variable. */
	const char *variable;
	struct strlist entries; /* that leave a search path, or go to its front */
	struct strlist present; /* that search path as it is now */
	const char *instead;    /* a folder to put first, if those that leave are needed */
	const char *value;      /* to set; NULL unsets */

	/* To write a file, or for what the user must do. */
	const char *path;
	const char *command; /* quoted for a shell; NULL if there is only a remark */
	bool is_alternative; /* another way than the steps before it */
	int driver_branch;   /* that it asks to update to, or 0 */
};

LIST_OF(step_list, struct step);

/* A list of the arguments that are not NULL. */
#define STEPS(...)                                                                                 \
	steps_from((struct step *const[]){ __VA_ARGS__ },                                          \
	           ARRAY_SIZE(((struct step *const[]){ __VA_ARGS__ })))

struct step_list steps_from(struct step *const *steps, size_t count);
void steps_add_all(struct step_list *steps, struct step_list more);

struct step *step_for_packages(enum step_kind kind, const struct installer *installer,
                               struct strlist packages);
struct step *step_remove_path(const struct machine *machine, const char *variable,
                              struct strlist entries);
struct step *step_add_path(const struct machine *machine, const char *variable,
                           struct strlist dirs);
struct step *step_set_variable(const char *variable, const char *value);
struct step *step_write_file(const char *path, const char *command);
struct step *step_manual(const char *command, const char *remark);

/* Manual steps: one with only a remark, and one that opens a file in the user's editor. */
struct step *step_advise(const char *format, ...) PRINTF_LIKE(1, 2);
struct step *step_edit(const char *path);

const char *step_kind_name(enum step_kind kind);
bool step_changes_packages(const struct step *step);
bool step_installs_wheels(const struct step *step, const struct python *python);
bool step_changes_path(const struct step *step);

/*
 * The same changes in the fewest steps, in the order of their kinds. Packages of one environment
 * share a step. Taking an entry out of a search path beats adding it, of two values for one
 * variable the first counts, and of two drivers the newer.
 */
struct step_list steps_merge(struct step_list steps);

/* Whether the steps already do all that `step` does. */
bool steps_include(struct step_list steps, const struct step *step);

/* The first step of that kind for that variable, or NULL. */
const struct step *step_on(struct step_list steps, enum step_kind kind, const char *variable);

/* The entries that a search path has after the merged steps. */
struct strlist path_after(struct step_list merged, const struct step *step);

/* The step's variable after them: NAME=value, or NAME if it is unset. NULL for another step. */
const char *step_setting(struct step_list merged, const struct step *step);

#endif
