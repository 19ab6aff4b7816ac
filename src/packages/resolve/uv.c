#include "packages/resolve/uv.h"

#include "base/bounds.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "catalog/products.h"
#include "packages/spec.h"

/* uv expands ${NAME} in addresses, so it gets only the variables that it needs. */
#define PASSED_VARIABLES                                                                           \
	"HOME=*|PATH=*|TMPDIR=*|XDG_*|NETRC=*|SSL_*|*_PROXY=*|*_proxy=*|UV_CACHE_DIR=*|"           \
	"UV_NATIVE_TLS=*|UV_SYSTEM_CERTS=*|UV_HTTP_*|UV_INSECURE_HOST=*|UV_KEYRING_PROVIDER=*|"    \
	"UV_CONCURRENT_*|UV_OFFLINE=*|PYENV_ROOT=*"

/* An address with a variable in it would hand that to a host of the project's choosing. */
static bool check_addresses(const struct uv_run *run, struct error *error)
{
	const struct index_settings *indexes = &run->listing->indexes;
	struct strlist addresses = STRLIST(indexes->main);

	strlist_add_all(&addresses, indexes->extra);
	strlist_add_all(&addresses, indexes->later);
	strlist_add_all(&addresses, indexes->links);
	for_each (struct requirement, entry, run->entries)
		strlist_add_all(&addresses, STRLIST(entry->url, entry->origin.index));
	for_each (const char, address, addresses)
		if (str_has(address, "${"))
			return fail(error, "an address in the project has a variable, which "
			                   "cudacfg does not fill in");
	return true;
}

/* People give PyTorch's index on the command line, so a list with "+cu126" may name none. */
static const char *index_of(const struct uv_run *run, const struct requirement *entry)
{
	const struct index_settings *indexes = &run->listing->indexes;
	const struct product *product = entry->tag ? product_named(entry->name) : NULL;
	bool names_one = indexes->extra.count || indexes->later.count || indexes->has_none ||
	                 indexes->torch_backend || index_tag(indexes->main);

	for_each (const char, link, indexes->links)
		names_one |=
			str_has(link, "://") ||
			fs_glob(run->resolver->machine, link, str_fmt("%s-*", entry->name)).count;
	if (entry->origin.index || !product || !product->index || names_one)
		return entry->origin.index;
	return str_replace(product->index, "TAG", entry->tag);
}

static bool is_usable(const struct uv_run *run, const char *address)
{
	if (str_matches(address, "http://*|https://*"))
		return true;
	return address && !run->only_picks &&
	       fs_exists(run->resolver->machine, str_or(str_skip(address, "file://"), address));
}

/* As one file of an index, a wheel cannot bring dependencies on further addresses or folders. */
static const char *page_with(const struct uv_run *run, const char *wheel, size_t number)
{
	const char *page = str_fmt("%s/%zu.html", run->dir, number);
	const char *link = str_has(wheel, "://") ? wheel : str_fmt("file://%s", wheel);

	write_file(page,
	           str_fmt("<a href=\"%s\">wheel</a>\n",
	                   str_replace(str_replace(link, "&", "&amp;"), "\"", "%22")),
	           0600, NULL);
	return page;
}

static const char *text_of(const struct requirement *entry)
{
	const char *version = entry->tag ? entry_version(entry) : NULL;

	return str_fmt("%s[%s]%s%s", entry->name, strlist_join(entry->extras, ","),
	               version ? "==" : "", str_or(version, entry->spec));
}

static const char *project_text(const struct uv_run *run)
{
	struct strbuf sources = { 0 };
	struct strbuf indexes = { 0 };
	struct strlist wanted = { 0 };
	struct map placed = { 0 };

	for_each (struct requirement, entry, run->entries) {
		const char *address = entry->url ? page_with(run, entry->url, placed.count)
		                                 : index_of(run, entry);

		if (entry->is_optional)
			continue;
		list_add(&wanted, text_of(entry));
		if (!address || (run->only_picks && !is_usable(run, address)) ||
		    !map_first_visit(&placed, entry->name))
			continue;
		strbuf_addf(&sources, "%s = { index = \"i%zu\" }\n", entry->name, placed.count);
		strbuf_addf(&indexes,
		            "[[tool.uv.index]]\nname = \"i%zu\"\nurl = %s\nexplicit = true\nformat "
		            "= \"%s\"\n",
		            placed.count, toml_quote(address), entry->url ? "flat" : "simple");
	}
	return str_fmt("[project]\nname = \"your-project\"\nversion = \"0\"\ndependencies = "
	               "%s\n[tool.uv.sources]\n%s%s",
	               toml_array(wanted), strbuf_text(&sources), strbuf_text(&indexes));
}

static void add_indexes(struct strbuf *text, const struct uv_run *run)
{
	const struct index_settings *settings = &run->listing->indexes;
	struct strlist in_order = { 0 };

	strlist_add_all(&in_order, settings->extra);
	strlist_add_new(&in_order, str_or(settings->main, "https://pypi.org/simple"));
	strlist_add_all_new(&in_order, settings->later);
	for (size_t i = 0; i < in_order.count && !settings->has_none; i++)
		if (!run->only_picks || is_usable(run, in_order.items[i]))
			strbuf_addf(text, "[[index]]\nurl = %s\ndefault = %s\n",
			            toml_quote(in_order.items[i]),
			            i + 1 == in_order.count ? "true" : "false");
}

static const char *settings_text(const struct uv_run *run)
{
	const struct index_settings *settings = &run->listing->indexes;
	bool takes_newest = settings->rules == RULES_OF_PIP || settings->takes_newest ||
	                    (settings->rules == RULES_OF_OTHER && !settings->later.count);
	struct strlist links = { 0 };
	struct strbuf text = { 0 };

	for_each (const char, link, settings->links)
		strlist_add(&links, is_usable(run, link) ? link : NULL);
	strbuf_addf(&text, "index-strategy = \"%s\"\nfind-links = %s\nno-index = %s\n",
	            takes_newest ? "unsafe-best-match" : "first-index", toml_array(links),
	            settings->has_none ? "true" : "false");
	if (settings->allows_prereleases)
		strbuf_add(&text, "prerelease = \"allow\"\n");
	if (settings->resolution)
		strbuf_addf(&text, "resolution = %s\n", toml_quote(settings->resolution));
	if (settings->exclude_newer)
		strbuf_addf(&text, "exclude-newer = %s\n", toml_quote(settings->exclude_newer));
	if (settings->torch_backend)
		strbuf_addf(&text, "[pip]\ntorch-backend = %s\n",
		            toml_quote(settings->torch_backend));
	add_indexes(&text, run);
	return strbuf_text(&text);
}

static const char *constraints_text(const struct uv_run *run)
{
	struct strbuf text = { 0 };

	for_each (struct requirement, entry, run->entries)
		if (entry->is_optional)
			strbuf_addf(&text, "%s\n", requirement_text(entry));
	return strbuf_text(&text);
}

static const char *overrides_text(const struct uv_run *run)
{
	struct strbuf text = { 0 };

	for_each (const char, name, run->left_out)
		if (name[strspn(name, PACKAGE_NAME_CHARACTERS)] == '\0' && requirement_parse(name))
			strbuf_addf(&text, "%s; sys_platform == \"none\"\n", name);
	for_each (struct requirement, entry, run->listing->overrides)
		if (!strlist_has(run->left_out, entry->name) && !run->only_picks)
			strbuf_addf(&text, "%s\n", text_of(entry));
	return strbuf_text(&text);
}

/* The login under `default` in a .netrc would go to every host, so uv gets a copy without it. */
static const char *netrc_setting(const struct uv_run *run)
{
	struct machine *machine = run->resolver->machine;
	const char *text = fs_read_text(
		machine, str_or(env_get(machine, "NETRC"), env_home_path(machine, ".netrc")),
		MAX_TEXT_FILE);
	struct strlist words = strlist_split(text, " \t\r\n");
	struct strlist kept = { 0 };
	bool is_default = false;

	for (size_t i = 0; i < words.count; i++) {
		bool is_key =
			!i || !str_matches(words.items[i - 1], "machine|login|password|account");

		if (is_key && str_matches(words.items[i], "default|machine"))
			is_default = *words.items[i] == 'd';
		strlist_add(&kept, is_default ? NULL : words.items[i]);
	}
	if (kept.count == words.count)
		return NULL;
	write_file(path_join(run->dir, "netrc"), strlist_join(kept, " "), 0600, NULL);
	return str_fmt("NETRC=%s/netrc", run->dir);
}

static struct strlist variables_for(const struct uv_run *run)
{
	const struct resolver *resolver = run->resolver;
	struct strlist variables =
		STRLIST("RUST_LOG=uv_resolver::resolver=debug", "UV_HTTP_RETRIES=1", "NO_COLOR=1");
	struct strlist of_user = run->listing->indexes.variables;

	/* A later one wins. */
	for (size_t i = of_user.count; i-- > 0;)
		list_add(&variables, of_user.items[i]);
	for_each (const char, variable, resolver->machine->environment)
		strlist_add(&variables, str_matches(variable, PASSED_VARIABLES) ? variable : NULL);
	if (resolver->keeps_nothing || env_get(resolver->machine, "UV_NO_CACHE"))
		list_add(&variables, str_fmt("UV_CACHE_DIR=%s/cache", resolver->scratch));
	if (resolver->driver)
		list_add(&variables, str_fmt("UV_CUDA_DRIVER_VERSION=%s%s", resolver->driver,
		                             strchr(resolver->driver, '.') ? "" : ".999"));
	strlist_add(&variables, netrc_setting(run));
	return variables;
}

/* uv knows glibc 2.17, 2.28, and 2.31 to 2.40. */
static const char *platform_of(const struct package_listing *listing)
{
	int minor = listing->glibc.count ? listing->glibc.part[1] : 40;

	return str_fmt("%s-manylinux_2_%d", listing->markers.processor,
	               minor > 40    ? 40
	               : minor > 30  ? minor
	               : minor >= 28 ? 28
	                             : 17);
}

static bool write_files(const struct uv_run *run, struct error *error)
{
	return write_file(path_join(run->dir, "pyproject.toml"), project_text(run), 0600, error) &&
	       write_file(path_join(run->dir, "uv.toml"), settings_text(run), 0600, error) &&
	       write_file(path_join(run->dir, "constraints.txt"), constraints_text(run), 0600,
	                  error) &&
	       write_file(path_join(run->dir, "overrides.txt"), overrides_text(run), 0600, error);
}

bool uv_prepare(struct uv_run *run, const char *command, struct error *error)
{
	const char *uv = resolver_program(run->resolver, STRLIST("uv"));
	const char *python = resolver_python(run->resolver);
	const char *version = version_text(run->listing->markers.python);

	if (run->resolver->forbidden)
		return fail(error, "%s", run->resolver->forbidden);
	if (!uv)
		return fail(error, "uv is not installed%s",
		            fs_which(run->resolver->machine, "uv") ? " outside the project" : "");
	if (!python)
		return fail(error, "uv needs a Python, and there is none on PATH");
	if (!check_addresses(run, error) || !(run->dir = resolver_folder(run->resolver, error)) ||
	    !write_files(run, error))
		return false;
	run->child = (struct child){ .settings = variables_for(run),
		                     .has_only_settings = true,
		                     .dir = run->dir,
		                     .seconds = RESOLVE_SECONDS,
		                     .silent_seconds = SILENT_SECONDS };
	run->child.argv = STRLIST(
		uv, "pip", command, str_eq(command, "install") ? "-r" : NULL, "pyproject.toml",
		"--config-file=uv.toml", "--constraint=constraints.txt", "--override=overrides.txt",
		"--no-python-downloads", "--python", python, "--python-platform",
		platform_of(run->listing), version ? "--python-version" : NULL, version);
	strlist_add_all(&run->child.argv, run->only_picks ? STRLIST("--no-deps", "--offline")
	                                                  : STRLIST("--no-build"));
	return true;
}

static void take_line(const char *line, void *context)
{
	struct uv_run *run = context;

	if (run->complaint.length || str_matches(line, "error:*|  \xc3\x97*")) {
		if (run->complaint.length < MAX_TEXT_FILE && !str_starts(line, "DEBUG "))
			strbuf_addf(&run->complaint, "%s\n", line);
	} else if (run->on_line) {
		run->on_line(line, run->context);
	}
}

const char *uv_failure(const struct uv_run *run)
{
	const char *words =
		str_replace(strbuf_text(&run->complaint), "your-project", "the project");

	words = str_or(strstr(words, "Because"), str_or(str_skip(words, "error: "), words));
	/* Its hints are about options that the user has not given. */
	words = str_replace(
		str_until(str_replace(words, "\nhint: Wheels are required", "\1"), "\1"),
		"\n  cause:", ":");
	return resolver_failure(run->resolver, "uv", &run->result, *words ? words : NULL);
}

bool uv_start(struct uv_run *run, struct error *error)
{
	run->child.on_line = take_line;
	run->child.context = run;
	run->child.forgets_lines = true;
	run->child.should_stop = &run->should_stop;
	run->result = child_run(&run->child);
	return child_succeeded(&run->result) || run->should_stop ||
	       fail(error, "%s", uv_failure(run));
}

bool uv_pick(struct uv_run *run, struct requirement *wanted, const char *arguments)
{
	run->only_picks = true;
	list_add(&run->entries, wanted);
	if (!uv_prepare(run, "compile", NULL))
		return false;
	strlist_add_all(&run->child.argv, strlist_split(arguments, " "));
	uv_start(run, NULL);
	return true;
}

const char *uv_output(const struct uv_run *run, const char *name)
{
	return str_or(fs_read_text(run->resolver->machine, path_join(run->dir, name), MAX_LIST),
	              "");
}
