#include "image/launch.h"

#include <elf.h>
#include <errno.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "host/filetree.h"

enum {
	FIRST_LINE = 256, /* what Linux reads of it */
};

struct launch_fault *fault_of_absence(const char *path)
{
	return MAKE(struct launch_fault, str_fmt("the image has no %s", path), .is_absence = true,
	            .may_be_mounted = true, .advice = "copy that into the image, or mount it");
}

struct launch_fault *fault_of_line_ends(const char *script)
{
	return MAKE(struct launch_fault, str_fmt("%s has Windows line ends", script),
	            .command = str_fmt("sed -i 's/\\r$//' %s", shell_quote(script)));
}

struct launch_fault *fault_of_closed_way(struct machine *machine, const char *path)
{
	if (fs_real(machine, path) || errno != EACCES)
		return NULL;

	struct strlist dirs = tree_closed_dirs(machine, path);

	if (!dirs.count)
		return NULL;
	return MAKE(struct launch_fault,
	            str_fmt("the image's user may not enter %s, on the way to %s",
	                    strlist_enumerate(dirs), path),
	            .command = str_fmt("chmod a+rx %s", shell_join(dirs)));
}

/* NULL if nothing is there. */
static struct launch_fault *fault_of_file(struct machine *machine, const char *path)
{
	if (fs_exists(machine, path) && !fs_is_dir(machine, path))
		return MAKE(struct launch_fault, str_fmt("%s is not executable", path),
		            .command = str_fmt("chmod a+rx %s", shell_quote(path)));
	return fault_of_closed_way(machine, path);
}

static struct launch_fault *fault_of_search(struct machine *machine, const char *name)
{
	struct launch_fault *fault = NULL;

	if (strchr(name, '/')) {
		fault = fault_of_file(machine, fs_absolute(machine, name));
		return fault ? fault : fault_of_absence(fs_absolute(machine, name));
	}
	for_each (const char, dir, env_dirs(machine, "PATH"))
		fault = fault ? fault : fault_of_file(machine, path_join(dir, name));
	return fault ? fault
	             : MAKE(struct launch_fault, str_fmt("there is no %s on PATH", name),
	                    .is_absence = true,
	                    .advice = str_fmt("install %s, or put its folder on PATH", name));
}

/* An environment's scripts name its Python by its full path. */
static struct launch_fault *fault_of_interpreter(struct machine *machine, const char *script,
                                                 const char *interpreter)
{
	const char *beside = path_join(path_dir(script), path_name(interpreter));
	struct launch_fault *fault = fault_of_file(machine, interpreter);

	if (fault)
		return fault;
	return MAKE(struct launch_fault,
	            str_fmt("%s needs %s, which the image does not have", script, interpreter),
	            .advice = fs_is_program(machine, beside)
	                              ? str_fmt("create the environment in %s, or keep it in %s; "
	                                        "it cannot be moved",
	                                        path_dir(path_dir(script)),
	                                        path_dir(path_dir(interpreter)))
	                              : str_fmt("install %s, or correct the first line of %s",
	                                        interpreter, script));
}

static void read_first_line(struct machine *machine, struct launch *launch, const char *line)
{
	launch->interpreter = strlist_split(line, " \t\r");

	const char *interpreter = strlist_first(launch->interpreter);

	if (str_ends(line, "\r"))
		launch->fault = fault_of_line_ends(launch->path);
	else if (interpreter && !fs_is_program(machine, interpreter))
		launch->fault = fault_of_interpreter(machine, launch->path, interpreter);
}

struct launch launch_program(struct machine *machine, const char *name, bool is_engine)
{
	struct launch launch = { .path = fs_which(machine, name) };
	char start[FIRST_LINE];

	if (!launch.path)
		launch.fault = fault_of_search(machine, name);
	else if (fs_read_start(machine, launch.path, start, sizeof(start)) < 0 ||
	         str_starts(start, ELFMAG))
		launch.is_binary = true;
	else if (str_starts(start, "#!"))
		read_first_line(machine, &launch, str_until(start + 2, "\n"));
	else if (is_engine)
		launch.fault = MAKE(
			struct launch_fault, str_fmt("%s does not start with #!", launch.path),
			.advice = "name its interpreter in its very first line, as in #!/bin/sh");
	return launch;
}
