#include "host/scratch.h"

#include <ftw.h>
#include <sys/statvfs.h>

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

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status;
	(void)type;
	(void)position;
	remove(path);
	return 0;
}

void scratch_remove(const char *dir)
{
	nftw(dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	interrupt_release();
}
