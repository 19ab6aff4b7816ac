/* The C compiler and the header that a package needs to build Python modules while it runs. */
#include "diagnose/python.h"

#include "base/path.h"

/* Triton takes CC as one program, and otherwise gcc or clang. Activating conda's sets CC. */
static bool has_compiler(struct machine *machine, const struct python *python)
{
	const char *named = env_get_raw(machine, "CC");

	if (named)
		return fs_which(machine, named);
	return fs_which(machine, "gcc") || fs_which(machine, "clang") ||
	       (python->conda_packages.count && fs_glob(machine, python->prefix, "bin/*-cc").count);
}

static bool has_header(struct machine *machine, const struct python *python)
{
	return !python->version.count ||
	       fs_glob(machine, python->base_prefix,
	               str_fmt("include/python%s*/Python.h", version_text(python->version)))
	               .count;
}

static struct step *step_for_package(struct machine *machine, const char *debian, const char *other)
{
	if (fs_exists(machine, "/var/lib/dpkg/status"))
		return step_for_packages(STEP_INSTALL, installer_of_system(),
		                         strlist_split(debian, " "));
	return step_advise("install %s", other);
}

static struct step *step_for_compiler(struct machine *machine, const struct python *python)
{
	if (env_get_raw(machine, "CC") && (fs_which(machine, "gcc") || fs_which(machine, "clang")))
		return step_set_variable("CC", NULL);
	if (python->conda_packages.count)
		return step_for_packages(STEP_INSTALL,
		                         installer_of_conda_prefix(machine, python->prefix),
		                         STRLIST("gcc"));
	return step_for_package(machine, "gcc libc6-dev", "gcc and the C library's headers");
}

static struct step *step_for_header(struct machine *machine, const struct python *python)
{
	const char *version = version_text(python->version);

	if (!str_matches(python->base_prefix, "/usr|/"))
		return step_advise("install the Python in %s again, with its headers",
		                   python->base_prefix);
	return step_for_package(machine, str_fmt("python%s-dev", version),
	                        str_fmt("the development package of Python %s", version));
}

static void report_tools(struct diagnosis *diagnosis, const struct consumer *consumer,
                         enum severity severity, const char *purpose)
{
	struct machine *machine = diagnosis->inventory->machine;
	const struct python *python = consumer->python;
	const char *named = env_get_raw(machine, "CC");
	struct strlist lacking = STRLIST(has_compiler(machine, python) ? NULL : "a C compiler",
	                                 has_header(machine, python) ? NULL : "Python.h");
	struct finding *finding =
		consumer_report(&diagnosis->findings, consumer, "host-tool-missing", severity,
	                        str_fmt("lacks %s, %s", strlist_enumerate(lacking), purpose));

	finding->leaves_doubt = true;
	if (!has_compiler(machine, python)) {
		finding_show(finding, "%s",
		             named ? str_fmt("CC is '%s', which is no program", named)
		                   : "there is no gcc or clang on PATH, and CC is not set");
		list_add(&finding->steps, step_for_compiler(machine, python));
	}
	if (!has_header(machine, python)) {
		finding_show(finding, "there is no %s/include/python%s/Python.h",
		             python->base_prefix, version_text(python->version));
		list_add(&finding->steps, step_for_header(machine, python));
	}
}

static const struct extension *module_builder(const struct inventory *inventory)
{
	for_each (struct extension, extension,
	          python_contents(inventory, inventory->python)->extensions)
		if (extension->facts->builds_modules &&
		    extension->files.count + extension->gone.count)
			return extension;
	return NULL;
}

void check_host_tools(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct extension *builder = module_builder(inventory);
	bool is_named = builder && strlist_has(diagnosis->imports, str_lower(builder->name));

	if (!builder || (has_compiler(inventory->machine, inventory->python) &&
	                 has_header(inventory->machine, inventory->python)))
		return;
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer->extension && consumer->extension->facts->needs_triton)
			report_tools(diagnosis, consumer, SEVERITY_ERROR,
			             "which it needs for its Triton kernels");
	if (diagnosis->imports.count && !is_named)
		return;

	struct consumer *consumer = NEW(struct consumer);

	*consumer = (struct consumer){ .name = builder->name,
		                       .version = builder->package->version,
		                       .label = str_fmt("%s %s", builder->name,
		                                        builder->package->version),
		                       .python = inventory->python,
		                       .extension = builder };
	list_add(&diagnosis->consumers, consumer);
	report_tools(diagnosis, consumer, is_named ? SEVERITY_ERROR : SEVERITY_WARNING,
	             "so torch.compile and its own kernels fail");
}
