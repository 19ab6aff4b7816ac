#include "cli/report.h"

#include "remedy/blame.h"
#include "scan/gpu/devices.h"
#include "scan/gpu/driver.h"
#include "scan/installs/copies.h"
#include "scan/installs/layout.h"

enum {
	FIELD_WIDTH = 10
};

static const char *const ability_texts[] = {
	[ABILITY_NONE] = "nothing",
	[ABILITY_RUN] = "running",
	[ABILITY_BUILD_C] = "C builds",
	[ABILITY_BUILD_CUDA] = "CUDA builds",
};

static void add_install(struct table *table, const struct install *install, bool is_selected,
                        const char *detail, bool verbose)
{
	struct strlist sources = install->found_by;
	const char *found_by =
		verbose ? strlist_join(sources, ", ")
			: str_fmt("%s%s", install->reach_source,
	                          sources.count > 1 ? str_fmt(" and %zu more", sources.count - 1)
	                                            : "");

	table_add(table, STRLIST(str_fmt("%s %s %s", is_selected ? "*" : " ", install->kind,
	                                 version_label(install->version)),
	                         detail, ability_texts[install->ability], install->layout->name,
	                         found_by, install->root));
}

static const char *toolkit_detail(const struct toolkit *toolkit)
{
	return toolkit->nvcc ? str_fmt("nvcc %s", version_label(toolkit->nvcc_version)) : "no nvcc";
}

static void print_installs(FILE *stream, const struct diagnosis *diagnosis, bool verbose)
{
	const struct stack *stack = diagnosis->selection.stack;
	struct table table = { 0 };

	table_add(&table,
	          STRLIST("  INSTALL", "DETAIL", "GOOD FOR", "SOURCE", "FOUND THROUGH", "PATH"));
	for_each (struct toolkit, toolkit, diagnosis->inventory->toolkits)
		add_install(&table, &toolkit->install, stack && stack->toolkit == toolkit,
		            toolkit_detail(toolkit), verbose);
	for_each (struct cudnn, cudnn, diagnosis->inventory->cudnns)
		add_install(&table, &cudnn->install, stack && stack->cudnn == cudnn,
		            str_fmt("%sfor CUDA %s", cudnn->is_jit_only ? "JIT only, " : "",
		                    version_label(version_first(cudnn->built_for, 1))),
		            verbose);
	if (table.count == 1)
		return;
	table_print(stream, table, STRLIST("FOUND THROUGH", "SOURCE", "DETAIL"));
}

static void print_field(FILE *stream, const char *name, const char *text)
{
	say_in(stream, STYLE_BOLD, "%-*s", FIELD_WIDTH, name);
	say_wrapped(stream, FIELD_WIDTH, FIELD_WIDTH, text);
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

static const char *const use_texts[] = {
	[DRIVER_IN_USE] = "",
	[DRIVER_LEFT_OVER] = "; no kernel module is loaded, so it limits nothing",
	[DRIVER_OF_HOST] = "; it is the host's, and this container has no GPU",
};

static const char *const access_texts[] = {
	[GPU_VISIBLE] = "",
	[GPU_MASKED] = (" (hidden by " GPU_MASK ")"),
	[GPU_NOT_GRANTED] = " (not given to this container)",
	[GPU_DENIED] = " (not given to this job)",
	[GPU_REVOKED] = " (this container may not open it)",
	[GPU_FORBIDDEN] = " (this user may not open it)",
	[GPU_NOT_OFFERED] = " (the driver does not offer it)",
};

static void print_hardware(FILE *stream, const struct inventory *inventory)
{
	const struct driver *driver = inventory->driver;

	if (!driver && !inventory->gpus.count) {
		print_field(stream, "Driver", "none on this machine, and no GPU");
		return;
	}
	print_field(stream, "Driver",
	            str_fmt("%s%s", driver_text(driver),
	                    driver && !driver->overridden ? use_texts[driver->use] : ""));
	for (enum gpu_access access = GPU_VISIBLE; access < ARRAY_SIZE(access_texts); access++)
		for_each (struct gpu, gpu, gpus_with(inventory->gpus, access))
			print_field(stream,
			            access == GPU_VISIBLE ? str_fmt("GPU %d", gpu->index) : "GPU",
			            str_fmt("%s, %s%s", gpu->name,
			                    gpu->sm ? str_fmt("sm_%d", gpu->sm)
			                            : "architecture unknown",
			                    access_texts[access]));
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

static void print_components(FILE *stream, const struct inventory *inventory)
{
	struct table table = { 0 };

	table_add(&table, STRLIST("COMPONENT", "VERSION", "FOR CUDA", "PACKAGE", "PATH"));
	for_each (struct listed_copy, listed, list_components(inventory))
		table_add(&table,
		          STRLIST(listed->copy.component->name, version_label(listed->copy.version),
		                  version_label(listed->cuda),
		                  listed->owner ? str_fmt("%s (%s)", listed->owner->name,
		                                          listed->owner->installer)
		                                : "-",
		                  listed->copy.path));
	if (table.count == 1)
		return;
	fputc('\n', stream);
	table_print(stream, table, STRLIST("FOR CUDA"));
}

void report_text(FILE *stream, const struct diagnosis *diagnosis, struct cudnn_env_advice to_build,
                 bool verbose)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct stack *stack = diagnosis->selection.stack;
	struct finding_list faults = { 0 };
	struct finding_list notes = { 0 };

	for_each (struct finding, finding, diagnosis->findings) {
		struct finding_list *list = finding->severity > SEVERITY_NOTE ? &faults : &notes;

		list_add(list, finding);
	}
	if (!verbose)
		shorten_framework_paths(diagnosis);
	screen_print(stream, screen_for(diagnosis, faults));
	fputc('\n', stream);
	print_installs(stream, diagnosis, verbose);
	if (inventory->toolkits.count || inventory->cudnns.count)
		fputc('\n', stream);
	print_hardware(stream, inventory);
	print_field(stream, "Selected",
	            stack ? str_fmt("the installs with a *, because %s",
	                            strlist_join(stack->reasons, "; "))
	                  : "nothing: no toolkit and cuDNN fit together for builds");
	if (to_build.text)
		print_field(stream, "To build", to_build.text);
	if (to_build.command)
		say_command(stream, FIELD_WIDTH + 2, to_build.command);
	if (verbose) {
		print_components(stream, inventory);
		print_searches(stream, diagnosis);
	}
	if (notes.count)
		fputc('\n', stream);
	screen_print(stream,
	             (struct screen){ .findings = notes,
	                              .has_short_notes =
	                                      !verbose && (stack || !diagnosis->judges_build) });
}
