#include "theano/release.h"

#include "base/pool.h"
#include "base/text.h"
#include "scan/python/python.h"

static struct theano *release(const char *package, struct version version,
                              const struct python *python)
{
	for_each (const struct theano_release, row, theano_tables()->releases)
		if (str_eq(row->package, package) && version_matches(version, row->version))
			return MAKE(struct theano, .facts = row, .version = version,
			            .label = str_fmt("%s %s", row->name, version_text(version)),
			            .python = python,
			            .on_python2 = python && python->version.part[0] == 2,
			            .rc_name = row->is_aesara ? ".aesararc" : ".theanorc",
			            .rc_variable = row->is_aesara ? "AESARARC" : "THEANORC",
			            .flags_variable =
			                    row->is_aesara ? "AESARA_FLAGS" : "THEANO_FLAGS");
	return NULL;
}

const struct theano *theano_installed(const struct python *python, bool aesara)
{
	const struct package *package =
		python ? package_named(python->packages, aesara ? "aesara" : "theano|theano_pymc")
		       : NULL;

	return package ? release(package->name, version_parse(package->version), python) : NULL;
}

const struct theano *theano_named(const char *name, const struct python *python,
                                  struct error *error)
{
	struct theano *theano;

	if (str_matches(str_lower(name), "pymc|theano-pymc|1.1*"))
		theano = release("theano_pymc", version_parse("1.1"), python);
	else if (str_matches(str_lower(name), "aesara|2|2.[0-5]|2.[0-5].*"))
		theano = release("aesara", version_parse("2.5"), python);
	else
		theano = release("theano", version_parse(name), python);
	if (theano)
		theano->is_named = true;
	else
		fail(error,
		     "--theano takes 0.8, 0.9, 1.0, pymc or aesara (before 2.6, the last with a "
		     "GPU back end), not '%s'",
		     name);
	return theano;
}

const struct theano *theano_assumed(bool aesara)
{
	struct theano *theano =
		release(aesara ? "aesara" : "theano", version_parse(aesara ? "2.5" : "1.0"), NULL);

	theano->is_assumed = true;
	return theano;
}

struct need *theano_need(const struct theano *theano)
{
	return MAKE(struct need, .consumer = theano->label, .cudnn = theano->facts->cudnn,
	            .nvcc = theano->facts->nvcc);
}

struct step_list theano_advice(struct machine *machine, const struct theano *theano)
{
	if (!theano->facts->conda.count)
		return STEPS(step_advise("%s", theano->facts->get));
	return STEPS(step_for_packages(STEP_INSTALL, installer_for_new_conda(machine, "cudnn-7"),
	                               theano->facts->conda));
}

struct step_list theano_install_advice(struct machine *machine, const struct theano *theano,
                                       struct version cuda)
{
	struct strlist packages = { 0 };

	if (!theano->facts->with.count)
		return theano_advice(machine, theano);
	strlist_add_all(&packages, theano->facts->with);
	for_each (const char, package, theano->facts->conda)
		list_add(&packages, str_starts(package, "cudatoolkit=")
		                            ? str_fmt("cudatoolkit=%s", version_text(cuda))
		                            : package);
	return STEPS(step_for_packages(STEP_INSTALL, installer_for_new_conda(machine, "theano"),
	                               packages));
}

struct step *theano_write_step(const struct theano *theano, const char *path)
{
	struct strlist words = STRLIST("cudacfg", "write");

	if (theano->python)
		strlist_add_all(&words, STRLIST("--python", theano->python->prefix));
	if (theano->is_named)
		strlist_add_all(&words, STRLIST("--theano", version_text(theano->version)));
	strlist_add_all(&words, STRLIST("--format", theano->rc_name + 1, path));
	return step_write_file(path, shell_join(words));
}

struct strlist theano_rc_paths(const struct machine *machine, const struct theano *theano)
{
	const char *list = env_get_raw(machine, theano->rc_variable);
	struct strlist paths = STRLIST(list ? NULL : env_home_path(machine, theano->rc_name));

	for_each (const char, path, strlist_split(list, ":"))
		list_add(&paths, fs_absolute(machine, path));
	return paths;
}

const char *theano_flag(const struct machine *machine, const struct theano *theano, const char *key)
{
	const char *wanted = str_or(str_skip(key, "global."), key);
	const char *value = NULL;

	for_each (const char, flag, strlist_split(env_get(machine, theano->flags_variable), ",")) {
		const char *name = str_trim(str_until(flag, "="));

		if (strchr(flag, '=') && str_eq(str_lower(str_replace(name, "__", ".")), wanted))
			value = str_trim(
				str_replace(str_replace(strchr(flag, '=') + 1, "'", ""), "\"", ""));
	}
	return value;
}
