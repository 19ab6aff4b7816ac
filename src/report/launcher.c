#include "report/launcher.h"

#include "base/bounds.h"
#include "base/pool.h"
#include "base/str.h"

enum {
	MAX_EXCERPT = 240,
	MAX_LINE = 128 * KIB, /* srun cuts a set of hosts at half of this */
};

/*
 * The first row that matches counts, and a line that matches none is harmless. `detect` exits
 * with 1 after a whole report where it finds no stack, so that status may be normal.
 */
struct wording {
	const char *patterns;
	const char *hosts_after;
	const char *tasks_after;
	bool may_be_normal;
};

static const struct wording srun[] = {
	{ "*error: *: task*: Exited with exit code 1", "error: ", ": task", true },
	{ "*error: *: task [0-9]*|*error: *: tasks [0-9]*", "error: ", ": task", false },
	{ "*Node failure on *", "failure on ", NULL, false },
	{ "*Task launch for * failed on node *", "on node ", NULL, false },
	{ "*: error: *|*: fatal: *|*step aborted*|*Force Terminated*|*Terminating *|"
	  "*forcing job termination*|*sending Ctrl-C*|*revoked*|*Cancelled*|*time limit*",
	  NULL, NULL, false },
	{ 0 },
};

/* The host in "STEP 7.0 ON n1 CANCELLED" is only the step's first. Other errors are survived. */
static const struct wording slurmstepd[] = {
	{ "*STEPD TERMINATED ON *", " ON ", NULL, false },
	{ "*\\*\\*\\* * ON *|*oom?kill*|*[Ee]xceeded*memory limit*", NULL, NULL, false },
	{ 0 },
};

static const struct wording pdsh[] = {
	{ "* exited with exit code 1|*: command in progress*|*: connecting*", ": ", NULL, true },
	{ "*: process on host *|*: exec cmd * failed for host *", " host ", NULL, false },
	{ "*: gethostbyname(\"*", "(\"", NULL, false },
	{ "*: *: *", ": ", NULL, false },
	{ "*", NULL, NULL, false },
	{ 0 },
};

static const struct wording clush[] = {
	{ "*: exited with exit code 1", ": ", NULL, true },
	{ "*: exited with exit code *|*: command timeout*", ": ", NULL, false },
	{ "* did not complete*", "(", NULL, false },
	{ "Keyboard interrupt*", NULL, NULL, false },
	{ 0 },
};

static const struct wording mpirun[] = {
	{ "* noticed that process rank *", "on node ", " rank", false },
	{ "* detected that *|* unable to *|* has exited due to *|* lost communication *", NULL,
	  NULL, false },
	{ 0 },
};

static const struct wording parallel_ssh[] = {
	{ "*\\[FAILURE] * Exited with error code 1", "[FAILURE] ", NULL, true },
	{ "*\\[FAILURE] *", "[FAILURE] ", NULL, false },
	{ 0 },
};

static const struct wording ssh[] = {
	{ "ssh: connect to host *", " host ", NULL, false },
	{ "ssh: Could not resolve hostname *", " hostname ", NULL, false },
	{ 0 },
};

static const struct launcher {
	const char *name;
	const char *start;
	const char *mark; /* what the line must also hold, where its start says too little */
	const struct wording *wordings;
} launchers[] = {
	{ "srun", "srun: ", NULL, srun },
	{ "salloc", "salloc: ", NULL, srun },
	{ "slurmstepd", "slurmstepd", NULL, slurmstepd },
	{ "slurmstepd", "[2", "] error: ", slurmstepd }, /* a date in place of its name */
	{ "pdsh", "pdsh@", NULL, pdsh },
	{ "clush", "clush: ", NULL, clush },
	{ "clush", "Keyboard interrupt", NULL, clush },
	{ "mpirun", "mpirun ", NULL, mpirun },
	{ "mpirun", "mpiexec ", NULL, mpirun },
	{ "mpirun", "prterun ", NULL, mpirun },
	{ "mpirun", "ORTE ", NULL, mpirun },
	{ "mpirun", "PRTE ", NULL, mpirun },
	{ "parallel-ssh", "[", " [FAILURE] ", parallel_ssh },
	{ "ssh", "ssh: ", NULL, ssh },
};

static const struct launcher *launcher_of(const char *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		const struct launcher *launcher = &launchers[i];

		if (*line == *launcher->start && str_starts(line, launcher->start) &&
		    (!launcher->mark ||
		     memmem(line, strcspn(line, "\n\"{"), launcher->mark, strlen(launcher->mark))))
			return launcher;
	}
	return NULL;
}

bool is_launcher_line(const char *line)
{
	return launcher_of(line) != NULL;
}

const char *launcher_line_within(const char *line)
{
	size_t length = strspn(line, " \t>#|[]:.,/+-0123456789TZ");

	return length && is_launcher_line(line + length) ? line + length : NULL;
}

static size_t trimmed_length(const char *line)
{
	size_t length = strcspn(line, "\n");

	while (length && strchr(" \t\r", line[length - 1]))
		length--;
	return length;
}

const char *line_excerpt(const char *line)
{
	const char *start = line + strspn(line, " \t\r");
	size_t length = trimmed_length(start);

	return length <= MAX_EXCERPT ? str_ndup(start, length)
	                             : str_fmt("%.*s...%.*s", MAX_EXCERPT / 2, start,
	                                       MAX_EXCERPT / 2, start + length - MAX_EXCERPT / 2);
}

static const char *hosts_in(const char *line, const char *marker)
{
	const char *at = marker ? str_after(line, marker) : NULL;

	return at ? str_until(at, ": \"") : NULL;
}

static const char *tasks_in(const char *line, const char *marker)
{
	const char *at = marker ? str_after(str_after(line, marker), " ") : NULL;

	return at ? str_fmt("[%.*s]", (int)strspn(at, "0123456789,-"), at) : NULL;
}

struct notice *launcher_notice(const char *line)
{
	const struct launcher *launcher = launcher_of(line);

	if (!launcher)
		return NULL;

	const struct wording *wording = launcher->wordings;
	size_t length = trimmed_length(line);
	const char *text = str_ndup(line, length < MAX_LINE ? length : MAX_LINE);

	while (wording->patterns && !str_matches(text, wording->patterns))
		wording++;
	if (!wording->patterns)
		return NULL;

	return MAKE(struct notice, launcher->name, line_excerpt(line),
	            hosts_in(text, wording->hosts_after), tasks_in(text, wording->tasks_after),
	            wording->may_be_normal);
}
