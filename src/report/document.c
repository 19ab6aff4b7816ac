#include "report/document.h"

#include "catalog/cudnn.h"
#include "scan/binary/identity.h"
#include "scan/gpu/devices.h"
#include "scan/gpu/driver.h"
#include "scan/installs/copies.h"
#include "scan/installs/layout.h"
#include "scan/installs/trust.h"

static json_t *json_version(struct version version)
{
	return json_text(version_text(version));
}

static json_t *json_library_version(const struct copy *library)
{
	return library ? json_version(library->version) : json_null();
}

static json_t *json_install(struct machine *machine, const struct install *install,
                            json_t *own_members)
{
	json_t *object = json_pack(
		"{ss so so ss so so so ss sb}", "id", install->id, "root", json_text(install->root),
		"version", json_version(install->version), "layout", install->layout->name,
		"include_dirs", json_texts(install->include_dirs), "lib_dirs",
		json_texts(install->lib_dirs), "found_by", json_texts(install->found_by), "can",
		ability_name(install->ability), "world_writable",
		install_open_paths(machine, install).count > 0);

	json_object_update(object, own_members);
	json_decref(own_members);
	return object;
}

static json_t *json_toolkit(struct machine *machine, const struct toolkit *toolkit)
{
	return json_install(
		machine, &toolkit->install,
		json_pack("{so s{so so so so} sb}", "nvcc", json_text(toolkit->nvcc), "components",
	                  "nvcc", json_version(toolkit->nvcc_version), "cudart",
	                  json_library_version(toolkit->cudart), "cublas",
	                  json_library_version(copy_among(toolkit->copies, "libcublas")), "headers",
	                  json_version(toolkit->header_version), "known",
	                  cuda_is_known(toolkit->install.version)));
}

static json_t *json_cudnn(struct machine *machine, const struct cudnn *cudnn)
{
	return json_install(machine, &cudnn->install,
	                    json_pack("{so so so so sb sb}", "cuda_major",
	                              cudnn->built_for.count
	                                      ? json_integer(cudnn->built_for.part[0])
	                                      : json_null(),
	                              "library", json_text(cudnn->library->path), "header",
	                              json_text(cudnn->header), "header_version",
	                              json_version(cudnn->header_version), "known",
	                              cudnn_release_of(cudnn->install.version) != NULL, "jit_only",
	                              cudnn->is_jit_only));
}

static json_t *json_driver(const struct driver *driver)
{
	if (!driver)
		return json_null();
	return json_pack("{so so ss so so so sb sb}", "version", json_text(driver->version),
	                 "cuda_version", json_version(driver->cuda), "kind",
	                 driver_kind_name(driver->kind), "library", json_text(driver->library),
	                 "library_version", json_text(driver->library_version), "kernel_version",
	                 json_text(driver->kernel_version), "overridden", driver->overridden,
	                 "in_use", driver->use == DRIVER_IN_USE);
}

static json_t *json_gpu(const struct gpu *gpu)
{
	return json_pack(
		"{so so so so so sb ss so}", "name", json_text(gpu->name), "compute_capability",
		json_text(gpu->sm ? str_fmt("%d.%d", gpu->sm / 10, gpu->sm % 10) : NULL), "arch",
		json_text(gpu->sm ? str_fmt("sm_%d", gpu->sm) : NULL), "uuid", json_text(gpu->uuid),
		"bus_id", json_text(gpu->bus_id), "visible", gpu->access == GPU_VISIBLE, "access",
		gpu_access_name(gpu->access), "index",
		gpu->access == GPU_VISIBLE ? json_integer(gpu->index) : json_null());
}

static json_t *json_compiler(const struct compiler *compiler)
{
	if (!compiler)
		return json_null();
	return json_pack("{ss so so}", "kind", compiler->is_clang ? "clang" : "gcc", "version",
	                 json_version(compiler->version), "path", json_text(compiler->path));
}

json_t *json_selected(const struct stack *stack)
{
	if (!stack)
		return json_null();
	return json_pack("{ss ss? so so sb so so so}", "toolkit", stack->toolkit->install.id,
	                 "cudnn", stack->cudnn ? stack->cudnn->install.id : NULL, "reasons",
	                 json_texts(stack->reasons), "arch",
	                 json_texts(arch_names(stack->arches, "sm_")), "arch_assumed",
	                 stack->arch_is_assumed, "ccbin",
	                 json_text(stack->needs_ccbin ? stack->compiler->path : NULL), "compiler",
	                 json_compiler(stack->compiler), "nvcc",
	                 json_text(stack_build_toolkit(stack)->nvcc));
}

static json_t *json_lookup(const struct lookup *lookup)
{
	if (!lookup)
		return json_null();
	return json_pack("{so so so so}", "name", json_text(lookup->name), "path",
	                 json_text(lookup->path), "via", json_text(lookup->via), "shadowed",
	                 json_texts(lookup->shadowed));
}

static json_t *json_searches(const struct searches *searches)
{
	json_t *picks = json_object();

	for_each (struct pick, pick, searches->picks)
		json_object_set_new(picks, pick->tool,
		                    json_pack("{ss? so ss?}", "toolkit",
		                              pick->toolkit ? pick->toolkit->install.id : NULL,
		                              "path", json_text(pick->path), "via",
		                              pick->path ? pick->via : NULL));
	return json_pack("{so so so so so so so}", "cudnn_header",
	                 json_lookup(searches->cudnn_header), "cuda_header",
	                 json_lookup(searches->cuda_header), "cudnn_link",
	                 json_lookup(searches->cudnn_link), "nvcc_cudnn_header",
	                 json_lookup(searches->nvcc_header), "nvcc_cudnn_link",
	                 json_lookup(searches->nvcc_link), "cudnn_load",
	                 json_lookup(searches->cudnn_load), "picks", picks);
}

/* Whether it gets every library that it needs, with nothing against it; null without CUDA. */
static json_t *json_satisfied(const struct diagnosis *diagnosis, const struct consumer *consumer)
{
	if (consumer->cudnn_spec)
		return json_boolean(consumer->is_served);
	if (!consumer->process)
		return json_null();
	for_each (struct finding, finding, consumer_findings(consumer, diagnosis->findings))
		if (!str_eq(finding->id, "not-examined"))
			return json_false();
	return json_boolean(consumer->verdict != VERDICT_FAILS);
}

static json_t *json_framework(const struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct process *process = consumer->process;
	json_t *libraries = json_array();

	for (size_t i = 0; process && i < process->loads.count; i++)
		if (is_cuda_library(process->loads.items[i]->lookup.name))
			json_array_append_new(libraries,
			                      json_lookup(&process->loads.items[i]->lookup));
	return json_pack("{ss so so so so so}", "name", consumer->name, "version",
	                 json_text(consumer->version), "cuda", json_version(consumer->cuda),
	                 "cudnn",
	                 consumer->framework ? json_version(consumer->framework->cudnn)
	                                     : json_text(consumer->cudnn_spec),
	                 "satisfied", json_satisfied(diagnosis, consumer), "libraries", libraries);
}

static json_t *json_python(const struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis_python(diagnosis);

	if (!python)
		return json_null();

	json_t *frameworks = json_array();
	json_t *extensions = json_array();

	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer->framework || consumer->cudnn_spec || consumer->extension)
			json_array_append_new(consumer->extension ? extensions : frameworks,
			                      json_framework(diagnosis, consumer));
	return json_pack("{so so sb so so}", "prefix", json_text(python->prefix), "version",
	                 json_version(python->version), "inferred", diagnosis->inferred != NULL,
	                 "frameworks", frameworks, "extensions", extensions);
}

json_t *json_consumers(struct consumer_list consumers)
{
	json_t *array = json_array();

	for_each (struct consumer, consumer, consumers)
		json_array_append_new(
			array, json_pack("{so so so so}", "name", json_text(consumer->name),
		                         "version", json_text(consumer->version), "ok",
		                         consumer->verdict == VERDICT_UNKNOWN
		                                 ? json_null()
		                                 : json_boolean(consumer->verdict == VERDICT_WORKS),
		                         "reason", json_text(consumer->reason)));
	return array;
}

static json_t *json_host(const struct platform *platform)
{
	return json_pack("{so ss so so sb ss}", "hostname", json_text(platform->hostname), "arch",
	                 platform->processor->name, "glibc", json_version(platform->glibc),
	                 "page_size",
	                 platform->page_size ? json_integer(platform->page_size) : json_null(),
	                 "wsl", platform->is_wsl, "cudacfg", PACKAGE_VERSION);
}

json_t *json_target(const struct target *target)
{
	const struct driver *driver = target->driver;
	json_t *gpus = json_array();

	for_each (struct gpu, gpu, target->gpus)
		json_array_append_new(
			gpus, json_pack("{so so}", "name", json_text(gpu->name), "arch",
		                        json_text(gpu->sm ? str_fmt("sm_%d", gpu->sm) : NULL)));
	return json_pack("{so so so so so so sb}", "hostname", json_text(target->hostname), "arch",
	                 json_text(target->processor), "glibc", json_version(target->glibc),
	                 "driver", json_text(driver ? driver->version : NULL), "cuda_version",
	                 driver ? json_version(driver->cuda) : json_null(), "gpus", gpus, "given",
	                 target->driver_is_given);
}

static json_t *json_components(const struct inventory *inventory)
{
	json_t *array = json_array();

	for_each (struct listed_copy, listed, list_components(inventory)) {
		const struct owner *owner = listed->owner;

		json_array_append_new(
			array,
			json_pack("{ss so so so so so so so}", "name", listed->copy.component->name,
		                  "path", json_text(listed->copy.path), "soname",
		                  json_text(listed->copy.soname), "version",
		                  json_version(listed->copy.version), "cuda_major",
		                  listed->cuda.count ? json_integer(listed->cuda.part[0])
		                                     : json_null(),
		                  "owner", json_text(owner ? owner->name : NULL), "owner_version",
		                  json_text(owner ? owner->version : NULL), "installer",
		                  json_text(owner ? owner->installer : NULL)));
	}
	return array;
}

json_t *report_json(const struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct platform *platform = inventory->platform;
	json_t *toolkits = json_array();
	json_t *cudnns = json_array();
	json_t *gpus = json_array();

	for_each (struct toolkit, toolkit, inventory->toolkits)
		json_array_append_new(toolkits, json_toolkit(inventory->machine, toolkit));
	for_each (struct cudnn, cudnn, inventory->cudnns)
		json_array_append_new(cudnns, json_cudnn(inventory->machine, cudnn));
	for_each (struct gpu, gpu, inventory->gpus)
		json_array_append_new(gpus, json_gpu(gpu));
	return json_pack("{so so so so so so so so so so so so}", "host", json_host(platform),
	                 "target", json_target(inventory->target), "consumers",
	                 json_consumers(diagnosis->consumers), "toolkits", toolkits, "cudnns",
	                 cudnns, "components", json_components(inventory), "driver",
	                 json_driver(inventory->driver), "gpus", gpus, "selected",
	                 json_selected(diagnosis->selection.stack), "findings",
	                 json_findings(diagnosis->findings), "searches",
	                 json_searches(&diagnosis->searches), "python", json_python(diagnosis));
}
