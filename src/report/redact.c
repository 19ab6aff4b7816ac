#include "report/redact.h"

#include <ctype.h>
#include <pwd.h>
#include <unistd.h>

#include "base/path.h"
#include "scan/target.h"

#define NO_USER "USER"
#define NO_HOST "HOST"

static struct {
	bool is_on;
	const char *home;
	struct strlist users, hosts, serials;
} names;

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || (c & 0x80);
}

/* A name that is also an ordinary word, such as root, is replaced only where it is a name. */
static bool is_ordinary_word(const char *name)
{
	return strlen(name) < 3 ||
	       str_matches(name, "root|user|host|cuda|cudnn|nvidia|gpu|conda|python|build|local|"
	                         "lib|usr|opt|env|run|pip|default");
}

static const char *replace_word(const char *text, const char *word, const char *by)
{
	struct strbuf result = { 0 };
	size_t length = strlen(word);
	const char *rest = text;

	for (const char *at = text; length && (at = strcasestr(at, word)); at += length) {
		if ((at > text && is_word_character(at[-1]) && *word != '/') ||
		    is_word_character(at[length]))
			continue;
		strbuf_add_bytes(&result, rest, (size_t)(at - rest));
		strbuf_add(&result, by);
		rest = at + length;
	}
	strbuf_add(&result, rest);
	return strbuf_text(&result);
}

/* Whoever else's folder below /home turns up is a user too. */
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
	if (!names.is_on)
		return text;
	if (strlist_has(names.hosts, text))
		return NO_HOST;
	if (names.home)
		text = replace_word(text, names.home, "/home/" NO_USER);
	text = without_homes(text);
	for_each (const char, host, names.hosts)
		if (!is_ordinary_word(host))
			text = replace_word(text, host, NO_HOST);
	for_each (const char, user, names.users)
		if (!is_ordinary_word(user))
			text = replace_word(text, user, NO_USER);
	for_each (const char, serial, names.serials)
		text = str_replace(text, serial, "GPU-UUID");
	return text;
}

void redact_begin(const struct inventory *inventory)
{
	struct machine *machine = inventory->machine;
	const char *host = inventory->platform->hostname;
	const char *home = env_home_path(machine, ".");
	const struct passwd *account = machine->root ? NULL : getpwuid(getuid());

	names.home = str_eq(home, "/") ? NULL : home;
	names.users =
		STRLIST(env_get(machine, "USER"), env_get(machine, "LOGNAME"),
	                env_get(machine, "SUDO_USER"), account ? str_dup(account->pw_name) : NULL,
	                names.home ? path_name(names.home) : NULL);
	names.hosts = STRLIST(host, host && strchr(host, '.') ? str_ndup(host, strcspn(host, "."))
	                                                      : NULL);
	strlist_add_new(&names.hosts, inventory->target->hostname);
	for_each (struct gpu, gpu, inventory->gpus)
		strlist_add(&names.serials, gpu->uuid);
	names.is_on = true;
}
