#include "cli/report.h"

#include "remedy/blame.h"
#include "scan/driver.h"
#include "scan/layout.h"

static void add_install(struct table *table, const struct install *install, bool is_selected,
                        const char *detail, bool verbose)
{
	struct strlist sources = install->found_by;
	const char *found_by =
		verbose ? strlist_join(sources, ", ")
			: str_fmt("%s%s", install->reach_source,
	                          sources.count > 1 ? str_fmt(" +%zu", sources.count - 1) : "");

	table_add(table, STRLIST(str_fmt("%s %s %s", is_selected ? "*" : " ", install->kind,
	                                 version_label(install->version)),
	                         detail, ability_name(install->ability), install->layout->name,
	                         found_by, install->root));
}

static const char *toolkit_detail(const struct toolkit *toolkit, bool verbose)
{
	const char *nvcc = toolkit->nvcc ? str_fmt("nvcc %s", version_label(toolkit->nvcc_version))
	                                 : "no nvcc";

	if (!verbose)
		return nvcc;
	return str_fmt("%s, cudart %s, cuBLAS %s", nvcc,
	               toolkit->cudart ? version_label(toolkit->cudart->version) : "none",
	               toolkit->cublas ? version_label(toolkit->cublas->version) : "none");
}

void report_installs(FILE *stream, const struct diagnosis *diagnosis, bool verbose)
{
	const struct stack *stack = diagnosis->selection.stack;
	struct table table = { 0 };

	table_add(&table, STRLIST("  INSTALL", "DETAIL", "CAN", "LAYOUT", "FOUND BY", "PATH"));
	for_each (struct toolkit, toolkit, diagnosis->inventory->toolkits)
		add_install(&table, &toolkit->install, stack && stack->toolkit == toolkit,
		            toolkit_detail(toolkit, verbose), verbose);
	for_each (struct cudnn, cudnn, diagnosis->inventory->cudnns)
		add_install(
			&table, &cudnn->install, stack && stack->cudnn == cudnn,
			str_fmt("for CUDA %s", version_label(version_first(cudnn->built_for, 1))),
			verbose);
	if (table.count == 1)
		return;
	table_print(stream, table);
	fputc('\n', stream);
}

static void print_field(FILE *stream, const char *name, const char *text)
{
	say_in(stream, STYLE_BOLD, "%-10s", name);
	say(stream, "%s\n", text);
}

static const char *driver_text(const struct driver *driver)
{
	if (!driver)
		return "none";
	if (driver->overridden)
		return str_fmt("for CUDA %s, says CONDA_OVERRIDE_CUDA",
		               version_label(driver->cuda));

	const char *library = driver->library
	                              ? str_fmt("%s libcuda at %s", driver_kind_name(driver->kind),
	                                        driver->library)
	                              : "no libcuda";

	return driver->cuda.count
	               ? str_fmt("%s, for CUDA up to %s; %s", str_or(driver->version, "present"),
	                         version_label(driver->cuda), library)
	               : library;
}

static void print_hardware(FILE *stream, const struct inventory *inventory)
{
	if (!inventory->driver && !inventory->gpus.count) {
		print_field(stream, "Driver", "none, and no GPU");
		return;
	}
	print_field(stream, "Driver", driver_text(inventory->driver));
	for (size_t i = 0; i < inventory->gpus.count; i++) {
		const struct gpu *gpu = inventory->gpus.items[i];

		print_field(stream, str_fmt("GPU %zu", i),
		            str_fmt("%s, %s%s", gpu->name,
		                    gpu->sm ? str_fmt("sm_%d", gpu->sm) : "architecture unknown",
		                    gpu->visible ? "" : " (not visible)"));
	}
}

static void print_frameworks(FILE *stream, const struct diagnosis *diagnosis)
{
	for_each (struct framework_import, import, diagnosis->imports) {
		const struct framework *framework = import->framework;
		const char *cudnn = framework->cudnn.count ? str_fmt(" and cuDNN %s",
		                                                     version_text(framework->cudnn))
		                                           : "";

		if (import->process)
			print_field(stream, "Python",
			            str_fmt("%s needs CUDA %s%s: it %s", framework_label(framework),
			                    version_label(framework->cuda), cudnn,
			                    import->satisfied ? "will get what it needs"
			                                      : "will not, as below"));
		else
			print_field(stream, "Python",
			            str_fmt("%s uses no CUDA", framework_label(framework)));
	}
}

static void print_lookup(FILE *stream, const struct inventory *inventory, const char *tool,
                         const struct lookup *lookup)
{
	if (!lookup)
		return;
	print_field(stream, tool,
	            lookup->path ? str_fmt("%s: %s, by %s", lookup->name,
	                                   describe_file(inventory, lookup->path), lookup->via)
	                         : str_fmt("%s: not found", lookup->name));
	for_each (const char, path, lookup->shadowed)
		print_field(stream, "",
		            str_fmt("  passes over %s", describe_file(inventory, path)));
}

static void print_searches(FILE *stream, const struct diagnosis *diagnosis)
{
	const struct searches *searches = &diagnosis->searches;

	say(stream, "\nWith no flags, in this environment:\n");
	print_lookup(stream, diagnosis->inventory, "cc", searches->cudnn_header);
	print_lookup(stream, diagnosis->inventory, "cc", searches->cuda_header);
	print_lookup(stream, diagnosis->inventory, "cc", searches->cudnn_link);
	print_lookup(stream, diagnosis->inventory, "nvcc", searches->nvcc_header);
	print_lookup(stream, diagnosis->inventory, "nvcc", searches->nvcc_link);
	print_lookup(stream, diagnosis->inventory, "loader", searches->cudnn_load);
	for_each (struct pick, pick, searches->picks)
		print_field(stream, pick->tool,
		            pick->path
		                    ? str_fmt("picks %s, by %s",
		                              pick->toolkit ? install_label(&pick->toolkit->install)
		                                            : pick->path,
		                              pick->via)
		                    : "picks no toolkit");
}

void report_text(FILE *stream, const struct diagnosis *diagnosis, bool verbose)
{
	const struct stack *stack = diagnosis->selection.stack;

	report_installs(stream, diagnosis, verbose);
	print_hardware(stream, diagnosis->inventory);
	print_frameworks(stream, diagnosis);
	if (diagnosis->compiler_of_own_code.name)
		print_field(stream, "Python",
		            str_fmt("%s needs cuDNN %s: the selected stack %s",
		                    diagnosis->compiler_of_own_code.label,
		                    diagnosis->compiler_of_own_code.cudnn,
		                    diagnosis->compiler_of_own_code.is_served
		                            ? "serves it"
		                            : "does not serve it"));
	print_field(stream, "Selected",
	            stack ? stack_label(stack) : "nothing: there is no consistent stack");
	if (stack)
		print_field(stream, "Because", strlist_join(stack->reasons, "; "));
	if (verbose)
		print_searches(stream, diagnosis);
	if (diagnosis->findings.count)
		fputc('\n', stream);
	print_findings(stream, diagnosis->findings, verbose || !stack);
}
