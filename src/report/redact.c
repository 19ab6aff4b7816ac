#include "report/redact.h"

#include <ctype.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/path.h"
#include "base/secrets.h"
#include "scan/gpu/target.h"

#define NO_USER "USER"
#define NO_HOST "HOST"

static struct {
	bool is_on;
	struct strlist homes, users, hosts, serials;
} names;

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || (c & 0x80);
}

/* A name that is also an ordinary word, such as root, is replaced only where it is a name. */
static bool is_ordinary_word(const char *name)
{
	return str_matches(name,
	                   "root|user|host|home|cuda|cudnn|nvidia|gpu|conda|python|torch|build|"
	                   "local|lib|bin|usr|opt|env|run|pip|default");
}

static bool is_in_path(const char *text, const char *at)
{
	while (at > text && !strchr(" /", at[-1]))
		at--;
	return (at > text && at[-1] == '/') || at[strcspn(at, " /")] == '/';
}

/* In a path, a name may be part of a word (/scratch/jdoe2024). Longer names match more freely. */
static bool is_name_at(const char *text, const char *at, const char *name)
{
	size_t length = strlen(name);
	bool starts_word = at == text || !is_word_character(at[-1]);

	if (*name == '/')
		return !is_word_character(at[length]);
	if (length < 3)
		return at > text && at[-1] == '/' && !isalpha((unsigned char)at[length]);
	if (is_in_path(text, at))
		return starts_word || length > 3;
	return starts_word && !is_word_character(at[length]);
}

static const char *replace_name(const char *text, const char *name, const char *by)
{
	struct strbuf result = { 0 };
	size_t length = strlen(name);
	const char *rest = text;

	for (const char *at = text; length && (at = strcasestr(at, name)); at += length) {
		if (!is_name_at(text, at, name))
			continue;
		strbuf_add_bytes(&result, rest, (size_t)(at - rest));
		strbuf_add(&result, by);
		rest = at + length;
	}
	if (rest == text)
		return text;
	strbuf_add(&result, rest);
	return strbuf_text(&result);
}

/* The name of any other folder below /home is a user's name too. */
static const char *without_homes(const char *text)
{
	struct strbuf result = { 0 };

	for (const char *name; (name = str_after(text, "/home/"));) {
		size_t length = strcspn(name, "/:;,)'\" \n");

		strbuf_add_bytes(&result, text, (size_t)(name - text));
		strbuf_add(&result, length ? NO_USER : "");
		text = name + length;
	}
	strbuf_add(&result, text);
	return strbuf_text(&result);
}

const char *redacted(const char *text)
{
	text = secrets_masked(text);
	if (!names.is_on)
		return text;
	if (strlist_has(names.hosts, text))
		return NO_HOST;
	for_each (const char, home, names.homes)
		text = replace_name(text, home, "/home/" NO_USER);
	text = without_homes(text);
	for_each (const char, host, names.hosts)
		if (!is_ordinary_word(host))
			text = replace_name(text, host, NO_HOST);
	for_each (const char, user, names.users)
		if (!is_ordinary_word(user))
			text = replace_name(text, user, NO_USER);
	for_each (const char, serial, names.serials)
		text = str_replace(text, serial, "GPU-UUID");
	return text;
}

static void add_home(const char *home)
{
	if (!str_starts(home, "/") || str_eq(home, "/"))
		return;
	strlist_add_new(&names.homes, path_tidy(home));
	strlist_add_new(&names.users, path_name(path_tidy(home)));
}

static void add_account(const struct passwd *account)
{
	if (!account)
		return;
	strlist_add_new(&names.users, str_dup(account->pw_name));
	add_home(str_dup(account->pw_dir));
}

static void add_host(const char *host)
{
	strlist_add_new(&names.hosts, host);
	if (str_has(host, "."))
		strlist_add_new(&names.hosts, str_until(host, "."));
}

void redact_begin(void)
{
	struct machine *machine = machine_open(NULL, NULL);
	const char *behind_sudo = env_get(machine, "SUDO_USER");
	struct utsname host = { 0 };

	uname(&host);
	add_host(str_dup(host.nodename));
	add_home(env_home_path(machine, "."));
	add_account(getpwuid(getuid()));
	add_account(behind_sudo ? getpwnam(behind_sudo) : NULL);
	strlist_add_all_new(&names.users, STRLIST(env_get(machine, "USER"),
	                                          env_get(machine, "LOGNAME"), behind_sudo));
	/* From here on, since following a link may print that its mount does not answer. */
	names.is_on = true;
	for (size_t i = 0; i < names.homes.count; i++)
		add_home(fs_real(machine, names.homes.items[i]));
}

void redact_inventory(const struct inventory *inventory)
{
	add_host(inventory->platform->hostname);
	add_host(inventory->target->hostname);
	for_each (struct gpu, gpu, inventory->gpus)
		strlist_add(&names.serials, gpu->uuid);
}
