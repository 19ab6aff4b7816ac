#include "host/scratch.h"

#include <sys/statvfs.h>

#include "base/copy.h"
#include "base/interrupt.h"
#include "base/text.h"

/* nvcc hands its file names to a shell, so the path has to be a plain one. */
static bool is_suitable(const char *dir)
{
	struct statvfs status;

	return str_eq(shell_quote(dir), dir) && !strchr(dir, ',') && statvfs(dir, &status) == 0 &&
	       !(status.f_flag & ST_NOEXEC);
}

const char *scratch_create(struct machine *machine, struct error *error)
{
	struct strlist parents =
		STRLIST(env_get(machine, "TMPDIR"), "/tmp", env_home_path(machine, "."));

	interrupt_hold();
	for_each (const char, parent, parents) {
		char *dir = str_fmt("%s/cudacfg-XXXXXX", fs_absolute(machine, parent));

		if (!fs_is_out_of_reach(machine, parent) &&
		    is_suitable(fs_absolute(machine, parent)) && mkdtemp(dir))
			return dir;
	}
	interrupt_release();
	fail(error, "cannot make a folder to run programs from in any of %s; set TMPDIR",
	     strlist_join(parents, ", "));
	return NULL;
}

void scratch_remove(const char *dir)
{
	remove_tree(dir);
	interrupt_release();
}
