#include "remedy/dockerfile.h"

#include "base/text.h"
#include "host/filetree.h"

static struct machine *image;
static const char *image_user;

void dockerfile_begin(struct machine *machine, const char *user)
{
	image = machine;
	image_user = user;
}

bool dockerfile_is_begun(void)
{
	return image;
}

/* A build cannot answer questions, and an image's own Python is there to be changed. */
static const char *unattended(const struct installer *installer, const char *command)
{
	const char *apt = str_skip(command, "apt install");

	if (apt)
		return str_fmt("apt-get update && apt-get install -y --no-install-recommends%s",
		               apt);
	if (installer->kind == INSTALLER_CONDA && !installer->project)
		return str_fmt("%s -y", command);
	if (installer->is_of_system)
		return str_fmt("%s_BREAK_SYSTEM_PACKAGES=1 %s",
		               installer->kind == INSTALLER_UV ? "UV" : "PIP", command);
	return command;
}

const char *dockerfile_run(const struct step *step, const char *command)
{
	bool borrows_uv = str_starts(command, "uv ") && !fs_which(image, "uv");

	command = str_or(str_skip(command, "sudo "), command);
	return str_fmt("RUN %s%s",
	               borrows_uv ? "--mount=from=ghcr.io/astral-sh/uv,source=/uv,target=/bin/uv "
	                          : "",
	               step->installer ? unattended(step->installer, command) : command);
}

/* No escape keeps a control character inside its line. */
static const char *quoted(const char *text)
{
	text = str_replace(text_printable(text), "\n", "?");
	if (*text && !text[strspn(text, ALPHANUMERICS "_-+.,:/@")])
		return text;
	for_each (const char, special, STRLIST("\\", "\"", "$"))
		text = str_replace(text, special, str_fmt("\\%s", special));
	return str_fmt("\"%s\"", text);
}

const char *dockerfile_env(const char *variable, const char *value)
{
	return str_fmt("ENV %s=%s", quoted(variable), quoted(str_or(value, "")));
}

struct strlist dockerfile_as_root(struct strlist lines)
{
	struct strlist whole = STRLIST("USER root");
	bool runs = false;

	for_each (const char, line, lines)
		runs |= str_starts(line, "RUN ");
	if (!runs || !image->tree->user)
		return lines;
	strlist_add_all(&whole, lines);
	list_add(&whole, str_fmt("USER %s", quoted(image_user)));
	return whole;
}
