#include "diagnose/python/python_rule.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/python/by_hand.h"
#include "diagnose/python/compiling_packages.h"
#include "diagnose/python/extension_faults.h"
#include "diagnose/python/framework_faults.h"
#include "diagnose/python/host_tools.h"
#include "diagnose/python/import_order.h"
#include "diagnose/python/pin_faults.h"
#include "diagnose/python/record_faults.h"
#include "scan/python/metadata.h"

bool gpu_is_expected(const struct diagnosis *diagnosis)
{
	for_each (struct gpu, gpu, diagnosis->inventory->target->gpus)
		if (gpu->name || diagnosis->python_is_named)
			return true;
	return false;
}

struct process *process_before(const struct inventory *inventory, const struct consumer *consumer)
{
	const struct consumer *before = consumer->before;

	if (before)
		return process_after(before->process && before->process->loader == inventory->loader
		                             ? before->process
		                             : before->replay(inventory, before));

	struct process *process = process_new(inventory->loader);

	import_start(inventory, process, consumer->python);
	return process;
}

struct consumer *consumer_of(const struct diagnosis *diagnosis, const struct package *package)
{
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer_package(consumer) == package)
			return consumer;
	return NULL;
}

bool is_only_brought(const struct diagnosis *diagnosis, const struct package *package)
{
	const struct inventory *inventory = diagnosis_python_inventory(diagnosis);

	if (diagnosis->imports.count)
		return false;
	for_each (struct package, user,
	          packages_needing(inventory, inventory->python, package->name))
		if (!requirement_on(package_requirements(inventory, inventory->python, user),
		                    package->name)
		             ->is_optional)
			return true;
	return false;
}

/* `setup.py install` may leave a compiled package in a zip file, which is not read. */
static bool doubt_zipped_eggs(struct diagnosis *diagnosis, const char *names)
{
	const struct python *python = diagnosis->inventory->python;
	bool found = false;

	for_each (const char, path, python->site_dirs) {
		struct strlist parts = strlist_split(path_name(path), "-");

		if (!str_matches(path_name(path), "*-*-linux*.egg") ||
		    !str_matches(strlist_first(parts), names) ||
		    fs_is_dir(diagnosis->inventory->machine, path))
			continue;

		const struct consumer *egg = consumer_add(
			&diagnosis->consumers,
			(struct consumer){ parts.items[0], parts.items[1], .python = python });

		finding_unexamined(&diagnosis->findings, egg->subject,
		                   "is a zipped egg, whose files cannot be examined",
		                   "install it with pip");
		found = true;
	}
	return found;
}

/* Each in a process of its own, which for an extension has imported its framework. */
static void judge_each_alone(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;

	for_each (struct framework, framework, inventory->python->frameworks)
		judge_framework(diagnosis, framework, NULL);
	for_each (struct extension, extension,
	          python_contents(inventory, inventory->python)->extensions) {
		const struct consumer *leader =
			extension->is_consumer && extension->leader
				? consumer_of(diagnosis, extension->leader->package)
				: NULL;

		judge_extension(diagnosis, extension, leader, leader);
	}
	if (python_uses_cuda(inventory->python))
		doubt_zipped_eggs(diagnosis, "*");
}

/* One process that imports module after module. */
struct session {
	struct diagnosis *diagnosis;
	const struct consumer *last;
	struct map imported;
};

static const struct consumer *import_framework_once(struct session *session,
                                                    const struct framework *framework)
{
	const struct consumer *known = consumer_of(session->diagnosis, framework->package);

	if (known)
		return known;
	return session->last = judge_framework(session->diagnosis, framework, session->last);
}

static void import_extension_once(struct session *session, const struct extension *extension)
{
	if (consumer_of(session->diagnosis, extension->package))
		return;

	const struct consumer *leader = extension->is_consumer && extension->leader
	                                        ? import_framework_once(session, extension->leader)
	                                        : NULL;
	const struct consumer *consumer =
		judge_extension(session->diagnosis, extension, leader, session->last);

	if (consumer && consumer->process)
		session->last = consumer;
}

static bool is_imported_as(const struct extension *extension, const char *module)
{
	for_each (const char, own, extension->modules)
		if (str_eq(own, module) || str_starts(module, str_fmt("%s.", own)))
			return true;
	return str_eq(module, str_or(extension->facts->module, extension->package->name));
}

/* What a module imports at its top comes first, as transformers brings in torch. */
static void import_module(struct session *session, const char *module)
{
	const struct inventory *inventory = session->diagnosis->inventory;
	const struct python *python = inventory->python;
	const struct framework *framework =
		python_framework(python, str_ndup(module, strcspn(module, ".")));

	if (!map_first_visit(&session->imported, module))
		return;
	if (framework) {
		import_framework_once(session, framework);
		return;
	}
	for_each (const char, other, trace_import(inventory->machine, python, module)->modules)
		import_module(session, other);
	for_each (struct extension, extension, python_contents(inventory, python)->extensions)
		if (is_imported_as(extension, module))
			import_extension_once(session, extension);
}

static void report_no_module(struct diagnosis *diagnosis, const char *module)
{
	const struct python *python = diagnosis->inventory->python;
	struct strlist names = { 0 };

	for_each (struct framework, framework, python->frameworks)
		list_add(&names, framework->facts->module);
	for_each (struct package, package, python->packages)
		list_add(&names, package->name);

	struct consumer *consumer =
		consumer_add(&diagnosis->consumers, (struct consumer){ module, .python = python });

	consumer_report(&diagnosis->findings, consumer, "component-missing", SEVERITY_ERROR,
	                str_fmt("is not installed%s", strlist_has(names, module)
	                                                      ? " as a module of that name"
	                                                      : text_suggestion(module, names)))
		->steps = STEPS(step_advise("install the package that has the module %s", module));
}

static void judge_in_order(struct diagnosis *diagnosis)
{
	struct session session = { .diagnosis = diagnosis };

	for_each (const char, module, diagnosis->imports) {
		if (python_has_module(diagnosis->inventory->machine, diagnosis->inventory->python,
		                      module))
			import_module(&session, module);
		else if (!doubt_zipped_eggs(diagnosis, module))
			report_no_module(diagnosis, module);
	}
}

void rule_python(struct diagnosis *diagnosis)
{
	if (!diagnosis->inventory->python)
		return;
	if (diagnosis->imports.count)
		judge_in_order(diagnosis);
	else
		judge_each_alone(diagnosis);
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer->process)
			check_import_order(diagnosis, consumer);
	check_loaders_by_hand(diagnosis);
	check_compiling_packages(diagnosis);
	check_host_tools(diagnosis);
	check_pins(diagnosis);
	if (!diagnosis->imports.count)
		check_records(diagnosis);
}
