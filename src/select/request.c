#include "select/request.h"

#include "base/pool.h"
#include "base/text.h"
#include "remedy/step.h"

bool request_is_specific(const struct request *request)
{
	return request->cuda.spec || request->cudnn.spec || request->no_cudnn ||
	       request->with.count;
}

const char *request_command(const struct request *request, struct strlist words,
                            struct strlist options)
{
	struct strlist command = STRLIST("cudacfg");

	strlist_add_all(&command, words);
	strlist_add_all(&command, options);
	strlist_add_all(&command, request->shared_options);
	return shell_join(command);
}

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

bool means_no_cudnn(const char *text)
{
	return text && str_eq(str_lower(str_trim(text)), "none");
}

static bool fail_on_name(const char *name, struct error *error)
{
	struct strlist names = { 0 };

	for_each (const struct component, component, components())
		if (component->header && !str_eq(component->library, "libcudnn"))
			list_add(&names, str_lower(component->name));

	const char *suggestion = text_suggestion(str_lower(name), names);

	return fail(error, "there is no component '%s'%s", name,
	            *suggestion ? suggestion
	                        : str_fmt("; there are %s", strlist_join(names, ", ")));
}

static bool add_wanted(struct wanted_list *list, const char *text, struct error *error)
{
	size_t length = strcspn(text, SPEC_OPERATORS);
	struct wanted *added = NEW(struct wanted);
	struct wanted_list others = { 0 };

	added->component = component_named(str_ndup(text, length));
	if (!added->component || !added->component->header)
		return fail_on_name(str_ndup(text, length), error);
	if (str_eq(added->component->library, "libcudnn"))
		return fail(error, "cuDNN is asked for with --cudnn, or the setting of that name");
	if (text[length] && !version_spec_check(added->spec = text + length, error))
		return false;
	for_each (const struct wanted, other, *list)
		if (other->component != added->component)
			list_add(&others, other);
	list_add(&others, added);
	*list = others;
	return true;
}

/* A word that is not a name continues the range before it, as in "nccl >= 2.20, <3". */
bool wanted_parse(struct wanted_list *list, const char *text, struct error *error)
{
	struct strlist items = { 0 };

	for_each (const char, word, strlist_split(text, ", \t")) {
		const char *before = items.count ? items.items[items.count - 1] : NULL;

		if (!before || str_matches(word, "[A-Za-z]*")) {
			list_add(&items, word);
			continue;
		}

		bool has_range = strpbrk(before, SPEC_OPERATORS);
		const char *glue =
			has_range && !str_matches(before, "*[" SPEC_OPERATORS "]") ? "," : "";

		if (!has_range && !strchr(SPEC_OPERATORS, *word))
			glue = "==";
		items.items[items.count - 1] = str_fmt("%s%s%s", before, glue, word);
	}
	for_each (const char, item, items)
		if (!add_wanted(list, item, error))
			return false;
	return items.count || fail(error, "no component is named");
}

struct strlist wanted_texts(struct wanted_list list)
{
	struct strlist texts = { 0 };

	for_each (const struct wanted, wanted, list)
		list_add(&texts, str_fmt("%s%s", str_lower(wanted->component->name),
		                         str_or(wanted->spec, "")));
	return texts;
}
