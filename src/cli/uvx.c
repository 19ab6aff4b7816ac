/* uvx puts the environment that it made for cudacfg first on PATH, where it hides the user's
 * Python. */
#include "cli/cli.h"

#include <stdlib.h>

#include "base/path.h"

/* uv keeps an installed tool beside its receipt, and any other two levels down in its cache. */
static bool is_uv_tool(struct machine *machine, const char *prefix)
{
	return fs_exists(machine, path_join(prefix, "pyvenv.cfg")) &&
	       (fs_exists(machine, path_join(prefix, "uv-receipt.toml")) ||
	        fs_exists(machine, path_join(path_dir(path_dir(prefix)), "CACHEDIR.TAG")));
}

void leave_uvx_environment(void)
{
	const char *path = getenv("PATH");
	const char *rest = str_after(path, ":");

	/* uv names itself to what it starts, and `uv run` names the environment that it was asked
	 * for. */
	if (!getenv("UV") || !path || !rest)
		return;

	struct machine *machine = machine_open(NULL, NULL);
	const char *prefix = fs_own_prefix(machine);

	if (prefix && is_uv_tool(machine, prefix) &&
	    !fs_same(machine, prefix, env_get(machine, "VIRTUAL_ENV")) &&
	    fs_same(machine, str_until(path, ":"), path_join(prefix, "bin")))
		setenv("PATH", rest, true);
}
