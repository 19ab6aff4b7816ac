/* The part of installer.h that keeps an installer's changes where a snapshot covers them. */
#include "remedy/installer.h"

#include "base/child.h"
#include "base/path.h"

/* Before this release, a uv that copies may write into the files that are there. */
#define UV_THAT_OVERWRITES "<0.10.8"

enum {
	ANSWER_SECONDS = 60
};

static bool is_venv(struct machine *machine, const struct installer *installer)
{
	return fs_exists(machine, path_join(installer->environment, "pyvenv.cfg"));
}

/*
 * A module named pip in the working folder would be run in pip's place. Outside a venv, pip
 * uninstalls whatever Python can see, also in the user's site-packages.
 */
struct strlist installer_settings(struct machine *machine, const struct installer *installer)
{
	struct strlist settings = STRLIST("PYTHONSAFEPATH=1", "PIP_USER=0");

	if (installer->kind == INSTALLER_PIP && !is_venv(machine, installer))
		strlist_add_all(&settings, STRLIST("PYTHONNOUSERSITE=1", "PYTHONPATH="));
	return settings;
}

bool installer_can_replace(struct machine *machine, const struct installer *installer,
                           const struct package *package)
{
	return path_within(package->record, installer->environment) || is_venv(machine, installer);
}

static const char *answer_to(struct machine *machine, const struct installer *installer,
                             const char *arguments)
{
	struct child child = { STRLIST(installer_program(machine, installer)),
		               .settings = installer_settings(machine, installer),
		               .dir = installer->kind == INSTALLER_PIP ? "/" : NULL,
		               .seconds = ANSWER_SECONDS };

	strlist_add_all(&child.argv, strlist_split(arguments, " "));
	return child_run(&child).output;
}

const char *installer_diversion(struct machine *machine, const struct installer *installer)
{
	if (installer->kind == INSTALLER_CONDA)
		return NULL;

	const char *settings =
		answer_to(machine, installer,
	                  installer->kind == INSTALLER_PIP ? "-B -m pip config list"
	                                                   : "pip install --show-settings any");

	for_each (const char, line, strlist_split(settings, "\n"))
		for_each (const char, key, STRLIST("target", "prefix", "root", "python"))
			if (str_matches(line,
			                str_fmt(":env:.%s='?*'|global.%s='?*'|install.%s='?*'", key,
			                        key, key)) ||
			    (str_matches(key, "target|prefix") &&
			     str_eq(str_trim(line), str_fmt("%s: Some(", key))))
				return key;
	return NULL;
}

bool installer_overwrites(struct machine *machine, const struct installer *installer)
{
	if (installer->kind != INSTALLER_UV)
		return false;

	struct version version =
		version_parse(str_after(answer_to(machine, installer, "--version"), "uv "));

	return !version.count || version_matches(version, UV_THAT_OVERWRITES);
}
