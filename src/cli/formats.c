#include "cli/formats.h"

#include "base/path.h"
#include "base/text.h"
#include "theano/merge.h"

static struct format_list all_formats(void)
{
	struct format_list formats = { 0 };

	list_add(&formats, &theanorc_format);
	list_add(&formats, &aesararc_format);
	for_each (const struct format, format, template_formats())
		list_add(&formats, format);
	return formats;
}

struct strlist format_names(void)
{
	struct strlist names = { 0 };

	for_each (const struct format, format, all_formats())
		list_add(&names, format->name);
	return names;
}

const struct format *format_named(const char *name, struct error *error)
{
	const char *plain = str_lower(name);

	for_each (const struct format, format, all_formats())
		if (str_eq(plain, format->name) ||
		    (format->aliases && str_matches(plain, format->aliases)))
			return format;

	const char *suggestion = text_suggestion(name, format_names());

	fail(error, "there is no format '%s'%s", name,
	     *suggestion ? suggestion
	                 : str_fmt("; there are %s", strlist_join(format_names(), ", ")));
	return NULL;
}

const struct format *format_of_path(const char *path, struct error *error)
{
	for_each (const struct format, format, all_formats())
		if (str_matches(path, format->paths))
			return format;
	fail(error, "the name %s does not show a format; give --format with one of %s",
	     path_name(path), strlist_join(format_names(), ", "));
	return NULL;
}
