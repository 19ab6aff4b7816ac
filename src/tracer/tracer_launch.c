/* SCons, Bazel and `env -i` give their children an environment of their own. The tracer follows. */
#include "tracer/tracer.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="

typedef int exec_function(const char *path, char *const words[], char *const settings[]);
typedef int spawn_function(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, char *const words[],
                           char *const settings[]);

struct launch {
	bool searches_path;
	const char *path;
	char *const *words;

	bool spawns;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

static exec_function *hidden_exec[2];
static spawn_function *hidden_spawn[2];
static const char *log_entry = "";
static const char *own_path;

static void find_hidden_functions(void)
{
	hidden_exec[false] = HIDDEN_FUNCTION(exec_function *, "execve");
	hidden_exec[true] = HIDDEN_FUNCTION(exec_function *, "execvpe");
	hidden_spawn[false] = HIDDEN_FUNCTION(spawn_function *, "posix_spawn");
	hidden_spawn[true] = HIDDEN_FUNCTION(spawn_function *, "posix_spawnp");
}

void tracer_prepare_launches(const char *log)
{
	Dl_info self;

	find_hidden_functions();
	if (dladdr(&own_path, &self)) {
		own_path = self.dli_fname;
		log_entry = log;
	}
}

static int carry_out(const struct launch *launch, char *const *settings)
{
	/* Another library's constructor may come before ours. */
	if (!hidden_spawn[true])
		find_hidden_functions();
	if (!launch->spawns)
		return hidden_exec[launch->searches_path](launch->path, launch->words, settings);
	return hidden_spawn[launch->searches_path](launch->pid, launch->path, launch->actions,
	                                           launch->attributes, launch->words, settings);
}

/* The number of the entry that starts so; or else the number of entries. */
static size_t place_of(char *const *settings, const char *start)
{
	size_t at = 0;

	while (settings[at] && strncmp(settings[at], start, strlen(start)) != 0)
		at++;
	return at;
}

static int launch_traced(const struct launch *launch, char *const *given)
{
	char *const *settings = given ? given : (char *const[]){ NULL };
	const char *preload = settings[place_of(settings, PRELOAD)];
	bool has_log = settings[place_of(settings, TRACER_LOG "=")];

	if (!*log_entry || (has_log && preload && strstr(preload, own_path)))
		return carry_out(launch, given);

	size_t count = 0;

	while (settings[count])
		count++;

	char **longer = __builtin_alloca((count + 3) * sizeof(*longer));
	char *entry = __builtin_alloca(strlen(preload ? preload : PRELOAD) + strlen(own_path) + 2);

	memset(longer, 0, (count + 3) * sizeof(*longer));
	memcpy(longer, settings, count * sizeof(*longer));
	stpcpy(stpcpy(stpcpy(entry, preload ? preload : PRELOAD), preload ? ":" : ""), own_path);
	if (!preload || !strstr(preload, own_path))
		longer[place_of(longer, PRELOAD)] = entry;
	if (!has_log)
		longer[place_of(longer, TRACER_LOG "=")] = (char *)log_entry;
	return carry_out(launch, longer);
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
	return launch_traced(&(struct launch){ false, path, .words = argv }, envp);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return launch_traced(&(struct launch){ true, file, .words = argv }, envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
	return launch_traced(&(struct launch){ false, path, .words = argv }, environ);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
	return launch_traced(&(struct launch){ true, file, .words = argv }, environ);
}

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const argv[],
                         char *const envp[])
{
	return launch_traced(&(struct launch){ false, path, argv, true, pid, actions, attributes },
	                     envp);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const argv[],
                          char *const envp[])
{
	return launch_traced(&(struct launch){ true, file, argv, true, pid, actions, attributes },
	                     envp);
}

/* For a program whose environment has lost ASAN_OPTIONS. */
EXPORTED const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return TRACER_ASAN_OPTION;
}
