#include "packages/indexes.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/tree.h"

#define BLANKS " \t\r\n"

const char *index_address(const char *dir, const char *address)
{
	return !address || str_has(address, "://") ? address : path_tidy(path_join(dir, address));
}

bool index_is_pypi(const char *address)
{
	return str_matches(address, "http*://pypi.org/*|http*://pypi.python.org/*");
}

const char *index_tag(const char *address)
{
	struct strlist parts = strlist_split(str_after(address, "://"), "/");

	for (size_t i = 1; i < parts.count; i++)
		if (str_matches(parts.items[i - 1], "whl|nightly|test|*torch*") &&
		    str_matches(parts.items[i], "cpu|cpu-*|xpu|cu[0-9]*|rocm[0-9]*"))
			return parts.items[i];
	return NULL;
}

static void add_addresses(struct strlist *list, const char *dir, struct strlist addresses)
{
	for_each (const char, address, addresses)
		strlist_add_new(list, index_address(dir, address));
}

/* What is set already comes from a place that ranks higher. */
void indexes_add_uv_table(struct index_settings *settings, const json_t *table, const char *dir)
{
	for_each (json_t, index, tree_items(table, "index")) {
		const char *address = index_address(dir, tree_text(index, "url"));

		if (json_is_true(tree_at(index, "explicit")))
			continue;
		if (str_eq(tree_text(index, "format"), "flat"))
			strlist_add_new(&settings->links, address);
		else if (json_is_true(tree_at(index, "default")))
			settings->main = str_or(settings->main, address);
		else
			strlist_add_new(&settings->extra, address);
	}
	settings->main = str_or(settings->main, index_address(dir, tree_text(table, "index-url")));
	add_addresses(&settings->extra, dir, tree_texts(table, "extra-index-url"));
	add_addresses(&settings->links, dir, tree_texts(table, "find-links"));
	settings->has_none |= json_is_true(tree_at(table, "no-index"));
	settings->takes_newest |= str_eq(tree_text(table, "index-strategy"), "unsafe-best-match");
	settings->allows_prereleases |= str_eq(tree_text(table, "prerelease"), "allow");
	settings->resolution = str_or(settings->resolution, tree_text(table, "resolution"));
	settings->exclude_newer =
		str_or(settings->exclude_newer, tree_text(table, "exclude-newer"));
}

static const char *config_home(struct machine *machine, const char *name)
{
	return env_path_below(machine, "XDG_CONFIG_HOME", ".config", name);
}

static const char *variable_for(const char *prefix, const char *key)
{
	char *name = str_fmt("%s%s", prefix, key);

	for (char *at = name; *at; at++)
		*at = *at >= 'a' && *at <= 'z' ? (char)(*at - 'a' + 'A')
		      : strchr("-.", *at)      ? '_'
		                               : *at;
	return name;
}

static const char *percent_encoded(const char *text)
{
	struct strbuf encoded = { 0 };

	for (; *text; text++)
		strbuf_addf(&encoded, strchr(ALPHANUMERICS, *text) ? "%c" : "%%%02X",
		            (unsigned char)*text);
	return strbuf_text(&encoded);
}

/* uv takes the login for an index from variables, by the name that the user gave the index. */
static json_t *with_login(struct machine *machine, const char *name, const char *address)
{
	const char *prefix = variable_for("UV_INDEX_", str_or(name, ""));
	const char *user = env_get(machine, str_fmt("%s_USERNAME", prefix));
	const char *password = env_get(machine, str_fmt("%s_PASSWORD", prefix));
	const char *rest = str_after(address, "://");

	if (name && rest && (user || password))
		address = str_fmt("%.*s%s:%s@%s", (int)(rest - address), address,
		                  percent_encoded(str_or(user, "")),
		                  percent_encoded(str_or(password, "")), rest);
	return json_string(address);
}

/* A word of UV_INDEX or UV_DEFAULT_INDEX reads [NAME=]ADDRESS. */
static void add_named(json_t *array, struct machine *machine, const char *variable)
{
	for_each (const char, word, strlist_split(env_get(machine, variable), BLANKS)) {
		bool is_named = word[strcspn(word, "=:/")] == '=';

		json_array_append_new(array,
		                      with_login(machine, is_named ? str_until(word, "=") : NULL,
		                                 is_named ? str_after(word, "=") : word));
	}
}

static json_t *uv_table_from_variables(struct machine *machine)
{
	json_t *table =
		tree_keep(json_pack("{s[] s[] s[]}", "extra-index-url", "default", "find-links"));

	add_named(tree_at(table, "extra-index-url"), machine, "UV_INDEX");
	add_named(tree_at(table, "extra-index-url"), machine, "UV_EXTRA_INDEX_URL");
	add_named(tree_at(table, "default"), machine, "UV_DEFAULT_INDEX");
	add_named(tree_at(table, "default"), machine, "UV_INDEX_URL");
	json_object_set(table, "index-url", json_array_get(tree_at(table, "default"), 0));
	for_each (const char, link, strlist_split(env_get(machine, "UV_FIND_LINKS"), ","))
		json_array_append_new(tree_at(table, "find-links"), json_string(link));
	for_each (const char, key,
	          STRLIST("index-strategy", "prerelease", "resolution", "exclude-newer",
	                  "torch-backend"))
		json_object_set_new(table, key,
		                    json_string(env_get(machine, variable_for("UV_", key))));
	return table;
}

static void add_uv_settings(struct index_settings *settings, struct machine *machine, json_t *table,
                            const char *dir)
{
	for_each (json_t, index, tree_items(table, "index"))
		json_object_set_new(
			index, "url",
			with_login(machine, tree_text(index, "name"), tree_text(index, "url")));
	indexes_add_uv_table(settings, table, dir);
	if (settings->rules == RULES_OF_PIP)
		settings->torch_backend =
			str_or(settings->torch_backend, tree_text(table, "torch-backend"));
	if (tree_text(table, "cache-dir"))
		list_add(&settings->variables,
		         str_fmt("UV_CACHE_DIR=%s",
		                 index_address(dir, tree_text(table, "cache-dir"))));
	if (json_is_true(tree_at(table, "native-tls")) ||
	    json_is_true(tree_at(table, "system-certs")))
		list_add(&settings->variables, "UV_NATIVE_TLS=1");
}

static void add_uv(struct index_settings *settings, struct machine *machine)
{
	const char *named = env_get(machine, "UV_CONFIG_FILE");
	struct strlist files =
		named ? STRLIST(fs_absolute(machine, named))
		      : STRLIST(config_home(machine, "uv/uv.toml"), "/etc/uv/uv.toml");

	add_uv_settings(settings, machine, uv_table_from_variables(machine), machine->cwd);
	for_each (const char, file,
	          env_get(machine, "UV_NO_CONFIG") ? (struct strlist){ 0 } : files) {
		const char *text = fs_read_user_text(machine, file, MAX_TEXT_FILE, NULL);
		json_t *table = text ? tree_from_toml(text, file, NULL) : NULL;

		if (settings->rules == RULES_OF_PIP)
			add_uv_settings(settings, machine, tree_at(table, "pip"), path_dir(file));
		add_uv_settings(settings, machine, table, path_dir(file));
	}
}

/* pip's files, of which a later one wins. */
static struct tree_list pip_files(struct machine *machine)
{
	const char *named = env_get(machine, "PIP_CONFIG_FILE");
	const char *venv = env_get(machine, "VIRTUAL_ENV");
	struct tree_list files = { 0 };

	for_each (const char, file,
	          STRLIST("/etc/xdg/pip/pip.conf", "/etc/pip.conf",
	                  env_home_path(machine, ".pip/pip.conf"),
	                  config_home(machine, "pip/pip.conf"),
	                  venv ? path_join(venv, "pip.conf") : NULL,
	                  named ? fs_absolute(machine, named) : NULL)) {
		const char *text = fs_read_user_text(machine, file, MAX_TEXT_FILE, NULL);

		if (text && !str_eq(named, "/dev/null"))
			list_add(&files, tree_from_ini(text));
	}
	return files;
}

static struct strlist pip_setting(struct machine *machine, struct tree_list files, const char *key)
{
	const char *value = NULL;

	for_each (const char, section, STRLIST("global", "install"))
		for_each (json_t, file, files)
			value = str_or(tree_text(tree_at(file, section), key), value);
	return strlist_split(str_or(env_get(machine, variable_for("PIP_", key)), value), BLANKS);
}

static bool is_on(struct strlist words)
{
	return words.count && str_matches(str_lower(words.items[0]), "1|true|yes|on");
}

static void add_pip(struct index_settings *settings, struct machine *machine)
{
	struct tree_list files = pip_files(machine);
	const char *dir = machine->cwd;

	settings->main =
		str_or(settings->main,
	               index_address(dir, strlist_first(pip_setting(machine, files, "index-url"))));
	add_addresses(&settings->extra, dir, pip_setting(machine, files, "extra-index-url"));
	add_addresses(&settings->links, dir, pip_setting(machine, files, "find-links"));
	add_addresses(&settings->constraint_files, dir, pip_setting(machine, files, "constraint"));
	add_addresses(&settings->constraint_files, dir,
	              strlist_split(env_get(machine, "UV_CONSTRAINT"), BLANKS));
	settings->has_none |= is_on(pip_setting(machine, files, "no-index"));
	settings->allows_prereleases |= is_on(pip_setting(machine, files, "pre"));
	for_each (const char, row,
	          STRLIST("cert SSL_CERT_FILE", "client-cert SSL_CLIENT_CERT", "proxy ALL_PROXY",
	                  "trusted-host UV_INSECURE_HOST")) {
		struct strlist words = pip_setting(machine, files, str_until(row, " "));

		if (words.count)
			list_add(&settings->variables,
			         str_fmt("%s=%s", str_after(row, " "), strlist_join(words, " ")));
	}
}

static size_t count_tags(const struct index_settings *settings)
{
	struct strlist addresses = STRLIST(settings->main);
	size_t count = settings->torch_backend != NULL;

	strlist_add_all(&addresses, settings->extra);
	strlist_add_all(&addresses, settings->links);
	for_each (const char, address, addresses)
		count += index_tag(address) != NULL;
	return count;
}

void indexes_add_users(struct index_settings *settings, struct machine *machine)
{
	size_t of_project = count_tags(settings);

	if (settings->rules == RULES_OF_PIP)
		add_pip(settings, machine);
	if (settings->rules != RULES_OF_OTHER)
		add_uv(settings, machine);
	settings->users_have_tag = count_tags(settings) > of_project;
}
