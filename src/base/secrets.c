#include "base/secrets.h"

#include "base/pattern.h"
#include "base/pool.h"

#define LABEL                                                                                      \
	"(token|secret|pass(word|wd|phrase)|(?<=_)pass|(?<=_)pat|credentials?|authorization|"      \
	"cookie|(api|access|secret|private|account|license|auth)[_-]?key|(?-i:_KEY|_AUTH))"
#define VALUE "((Bearer|Basic|token) )?(\"\\K[^\"]+|'\\K[^']+|\\K[^\\s'\"&,;]+)"

/* Most lines have none of a row's `signs`, and so never need its expression compiled. */
static const struct {
	const char *signs, *secret;
} forms[] = {
	/* In an address: a login, conda's token, a random folder, and the signature of a query. */
	{ "://", "://\\K[^\\s/'\"]+(?=@)" },
	{ "://", "://[^\\s/]+/t/\\K[^\\s/]+" },
	{ "://", "://[^\\s]*?/\\K(?-i)(?=\\w*[a-z])(?=\\w*[A-Z])(?=\\w*\\d)[A-Za-z0-9]{16,}(?=/)" },
	{ "? &", "[?&](key|sig|[a-z-]*signature|auth)=\\K[^\\s&'\"]+" },
	/* HF_TOKEN=x, "password": "x", --api-key x, and the login of curl. */
	{ "token secret pass _pat credential auth cookie key",
	  "(?<!unexpected |invalid |' )" LABEL "['\"]? ?(=|: |:(?=['\"])) ?" VALUE },
	{ "token secret pass key", "(?<!\\w)--[a-z_-]*" LABEL " (?!-)" VALUE },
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

static bool has_sign(const char *lower, const char *signs)
{
	size_t length = strlen(lower);

	for (size_t size; (size = strcspn(signs, " ")); signs += size + (signs[size] == ' '))
		if (memmem(lower, length, signs, size))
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
