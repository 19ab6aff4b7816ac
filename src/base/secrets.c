#include "base/secrets.h"

#include <ctype.h>

#include "base/pattern.h"
#include "base/pool.h"

enum {
	RANDOM_LENGTH = 20 /* as in RANDOM */
};

#define LABEL                                                                                      \
	"(token|secret|pass(word|wd|phrase)|(?<=_)pass|(?<=_)pat|credentials?|authorization|"      \
	"cookie|(api|access|secret|private|account|license|auth)[_-]?key|(?-i:_KEY|_AUTH))"
/* What follows a label, unless it is a flag's state, a count, a placeholder or a variable. */
#define PLAIN "(?![$<]|(True|False|None|null|not|\\d{1,5}|\\d+[.]\\d+m?s?)(?![\\w.@-]))"
#define VALUE                                                                                      \
	"\\[?((Bearer|Basic|token) )?(\"\\K" PLAIN "[^\"]+|'\\K" PLAIN "[^']+|\\K" PLAIN           \
	"[^\\s'\"&,;[]+)"
/* "/etc/passwd: Permission denied" */
#define FILE_ERROR "/[\\w.-]*: (?-i:[A-Z][a-z]+ [a-z])"
/* Letters of both cases with digits strewn among them, as no name has them. */
#define RANDOM "(?-i)(?=\\w*[a-z])(?=\\w*[A-Z])(?=([A-Za-z]*\\d+){3})[A-Za-z0-9]{20,}"

/*
 * Most lines have none of a row's `signs`, and so never need its expression compiled. Without any,
 * the sign is a long word.
 */
static const struct {
	const char *signs, *secret;
} forms[] = {
	/* In an address: a login, conda's token, a random folder, and the signature of a query. */
	{ "://", "://(?!git@)\\K[^\\s/'\"]+(?=@)" },
	{ "://", "://[^\\s/]+/t/\\K[^\\s/]+" },
	{ "://",
	  "://[^\\s]*?/\\K(?-i)(?=\\w*[a-z])(?=\\w*[A-Z])(?=\\w*\\d)[A-Za-z0-9]{16,}(?![\\w.-])" },
	{ "? &", "[?&](key|sig|[a-z-]*signature|auth)=\\K[^\\s&'\"]+" },
	/* HF_TOKEN=x, "password": "x", Kubernetes's name and value, and options, also as Python
	   lists them. */
	{ "token secret passw passp _pass _pat credential auth cookie key",
	  FILE_ERROR "(*SKIP)(*F)|(?<!unexpected |invalid |' )" LABEL
	             "['\"]?(,? ['\"]?value['\"]?)? ?(=|: |:(?=['\"])) ?" VALUE },
	{ "token secret passw passp _pass key auth ngrok",
	  "(?<!\\w)--[a-z_-]*(" LABEL "|auth|ngrok)(['\"],)? (?!['\"]?-)" VALUE },
	{ "login sshpass",
	  "((wandb|huggingface-cli|hf auth) login|( login|sshpass)( .{0,100}?)? -p) (?!-)" VALUE },
	{ NULL, "(?<![\\w/.+-])" RANDOM "(?![\\w/.-])" },
	{ "bearer", "Bearer \\K[\\w.~+/=-]{8,}" },
	{ "curl", "curl( .{0,200}?)? (-u|--user) \\K\\S+" },
	/* The default of a shell variable, unless it is a path, a version or another variable. */
	{ "${", "[$][{](?!EDITOR:)\\w+:?[=?-]\\K(?![/~$}]|[0-9.]{1,8}[}])[^}]+" },
	/* The tokens of Hugging Face, GitHub, GitLab, OpenAI, NGC, PyPI, Slack and AWS, and JWTs.
	 */
	{ "hf_ ghp_ gho_ ghs_ ghu_ _pat_ glpat- sk- nvapi- pypi- xox akia asia eyj",
	  "(?-i)(?<![\\w-])((hf|gh[posu])_[A-Za-z0-9]{20,}|(github_pat_|glpat-|sk-|nvapi-|pypi-Ag|"
	  "xox[a-z]-)[\\w-]{20,}|A[KS]IA[A-Z0-9]{16}|eyJ[\\w-]{10,}[.][\\w.-]{10,})" },
};

static bool has_long_word(const char *lower)
{
	size_t run = 0;

	for (; *lower && run < RANDOM_LENGTH; lower++)
		run = isalnum((unsigned char)*lower) ? run + 1 : 0;
	return run == RANDOM_LENGTH;
}

/* Most texts are a few words, for which memmem() would spend longer on its table. */
static bool has_sign(const char *lower, const char *signs)
{
	if (!signs)
		return has_long_word(lower);
	for (size_t size; (size = strcspn(signs, " ")); signs += size + (signs[size] == ' '))
		for (const char *at = lower; (at = strchr(at, *signs)); at++)
			if (strncmp(at, signs, size) == 0)
				return true;
	return false;
}

const char *secrets_masked(const char *text)
{
	const char *lower = str_lower(text);

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		if (has_sign(lower, forms[i].signs))
			text = pattern_replace(forms[i].secret, text, "****");
	return text;
}

const char *with_bare_hosts(const char *text)
{
	text = pattern_replace("://\\K[^\\s`'\"]*@", text, "");
	return pattern_replace("://[^\\s`'\"/?#)\\],]*+\\K[^\\s`'\"]*[^\\s`'\")]", text, "");
}
