#include "diagnose/python/host_tools.h"

#include "diagnose/python/python_rule.h"
#include "remedy/tool_steps.h"

static void report_tools(struct diagnosis *diagnosis, const struct consumer *consumer,
                         enum severity severity, const char *purpose)
{
	struct machine *machine = diagnosis->inventory->machine;
	const struct python *python = consumer->python;
	struct strlist lacking =
		STRLIST(python_has_compiler(machine, python) ? NULL : "a C compiler",
	                python_has_header(machine, python) ? NULL : "Python.h");
	struct finding *finding =
		consumer_report(&diagnosis->findings, consumer, "host-tool-missing", severity,
	                        str_fmt("lacks %s, %s", strlist_enumerate(lacking), purpose));

	finding->leaves_doubt = true;
	if (!python_has_compiler(machine, python)) {
		finding_show(finding, "%s", compiler_absence(machine));
		list_add(&finding->steps, step_for_compiler(machine, python));
	}
	if (!python_has_header(machine, python)) {
		finding_show(finding, "there is no %s", python_header(python));
		list_add(&finding->steps, step_for_python_header(machine, python));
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

	if (!builder || (python_has_compiler(inventory->machine, inventory->python) &&
	                 python_has_header(inventory->machine, inventory->python)))
		return;
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer->extension && consumer->extension->facts->needs_triton)
			report_tools(diagnosis, consumer, SEVERITY_ERROR,
			             "which it needs for its Triton kernels");
	if (diagnosis->imports.count && !is_named)
		return;

	const struct consumer *consumer = consumer_of(diagnosis, builder->package);
	bool is_alone = consumer && diagnosis->consumers.count == 1;

	if (!consumer)
		consumer = consumer_add(&diagnosis->consumers,
		                        (struct consumer){ .name = builder->name,
		                                           .version = builder->package->version,
		                                           .python = inventory->python,
		                                           .extension = builder });
	report_tools(diagnosis, consumer, is_named || is_alone ? SEVERITY_ERROR : SEVERITY_WARNING,
	             "so torch.compile and its own kernels fail");
}
