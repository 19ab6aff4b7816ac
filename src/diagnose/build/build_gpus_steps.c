/* The part of build_gpus.h that finds where a project keeps its architectures. */
#include "diagnose/build/build_gpus.h"

#include "diagnose/build/reconfigure.h"

#define ANY_OPTION ARCH_OPTIONS "|" CODE_OPTIONS "|" GENCODE_OPTIONS
#define LIST_NAMES "*arch*|*sm*|*cc*|*comput*|*gpu*|*cuda*|*gencode*"
#define NAMES_ARCHES "*gencode*|*generate-code*|*-arch[= ]*|*CUDA_ARCH*[0-9]*|*CUDA_ARCH*native*"
#define KEYWORDS "native|all|all-major|auto|common"

void arches_add_named(struct arch_list *arches, const char *text)
{
	for_each (const char, name, strlist_split(text, "=,;[]\"\\ "))
		arch_parse(arches, str_or(str_skip(name, "lto_"), name), NULL);
}

static const char *gencode_flags(struct arch_list arches, const char *separator)
{
	struct strlist flags = { 0 };

	for_each (const char, name, arch_names(arches, ""))
		list_add(&flags, str_fmt("-gencode=arch=compute_%s,code=sm_%s", name, name));
	return strlist_join(flags, separator);
}

/* Flags for nvcc with `wanted` in place of their architectures, which are added to `held`. */
static const char *changed_flags(const char *old, const char *separator, struct arch_list wanted,
                                 struct arch_list *held)
{
	struct strlist words = strlist_split(old, " ;");
	struct strlist kept = { 0 };

	for (size_t i = 0; i < words.count; i++)
		if (str_matches(str_until(words.items[i], "="), ANY_OPTION))
			arches_add_named(held, words.items[i += !strchr(words.items[i], '=')]);
		else
			list_add(&kept, words.items[i]);
	list_add(&kept, gencode_flags(wanted, separator));
	return strlist_join(kept, separator);
}

/* `wanted` as the old list spells its items: 80, 8.0 or sm_80. */
static const char *changed_list(const char *old, struct arch_list wanted)
{
	struct strlist names = { 0 };

	for_each (struct arch, arch, wanted)
		list_add(&names,
		         str_fmt("%s%d%s%d%s", str_starts(old, "sm_") ? "sm_" : "", arch->sm / 10,
		                 str_matches(old, "*.*|Auto|Common|All") ? "." : "", arch->sm % 10,
		                 arch->suffix));
	return strlist_join(names, strchr(old, ' ') ? " " : strchr(old, ',') ? "," : ";");
}

static bool includes(struct arch_list all, struct arch_list some)
{
	for_each (const char, name, arch_names(some, ""))
		if (!strlist_has(arch_names(all, ""), name))
			return false;
	return true;
}

/*
 * A setting's new value, and in `own` the architectures that it holds now. A word such as "native"
 * stands for all of `stated`. NULL if it holds none, and is no place to add them either.
 */
static const char *changed_value(const char *name, const char *old, struct arch_list stated,
                                 struct arch_list wanted, struct arch_list *own)
{
	const char *flags =
		changed_flags(old, str_eq(name, "CUDA_NVCC_FLAGS") ? ";" : " ", wanted, own);

	if (str_matches(old, "*-arch[= ;]native*|*-arch[= ;]all*"))
		*own = stated;
	if (own->count ||
	    (!stated.count && str_matches(name, "CMAKE_CUDA_FLAGS|CUDA_NVCC_FLAGS|cuda_args")))
		return flags;
	if (str_matches(str_lower(old), KEYWORDS) &&
	    str_matches(str_lower(name), "*cuda*arch*|*gpu*arch*"))
		*own = stated;
	else if (!str_matches(str_lower(name), LIST_NAMES) || !arch_parse(own, old, NULL))
		return NULL;
	return changed_list(old, wanted);
}

struct step *step_to_set_arches(const struct build_folder *build, struct arch_list stated,
                                struct arch_list wanted)
{
	/* If no command names an architecture, then no line that names one is in effect. */
	const char *place = str_or(stated.count ? place_in_project(build, NAMES_ARCHES) : NULL,
	                           "the project's own build files");
	struct strlist definitions = { 0 };
	struct arch_list held = { 0 };

	for_each (struct build_setting, setting, build->settings) {
		const char *old = setting_text(build, setting);
		struct arch_list own = { 0 };
		const char *new = changed_value(setting->name, old, stated, wanted, &own);

		if (!new || !includes(stated, own) ||
		    str_matches(setting->name, "CUDACFG_*|*VERSION*") ||
		    setting_is_forced(build, setting->name))
			continue;
		arches_add_named(&held, strlist_join(arch_names(own, ""), " "));
		if (!str_eq(new, old))
			list_add(&definitions, str_fmt("%s=%s", setting->name, new));
	}
	if (definitions.count && includes(held, stated))
		return step_to_define(build, definitions, NULL);
	/* A project's default, which it sets only if the user has not, stays out of the cache. */
	if (build_values(build, "CMAKE_CUDA_COMPILER").count &&
	    !build_values(build, "CMAKE_CUDA_ARCHITECTURES").count)
		return step_to_define(
			build,
			STRLIST(str_fmt("CMAKE_CUDA_ARCHITECTURES=%s", changed_list("", wanted))),
			str_fmt("if the project overrides that, change %s", place));
	return step_advise("make the architectures %s, in %s",
	                   strlist_enumerate(arch_names(wanted, "sm_")), place);
}
