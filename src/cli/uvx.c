/* uvx puts cudacfg's own environment first on PATH, where it hides the user's Python. */
#include "cli/cli.h"

#include "base/path.h"

/* An installed tool has a receipt. A temporary one lies two levels down in uv's cache. */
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

	/* uv sets UV for its children. `uv run` also sets VIRTUAL_ENV, and that one must stay. */
	if (!getenv("UV") || !path || !rest)
		return;

	struct machine *machine = machine_open(NULL, NULL);
	const char *prefix = fs_own_prefix(machine);

	if (prefix && is_uv_tool(machine, prefix) &&
	    !fs_same(machine, prefix, env_get(machine, "VIRTUAL_ENV")) &&
	    fs_same(machine, str_until(path, ":"), path_join(prefix, "bin")))
		setenv("PATH", rest, true);
}
