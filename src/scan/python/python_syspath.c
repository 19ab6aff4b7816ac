/* The part of python.h that finds where a Python looks for modules. */
#include "scan/python/python.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "scan/binary/identity.h"
#include "scan/installs/scan.h"
#include "scan/installs/sources.h"

/* `wanted` is the version in an executable's name, to choose among a prefix's several Pythons. */
static void add_site_dirs(struct machine *machine, struct python *python, const char *prefix,
                          struct version wanted)
{
	for_each (const char, lib, STRLIST(path_join(prefix, "lib"), path_join(prefix, "lib64"))) {
		for_each (const char, name, library_names(machine, lib)) {
			const char *dir = fs_real(machine, path_join(lib, name));
			struct version version =
				version_parse(dir ? str_skip(path_name(dir), "python") : NULL);

			if (!version.count || version_differs(version, wanted, 2))
				continue;
			python->version = version_refine(python->version, version);
			for_each (const char, site, STRLIST("site-packages", "dist-packages"))
				strlist_add_new(&python->site_dirs,
				                fs_real(machine, path_join(dir, site)));
		}
	}
}

struct venv_settings {
	bool exists;
	bool stands_alone;
	const char *home; /* the folder of its base interpreter, or NULL */
};

/* It is no INI file: Python splits each line at its first =, and knows no comments. */
static struct venv_settings read_venv_settings(struct machine *machine, const char *prefix)
{
	struct strlist lines = user_file_lines(machine, path_join(prefix, "pyvenv.cfg"));
	struct venv_settings venv = { .exists = lines.count };

	for_each (const char, line, lines) {
		const char *key = str_lower(str_trim(str_until(line, "=")));
		const char *value = str_after(line, "=");

		if (value && str_eq(key, "home"))
			venv.home = str_trim(value);
		if (value && str_eq(key, "include-system-site-packages"))
			venv.stands_alone = !str_eq(str_lower(str_trim(value)), "true");
	}
	return venv;
}

static void add_system_site_dirs(struct machine *machine, struct python *python, const char *prefix,
                                 struct version wanted)
{
	if (str_eq(prefix, "/usr"))
		add_site_dirs(machine, python, "/usr/local", wanted);
	add_site_dirs(machine, python, prefix, wanted);
}

static void add_user_site_dirs(struct machine *machine, struct python *python)
{
	const char *base =
		str_or(env_get(machine, "PYTHONUSERBASE"), env_home_path(machine, ".local"));

	if (base && python->version.count && !env_get(machine, "PYTHONNOUSERSITE"))
		add_site_dirs(machine, python, base, python->version);
}

/* A venv's own come first. Unless it stands alone, the user's follow, and then the system's. */
static void find_site_dirs(struct machine *machine, struct python *python, struct version wanted)
{
	struct venv_settings venv = read_venv_settings(machine, python->prefix);
	struct python system = { 0 };

	python->base_prefix = venv.home ? path_dir(venv.home) : python->prefix;
	if (venv.exists)
		add_site_dirs(machine, python, python->prefix, wanted);
	if (venv.stands_alone)
		return;
	add_system_site_dirs(machine, &system, python->base_prefix,
	                     python->version.count ? python->version : wanted);
	python->version = version_refine(python->version, system.version);
	add_user_site_dirs(machine, python);
	strlist_add_all_new(&python->site_dirs, system.site_dirs);
}

static void prepend_python_path(struct machine *machine, struct python *python)
{
	struct strlist dirs = { 0 };

	for_each (const char, dir, env_dirs(machine, "PYTHONPATH"))
		strlist_add_new(&dirs, fs_real(machine, dir));
	strlist_add_all_new(&dirs, python->site_dirs);
	python->site_dirs = dirs;
}

static void locate(struct machine *machine, struct python *python, const char *path)
{
	const char *python_lib = strstr(path, "/lib/python");

	if (!fs_is_dir(machine, path)) {
		/* A venv's python is a link out of it, so the link's own folder counts. */
		bool in_venv = fs_exists(machine, path_join(path_dir(path), "../pyvenv.cfg"));
		const char *real = fs_real(machine, path);

		python->executable = path;
		python->prefix = fs_real(machine, path_dir(path_dir(in_venv ? path : real)));
		find_site_dirs(machine, python, version_parse(str_skip(path_name(real), "python")));
		return;
	}
	if (str_ends(path, "-packages"))
		python->site_dirs = STRLIST(fs_real(machine, path));
	if (python->site_dirs.count && python_lib)
		path = str_fmt("%.*s/", (int)(python_lib - path), path);
	python->prefix = fs_real(machine, path);
	python->executable = fs_which(machine, path_join(path, "bin/python"));
	find_site_dirs(machine, python, (struct version){ 0 });
}

/* The texts in quotes on a line of Python. */
static struct strlist quoted_texts(const char *line)
{
	struct strlist texts = { 0 };

	for (const char *end; (line = strpbrk(line, "'\"")) && (end = strchr(line + 1, *line));
	     line = end + 1)
		list_add(&texts, str_ndup(line + 1, (size_t)(end - line) - 1));
	return texts;
}

/* setuptools keeps an editable install's folders on one line: MAPPING = {'name': '/path'}. */
static void read_finder(struct machine *machine, struct python *python, const char *file)
{
	const char *real = fs_real(machine, file);

	/* Python imports it once. No module has a path for its name, so the map can tell. */
	if (!real || map_get(&python->editable, real))
		return;
	map_put(&python->editable, real, str_dup(real));

	const char *line =
		str_after(fs_read_user_text(machine, file, MAX_TEXT_FILE, NULL), "\nMAPPING");
	struct strlist texts = quoted_texts(line ? str_until(line, "\n") : "");

	for (size_t i = 0; i + 1 < texts.count; i += 2)
		map_put(&python->editable, texts.items[i], str_dup(texts.items[i + 1]));
}

/* The path that an argument spells out, as text or as bytes with \xNN in them; or NULL. */
static const char *path_argument(const char *argument)
{
	const char *at = str_or(str_skip(argument, "__import__(\"os\").fsdecode(b"), argument);
	struct strbuf path = { 0 };
	char quote = *at++;

	if (quote != '"' && quote != '\'')
		return NULL;
	for (; *at && *at != quote; at++) {
		if (str_starts(at, "\\x") && at[2] && at[3]) {
			strbuf_add_char(&path, (char)strtol(str_ndup(at + 2, 2), NULL, 16));
			at += 3;
			continue;
		}
		at += *at == '\\' && at[1];
		strbuf_add_char(&path, *at);
	}
	return strbuf_text(&path);
}

static void add_site(struct machine *machine, struct python *python, const char *dir);

/* Of the code that a .pth file may hold, this knows uv's overlays and setuptools's finders. */
static void follow_pth_line(struct machine *machine, struct python *python, const char *dir,
                            const char *line)
{
	const char *module = str_skip(line, "import ");

	if (!module && line[0] != '#' && *str_trim(line))
		strlist_add_new(&python->site_dirs,
		                fs_real(machine, path_join(dir, str_trim(line))));
	if (module && str_starts(module, "__editable__"))
		read_finder(machine, python,
		            str_fmt("%s/%.*s.py", dir, (int)strcspn(module, "; "), module));
	for (const char *call = module; (call = str_after(call, "addsitedir("));)
		add_site(machine, python, fs_real(machine, path_argument(call)));
}

static void add_site(struct machine *machine, struct python *python, const char *dir)
{
	if (!dir || strlist_has(python->site_dirs, dir))
		return;
	list_add(&python->site_dirs, dir);
	for_each (const char, name, fs_list(machine, dir, "")->names)
		if (str_ends(name, ".pth") && name[0] != '.')
			for_each (const char, line, user_file_lines(machine, path_join(dir, name)))
				follow_pth_line(machine, python, dir, line);
}

void python_locate(struct machine *machine, struct python *python, const char *path)
{
	locate(machine, python, path);

	struct strlist sites = python->site_dirs;

	python->site_dirs = (struct strlist){ 0 };
	for_each (const char, dir, sites)
		add_site(machine, python, dir);
	if (sites.count)
		prepend_python_path(machine, python);
}

bool python_takes_module(const struct python *python, const char *path)
{
	const char *tag = str_after(path_name(path), ".cpython-");

	return !tag || python->version.count < 2 ||
	       str_to_int(str_ndup(tag, strspn(tag, "0123456789"))) ==
	               str_to_int(
			       str_fmt("%d%d", python->version.part[0], python->version.part[1]));
}

/* Maps the name of each module in a folder to its file. A compiled one beats the source. */
static const struct map *modules_in(struct machine *machine, const struct python *python,
                                    const char *dir)
{
	struct map *modules = map_get(&python->memory->modules, dir);

	if (modules)
		return modules;
	map_put(&python->memory->modules, dir, modules = NEW(struct map));
	for_each (const char, file, fs_list(machine, dir, "")->names) {
		const char *suffix = strchr(file, '.');
		bool is_compiled = str_matches(suffix, ".so|.abi3.so|.cpython-*.so") &&
		                   python_takes_module(python, file);
		const char *name =
			is_compiled || str_eq(suffix, ".py") ? str_until(file, ".") : NULL;

		if (name && !str_ends(map_get(modules, name), ".so"))
			map_put(modules, name, (char *)file);
	}
	return modules;
}

const char *module_file(struct machine *machine, const struct python *python, const char *dir,
                        const char *name)
{
	const char *file = map_get(modules_in(machine, python, dir), name);

	return file ? path_join(dir, file) : NULL;
}

const char *python_find_module(struct machine *machine, const struct python *python,
                               const char *name)
{
	const char *editable = map_get(&python->editable, name);

	for_each (const char, dir, python->site_dirs) {
		if (fs_is_dir(machine, path_join(dir, name)))
			return path_join(dir, name);

		const char *file = module_file(machine, python, dir, name);

		if (file)
			return file;
	}
	if (!editable || fs_exists(machine, editable))
		return editable;
	return module_file(machine, python, path_dir(editable), path_name(editable));
}

/* The public modules that are compiled into CPython, or may be, and so have no file. */
#define BUILT_IN_MODULES                                                                           \
	"sys|builtins|time|gc|errno|itertools|marshal|posix|pwd|atexit|faulthandler|math|cmath|"   \
	"array|binascii|select|fcntl|grp|zlib|unicodedata|syslog|pyexpat"

bool python_has_module(struct machine *machine, const struct python *python, const char *module)
{
	const char *top = str_until(module, ".");

	if (str_matches(top, BUILT_IN_MODULES) || python_find_module(machine, python, top))
		return true;
	for_each (const char, standard,
	          fs_glob(machine, python->base_prefix,
	                  str_fmt("lib*/python%s", version_label(python->version))))
		if (fs_exists(machine, path_join(standard, top)) ||
		    module_file(machine, python, standard, top) ||
		    module_file(machine, python, path_join(standard, "lib-dynload"), top))
			return true;
	return false;
}
