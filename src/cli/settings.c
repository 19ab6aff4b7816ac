#include "cli/settings.h"

#include <libconfig.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "catalog/findings.h"

struct entry {
	struct settings *settings;
	struct machine *machine;
	const char *file;
	const char *origin; /* FILE:LINE */
	bool trusted;
};

static bool refuse_untrusted(struct error *error)
{
	return fail(error, "a cudacfg.conf in the working folder may come from anyone, so it "
	                   "cannot name paths or programs; move this to "
	                   "~/.config/cudacfg/cudacfg.conf, or pass the file with --config");
}

/* A relative path counts from the file that holds it. */
static const char *path_in(const struct entry *entry, const char *value)
{
	return fs_absolute(entry->machine, str_starts(value, "~/")
	                                           ? value
	                                           : path_join(path_dir(entry->file), value));
}

static bool set_constraint(const struct entry *entry, struct constraint *constraint,
                           const char *value, struct error *error)
{
	constraint->origin = entry->origin;
	constraint->spec = str_trim(value);
	if (!strchr(value, '/'))
		return version_spec_check(constraint->spec, error);
	if (!entry->trusted)
		return refuse_untrusted(error);
	constraint->spec = path_in(entry, value);
	return fs_exists(entry->machine, constraint->spec) || fail_errno(error, "find", value);
}

static bool set_cuda(const struct entry *entry, const char *value, struct error *error)
{
	return set_constraint(entry, &entry->settings->request.cuda, value, error);
}

static bool set_cudnn(const struct entry *entry, const char *value, struct error *error)
{
	struct request *request = &entry->settings->request;

	request->no_cudnn = means_no_cudnn(value);
	request->cudnn.spec = NULL;
	return request->no_cudnn || set_constraint(entry, &request->cudnn, value, error);
}

static bool add_with(const struct entry *entry, const char *value, struct error *error)
{
	return wanted_parse(&entry->settings->request.with, value, error);
}

static bool prefer_cuda(const struct entry *entry, const char *value, struct error *error)
{
	entry->settings->request.cuda.preferred = value;
	return version_spec_check(value, error);
}

static bool prefer_cudnn(const struct entry *entry, const char *value, struct error *error)
{
	entry->settings->request.cudnn.preferred = value;
	return version_spec_check(value, error);
}

static bool add_arch(const struct entry *entry, const char *value, struct error *error)
{
	return arch_parse(&entry->settings->request.arches, value, error);
}

static bool set_force_inlines(const struct entry *entry, const char *value, struct error *error)
{
	return force_inlines_parse(value, &entry->settings->request.force_inlines, error);
}

static bool set_ccbin(const struct entry *entry, const char *value, struct error *error)
{
	entry->settings->request.ccbin = strchr(value, '/') ? path_in(entry, value) : value;
	return entry->trusted || refuse_untrusted(error);
}

static bool add_root(const struct entry *entry, const char *value, struct error *error)
{
	list_add(&entry->settings->roots, path_in(entry, value));
	return entry->trusted || refuse_untrusted(error);
}

static bool add_excluded(const struct entry *entry, const char *value, struct error *error)
{
	list_add(&entry->settings->excluded, path_in(entry, value));
	return entry->trusted || refuse_untrusted(error);
}

static bool add_silenced(const struct entry *entry, const char *value, struct error *error)
{
	const char *id = str_lower(str_trim(value));

	list_add(&entry->settings->silenced, id);
	return finding_kind_of(id) || fail(error, "there is no finding '%s'%s", value,
	                                   text_suggestion(value, finding_ids()));
}

static const struct key {
	const char *name;
	bool (*apply)(const struct entry *entry, const char *value, struct error *error);
	bool takes_list;
} keys[] = {
	{ "cuda", set_cuda, false },
	{ "cudnn", set_cudnn, false },
	{ "with", add_with, true },
	{ "prefer_cuda", prefer_cuda, false },
	{ "prefer_cudnn", prefer_cudnn, false },
	{ "arch", add_arch, true },
	{ "force_inlines", set_force_inlines, false },
	{ "ccbin", set_ccbin, false },
	{ "search", add_root, true },
	{ "exclude", add_excluded, true },
	{ "silence", add_silenced, true },
};

static const struct key *key_named(const char *name, struct error *error)
{
	const char *plain = str_replace(str_lower(name), "-", "_");
	struct strlist names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (str_eq(keys[i].name, plain))
			return &keys[i];
		list_add(&names, keys[i].name);
	}

	const char *suggestion = text_suggestion(name, names);

	fail(error, "unknown key '%s'%s", name,
	     *suggestion ? suggestion : str_fmt("; the keys are %s", strlist_join(names, ", ")));
	return NULL;
}

static bool apply_value(const struct entry *entry, const struct key *key,
                        const config_setting_t *value, struct error *error)
{
	if (config_setting_type(value) == CONFIG_TYPE_STRING)
		return key->apply(entry, str_dup(config_setting_get_string(value)), error);
	if (config_setting_type(value) == CONFIG_TYPE_INT)
		return key->apply(entry, str_fmt("%d", config_setting_get_int(value)), error);
	if (config_setting_type(value) == CONFIG_TYPE_FLOAT)
		return fail(error,
		            "put the value of '%s' in double quotes: as a number, 9.10 is 9.1",
		            key->name);
	return fail(error, "'%s' takes %s in double quotes", key->name,
	            key->takes_list ? "text, or a list of texts," : "one text");
}

static bool apply_setting(const struct entry *entry, const config_setting_t *setting,
                          struct error *error)
{
	const struct key *key = key_named(config_setting_name(setting), error);

	if (!key)
		return false;
	if (key->apply == add_arch)
		entry->settings->request.arches = (struct arch_list){ 0 };
	if (!key->takes_list ||
	    !(config_setting_is_array(setting) || config_setting_is_list(setting)))
		return apply_value(entry, key, setting, error);
	for (int i = 0; i < config_setting_length(setting); i++)
		if (!apply_value(entry, key, config_setting_get_elem(setting, (unsigned)i), error))
			return false;
	return true;
}

static const char *syntax_hint(const char *line)
{
	if (str_matches(line, "*'*|*\xe2\x80[\x98-\x9d]*"))
		return "; text goes between plain double quotes";
	if (str_matches(line, "*,]*|*, ]*") || str_starts(str_trim(line), "]"))
		return "; a list takes no comma after its last item";
	return "; a setting reads: key = \"value\";";
}

static bool apply_config(struct entry *entry, config_t *config, const char *text,
                         struct error *error)
{
	struct strlist lines = strlist_fields(text, "\n");
	struct error cause;

	/* libconfig would open the named file, whatever it is. */
	for (size_t i = 0; i < lines.count; i++)
		if (str_starts(str_trim(lines.items[i]), "@include"))
			return fail(error, "%s:%zu: @include is not supported", entry->file, i + 1);
	if (!config_read_string(config, text)) {
		size_t number = (size_t)config_error_line(config);

		return fail(error, "%s:%zu: %s%s", entry->file, number, config_error_text(config),
		            number - 1 < lines.count && str_has(config_error_text(config), "syntax")
		                    ? syntax_hint(lines.items[number - 1])
		                    : "");
	}

	const config_setting_t *root = config_root_setting(config);

	for (int i = 0; i < config_setting_length(root); i++) {
		const config_setting_t *setting = config_setting_get_elem(root, (unsigned)i);

		entry->origin = str_fmt("%s:%u", entry->file, config_setting_source_line(setting));
		if (!apply_setting(entry, setting, &cause))
			return fail(error, "%s: %s", entry->origin, cause.message);
	}
	return true;
}

/* `holder` is the machine that has the file. An untrusted file may name no path or program. */
static bool load_file(struct settings *settings, struct machine *machine, struct machine *holder,
                      const char *path, bool trusted, struct error *error)
{
	const char *text = fs_read_user_text(holder, path, MAX_SETTINGS_FILE, error);
	struct entry entry = { settings, machine, path, NULL, trusted };
	config_t config;

	if (!text)
		return false;
	/* To libconfig, a lone CR ends no comment, and a comment needs a newline after it. */
	text = str_fmt("%s\n", text_with_unix_lines(text));
	config_init(&config);

	bool applied = apply_config(&entry, &config, str_replace(text, "\xc2\xa0", " "), error);

	config_destroy(&config);
	return applied;
}

bool settings_load(struct settings *settings, struct machine *machine, const char *path,
                   struct error *error)
{
	const char *local = path_join(machine->cwd, "cudacfg.conf");

	if (path) {
		struct machine *host = machine->root ? machine_open(NULL, error) : machine;

		return load_file(settings, machine, host, fs_absolute(host, path), true, error);
	}
	for_each (const char, file,
	          STRLIST("/etc/cudacfg.conf", env_config_path(machine, "cudacfg.conf"))) {
		if (fs_same(machine, file, local))
			local = NULL;
		if (fs_exists(machine, file) &&
		    !load_file(settings, machine, machine, file, true, error))
			return false;
	}
	return !fs_exists(machine, local) ||
	       load_file(settings, machine, machine, local, false, error);
}
