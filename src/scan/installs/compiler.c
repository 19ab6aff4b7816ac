#include "scan/installs/compiler.h"

#include "base/bounds.h"
#include "base/child.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "scan/binary/identity.h"
#include "scan/installs/layout.h"
#include "scan/installs/trust.h"

static struct version version_from_files(struct machine *machine, const char *real, bool is_clang)
{
	const char *name = path_name(real);

	if (!str_matches(name, "*gcc*|*g++*|*c++*|clang*"))
		return (struct version){ 0 };
	if (str_matches(name, "*[c+]-[0-9]*"))
		return version_parse(strrchr(name, '-') + 1);

	struct strlist dirs = fs_glob(machine, path_dir(path_dir(real)),
	                              is_clang ? "lib/clang/[0-9]*" : "lib/gcc/*/[0-9]*");

	return version_parse(dirs.count == 1 ? path_name(dirs.items[0]) : NULL);
}

/* The first line is "g++ (Debian 12.2.0-14) 12.2.0" or "Debian clang version 14.0.6". */
static void ask_version(struct compiler *compiler)
{
	struct child child = { .argv = STRLIST(compiler->path, "--version"), .seconds = 5 };
	struct child_result result = child_run(&child);
	const char *line = str_until(result.output, "\n");

	compiler->is_clang = str_has(line, "clang version ");
	if (compiler->is_clang)
		compiler->version = version_parse(str_after(line, "clang version "));
	else if (str_matches(line, "*gcc*|*g++*|*c++*|cc *|*GCC*"))
		compiler->version = version_parse(str_after(line, ") "));
}

struct compiler *compiler_identify(struct machine *machine, const char *path, bool may_run)
{
	struct compiler *compiler = NEW(struct compiler);
	const char *real = str_or(fs_real(machine, path), path);

	compiler->path = path;
	compiler->is_clang = str_has(path_name(real), "clang");
	compiler->version = version_from_files(machine, real, compiler->is_clang);
	if (!compiler->version.count && may_run && !machine->root)
		ask_version(compiler);
	return compiler;
}

/* File names tell most versions. Only if they do not, check whether the compiler may be run. */
static struct compiler *identify_found(const struct inventory *inventory, const char *path)
{
	struct compiler *compiler = compiler_identify(inventory->machine, path, false);

	if (!compiler->version.count && program_may_be_asked(inventory, path))
		ask_version(compiler);
	return compiler;
}

const char *compiler_locate(struct machine *machine, const char *path)
{
	if (!path || !strchr(path, '/') || !fs_is_dir(machine, path))
		return fs_which(machine, path);
	return str_or(fs_which(machine, path_join(path, "g++")),
	              fs_which(machine, path_join(path, "gcc")));
}

static const char *ccbin_among(const char *flags)
{
	struct strlist words = shell_split(flags);
	const char *ccbin = NULL;

	for (size_t i = 0; i < words.count; i++) {
		if (str_matches(words.items[i], "-ccbin|--compiler-bindir"))
			ccbin = words.items[i + 1];
		else if (str_matches(words.items[i], "-ccbin=*|--compiler-bindir=*"))
			ccbin = str_after(words.items[i], "=");
	}
	return ccbin;
}

struct compiler *compiler_default(const struct inventory *inventory)
{
	struct machine *machine = inventory->machine;
	struct strlist choices = STRLIST(ccbin_among(env_get(machine, "NVCC_APPEND_FLAGS")),
	                                 ccbin_among(env_get(machine, "NVCC_PREPEND_FLAGS")),
	                                 env_get(machine, "NVCC_CCBIN"), "gcc");
	const char *path = compiler_locate(machine, choices.items[0]);

	return path ? identify_found(inventory, path) : NULL;
}

static void add_compilers(struct machine *machine, struct compiler_list *list, const char *dir,
                          const char *pattern)
{
	struct strlist paths = fs_glob(machine, dir, pattern);

	/* Newest first. */
	for (size_t i = paths.count; i--;)
		if (fs_is_program(machine, paths.items[i]))
			list_add(list, compiler_identify(machine, paths.items[i], false));
}

struct compiler_list compiler_alternatives(const struct inventory *inventory,
                                           const struct toolkit *toolkit)
{
	struct machine *machine = inventory->machine;
	struct compiler_list list = { 0 };

	for_each (const char, variable, STRLIST("CUDAHOSTCXX", "CXX")) {
		const char *path = compiler_locate(machine, env_get(machine, variable));

		if (path)
			list_add(&list, identify_found(inventory, path));
	}
	add_compilers(machine, &list, path_dir(toolkit->nvcc_binary), "*g++");
	for_each (const char, pattern, STRLIST("g++-[0-9]*", "g++", "clang++-[0-9]*"))
		for_each (const char, dir, env_dirs(machine, "PATH"))
			add_compilers(machine, &list, dir, pattern);
	add_compilers(machine, &list, "/opt/rh", "*toolset-*/root/usr/bin/g++");
	return list;
}

const char *compiler_label(const struct compiler *compiler)
{
	return str_fmt("%s %s (%s)", compiler->is_clang ? "Clang" : "GCC",
	               version_label(version_first(compiler->version, 1)), compiler->path);
}

struct compiler_rule compiler_rule_of(struct machine *machine, const struct toolkit *toolkit)
{
	struct strlist dirs = toolkit->install.include_dirs;
	const char *header = find_in_dirs(machine, dirs, "crt/host_config.h");

	if (!header)
		header = find_in_dirs(machine, dirs, "host_config.h");

	struct compiler_limits stated =
		host_config_limits(fs_read_text(machine, header, MAX_HEADER));

	if (stated.gcc)
		return (struct compiler_rule){ stated.gcc, stated.clang, false };

	const struct cuda_release *row = cuda_release_of(toolkit->install.version);

	if (!row)
		return (struct compiler_rule){ 0 };
	return (struct compiler_rule){ row->gcc, row->clang, row->doubtful };
}

bool compiler_is_accepted(const struct compiler *compiler, struct compiler_rule rule)
{
	int limit = compiler->is_clang ? rule.clang : rule.gcc;

	return !limit || compiler->version.part[0] <= limit;
}

static bool allows(const char *spec, struct version version)
{
	return !spec || version_matches(version, spec);
}

static bool is_patched(struct machine *machine, const struct toolkit *toolkit, const char *sign)
{
	const char *header =
		find_in_dirs(machine, toolkit->install.include_dirs, "crt/math_functions.h");

	return str_has(fs_read_text(machine, header, MAX_HEADER), sign);
}

struct host_clash host_clash(const struct inventory *inventory, const struct toolkit *toolkit,
                             const struct compiler *compiler)
{
	const struct platform *platform = inventory->platform;
	struct version gcc =
		compiler && !compiler->is_clang ? compiler->version : (struct version){ 0 };

	for_each (const struct host_clash, row, cuda_tables()->host_clashes)
		if (allows(row->cuda, toolkit->install.version) &&
		    allows(row->glibc, platform->glibc) && allows(row->gcc, gcc) &&
		    (!row->processor || str_eq(row->processor, platform->processor->name)) &&
		    !(row->patched && is_patched(inventory->machine, toolkit, row->patched)))
			return *row;
	return (struct host_clash){ 0 };
}
