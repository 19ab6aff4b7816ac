/* Mending an install whose files are damaged or gone. */
#include "remedy/advice.h"

#include "base/path.h"
#include "base/text.h"

struct step_list advice_reinstall(const struct inventory *inventory, struct strlist paths,
                                  const char *what)
{
	struct step_list steps = { 0 };

	for_each (const char, path, paths) {
		const struct owner *owner = owner_of(inventory->machine, path);
		const struct installer *installer =
			owner ? installer_of_owner(inventory, owner) : NULL;

		if (!installer)
			continue;

		const char *package = installer->kind == INSTALLER_APT
		                              ? owner->name
		                              : str_fmt("%s==%s", owner->name, owner->version);
		struct step *step = step_for_packages(STEP_REINSTALL, installer, STRLIST(package));

		if (owner->system == PACKAGES_OF_PYTHON && strchr(owner->version, '+'))
			step->remark = str_fmt(
				"PyPI does not have %s: add the --index-url that it came from",
				package);
		list_add(&steps, step);
	}
	return steps.count ? steps
	                   : STEPS(step_advise("install %s again, with every file from one "
	                                       "release; cp -P keeps the links",
	                                       what));
}

struct step_list advice_reinstall_cudnn(const struct inventory *inventory,
                                        const struct cudnn *cudnn)
{
	return advice_reinstall(
		inventory,
		STRLIST(cudnn->library->path,
	                str_or(cudnn->header, path_join(cudnn->install.root, "include/cudnn.h"))),
		install_label(&cudnn->install));
}

struct step_list advice_reinstall_toolkit(const struct inventory *inventory,
                                          const struct toolkit *toolkit)
{
	struct strlist paths = STRLIST(toolkit->cudart ? toolkit->cudart->path : NULL,
	                               toolkit->header, toolkit->nvcc);

	if (toolkit->nvcc)
		strlist_add_all(&paths, STRLIST(path_join(path_dir(toolkit->nvcc), "ptxas"),
		                                path_join(toolkit->install.root,
		                                          "nvvm/libdevice/libdevice.10.bc")));
	return advice_reinstall(inventory, paths, install_label(&toolkit->install));
}

struct step *step_link(const char *library, const char *link_name)
{
	return step_manual(shell_join(STRLIST("ln", "-s", path_name(library),
	                                      path_join(path_dir(library), link_name))),
	                   NULL);
}
