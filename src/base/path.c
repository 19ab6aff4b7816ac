#include "base/path.h"

#include "base/pool.h"
#include "base/str.h"

const char *path_join(const char *dir, const char *name)
{
	if (name[0] == '/' || !*dir)
		return name;
	if (!*name || str_eq(name, "."))
		return dir;

	size_t dir_length = strlen(dir);
	size_t name_length = strlen(name);
	char *path = pool_alloc(dir_length + name_length + 2);
	char *end = mempcpy(path, dir, dir_length);

	if (end[-1] != '/')
		*end++ = '/';
	memcpy(end, name, name_length + 1);
	return path;
}

const char *path_dir(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return ".";
	return slash == path ? "/" : str_ndup(path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *path_tidy(const char *path)
{
	char *tidy = pool_alloc(strlen(path) + 2);
	char *end = tidy;

	for (const char *at = path; *at; at++) {
		bool after_slash = end > tidy && end[-1] == '/';
		bool lone_dot = at[0] == '.' && (at[1] == '/' || !at[1]);

		if (!after_slash || (*at != '/' && !lone_dot))
			*end++ = *at;
	}
	if (end > tidy + 1 && end[-1] == '/')
		end[-1] = '\0';
	return tidy;
}

bool path_within(const char *path, const char *dir)
{
	const char *rest = dir ? str_skip(path, dir) : NULL;

	return rest && (!*rest || *rest == '/' || str_ends(dir, "/"));
}

const char *path_from(const char *dir, const char *path)
{
	return str_or(str_skip(path, str_fmt("%s/", dir)), path);
}

bool is_interpreter_name(const char *path)
{
	return str_matches(path_name(path), "python|python[0-9]|python[0-9].*[0-9t]");
}

const char *path_without_tail(const char *path, const char *tail)
{
	if (str_eq(tail, "."))
		return path;
	if (!str_ends(path, tail))
		return NULL;

	size_t length = strlen(path) - strlen(tail);

	if (!length || path[length - 1] != '/')
		return NULL;
	return length == 1 ? "/" : str_ndup(path, length - 1);
}

struct strlist path_list_split(const char *variable, const char *value)
{
	if (!value || !*value)
		return (struct strlist){ 0 };
	if (str_eq(variable, "LD_PRELOAD"))
		return strlist_split(value, ": ");
	return strlist_fields(value, str_eq(variable, "LD_LIBRARY_PATH") ? ":;" : ":");
}
