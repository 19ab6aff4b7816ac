#include "packages/wheel.h"

#include "base/path.h"
#include "base/pool.h"

const char *file_name_in(const char *address)
{
	return str_replace(str_replace(path_name(str_until(address, "#?")), "%2B", "+"), "%2b",
	                   "+");
}

const struct wheel *wheel_at(const char *address)
{
	const char *file = str_lower(file_name_in(str_or(address, "")));
	struct strlist parts = strlist_split(
		str_ends(file, ".whl") ? str_ndup(file, strlen(file) - strlen(".whl")) : NULL, "-");

	if (parts.count != 5 && parts.count != 6)
		return NULL;

	const char **tags = parts.items + parts.count - 3;

	return MAKE(struct wheel, parts.items[0], parts.items[1], tags[0], tags[1], tags[2]);
}

static bool tag_suits_python(const char *tag, const char *abi, int minor)
{
	int own = str_to_int(str_or(str_skip(tag, "cp3"), str_skip(tag, "py3")));

	if (str_starts(tag, "py"))
		return str_eq(abi, "none") && (str_eq(tag, "py3") || (own >= 0 && own <= minor));
	if (str_eq(abi, "abi3"))
		return own >= 0 && own <= minor;
	return own == minor && (str_eq(abi, "none") || str_starts(abi, tag));
}

bool wheel_suits_python(const struct wheel *wheel, struct version python)
{
	for_each (const char, tag, strlist_split(wheel->pythons, "."))
		for_each (const char, abi, strlist_split(wheel->abis, "."))
			if (tag_suits_python(tag, abi, python.part[1]))
				return true;
	return python.count < 2;
}

/* The minor of the oldest glibc 2.x that the tag allows; -1 for a tag of another system. */
static int glibc_minor_of(const char *system)
{
	static const struct {
		const char *tag;
		int minor;
	} named[] = { { "linux", 0 },
		      { "manylinux1", 5 },
		      { "manylinux2010", 12 },
		      { "manylinux2014", 17 } };

	for (size_t i = 0; i < ARRAY_SIZE(named); i++)
		if (str_eq(system, named[i].tag))
			return named[i].minor;
	return str_to_int(str_skip(system, "manylinux_2_"));
}

bool wheel_suits_system(const struct wheel *wheel, const char *processor, struct version glibc)
{
	const char *ending = str_fmt("_%s", processor);

	for_each (const char, tag, strlist_split(wheel->platforms, ".")) {
		int minor = str_ends(tag, ending)
		                    ? glibc_minor_of(str_ndup(tag, strlen(tag) - strlen(ending)))
		                    : -1;

		if (str_eq(tag, "any") || (minor >= 0 && (!glibc.count || minor <= glibc.part[1])))
			return true;
	}
	return false;
}
