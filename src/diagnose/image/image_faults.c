#include "diagnose/image/image_faults.h"

#include "base/text.h"
#include "catalog/containers.h"
#include "diagnose/image/image_require.h"
#include "diagnose/image/image_steps.h"
#include "scan/gpu/devices.h"

#define CAPABILITIES "NVIDIA_DRIVER_CAPABILITIES"

static void check_platform(const struct image *image, const struct target *node,
                           struct finding_list *findings)
{
	/* People often check an image on one machine for another. */
	bool is_meant = node->is_reported || (node->gpus.count && !node->gpus_are_given);

	if (*image->os && !str_eq(image->os, "linux"))
		finding_add(findings, "image-cannot-start", SEVERITY_ERROR,
		            "the image is for %s, and not for Linux", image->os);
	else if (*image->processor && !str_eq(image->processor, node->processor))
		finding_add(findings, "image-cannot-start",
		            is_meant ? SEVERITY_ERROR : SEVERITY_WARNING,
		            "the image is for %s processors, and %s has %s", image->processor,
		            node->is_reported ? "the target" : "this machine", node->processor);
	for_each (struct finding, finding, *findings)
		finding->steps =
			STEPS(step_advise("build it with --platform linux/%s", node->processor));
}

/* The toolkit gives all of them to an image that it takes for an old one of NVIDIA's. */
static struct strlist capabilities_of(const struct image *image)
{
	const char *value = image_variable(image, CAPABILITIES);
	struct strlist words = { 0 };

	if (!value && *str_or(image_variable(image, "CUDA_VERSION"), "") &&
	    !*str_or(image_variable(image, "NVIDIA_REQUIRE_CUDA"), ""))
		value = "all";
	for_each (const char, word,
	          strlist_split(value && *value ? value : container_facts()->default_capabilities,
	                        ","))
		strlist_add(&words, *str_trim(word) ? str_trim(word) : NULL);
	return words;
}

static bool grants(const struct image *image, const char *capability)
{
	return strlist_has(capabilities_of(image), capability) ||
	       strlist_has(capabilities_of(image), "all");
}

static struct finding *report_capability(struct finding_list *findings, const struct image *image,
                                         enum severity severity, const char *message)
{
	struct finding *finding =
		finding_add(findings, "driver-capability-missing", severity, "%s", message);

	finding_show(finding,
	             CAPABILITIES
	             " gives %.200s; only the toolkit's legacy mode and enroot read it",
	             strlist_join(capabilities_of(image), ","));
	finding->steps = STEPS(step_set_variable(CAPABILITIES, "all"));
	return finding;
}

static void check_capability_words(const struct image *image, struct finding_list *findings)
{
	struct strlist known = { 0 };

	for_each (const struct capability, capability, container_facts()->capabilities)
		list_add(&known, capability->name);
	for_each (const char, word, capabilities_of(image))
		if (!grants(image, "all") && !strlist_has(known, word)) {
			report_capability(
				findings, image, SEVERITY_ERROR,
				str_fmt("the container toolkit refuses the capability '%.40s'",
			                word));
			return;
		}
	if (!grants(image, "compute"))
		report_capability(findings, image, SEVERITY_ERROR,
		                  "the container gets no libcuda without the capability compute");
}

/* Whatever the node, the first entry of such a list must be 0 or more, or a UUID. */
static void check_mask(const struct image *image, struct finding_list *findings)
{
	const char *mask = image_variable(image, GPU_MASK);

	if (mask && !str_matches(str_trim(mask), "[0-9]*|GPU-*|MIG-*"))
		finding_add(findings, "gpu-hidden", SEVERITY_ERROR,
		            "the image sets " GPU_MASK " to '%.40s', which hides every GPU", mask)
			->steps = STEPS(step_advise(
			"take " GPU_MASK
			" out of the Dockerfile, or add to docker run: -e " GPU_MASK "=0"));
}

struct finding_list diagnose_image_config(const struct image *image, const struct target *node)
{
	struct finding_list findings = { 0 };

	check_platform(image, node, &findings);
	check_mask(image, &findings);
	check_requirements(image, node, &findings);
	check_capability_words(image, &findings);
	return findings;
}

/* A library that a file links is certain to be needed. One that a package opens may not be. */
static void check_capability(const struct image *image, const struct diagnosis *diagnosis,
                             const struct capability *capability, struct finding_list *findings)
{
	const struct python *python = diagnosis_python(diagnosis);
	const struct package *package =
		python && capability->packages
			? package_named(python->packages, capability->packages)
			: NULL;
	const char *user = package ? package_label(package) : NULL;
	bool is_certain = false;

	for_each (struct consumer, consumer, diagnosis->consumers) {
		for (size_t i = 0;
		     consumer->process && !is_certain && i < consumer->process->loads.count; i++) {
			const struct load *load = consumer->process->loads.items[i];

			if (load->object || capability_with(load->lookup.name) != capability)
				continue;
			user = consumer->label;
			is_certain = !load->for_feature && !consumer->is_optional &&
			             strlist_has(load->needed_by->file->needed, load->lookup.name);
		}
	}
	if (user)
		report_capability(findings, image, is_certain ? SEVERITY_ERROR : SEVERITY_WARNING,
		                  str_fmt("%s needs the capability %s, for %s", user,
		                          capability->name, capability->serves));
}

static void report_launch(struct finding_list *findings, const struct launch_fault *fault)
{
	struct finding *finding = finding_add(
		findings, "image-cannot-start",
		fault->is_certain && !fault->is_aside ? SEVERITY_ERROR : SEVERITY_WARNING, "%s",
		fault->text);

	finding->is_unexamined = !fault->is_certain && !fault->is_aside;
	if (fault->is_aside)
		finding_show(finding, "the script goes on after that");
	finding->steps = STEPS(step_for_launch(fault));
}

/* A volume on the working folder may bring the module. */
static void check_module(const struct entry_point *entry, const struct inventory *inventory,
                         struct finding_list *findings)
{
	const char *top = entry->module ? str_until(entry->module, ".") : NULL;
	const char *path = top ? entry->pythons.items[entry->pythons.count - 1] : NULL;
	const struct python *python =
		path && !findings->count ? python_read(inventory, path, NULL) : NULL;

	if (python && !python_has_module(inventory->machine, python, top) &&
	    !fs_exists(inventory->machine, top) &&
	    !fs_exists(inventory->machine, str_fmt("%s.py", top)))
		report_launch(findings,
		              &(struct launch_fault){
				      str_fmt("%s has no module %s", path, top),
				      .advice = str_fmt(
					      "install the package that has %s, or copy it to %s",
					      top, inventory->machine->cwd) });
}

struct finding_list diagnose_image_job(const struct image *image, const struct entry_point *entry,
                                       const struct diagnosis *diagnosis)
{
	struct finding_list findings = { 0 };

	for_each (struct launch_fault, fault, entry->faults)
		report_launch(&findings, fault);
	check_module(entry, diagnosis->inventory, &findings);
	if (image->lacks_user)
		finding_add(&findings, "image-cannot-start", SEVERITY_ERROR,
		            "the image's /etc/passwd has no user %s", image->user)
			->steps = STEPS(step_advise(
			"create that user before USER in the Dockerfile, or give USER a number"));
	if (entry->is_cut_short)
		finding_unexamined(
			&findings, NULL,
			"the scripts of the entry point are too long, or nested too deeply",
			str_fmt("name what they start: `cudacfg check --root %s PATH`",
		                shell_quote(image->name)));
	for_each (const struct capability, capability, container_facts()->capabilities)
		if (!grants(image, capability->name) && !str_eq(capability->name, "compute"))
			check_capability(image, diagnosis, capability, &findings);
	return findings;
}
