#include "select/request.h"

#include "base/pool.h"

bool constraint_set(struct constraint *constraint, struct machine *machine, const char *text,
                    const char *origin, struct error *error)
{
	struct error cause;

	constraint->origin = origin;
	constraint->spec = str_trim(text);
	if (version_spec_check(constraint->spec, &cause))
		return true;
	constraint->spec = fs_absolute(machine, text);
	if (*text && fs_exists(machine, constraint->spec))
		return true;
	if (strchr(text, '/'))
		fail_errno(&cause, "find", text);
	return fail(error, "%s: %s", origin, cause.message);
}

bool constraint_is_path(const struct constraint *constraint)
{
	return str_starts(constraint->spec, "/");
}

bool force_inlines_parse(const char *text, enum force_inlines *choice, struct error *error)
{
	static const char *const names[] = { "auto", "always", "never" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		*choice = (enum force_inlines)i;
		if (str_eq(str_lower(text), names[i]))
			return true;
	}
	return fail(error, "'%s' is not one of auto, always and never", text);
}
