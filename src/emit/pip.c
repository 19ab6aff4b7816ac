#include "emit/pip.h"

#include "base/asset.h"
#include "base/notice.h"
#include "base/pool.h"
#include "emit/run_folder.h"
#include "scan/python/python.h"

enum {
	LAST_PYTHON_MINOR = 20
};

bool view_direct_pip(struct view *view, const char *command, struct error *error)
{
	const struct inventory *inventory = view->stack->inventory;
	struct folder folder = { .mark = ".cudacfg-pip" };

	if (!inventory->python->executable)
		return true;
	list_add(&folder.entries, MAKE(struct folder_entry, "pip",
	                               .text = asset_text("templates/pip.sh"), .is_program = true));
	list_add(&folder.entries, MAKE(struct folder_entry, "pip3", .target = "pip"));
	for (int minor = 0; minor <= LAST_PYTHON_MINOR; minor++)
		list_add(&folder.entries,
		         MAKE(struct folder_entry, str_fmt("pip3.%d", minor), .target = "pip"));
	view->python = inventory->python;
	view->pip_dir = run_folder(inventory->machine, "pip", folder, error);
	if (view->pip_dir)
		return true;
	fail(error, "pip may belong to another Python, so use `python -m pip` or `uv pip`: %s",
	     error->message);
	if (str_matches(command, "pip|pip3*"))
		return false;
	notice(error->message);
	return true;
}
