#include "catalog/components.h"

#include "base/path.h"
#include "catalog/cuda.h"

enum {
	/* From this major on, the toolkit's wheels share a folder, and their names lack -cuNN. */
	FIRST_CUDA_IN_ONE_FOLDER = 13,
	PREFIX_LENGTH = 5,
};

struct component_tables {
	struct component_list components;
	LIST_OF(loose_header_list, const struct loose_header) loose_headers;
	const char *for_some_gpus;
	const char *toolkit_programs, *toolkit_libraries, *toolkit_headers;
};

static const struct column soname_columns[] = {
	SPEC_COLUMN(soname_rule, cuda),
	COLUMN(soname_rule, suffix),
	{ 0 },
};

static const struct column component_columns[] = {
	COLUMN(component, name),
	COLUMN(component, library),
	COLUMN(component, parts),
	COLUMN(component, version_from),
	COLUMN(component, headers),
	COLUMN(component, header),
	COLUMN(component, links),
	COLUMN(component, symbols),
	COLUMN(component, wheel),
	COLUMN(component, later_wheel),
	COLUMN(component, toolkit_dir),
	COLUMN(component, wheel_dir),
	SPEC_COLUMN(component, wheel_cuda),
	COLUMN(component, wheel_pin),
	COLUMN(component, conda),
	COLUMN(component, conda_dev),
	COLUMN(component, in_toolkit),
	COLUMN(component, in_stack),
	COLUMN(component, compiles),
	COLUMN(component, pinned),
	SPEC_COLUMN(component, opened_bare),
	ROWS_COLUMN(component, sonames, soname_columns),
	{ 0 },
};

static const struct column loose_columns[] = {
	COLUMN(loose_header, headers),
	COLUMN(loose_header, wheel),
	COLUMN(loose_header, conda),
	{ 0 },
};

static const struct column table_columns[] = {
	ROWS_COLUMN(component_tables, loose_headers, loose_columns),
	ROWS_COLUMN(component_tables, components, component_columns),
	COLUMN(component_tables, for_some_gpus),
	COLUMN(component_tables, toolkit_programs),
	COLUMN(component_tables, toolkit_libraries),
	COLUMN(component_tables, toolkit_headers),
	{ 0 },
};

struct data_file components_file = { "data/components.cfg", table_columns,
	                             sizeof(struct component_tables), NULL };

static const struct component_tables *tables(void)
{
	return data_load(&components_file);
}

struct component_list components(void)
{
	return tables()->components;
}

const struct component *component_of(const char *path)
{
	const char *name = path_name(path);

	for_each (const struct component, component, components()) {
		if (str_starts(name, component->library))
			return component;
		for_each (const char, part, component->parts)
			if (str_starts(name, part))
				return component;
	}
	return NULL;
}

bool is_cuda_library(const char *path)
{
	return component_of(path);
}

bool serves_some_gpus_only(const char *path)
{
	return str_matches(path_name(path), tables()->for_some_gpus);
}

bool is_library_of(const char *path, const char *library)
{
	const struct component *component = component_of(path);

	return component && str_eq(component->library, library);
}

const struct component *component_of_header(const char *name)
{
	for_each (const struct component, component, components())
		if (component->headers && str_matches(name, component->headers))
			return component;
	return NULL;
}

const struct component *component_of_file(enum file_kind kind, const char *name)
{
	if (kind == FILE_PROGRAM)
		return NULL;
	return kind == FILE_HEADER ? component_of_header(name) : component_of(name);
}

bool is_toolkit_file(enum file_kind kind, const char *name)
{
	const struct component *component = component_of_file(kind, name);
	const char *const patterns[] = { [FILE_PROGRAM] = tables()->toolkit_programs,
		                         [FILE_HEADER] = tables()->toolkit_headers,
		                         [FILE_LIBRARY] = tables()->toolkit_libraries };

	return component ? component->in_toolkit : str_matches(name, patterns[kind]);
}

const struct loose_header *loose_header_of(const char *name)
{
	for_each (const struct loose_header, row, tables()->loose_headers)
		if (str_matches(name, row->headers))
			return row;
	return NULL;
}

const struct component *component_named(const char *name)
{
	const char *plain = str_lower(name);

	plain = str_or(str_skip(plain, "lib"), plain);
	for_each (const struct component, component, components())
		if (str_eq(plain, str_lower(component->name)) ||
		    str_eq(plain, str_lower(component->library + strlen("lib"))))
			return component;
	return NULL;
}

struct strlist component_links(const struct component *component)
{
	return component->links.count ? component->links : STRLIST(component->library);
}

const struct component *component_of_symbol(const char *name)
{
	/* Most of a library's imports are C++ names, which start with one underscore. */
	name = str_or(str_skip(name, "__"), name);
	for_each (const struct component, component, components())
		if (component->symbols && name[0] == component->symbols[0] &&
		    str_matches(name, component->symbols))
			return component;
	return NULL;
}

const char *component_file_prefixes(void)
{
	struct strlist prefixes = { 0 };

	for_each (const struct component, component, components()) {
		strlist_add_new(&prefixes, str_ndup(component->library, PREFIX_LENGTH));
		for_each (const char, part, component->parts)
			strlist_add_new(&prefixes, str_ndup(part, PREFIX_LENGTH));
	}
	return strlist_join(prefixes, "|");
}

static const char *suffix_in(const struct soname_rule *rule, struct version cuda)
{
	return str_replace(str_replace(rule->suffix, "X", str_fmt("%d", cuda.part[0])), "Y",
	                   str_fmt("%d", cuda.part[1]));
}

const char *component_soname(const struct component *component, struct version cuda)
{
	if (cuda.count == 1 && cuda_newest_matching(version_text(cuda)).count)
		cuda = cuda_newest_matching(version_text(cuda));
	for_each (const struct soname_rule, rule, component->sonames)
		if (version_matches(cuda, rule->cuda))
			return str_fmt("%s.so.%s", component->library, suffix_in(rule, cuda));
	return NULL;
}

static bool comes_with(const struct component *component, const char *soname, struct version cuda)
{
	const char *suffix = str_after(soname, ".so.");

	/* The SONAME of a part such as libnvrtc-builtins ends in the CUDA release. */
	if (component->in_toolkit && version_parse(suffix).part[0] == cuda.part[0] &&
	    !str_eq(library_stem(soname), component->library) && str_eq(suffix, version_text(cuda)))
		return true;
	for_each (const struct soname_rule, rule, component->sonames)
		if (version_matches(cuda, rule->cuda) &&
		    (!suffix || str_eq(suffix, suffix_in(rule, cuda))))
			return true;
	return false;
}

struct version component_cuda_for(const struct component *component, const char *soname,
                                  struct version preferred)
{
	const struct cuda_tables *known = cuda_tables();
	struct version newest = { 0 };

	for (size_t i = known->toolkits.count; i--;) {
		struct version cuda = known->toolkits.items[i]->cuda;
		bool is_preferred = version_agrees(cuda, preferred, 1);

		if ((newest.count && !is_preferred) || !comes_with(component, soname, cuda))
			continue;
		if (is_preferred)
			return cuda;
		newest = cuda;
	}
	return newest;
}

static bool is_in_shared_folder(const struct component *component, struct version cuda)
{
	return component->in_toolkit && cuda.part[0] >= FIRST_CUDA_IN_ONE_FOLDER;
}

const char *component_wheel(const struct component *component, struct version cuda)
{
	if (!component->wheel || !version_matches(cuda, str_or(component->wheel_cuda, ">=11.7")))
		return NULL;
	if (component->later_wheel && is_in_shared_folder(component, cuda))
		return component->later_wheel;
	return str_replace(component->wheel, "-cuX",
	                   is_in_shared_folder(component, cuda) ? ""
	                                                        : str_fmt("-cu%d", cuda.part[0]));
}

const char *component_wheel_dir(const struct component *component, struct version cuda)
{
	return is_in_shared_folder(component, cuda) ? str_fmt("nvidia/cu%d/lib", cuda.part[0])
	                                            : component->wheel_dir;
}

const char *component_wheel_pattern(const struct component *component)
{
	if (!component->wheel)
		return "";

	const char *name = str_replace(component->wheel, "-", "_");

	return str_fmt("%s|%s", str_replace(name, "_cuX", "_cu[0-9][0-9]"),
	               component->later_wheel ? str_replace(component->later_wheel, "-", "_")
	                                      : str_replace(name, "_cuX", ""));
}

const char *library_stem(const char *name)
{
	const char *suffix = strstr(name, ".so");

	if (!suffix || strspn(suffix + 3, ".0123456789") != strlen(suffix + 3))
		return NULL;

	const char *hash = suffix - name > 9 ? suffix - 9 : NULL;

	if (hash && *hash == '-' && strspn(hash + 1, "0123456789abcdef") == 8)
		suffix = hash;
	return str_ndup(name, (size_t)(suffix - name));
}

struct version library_name_version(const char *path)
{
	return version_parse(str_after(path_name(path), ".so."));
}
